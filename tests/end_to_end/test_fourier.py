"""The Fourier method against a phantom, and beside fbp."""

import re

import numpy as np
from scans import BALLS, CommandTest, difference, integrals, read_mha, write_mha
from test_large import LargeTest, needs_mpi

SCAN = "scan.mha --values attenuation --angles 0:1.5 --center 33.3"
FOURIER = f"{SCAN} --algorithm fourier"
EXACT = integrals(np.arange(120) * 1.5, rows=41, center=33.3)


def distances(middle):
    z, y, x = np.ogrid[-20:21, -31.5:32, -31.5:32]
    return np.sqrt((x - middle[0]) ** 2 + (y - middle[1]) ** 2 + (z - middle[2]) ** 2)


class Fourier(CommandTest):
    def setUp(self):
        super().setUp()
        write_mha("scan.mha", EXACT)

    def test_it_gives_the_attenuation_and_nearly_what_fbp_does(self):
        volume = self.volume(FOURIER)
        (body, radius, value), (bead, _, more) = BALLS
        flat = (distances(body) < radius - 3) & (distances(bead) > 6)
        self.assertAlmostEqual(volume[flat].mean() / value, 1, delta=0.002)
        self.assertAlmostEqual(volume[distances(bead) < 1.5].mean() / (value + more), 1, delta=0.02)
        for options in ("", "--filter hann --outside skip", "--tilt 2 --voxel-size 0.7", "--edge-padding 0.2"):
            right = self.volume(f"{SCAN} {options}")
            self.assertLess(difference(self.volume(f"{FOURIER} {options}"), right), 0.015, options)

    def test_it_is_no_noisier_than_fbp(self):
        write_mha("scan.mha", self.random.normal(size=EXACT.shape))
        self.assertAlmostEqual(self.volume(FOURIER).std() / self.volume(SCAN).std(), 0.975, delta=0.02)

    def test_a_grid_far_wider_than_the_detector_shows_no_repeats(self):
        wide = "--size 400x330x1"
        excess = self.volume(f"{FOURIER} {wide}") - self.volume(f"{SCAN} {wide}")
        self.assertLess(abs(excess).max(), 0.1 * BALLS[0][2])

    def test_a_huge_pixel_stays_in_its_slice(self):
        scan = np.zeros_like(EXACT)
        scan[0, 30, 30] = 1
        write_mha("scan.mha", scan)
        peaks = (
            abs(self.volume(f"{FOURIER} --precision exact")).max(axis=(1, 2)),
            abs(self.volume(FOURIER)).max(axis=(1, 2)),
        )
        for peak in peaks:
            self.assertLess(np.delete(peak, 10).max(), 3e-6 * peak[10])

    def test_a_wide_scan_gets_it_unasked(self):
        write_mha("scan.mha", self.random.normal(size=(1200, 2, 1400)))

        def volume(options):
            scan = "scan.mha --values attenuation --angles 0:0.15 --estimate off"
            self.report(f"reconstruct {scan} {options} --output a.mha --overwrite")
            return read_mha("a.mha")

        for options, taken in [
            ("", "--algorithm fourier"),
            ("--bin 2", "--projector direct"),
            ("--precision exact", "--projector direct"),
            ("--size 1400x20x1", "--projector direct"),
            ("--axis-tilt 20 --size 1400x1400x1", "--projector direct"),
        ]:
            np.testing.assert_array_equal(volume(options), volume(f"{options} {taken}"))
        self.assertGreater(difference(volume(""), volume("--projector direct")), 0.01)

    def test_what_it_cannot_take_is_refused(self):
        line = f"reconstruct {FOURIER} --output a.mha"
        for options, cause in [
            ("--source-axis 100 --source-detector 200", "parallel beam alone"),
            ("--axis-tilt 20", "cross the slices"),
            ("--helical-pitch 1", "moves along the axis"),
            ("--voxel-size 9", "these are 9 wide"),
            ("--size 40000x8x1 --voxel-size 8", "spans up to 131072 pixels"),
        ]:
            self.assert_refused(f"{line} {options}", "--algorithm", cause, "Use fbp")
        self.assert_refused(f"{line} --iterations 3", "--iterations")


class InPieces(LargeTest):
    def setUp(self):
        super().setUp()
        write_mha("scan.mha", EXACT)

    def least_limit(self, line):
        refusal = self.call(f"reconstruct {line} --memory-limit 2M --output a.mha").stderr
        return "--memory-limit " + re.search(r"needs (\d+M)", refusal)[1]

    def test_the_least_memory_that_it_asks_for_gives_the_same_volume(self):
        line = f"{FOURIER} --size 256x256x5 --voxel-size 0.25 --device cpu"
        self.assert_same(line, self.least_limit(line))

    def test_the_lines_that_each_thread_keeps_are_counted(self):
        line = f"{FOURIER} --size 8x40000x2 --voxel-size 0.01x0.01x1 --device cpu"
        self.assert_refused(f"reconstruct {line} --memory-limit 48M --output a.mha", "--memory-limit")

    def test_a_killed_run_goes_on(self):
        line = f"{FOURIER} --voxel-size 0.25 --device cpu"
        right = self.volume(line)
        self.kill_after_a_checkpoint(f"{line} {self.least_limit(line)}")
        self.assertLess(difference(self.volume(f"{line} --resume"), right), 1e-4)

    @needs_mpi
    def test_ranks_give_the_same_volume(self):
        self.assert_same(f"{FOURIER} --device cpu", launcher="mpiexec -n 3")
