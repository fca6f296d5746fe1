"""Copy into an installed FOLDER all that its programs load from the environment, so that it runs anywhere."""

import re
import subprocess
import sys
from pathlib import Path

from conda_packages import PREFIX
from licences import copy_licences

# What is loaded by name while the programs run. The libraries find each other by relative paths, so places are kept.
LOADED = [
    "lib/libcufft.so.??",
    *(
        f"lib/python3.??/site-packages/hdf5plugin/plugins/libh5{name}.so"
        for name in ("blosc", "blosc2", "bshuf", "bzip2", "lz4", "zstd")
    ),
    "lib/qt6/plugins/iconengines/libqsvgicon.so",
    "lib/qt6/plugins/imageformats/libqsvg.so",
    "lib/qt6/plugins/platforminputcontexts/*.so",
    "lib/qt6/plugins/platforms/libqxcb.so",
    "lib/qt6/plugins/platformthemes/libqxdgdesktopportal.so",
    "lib/qt6/plugins/xcbglintegrations/*.so",
]
GLIBC = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util))\.so")


def needed_by(binary: Path) -> list[Path]:
    names = subprocess.check_output(["patchelf", "--print-needed", binary], text=True).split()
    return [PREFIX / "lib" / name for name in names if not GLIBC.match(name)]


def find_loaded() -> list[Path]:
    found = {pattern: sorted(PREFIX.glob(pattern)) for pattern in LOADED}
    if missing := [pattern for pattern, files in found.items() if not files]:
        sys.exit(f"{PREFIX} has no {', '.join(missing)}")
    return [file for files in found.values() for file in files]


def with_system_paths(content: bytes) -> bytes:
    """Conda writes its prefix into libraries, such as for fonts and keyboards; these must be the system's instead."""
    prefix = re.escape(bytes(PREFIX))

    def shorten(string: re.Match[bytes]) -> bytes:
        moved = re.sub(prefix, b"/usr", re.sub(prefix + rb"(?=/(etc|var)\b)", b"", string[0]))
        return moved.ljust(len(string[0]), b"\0")

    return re.sub(prefix + rb"[^\0]*", shorten, content)


def bundle(folder: Path) -> None:
    waiting = find_loaded() + [library for program in (folder / "bin").iterdir() for library in needed_by(program)]
    copied: set[Path] = set()
    while waiting:
        library = waiting.pop()
        if library in copied:
            continue
        copied.add(library)
        waiting += needed_by(library)
        copy = folder / library.relative_to(PREFIX)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(with_system_paths(library.read_bytes()))
    (folder / "bin/qt.conf").write_text("[Paths]\nPrefix = ..\nPlugins = lib/qt6/plugins\n")
    copy_licences(folder, copied)


if __name__ == "__main__":
    bundle(Path(sys.argv[1]))
