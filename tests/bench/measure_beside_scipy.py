"""Times `tomodesk measure` beside SciPy on a noisy block with ball-shaped pores, and checks both against the truth.

Prints one JSON object of seconds, on the clock and of the CPU. The block has 100,000 pores at a size of 1024.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

CELL = 20
HEADER = "ObjectType = Image\nNDims = 3\nBinaryData = True\nDimSize = {0} {0} {0}\nElementSpacing = 1 1 1\n"
HEADER += "ElementType = MET_FLOAT\nElementDataFile = LOCAL\n"


def write_block(path: Path, size: int, noise: float) -> NDArray[Any]:
    """Pores lie in some cells of a lattice. Returns their radii."""
    random = np.random.default_rng(1)
    cells = (size - 8) // CELL
    count = min(round(1e5 * (size / 1024) ** 3), cells**3)
    radii = np.zeros(cells**3, "f4")
    radii[random.choice(cells**3, count, replace=False)] = random.uniform(2.5, 6.5, count)
    centers = random.uniform(8, 11, (3, cells, cells, cells, 1, 1)).astype("f4")
    line, inner = np.arange(CELL, dtype="f4"), slice(4, 4 + cells * CELL)
    with path.open("wb") as file:
        file.write(HEADER.format(size).encode())
        for z in range(-4, size - 4):
            plane = random.standard_normal((size, size), "f4") * noise
            if 0 <= z < cells * CELL:
                layer, (x, y, height) = radii.reshape(cells, cells, cells, 1, 1)[z // CELL], centers[:, z // CELL]
                distance = np.sqrt((line - x) ** 2 + (line[:, None] - y) ** 2 + (z % CELL - height) ** 2)
                material = np.where(layer > 0, np.clip(distance - layer + 0.5, 0, 1), 1)
                plane[inner, inner] += material.transpose(0, 2, 1, 3).reshape(cells * CELL, -1)
            file.write(plane.tobytes())
    return radii[radii > 0]


def by_scipy(path: Path, size: int) -> NDArray[Any]:
    material = np.fromfile(path, "f4", offset=len(HEADER.format(size))).reshape(size, size, size) >= 0.5
    pores = ndimage.binary_fill_holes(material) & ~material
    labels, count = ndimage.label(pores)
    return np.asarray(ndimage.sum_labels(pores, labels, np.arange(1, count + 1)))


def by_tomodesk(*words: str | Path) -> NDArray[Any]:
    found = json.loads(subprocess.run([*words, "--json"], stdout=subprocess.PIPE, check=True).stdout)
    return np.array([pore["volume"] for pore in found["pores"]])


def timed(work: Callable[[], NDArray[Any]], radii: NDArray[Any]) -> dict[str, float]:
    cpu, clock = sum(os.times()[:4]), time.perf_counter()
    volumes = work()
    seconds = {"clock": round(time.perf_counter() - clock, 2), "cpu": round(sum(os.times()[:4]) - cpu, 2)}
    error = volumes.sum() / (4 / 3 * np.pi * (radii**3).sum()) - 1
    if len(volumes) != len(radii) or abs(error) > 0.02:
        raise SystemExit(f"found {len(volumes)} of {len(radii)} pores, and their volume is off by {error:.1%}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/tomodesk")
    parser.add_argument("--size", type=int, default=512, help="voxels a side")
    parser.add_argument("--noise", type=float, default=0.03, help="of the contrast; over 0.042 it is smoothed")
    parser.add_argument("--folder", help="where the volume and its thickness map are kept")
    parser.add_argument("--no-scipy", action="store_true", help="leaves out SciPy, which needs much memory")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=given.folder) as folder:
        path = Path(folder, "block.mha")
        radii = write_block(path, given.size, given.noise)
        command = given.program, "measure", path
        results: dict[str, Any] = {"pores": len(radii), "measure": timed(lambda: by_tomodesk(*command), radii)}
        results["with thickness"] = timed(lambda: by_tomodesk(*command, "--thickness", Path(folder, "map.mha")), radii)
        if not given.no_scipy:
            results["scipy"] = timed(lambda: by_scipy(path, given.size), radii)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
