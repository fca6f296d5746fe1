"""mbir and tv through the command: against analytic balls, and slab by slab."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
from runs import running
from scans import BALLS, CommandTest, difference, integrals, write_mha
from scipy import ndimage
from test_large import SAMPLES, needs_mpi

PHOTONS = 5000
SCAN = f"scan.mha --flat {PHOTONS} --center 31.5 --device cpu"
MBIR = f"{SCAN} --algorithm mbir"


def voxelized(shape, voxel=1.0, balls=BALLS):
    z, y, x = np.meshgrid(*((np.arange(side) - (side - 1) / 2) * voxel for side in shape), indexing="ij", sparse=True)
    depths = (
        (radius - np.sqrt((x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2), value) for (a, b, c), radius, value in balls
    )
    return sum(value * np.clip(depth / voxel + 0.5, 0, 1) for depth, value in depths)


class MbirTest(CommandTest):
    def scan(self, views=30, arc=180, blur=0.0, **geometry):
        mean = PHOTONS * np.exp(-integrals(np.arange(views) * arc / views, **geometry))
        write_mha("scan.mha", mean + ndimage.gaussian_filter(self.random.poisson(mean) - mean, (0, blur, blur)))
        return f"--angles 0:{arc / views}"

    def error(self, line, voxel=1.0):
        values = self.volume(line)
        return difference(values, voxelized(values.shape, voxel))

    def passes(self):
        return len(self.last["residuals"])


class Quality(MbirTest):
    def test_few_passes_beat_fbp_at_any_voxel_size(self):
        angles = self.scan(rows=8)
        for voxel, size in ((0.5, "96x96x8"), (1, "48x48x8"), (2, "24x24x4")):
            grid = f"{angles} --size {size} --voxel-size {voxel}"
            error = self.error(f"{MBIR} {grid}", voxel)
            self.assertLessEqual(self.passes(), 15, voxel)
            self.assertLess(error, 0.7 * self.error(f"{SCAN} {grid}", voxel), voxel)

    def test_the_default_strength_is_near_the_best_behind_a_blurring_detector_too(self):
        for blur in (0, 0.8):
            line = f"{MBIR} {self.scan(rows=8, blur=blur)}"
            errors = [self.error(f"{line} --strength {strength}") for strength in (1, 0.25, 0.5, 2, 4)]
            self.assertLess(errors[0], 1.25 * min(errors), (blur, errors))

    def test_it_stops_near_its_minimum(self):
        line = f"{MBIR} {self.scan(40, 360, rows=24, source=100)} --source-axis 100 --source-detector 100"
        self.assertLess(difference(self.volume(line), self.volume(f"{line} --iterations 100")), 0.03)
        self.assertEqual(self.passes(), 100)

    def test_rays_through_metal_count_less_whatever_the_noise_happens_to_be(self):
        balls = [((0, 0, 0), 24, 0.01), ((-11, 3, 0), 4, 0.5), ((9, -2, 0), 5, 0.4)]
        near = voxelized((1, 64, 64), balls=[(middle, radius + 3, 1) for middle, radius, _ in balls[1:]]) > 0
        plain = (voxelized((1, 64, 64), balls=[((0, 0, 0), 21, 1)]) == 1) & ~near
        for _ in range(6):
            line = f"{MBIR} {self.scan(120, rows=1, balls=balls)}"
            for stop in (" --iterations 15", ""):
                self.assertLess(np.sqrt(np.mean((self.volume(line + stop)[plain] - 0.01) ** 2)), 0.001, stop)
            self.assertLessEqual(self.passes(), 25)

    def test_it_does_not_stop_while_the_streaks_of_opaque_metal_are_fading(self):
        pins = [((-11, 3, 0), 2.5, 3), ((9, -2, 0), 2.5, 3), ((0, 13, 0), 2.5, 3)]
        line = f"{MBIR} {self.scan(90, rows=1, balls=[((0, 0, 0), 28, 0.03), *pins])}"
        near = voxelized((1, 64, 64), balls=[(middle, radius + 3, 1) for middle, radius, _ in pins]) > 0
        plain = (voxelized((1, 64, 64), balls=[((0, 0, 0), 25, 1)]) == 1) & ~near
        stopped, converged = (
            np.sqrt(np.mean((self.volume(line + more)[plain] / 0.03 - 1) ** 2)) for more in ("", " --iterations 600")
        )
        self.assertLess(stopped, min(converged + 0.025, 0.1))

    def test_values_are_negative_only_if_asked(self):
        line = f"{MBIR} {self.scan(rows=2, balls=[*BALLS, ((-5, 0, 0), 5, -0.05)])}"
        self.assertEqual(self.volume(line).min(), 0)
        self.assertAlmostEqual(self.volume(f"{line} --min=-1")[0, 30:34, 25:29].mean(), -0.02, delta=0.003)

    def test_a_limited_angle_takes_more_passes_and_beats_tv(self):
        angles = self.scan(55, 110, rows=1)
        self.assertLess(self.error(f"{MBIR} {angles}"), self.error(f"{SCAN} {angles} --algorithm tv --iterations 60"))

    def test_masked_pixels_do_not_count(self):
        angles = self.scan(rows=4)
        seen = np.ones((30, 4, 64))
        seen[:, :, 20:22] = seen[7] = 0
        write_mha("seen.mha", seen)
        counts = self.random.poisson(PHOTONS * np.exp(-integrals(np.arange(30) * 6, rows=4)))
        write_mha("scan.mha", np.where(seen, counts, 10))
        self.assertLess(self.error(f"{MBIR} {angles} --projection-mask seen.mha --estimate off"), 0.06)

    def test_a_prior_volume_stands_in_for_missing_views(self):
        angles = self.scan(6, rows=4)
        write_mha("before.mha", voxelized((4, 64, 64), balls=BALLS[:1]))
        alone = self.error(f"{MBIR} {angles}")
        self.assertLess(self.error(f"{MBIR} {angles} --prior-volume before.mha"), 0.6 * alone)


class Slabs(MbirTest):
    def setUp(self):
        super().setUp()
        self.line = f"{MBIR} {self.scan(rows=30, tilt=1)} --tilt 1 --iterations 30"
        self.in_slabs = f"{self.line} --slab-slices 10"

    def test_slabs_leave_no_seam(self):
        self.assertIn("3 slabs", self.report(f"reconstruct {self.in_slabs} --output a.mha --dry-run")["plan"][0])
        # With a tilt, what lies beyond a slab is modeled coarsely. The error against the truth is 4%.
        for tilt, most in ((0, 0.003), (1, 0.015)):
            line = f"{MBIR} {self.scan(rows=30, tilt=tilt)} --tilt {tilt} --iterations 30"
            whole, slabs = self.volume(line), self.volume(f"{line} --slab-slices 10")
            self.assertLess(max(difference(*pair) for pair in zip(slabs, whole, strict=True)), most)

    def test_memory_does_not_grow_with_the_rows(self):
        needs = []
        for rows in (200, 2000):
            write_mha("scan.mha", np.full((30, rows, 64), 1000))
            line = f"reconstruct {MBIR} --estimate off --slab-slices 50 --output a.mha --dry-run"
            needs.append(str(self.report(line)["plan"]).partition(" keeps ")[2].partition(", in ")[0])
        self.assertIn("in all", needs[0])
        self.assertEqual(*needs)

    def test_a_run_goes_on_from_its_last_slab(self):
        line = f"{self.in_slabs} --iterations 200"
        with running(f"{line} --precision exact --output result.mha"):
            pass
        resumed = self.volume(f"{line} --resume")
        self.assertIn(self.last["resumed"], (10, 20))
        self.assertLess(difference(resumed, self.volume(line)), 1e-5)
        self.assertEqual(sorted(os.listdir()), ["result.mha", "scan.mha"])

    def test_a_limit_changes_nothing(self):
        line = f"{self.in_slabs} --iterations 3"
        self.assertLess(difference(self.volume(f"{line} --memory-limit 1M"), self.volume(line)), 1e-4)

    @needs_mpi
    def test_ranks_take_whole_slabs(self):
        line = f"{self.in_slabs} --iterations 3"
        for ranks in (2, 4):
            self.assertLess(difference(self.volume(line, f"mpirun -n {ranks}"), self.volume(line)), 1e-4)


class Tv(MbirTest):
    def test_a_checkpoint_of_version_1_goes_on_from_its_volume_with_its_residuals(self):
        shutil.copytree(SAMPLES / "checkpoint-1/tv", "result.mha.checkpoint")
        saved = json.loads(Path("result.mha.checkpoint/saved-0.json").read_text())["residuals"]
        line = f"{SAMPLES / 'scan.mha'} --values attenuation --algorithm tv"
        volume = np.fromfile(f"result.mha.checkpoint/iteration-{len(saved)}-volume.f32", "<f4")
        np.testing.assert_array_equal(self.volume(f"{line} --iterations {len(saved)} --resume").ravel(), volume)

        shutil.copytree(SAMPLES / "checkpoint-1/tv", "result.mha.checkpoint")
        resumed = self.volume(f"{line} --iterations 300 --resume")
        self.assertEqual(self.last["residuals"][: len(saved)], saved)
        self.assertLess(difference(resumed, self.volume(f"{line} --iterations 300 --estimate off")), 1e-3)
