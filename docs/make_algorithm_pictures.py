"""Make the pictures of algorithms and filters with the command: ./run exec python docs/make_algorithm_pictures.py."""

import argparse
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image, ImageDraw

DOCS = Path(__file__).resolve().parent
SIDE, CAPTION_HEIGHT = 192, 18
WHITE = 0.045  # attenuation per mm


@dataclass
class Picture:
    """One simulated scan, and the options of each reconstruction of it."""

    name: str
    scan: str
    panels: list[str]


PICTURES = [
    Picture(
        "windows",
        "--views 540 --noise 0.6",
        ["--filter ram-lak", "--filter shepp-logan", "--filter hann", "--filter parzen"],
    ),
    Picture(
        "few-views",
        "--views 31 --noise 0.2",
        ["--algorithm fbp", "--algorithm cgls", "--algorithm sirt --min 0", "--algorithm mbir"],
    ),
    Picture(
        "noise",
        "--views 181 --noise 1",
        ["--algorithm fbp", "--algorithm sirt", "--algorithm mlem", "--algorithm mbir"],
    ),
    Picture(
        "ten-iterations",
        "--views 181",
        [f"--algorithm {name} --iterations 10" for name in ("sirt", "chebyshev", "cgls", "sart")],
    ),
]


def captioned(slices: dict[str, NDArray[np.float32]], white: float, side: int) -> Image.Image:
    """The slices side by side, with y upward."""
    sheet = Image.new("L", (side * len(slices), side + CAPTION_HEIGHT))
    for place, (caption, values) in enumerate(slices.items()):
        gray = (np.clip(values[::-1] / white, 0, 1) * 255).round().astype(np.uint8)
        sheet.paste(Image.fromarray(gray).resize((side, side), Image.Resampling.BICUBIC), (place * side, 0))
        ImageDraw.Draw(sheet).text(((place + 0.5) * side, side + 2), caption, fill=255, anchor="ma", font_size=12)
    return sheet


def draw(picture: Picture, command: Path, folder: Path) -> Image.Image:
    def run(verb: str, options: str, *files: str | Path) -> None:
        subprocess.run([command, verb, *files, *options.split(), "--overwrite"], check=True, stdout=subprocess.DEVNULL)

    job, result = folder / "scan.json", folder / "slice.tif"
    run("simulate", f"--beam fan --detector {SIDE}x1 {picture.scan}", "--output", job)
    slices = {}
    for options in picture.panels:
        run("reconstruct", options, job, "--output", result)
        slices[options.split(maxsplit=1)[1]] = tifffile.imread(result).reshape(SIDE, SIDE)
    return captioned(slices, WHITE, SIDE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", type=Path, default=DOCS.parent / "build/bin/tomodesk")
    command = parser.parse_args().command
    (DOCS / "pictures").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        for picture in PICTURES:
            draw(picture, command, Path(folder)).save(DOCS / f"pictures/algorithms-{picture.name}.png", optimize=True)


if __name__ == "__main__":
    main()
