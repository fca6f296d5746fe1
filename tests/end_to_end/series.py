"""Samples and checks for scans that are longer than one turn at one height."""

from pathlib import Path

import numpy as np
import tifffile
from scans import CommandTest, difference, read_mha

SAMPLES = Path(__file__).parent / "samples"
SOURCE = 150.0
CONE = f"--pixel-size 2 --source-axis {SOURCE} --source-detector {2 * SOURCE}"
FULL_TURN = np.arange(72) * 5.0


def string_of_beads(random, count=16, reach=26.0):
    """Balls of several sizes and densities, up the axis and around it. They may overlap."""
    places = np.c_[random.uniform(-11, 11, (count, 2)), np.linspace(-reach, reach, count)]
    return [(place, random.uniform(3, 7), random.uniform(0.02, 0.06)) for place in places]


def moved(balls, shift, turn=0.0):
    """As a scan sees them whose origin is at `shift`, and whose axes are turned by `turn` degrees."""
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    back = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return [(back @ np.subtract(place, shift), *rest) for place, *rest in balls]


def grid_of(path):
    """The z, y and x of the voxels' centers, which broadcast."""
    header = dict(
        line.split(" = ", 1) for line in Path(path).read_bytes().partition(b"ElementDataFile")[0].decode().splitlines()
    )
    origin, spacing, size = (np.array(header[key].split(), float) for key in ("Offset", "ElementSpacing", "DimSize"))
    return np.ix_(*[origin[axis] + spacing[axis] * np.arange(size[axis]) for axis in (2, 1, 0)])


def error_of(path, balls, reach):
    z, y, x = grid_of(path)
    truth = sum(
        value * np.clip(radius + 0.5 - np.sqrt((x - at[0]) ** 2 + (y - at[1]) ** 2 + (z - at[2]) ** 2), 0, 1)
        for at, radius, value in balls
    )
    judged = (abs(z) < reach) & (np.hypot(x, y) < 20)
    return difference(read_mha(path)[judged], truth[judged])


class SeriesTest(CommandTest):
    def noisy(self, stack):
        return stack + self.random.normal(0, 0.003, stack.shape)

    def write_frames(self, folder, pattern, stack, first=0):
        Path(folder).mkdir(exist_ok=True)
        for number, frame in enumerate(stack, first):
            tifffile.imwrite(Path(folder, pattern.format(number)), (50000 * np.exp(-frame)).astype("u2"))
