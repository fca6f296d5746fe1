"""The packages of the environment that runs this. As a program, prints their versions as rattler-build's variants."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

PREFIX = Path(sys.prefix).resolve()


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    licence: str
    files: tuple[Path, ...]
    unpacked: Path
    """In the installer's cache, which has the metadata that is not installed."""


def installed() -> list[Package]:
    records = (json.loads(file.read_text()) for file in sorted((PREFIX / "conda-meta").glob("*.json")))
    return [
        Package(
            record["name"],
            record["version"],
            record.get("license", ""),
            tuple(PREFIX / name for name in record["files"]),
            Path(record["extracted_package_dir"]),
        )
        for record in records
    ]


if __name__ == "__main__":
    for package in installed():
        if package.name != "python":
            print(f'"{package.name}": ["{package.version}"]')
    print(f'python: ["{sys.version_info.major}.{sys.version_info.minor}"]')
