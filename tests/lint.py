"""Check format and lint: clang-format and clang-tidy on C++ and CUDA, ruff on Python, mypy on Python source."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PREFIX = Path(sys.prefix)
TOOLCHAIN = [f"--gcc-toolchain={PREFIX}", f"--sysroot={PREFIX}/x86_64-conda-linux-gnu/sysroot"]


def passes(command: Sequence[str | Path]) -> bool:
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        print(done.stdout, flush=True)
    return done.returncode == 0


def project_files() -> list[Path]:
    listing = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    return [ROOT / name for name in listing.split("\0") if (ROOT / name).is_file()]


def stand_in_headers(build: Path) -> Path:
    """Clang includes one header of cuRAND in all CUDA code; nothing here uses it, so it is not installed."""
    folder = build / "lint-headers"
    folder.mkdir(exist_ok=True)
    (folder / "curand_mtgp32_kernel.h").touch()
    return folder


def tidy_command(entry: dict[str, str], build: Path) -> list[str]:
    """clang-tidy can't take nvcc's or GCC's command as it stands, so it gets the definitions and include paths."""
    words = entry["command"].split()
    if "--options-file" in words:
        words += (Path(entry["directory"]) / words[words.index("--options-file") + 1]).read_text().split()
    flags = ["-std=c++20", "-fPIC", *TOOLCHAIN]
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word.startswith(("-D", "-I")):
            flags.append(word.replace('\\"', "\0").replace('"', "").replace("\0", '"'))
        elif word == "-isystem":
            flags += [word, following.strip('"')]
    flags += ["-isystem", f"{PREFIX}/include"]
    if entry["file"].endswith(".cu"):
        toolkit = PREFIX / "targets/x86_64-linux"
        flags += ["-xcuda", "--cuda-host-only", "-nocudalib", f"--cuda-path={toolkit}", "-Wno-unknown-cuda-version"]
        flags += ["-isystem", str(stand_in_headers(build))]
    return ["clang-tidy", "--quiet", entry["file"], "--", *flags]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a configured build folder")
    parser.add_argument("files", type=Path, nargs="*", help="default: all; headers are tidied with their users")
    args = parser.parse_args()
    files = [path.resolve() for path in args.files] or project_files()
    native = [path for path in files if path.suffix in {".cpp", ".hpp", ".cu", ".cuh"}]
    python = [path for path in files if path.suffix in {".py", ".pyi"}]

    commands: list[Sequence[str | Path]] = []
    if native:
        commands.append(["clang-format", "--dry-run", "--Werror", *native])
    if python:
        commands += [["ruff", "check", *python], ["ruff", "format", "--diff", *python]]
    untyped = {ROOT / "tests/end_to_end", ROOT / "tests/python"}
    if typed := [path for path in python if path.parent not in untyped]:
        commands.append(["mypy", "--strict", "--ignore-missing-imports", *typed])
    entries = {entry["file"]: entry for entry in json.loads((args.build / "compile_commands.json").read_text())}
    commands += [tidy_command(entries[str(path)], args.build) for path in native if str(path) in entries]

    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", os.cpu_count() or 1))) as pool:
        failures = list(pool.map(passes, commands)).count(False)
    print(f"lint: {len(commands)} checks, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
