"""Make the pictures of guide/troubleshooting.md with the command: ./run exec python docs/make_artifact_pictures.py."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image, ImageDraw

DOCS = Path(__file__).resolve().parent
SIDE, CAPTION_HEIGHT, GRAY_LEVELS = 224, 18, 32
VIEWS = 360
ROWS = 9  # zinger removal and phase retrieval need the rows around the slice
PIXEL = 24 / SIDE  # mm, at the axis of a simulated scan
OPEN_BEAM = 50_000
PARALLEL = f"--flat {OPEN_BEAM} --pixel-size {PIXEL}"
HALF_TURN = f"{PARALLEL} --angles 0:0.5"
FAN = f"--flat {OPEN_BEAM} --pixel-size {2 * PIXEL} --beam fan --source-axis 100 --source-detector 200 --angles 0:1"
DRIFT = np.repeat([-3, 0, 3], VIEWS // 3)  # pixels; the sample slips twice
# With 20 keV and the default delta/beta of 100, this distance in mm makes the Paganin length one pixel.
PAGANIN = f"--phase paganin --energy 20 --propagation {PIXEL**2 * 4 * np.pi / (100 * 1.23984e-6 / 20)}"

type Stack = NDArray[np.float64]
"""Transmission by view, row and column."""


def unchanged(stack: Stack) -> Stack:
    return stack


def with_column_gains(stack: Stack) -> Stack:
    gains = np.ones(SIDE)
    gains[[37, 58, 83, 131, 150, 176]] = [0.97, 1.02, 0.98, 1.02, 0.97, 1.03]
    return stack * gains


def with_zingers(stack: Stack) -> Stack:
    return np.where(np.random.default_rng(1).random(stack.shape) < 2e-4, 4 * stack, stack)


def with_beam_hardening(stack: Stack) -> Stack:
    """A line integral p is measured as the q for which p = q + 3 q^2."""
    return np.exp((1 - np.sqrt(1 - 12 * np.log(stack))) / 6)


def with_phase_fringes(stack: Stack) -> Stack:
    """The transport of intensity equation, with a Paganin length of one pixel."""
    padded = np.pad(stack, ((0, 0), (1, 1), (1, 1)), mode="edge")
    neighbors = padded[:, 2:, 1:-1] + padded[:, :-2, 1:-1] + padded[:, 1:-1, 2:] + padded[:, 1:-1, :-2]
    return stack - (neighbors - 4 * stack)


def with_drift(stack: Stack) -> Stack:
    return np.array([np.roll(frame, shift, axis=1) for frame, shift in zip(stack, DRIFT, strict=True)])


@dataclass
class Artifact:
    """A simulated scan with a defect, and the options that show and that remove the artifact."""

    name: str
    caption: str
    wrong: str = ""
    remedy: str = ""
    both: str = HALF_TURN
    scan: str = "--beam parallel"
    defect: Callable[[Stack], Stack] = unchanged
    white: float = 0.045  # attenuation per mm


LITERAL = "--estimate off"
TV = "--algorithm tv --min 0 --iterations 300"
ARTIFACTS = [
    Artifact("center-half-turn", "center 4 pixels off", wrong=LITERAL, scan="--beam parallel --center-error 4"),
    Artifact("center-full-turn", "center 4 pixels off", wrong=LITERAL, scan="--beam fan --center-error 4", both=FAN),
    Artifact("direction", "wrong direction", wrong="--reverse-angles on", scan="--beam fan", both=FAN),
    Artifact("arc", "angular step 4% too large", wrong="--angles 0:0.52", both=PARALLEL),
    Artifact("motion", "sample moved", wrong=LITERAL, remedy="--column-shifts shifts.txt", defect=with_drift),
    Artifact("rings", "uneven pixel gains", remedy="--rings auto", defect=with_column_gains),
    Artifact("zingers", "zingers", remedy="--zingers auto", defect=with_zingers),
    Artifact("cupping", "beam hardening", remedy="--cupping auto", defect=with_beam_hardening, white=0.025),
    Artifact("fringes", "phase fringes", remedy=PAGANIN, defect=with_phase_fringes),
    Artifact("truncation", "truncated projections", wrong=LITERAL, both=f"{HALF_TURN} --crop-columns 20:203"),
    Artifact("sparse-views", "45 views", remedy=TV, both=f"{HALF_TURN} --view-step 8"),
    Artifact("limited-angle", "140 degrees", remedy=TV, both=f"{HALF_TURN} --skip-views 280-359"),
    Artifact("noise", "photon noise", remedy="--filter hann", scan="--beam parallel --noise 1"),
]


def draw(artifact: Artifact, command: Path, folder: Path) -> Image.Image:
    def run(arguments: str) -> None:
        subprocess.run([command, *arguments.split(), "--overwrite"], check=True, stdout=subprocess.DEVNULL, cwd=folder)

    run(f"simulate --phantom beads --detector {SIDE}x{ROWS} --views {VIEWS} {artifact.scan} --output scan.json")
    # An uncompressed MetaImage file ends with its values.
    counts = np.frombuffer((folder / "scan-projections.mha").read_bytes()[-4 * VIEWS * ROWS * SIDE :], "<f4")
    stack = artifact.defect(counts.reshape(VIEWS, ROWS, SIDE).astype(np.float64) / OPEN_BEAM)
    tifffile.imwrite(folder / "scan.tif", (stack * OPEN_BEAM).astype(np.float32))
    np.savetxt(folder / "shifts.txt", -DRIFT)

    sheet = Image.new("L", (2 * SIDE, SIDE + CAPTION_HEIGHT))
    first_option = " ".join(artifact.remedy.split()[:2])
    panels = [(artifact.wrong, artifact.caption), (artifact.remedy, first_option or "default options")]
    for place, (options, caption) in enumerate(panels):
        outside = "" if "--algorithm" in options else "--outside skip"
        run(f"reconstruct scan.tif {artifact.both} {options} {outside} --size {SIDE}x{SIDE}x1 --output slice.tif")
        values = tifffile.imread(folder / "slice.tif").reshape(SIDE, SIDE)[::-1]
        gray = np.interp(values, (0, artifact.white), (0, 255))
        sheet.paste(Image.fromarray(gray.round().astype(np.uint8)), (place * SIDE, 0))
        ImageDraw.Draw(sheet).text(((place + 0.5) * SIDE, SIDE + 2), caption, fill=255, anchor="ma", font_size=12)
    return sheet.quantize(GRAY_LEVELS, Image.Quantize.MAXCOVERAGE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", type=Path, default=DOCS.parent / "build/bin/tomodesk")
    command = parser.parse_args().command.resolve()
    with tempfile.TemporaryDirectory() as folder:
        for artifact in ARTIFACTS:
            picture = draw(artifact, command, Path(folder))
            picture.save(DOCS / f"pictures/artifact-{artifact.name}.png", optimize=True)


if __name__ == "__main__":
    main()
