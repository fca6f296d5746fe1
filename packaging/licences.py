"""Copy the licences of what a package holds into it. As a program, it takes FOLDER and any bundled FILEs."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from conda_packages import Package, installed

COMPILED_IN = {"cli11", "cuda-cudart-static_linux-64", "eigen", "highfive", "indicators", "nanobind", "nlohmann_json"}


def texts_of(package: Package) -> list[Path]:
    if not package.unpacked.is_dir():
        sys.exit(f"{package.unpacked} is gone from the installer's cache; remove the environment, and try again")
    texts = [file for file in (package.unpacked / "info/licenses").rglob("*") if file.is_file()]
    return sorted(texts) or [file for file in package.files if "licenses" in file.parts]


def copy_licences(folder: Path, bundled: Iterable[Path] = ()) -> None:
    """`bundled` are the environment's files that were copied."""
    files = set(bundled)
    target = folder / "share/doc/tomodesk/licences"
    target.mkdir(parents=True)
    index = ["# Other people's software\n", "Each is conda-forge's build, whose recipe names its source.\n"]
    index += ["| Package | Version | Licence | Text |", "| --- | --- | --- | --- |"]
    packages = installed()
    for package in packages:
        if package.name not in COMPILED_IN and files.isdisjoint(package.files):
            continue
        # Of the packages that one project is split into, only some may have the text.
        kin = (each for each in packages if (each.version, each.licence) == (package.version, package.licence))
        texts = texts_of(package) or next(filter(None, map(texts_of, kin)), [])
        if texts:
            content = b"\n\n".join(b"==== %s\n\n%s" % (text.name.encode(), text.read_bytes()) for text in texts)
            (target / f"{package.name}.txt").write_bytes(content)
        else:
            print(f"warning: {package.name} comes with no licence text", file=sys.stderr)
        text = f"{package.name}.txt" if texts else "not in the package"
        index.append(f"| {package.name} | {package.version} | {package.licence} | {text} |")
    (target / "README.md").write_text("\n".join(index) + "\n")


if __name__ == "__main__":
    copy_licences(Path(sys.argv[1]), (Path(os.path.normpath(name)) for name in sys.argv[2:]))
