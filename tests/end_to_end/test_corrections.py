"""Each correction lessens the error on a phantom with its defect, and leaves a clean phantom nearly as it is."""

import h5py
import numpy as np
from scans import BALLS, CommandTest, difference, integrals, write_mha
from scipy import ndimage

VIEWS = 120
ANGLES = np.arange(VIEWS) * 1.5
CLEAN = integrals(ANGLES)
COUNTS = 1000 * np.exp(-CLEAN)


class Corrections(CommandTest):
    def made(self, counts, options=""):
        return self.volume(f"{write_mha('scan.mha', counts)} --flat 1000 --estimate off {options}")

    def check(self, counts, options, left, harm=0.003, both=""):
        right = self.made(COUNTS)
        before, after = (difference(self.made(counts, f"{both} {each}"), right) for each in ("", options))
        self.assertLess(after / before, left)
        if harm is not None:
            self.assertLess(difference(self.made(COUNTS, options), right), harm)

    def drifting_gains(self):
        first, last = (1 + 0.05 * self.random.normal(size=COUNTS.shape[1:]) for _ in range(2))
        share = (np.arange(VIEWS)[:, None, None] + 0.5) / VIEWS
        return first, last, first + share * (last - first)

    def test_flats_are_interpolated(self):
        first, last, gains = self.drifting_gains()
        for when, flats in (("ends", [first, first, last, last]), ("even", [first, (first + last) / 2, last])):
            write_mha("flats.mha", 1000 * np.array(flats))
            self.check(COUNTS * gains, f"--interpolate-flats {when}", 0.001, None, "--flat flats.mha")
        write_mha("flats.mha", np.full((2, *first.shape), 1000))
        same = self.made(COUNTS, "--flat flats.mha --interpolate-flats ends")
        self.assertLess(difference(same, self.made(COUNTS)), 1e-6)
        self.assert_refused("info scan.mha --flat flats.mha --interpolate-flats recorded", "don't say when")

    def test_nxtomo_says_when_its_flats_were_taken(self):
        first, last, gains = self.drifting_gains()
        with h5py.File("scan.nx", "w") as file:
            file["entry/definition"] = "NXtomo"
            file["entry/instrument/detector/data"] = np.concatenate([[1000 * first], COUNTS * gains, [1000 * last]])
            file["entry/instrument/detector/image_key"] = [1, *[0] * VIEWS, 1]
            file["entry/sample/rotation_angle"] = [0, *-ANGLES, -180]
            for name in ("entry", "entry/instrument", "entry/instrument/detector", "entry/sample"):
                file[name].attrs["NX_class"] = "NX" + name.rpartition("/")[2]
        self.assertLess(difference(self.volume("scan.nx --interpolate-flats recorded"), self.made(COUNTS)), 1e-4)

    def test_drift(self):
        drift = np.linspace(1, 0.8, VIEWS) + 0.02 * self.random.normal(size=VIEWS)
        self.check(COUNTS * drift[:, None, None], "--air-patch 0,0,5,15", 0.001)
        self.assert_refused("info scan.mha --air-patch 0,0,5,16", "--air-patch", "16 rows")

    def test_zingers_and_hot_pixels(self):
        counts = COUNTS * np.where(self.random.uniform(size=COUNTS.shape) < 0.002, 4, 1)
        counts[:, 5, 20] *= 2
        self.check(counts, "--zingers auto", 0.15)

    def test_thin_rings(self):
        shape = COUNTS.shape[1:]
        stripes = self.random.normal(0, 0.005, shape) + 0.1 * (self.random.uniform(size=shape) < 0.03)
        self.check(COUNTS * np.exp(stripes), "--rings auto", 0.5, 0.01)

    def test_wide_rings(self):
        counts = COUNTS.copy()
        counts[:, :, 20:26] *= 0.9
        self.check(counts, "--rings auto --ring-width 8", 0.35, 0.04)

    def test_dead_stripes(self):
        counts = COUNTS.copy()
        counts[:, :, 22] = 700
        counts[:, :, 40] *= np.exp(0.3 * self.random.normal(size=COUNTS.shape[:2]))
        counts[:, :, 30] *= np.exp(0.3 * np.sin(np.radians(ANGLES) * 2))[:, None]
        self.check(counts, "--rings auto", 0.1, None)

    def test_beam_hardening(self):
        hardened = 1000 * np.exp(-(np.sqrt(1 + 4 * 0.3 * CLEAN) - 1) / (2 * 0.3))
        self.check(hardened, "--polynomial 1,0.3,0,0", 0.001, None)
        self.check(hardened, "--cupping auto", 0.1, 0.02)
        self.made(hardened, "--cupping auto")
        self.assertAlmostEqual(self.last["cupping"], 0.3, delta=0.03)
        write_mha("scan.mha", np.full(COUNTS.shape, 1000))
        self.assert_refused("reconstruct scan.mha --flat 1000 --cupping auto --output a.mha", "--cupping", "material")

    def test_phase_retrieval_inverts_the_transport_of_intensity(self):
        area = 100 * (1.23984e-6 / 20) * 1e6 / (4 * np.pi)
        fringes = COUNTS - area * ndimage.laplace(COUNTS, mode="nearest", axes=(1, 2))
        options = "--phase paganin --energy 20 --delta-beta 100 --propagation"
        self.check(fringes, f"{options} 1e6", 0.1, None)
        self.assertLess(difference(self.made(COUNTS, f"{options} 1000"), self.made(COUNTS)), 0.003)
        self.assert_refused("info scan.mha --phase paganin --energy 20", "--propagation")

    def test_a_crop_is_that_part_of_the_whole(self):
        np.savetxt("shifts.txt", self.random.uniform(-4, 4, VIEWS))
        options = "--column-shifts shifts.txt --row-shifts shifts.txt --phase paganin --energy 20 --propagation 1e6"
        whole = self.made(COUNTS, options)
        self.assertLess(difference(self.made(COUNTS, f"{options} --crop-rows 5:5")[0], whole[10]), 1e-4)
        options += " --bin 2 --size 20x20x2"
        whole = self.made(COUNTS, options)
        self.assertLess(difference(self.made(COUNTS, f"{options} --crop-rows 6:9 --crop-columns 4:59"), whole), 1e-3)

    def test_cupping_is_fitted_to_the_sample_whatever_the_grid(self):
        small = integrals(np.arange(360) / 2, 512, 1, balls=[((60, 20, 0), 20, 0.03)])
        hardened = 1000 * np.exp(-(np.sqrt(1 + 4 * 0.3 * small) - 1) / (2 * 0.3))
        for grid in ("", "--size 1500x1500x1", "--size 8x8x1 --bin 4"):
            self.made(hardened, f"--cupping auto {grid}")
            self.assertAlmostEqual(self.last["cupping"], 0.3, delta=0.03, msg=grid)

    def test_shifts(self):
        right, down = self.random.uniform(-3, 3, VIEWS), self.random.uniform(-1, 1, VIEWS)
        moved = [
            integrals([angle], center=31.5 - x, balls=[(np.add(at, (0, 0, y)), *rest) for at, *rest in BALLS])[0]
            for angle, x, y in zip(ANGLES, right, down, strict=True)
        ]
        np.savetxt("right.txt", right)
        np.savetxt("down.txt", down)
        self.check(1000 * np.exp(-np.array(moved)), "--column-shifts right.txt --row-shifts down.txt", 0.15, None)
        np.savetxt("right.txt", np.zeros(VIEWS))
        self.assertEqual(difference(self.made(COUNTS, "--column-shifts right.txt"), self.made(COUNTS)), 0)
        np.savetxt("right.txt", right[1:])
        self.assert_refused("info scan.mha --column-shifts right.txt", "right.txt", "119", "120")
