"""Helical scans, joined scans and time series, from the module."""

import pickle

import numpy as np
import tomodesk
from scans import integrals, read_mha, write_mha
from support import ModuleTest

ANGLES = np.arange(72) * 5.0
PARALLEL = {"values": "attenuation", "pixel_size": 1}
CONE = {"values": "attenuation", "pixel_size": 2, "source_axis": 150, "source_detector": 300}


class TallSample(ModuleTest):
    def setUp(self):
        super().setUp()
        places = np.c_[self.random.uniform(-11, 11, (12, 2)), np.linspace(-12, 28, 12)]
        self.balls = [(place, self.random.uniform(3, 7), self.random.uniform(0.02, 0.06)) for place in places]

    def stack(self, height, angles=ANGLES, rows=28, **scanner):
        balls = [(place - (0, 0, height), *rest) for place, *rest in self.balls]
        return integrals(angles, 48, rows, 150.0, balls=balls, **scanner)

    def test_arrays_and_files_are_joined_as_by_the_command(self):
        lower, upper = self.stack(0, center=24.4), self.stack(16.6)
        write_mha("lower.mha", lower)
        write_mha("upper.mha", upper)
        line = "--values attenuation --angles 0:5 --pixel-size 2 --source-axis 150 --source-detector 300"
        self.report(f"reconstruct lower.mha upper.mha {line} --output both.mha")
        whole = tomodesk.reconstruct(["lower.mha", "upper.mha"], angles="0:5", **CONE)
        self.assert_close(whole, read_mha("both.mha"), 1e-5)
        self.assertAlmostEqual(float(whole.found["heights"].split(",")[1]), 16.6, delta=0.1)

        # Each has its own kind of values and order of views.
        counts = tomodesk.load(5000 * np.exp(-upper[::-1]), values="intensity", flat=5000, angles=ANGLES[::-1])
        first = tomodesk.load(lower, values="attenuation", angles=ANGLES)
        scan = tomodesk.load([first, counts], **CONE | {"values": None})
        self.assertEqual((scan.grid, scan.geometry.shape), (whole.grid, (144, 28, 48)))
        self.assert_close(scan.line_integrals(), np.concatenate([lower, upper[::-1]]), 1e-5)
        self.assert_close(tomodesk.reconstruct(pickle.loads(pickle.dumps(scan))), whole, 0.01)

    def test_what_cannot_be_joined_is_refused(self):
        first, second = (tomodesk.load(self.stack(height), angles=ANGLES, **CONE) for height in (0, 16))
        with self.assertRaisesRegex(ValueError, "scan 1 of 2 and scan 2 of 2 don't overlap"):
            tomodesk.reconstruct([first, second], heights=(0, 40))
        with self.assertRaisesRegex(ValueError, "`filter`.*hann.*hamming"):
            tomodesk.reconstruct([tomodesk.load(first, filter="hann"), tomodesk.load(second, filter="hamming")])
        with self.assertRaisesRegex(ValueError, "one list"):
            tomodesk.reconstruct([tomodesk.load([first, second]), first])

    def test_a_helix_gives_what_a_tall_detector_does(self):
        angles = np.arange(216) * 5.0
        views = [self.stack(20 * (angle - angles.mean()) / 360, [angle], center=24.4) for angle in angles]
        helix = tomodesk.reconstruct(np.concatenate(views), angles=angles, helical_pitch=20, size=(32, 32, 24), **CONE)
        self.assertAlmostEqual(float(helix.found["center"]), 24.4, delta=0.1)
        self.assert_close(
            helix, tomodesk.reconstruct(self.stack(0, rows=72), grid=helix.grid, angles=ANGLES, **CONE), 0.1
        )


class Times(ModuleTest):
    def test_each_time_is_its_own_views_on_one_geometry(self):
        angles = np.arange(180).reshape(3, 60) * 3.0
        stacks = [
            integrals(some, 48, 12, center=25.3, balls=[((2, -1, 0), 17, 0.03), ((-5, 4, 1), 2 + time, -0.03)])
            for time, some in enumerate(angles)
        ]
        scan = tomodesk.load(np.concatenate(stacks), angles=angles.ravel(), **PARALLEL)
        self.assertEqual((scan.times, tomodesk.load(scan, views_per_volume=60).times), (1, 3))
        volumes = list(tomodesk.reconstruct_series(scan, views_per_volume=60))
        center = float(volumes[0].found["center"])
        self.assertAlmostEqual(center, 25.3, delta=0.15)
        for volume, stack, some in zip(volumes, stacks, angles, strict=True):
            self.assert_close(volume, tomodesk.reconstruct(stack, angles=some, center=center, **PARALLEL), 1e-5)
        self.assert_close(tomodesk.reconstruct(scan, views_per_volume=60, time=2), volumes[2], 1e-5)
        with self.assertRaisesRegex(ValueError, "3 volumes; give `time`"):
            tomodesk.reconstruct(scan, views_per_volume=60)
