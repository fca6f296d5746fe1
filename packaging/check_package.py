"""Install the archive or the conda package in a new folder, and use it where the checkout can't be seen."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import h5py
import hdf5plugin  # noqa: F401 (it registers the filters)
import numpy as np
import tifffile
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
OPTIONS = ["--pixel-size=0.25", "--beam=cone", "--source-axis=100", "--source-detector=200"]
BITSHUFFLE = {"compression": 32008, "compression_opts": (0, 2)}
SIMULATE = "simulate --detector 192x48 --views 120 --output scan.json"
COVER = 'while [ "$1" != -- ]; do [ ! -d "$1" ] || mount -t tmpfs none "$1" || exit; shift; done; shift; exec "$@"'


def expect(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"failed: {what}")
    print(f"ok: {what}", flush=True)


class Outside:
    """Runs programs with an empty environment, and with empty folders mounted over those that must not be needed."""

    def __init__(self, hidden: Sequence[Path]) -> None:
        self.launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", COVER, "sh", *map(str, hidden), "--"]
        if subprocess.run([*self.launcher, "test", "!", "-e", ROOT / "run"]).returncode != 0:
            sys.exit("failed: the checkout can't be hidden; this check needs `unshare` and user namespaces")

    def run(self, *words: str | Path, variables: Mapping[str, str] | None = None) -> str:
        settings = [f"{name}={value}" for name, value in (variables or {}).items()]
        done = subprocess.run([*self.launcher, "env", "-i", *settings, *words], stdout=subprocess.PIPE, text=True)
        if done.returncode != 0:
            sys.exit(f"{done.stdout}failed: {' '.join(map(str, words))} ended with {done.returncode}")
        return done.stdout


def write_compressed_scan() -> None:
    """Reading it takes one of HDF5's plug-ins."""
    data = Path("scan-projections.mha").read_bytes().partition(b"ElementDataFile = LOCAL\n")[2]
    with h5py.File("scan.h5", "w") as file:
        file.create_dataset("exchange/data", data=np.frombuffer(data, "<f4").reshape(120, 48, 192), **BITSHUFFLE)
        file["exchange/data_white"] = np.full((1, 48, 192), 50000, "f4")
        file["exchange/theta"] = np.arange(120) * 3.0


def same_volume(file: str) -> bool:
    right = tifffile.imread("right.tif")
    return bool(np.linalg.norm(tifffile.imread(file) - right) < 1e-3 * np.linalg.norm(right))


def check_programs(prefix: Path, build: Path, outside: Outside, screenshot: Path) -> None:
    tomodesk = prefix / "bin/tomodesk"
    outside.run(tomodesk, *SIMULATE.split())
    subprocess.run([build / "bin/tomodesk", "reconstruct", "scan.json", "--output=right.tif"], check=True)
    write_compressed_scan()
    outside.run(tomodesk, "reconstruct", "scan.h5", *OPTIONS, "--output=volume.tif")
    expect(same_volume("volume.tif"), "the command reconstructs a compressed HDF5 scan as the build does")

    desktop = {"DISPLAY": os.environ["DISPLAY"], "XAUTHORITY": os.environ["XAUTHORITY"], "HOME": os.getcwd()}
    checks = json.loads(outside.run(tomodesk, "doctor", "--json", variables=desktop))["checks"]
    expect(checks[-1]["status"] == "ok", f"the doctor finds {checks[-1]['found']}")
    window = [str(prefix / "bin/tomodesk-gui"), "scan.h5", *OPTIONS, "--reconstruct", "--screenshot=window.png"]
    outside.run(*window, variables=desktop)
    shutil.copy("window.png", screenshot)
    pixels = np.asarray(Image.open(screenshot).convert("RGB"))
    greys = np.bincount(pixels[np.ptp(pixels, axis=2) == 0][:, 0], minlength=256)
    expect((greys > 50).sum() > 100, f"the window draws the slices: {screenshot}")

    # With no card the programs never load it, so ask the loader.
    cufft = outside.run(tomodesk, variables={"LD_TRACE_LOADED_OBJECTS": "1", "LD_PRELOAD": "libcufft.so.12"})
    expect(f"libcufft.so.12 => {prefix}" in cufft and "not found" not in cufft, "cuFFT is in the command's reach")
    for name in "man/man1/tomodesk.1", "applications/tomodesk.desktop", "doc/tomodesk/licences/cli11.txt":
        expect((prefix / "share" / name).is_file(), f"there is share/{name}")


def check_libraries(prefix: Path, outside: Outside) -> None:
    """After `check_programs`, whose scan it takes."""
    program = "import tomodesk; tomodesk.reconstruct('scan.h5', pixel_size=0.25, source_axis=100, source_detector=200)"
    outside.run(prefix / "bin/python", "-c", program + ".save('python.tif')")
    expect(same_volume("python.tif"), "the Python module reconstructs it too")

    configuration = (prefix / "lib/cmake/tomodesk/tomodeskConfig.cmake").read_text()
    expect(sys.prefix not in configuration, "the CMake package doesn't name the compilers' environment")
    for words in (
        ["-S", str(ROOT / "examples/cpp"), "-B", "example", "-GNinja", f"-Dtomodesk_ROOT={prefix}"],
        ["--build", "example"],
    ):
        subprocess.run(["cmake", *words], check=True, stdout=subprocess.DEVNULL)
    outside.run("example/example", "cube.tif")
    expect(abs(tifffile.imread("cube.tif")[32, 32, 32] - 0.02) < 1e-3, "the C++ example builds and finds its cube")


def unpack(archive: Path) -> Path:
    place = Path("a folder with spaces").resolve()
    place.mkdir()
    subprocess.run(["tar", "--extract", "--file", archive, "-C", place], check=True)
    return next(place.iterdir())


def install(channel: Path, installer: Path) -> Path:
    prefix = Path("env").resolve()
    channels = ["--override-channels", "--channel", channel.as_uri(), "--channel", "conda-forge"]
    subprocess.run([installer, "create", "--yes", "--quiet", "--prefix", prefix, *channels, "tomodesk"], check=True)
    return prefix


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="whose command gives the right volume")
    parser.add_argument("--pictures", type=Path, required=True)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--archive", type=Path)
    source.add_argument("--channel", type=Path)
    parser.add_argument("--installer", type=Path, default="micromamba")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        outside = Outside([args.build, args.pictures, ROOT, Path(sys.prefix)])
        prefix = unpack(args.archive) if args.archive else install(args.channel, args.installer)
        screenshot = args.pictures / ("archive.png" if args.archive else "conda.png")
        check_programs(prefix, args.build, outside, screenshot)
        if args.channel:
            check_libraries(prefix, outside)


if __name__ == "__main__":
    main()
