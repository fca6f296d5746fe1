"""Make the pictures of mbir on two public scans: ./run exec python docs/make_public_scan_pictures.py MOLAR CYLINDER."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import tifffile
from make_algorithm_pictures import DOCS, captioned

OPTIONS = {
    "molar": "--angles 0:0.8 --pixel-size 0.747 --source-axis 60 --source-detector 364 --size 96x96x9",
    "cylinder": "--angles 0:3 --pixel-size 0.3703 --source-axis 308.7 --source-detector 457.7 --size 256x256x9",
}
PANELS = {
    "FDK, all projections": "",
    "FDK, a fifth": "--view-step 5",
    "mbir, a fifth": "--view-step 5 --algorithm mbir",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in OPTIONS:
        parser.add_argument(name, type=Path, help="the folder of projections; see guide/choosing-an-algorithm.md")
    parser.add_argument("--command", type=Path, default=DOCS.parent / "build/bin/tomodesk")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "volume.tif"
        for name, options in OPTIONS.items():
            slices = {}
            for caption, more in PANELS.items():
                words = f"{options} {more} --overwrite".split()
                subprocess.run([args.command, "reconstruct", vars(args)[name], "--output", result, *words], check=True)
                slices[caption] = tifffile.imread(result)[4]
            white = 1.1 * float(np.quantile(next(iter(slices.values())), 0.99))
            captioned(slices, white, 256).save(DOCS / f"pictures/mbir-{name}.png", optimize=True)


if __name__ == "__main__":
    main()
