"""What the module's tests share. Analytic scans come from tests/end_to_end/scans.py."""

import importlib
import unittest
import warnings

import numpy as np
import tomodesk
from scans import BALLS, CommandTest, difference, integrals

ANGLES = np.arange(90) * 4.0
CONE = {"pixel_size": 2, "source_axis": 200, "source_detector": 400}
STACK = integrals(ANGLES, source=200.0)


def needed(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        raise unittest.SkipTest(f"{name} is not installed") from None


def need_gpu():
    try:
        tomodesk.Operator(cone(), device="cuda")
    except ValueError as error:
        raise unittest.SkipTest(str(error)) from None


def cone(**options):
    return tomodesk.Geometry(detector=(64, 16), angles=ANGLES, **CONE | options)


def balls(grid, samples=2):
    """BALLS on a grid."""
    z, y, x = (
        middle + step * (np.arange(samples * count) - (samples * count - 1) / 2) / samples
        for middle, step, count in zip(grid.volume_center[::-1], grid.voxel_size[::-1], grid.shape, strict=True)
    )
    fine = sum(
        value * ((x - at[0]) ** 2 + (y[:, None] - at[1]) ** 2 + (z[:, None, None] - at[2]) ** 2 < radius**2)
        for at, radius, value in BALLS
    )
    return fine.reshape([side for count in grid.shape for side in (count, samples)]).mean((1, 3, 5), np.float32)


class ModuleTest(CommandTest):
    """A warning that a test doesn't expect fails it."""

    def setUp(self):
        super().setUp()
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("error", tomodesk.TomodeskWarning)

    def assert_close(self, values, right, tolerance):
        self.assertEqual(np.shape(values), np.shape(right))
        self.assertLessEqual(difference(np.asarray(values), np.asarray(right)), tolerance)

    def assert_shows_balls(self, volume):
        """The middle slices have the right values, and the bead is where it belongs."""
        self.assert_close(np.asarray(volume)[4:-4], balls(volume.grid)[4:-4], 0.1)
