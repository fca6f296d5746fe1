"""Reconstructs a compressed scan of a rod with the tomodesk that pip installed, which must hold all its libraries."""

import re
import subprocess
import sys
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import tomodesk

package = Path(tomodesk.__file__).parent.resolve()
assert package.is_relative_to(Path(sys.prefix).resolve()), package
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
assert all((package / f"share/doc/tomodesk/licences/{name}.txt").exists() for name in ("hdf5", "libstdcxx", "blosc"))
for module in [*package.glob("*.so"), *package.glob("hdf5-plugins/*.so")]:
    for name, place in re.findall(r"(\S+) => (\S+)", subprocess.check_output(["/usr/bin/ldd", module], text=True)):
        inside = Path(place).resolve().is_relative_to(package)
        assert inside or re.match(r"lib(c|m|dl|rt|pthread|resolv|util)\.so", name), (name, place)

angles = np.arange(180.0)
off_rod = np.arange(96) - 50.5 - 12 * np.cos(np.radians(angles))[:, None]
integrals = 2 * 0.02 * np.sqrt(np.maximum(20**2 - off_rod**2, 0))
bitshuffle = hdf5plugin.Bitshuffle()  # type: ignore[attr-defined]
with h5py.File("scan.h5", "w") as file:
    file.create_dataset("exchange/data", data=np.exp(-integrals[:, None]), **bitshuffle)
    file["exchange/data_white"], file["exchange/theta"] = np.ones((1, 1, 96)), angles

image = np.asarray(tomodesk.reconstruct(tomodesk.load("scan.h5"), center=50.5, pixel_size=1))[0]
rod, air = image[43:53, 55:65].mean(), image[43:53, 20:30].mean()
assert abs(rod - 0.02) < 2e-4 and abs(air) < 2e-4, (rod, air)
assert f"{package}/hdf5-plugins/" in Path("/proc/self/maps").read_text()
