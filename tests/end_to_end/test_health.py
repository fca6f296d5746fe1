"""Each fault is reported by itself, and a sound scan has none."""

import numpy as np
import tifffile
from scans import BALLS, CommandTest, integrals

ANGLES = np.arange(121) * 3.0


class Health(CommandTest):
    def counts(self, angles=ANGLES, air=3000, **scan):
        return self.random.poisson(air * np.exp(-integrals(angles, rows=48, **scan)))

    def check(self, counts, kinds, options="--angles 0:3"):
        tifffile.imwrite("scan.tif", counts.astype("u2"), photometric="minisblack")
        found = self.report(f"info scan.tif --flat 3000 --pixel-size 1 {options}")["health"]
        self.assertEqual([each["kind"] for each in found], kinds)
        self.assertTrue(all(each["advice"] or each["mended"] for each in found))
        return found

    def test_sound_scans(self):
        self.check(self.counts(), [])
        self.check(self.counts(ANGLES / 2), [], "--angles 0:1.5")
        self.check(self.counts(source=100), [], "--angles 0:3 --source-axis 100 --source-detector 100")
        self.check(self.counts(center=12), [], "--angles 0:3 --center 12")

    def test_saturation(self):
        self.check(np.minimum(self.counts(air=4500), 4095), ["saturation"], "--angles 0:3 --flat 4095")

    def test_dead_pixels(self):
        counts = self.counts()
        counts[:, 3, 4:7] = 0
        self.assertIn("About 3 ", self.check(counts, ["dead-pixels"])[0]["problem"])

    def test_blank_and_repeated_frames(self):
        counts = self.counts()
        counts[0], counts[17], counts[50] = 0, self.random.poisson(3000, counts.shape[1:]), counts[49]
        blank, repeated = self.check(counts, ["blank", "repeated"])
        self.assertIn("left out: 0,17,", blank["problem"])
        self.assertEqual((repeated["view"], repeated["mended"]), (50, True))
        self.assertEqual(
            self.report("info scan.tif --flat 3000 --angles 0:3")["found"]["skip-views"]["value"], "0,17,50"
        )
        self.check(counts, [], "--angles 0:3 --skip-views 0,17,50")

    def test_a_long_loss_of_beam(self):
        counts = self.counts()
        counts[40:55], counts[-8:] = 0, self.random.poisson(5, counts[-8:].shape)
        self.assertIn("23 projections", self.check(counts, ["blank", "coverage"])[0]["problem"])

    def test_what_was_not_checked_is_said(self):
        self.check(self.counts(), [])
        for line in ("scan.tif --estimate off", "scan.tif --angles 0:3 --helical-pitch 5"):
            done = self.call(f"info {line} --flat 3000 --pixel-size 1")
            self.assertIn("not checked", done.stdout)
            self.assertNotIn("nothing was found.", done.stdout)

    def test_movement(self):
        counts = self.counts()
        counts[60:] = self.counts(ANGLES[60:], balls=[(np.add(at, (2, 0, 3)), *rest) for at, *rest in BALLS])
        self.assertRegex(self.check(counts, ["movement"])[0]["problem"], r"(1\.9|2\.[01]) pixels sideways and [23]\.")
        self.volume("scan.tif --flat 3000 --pixel-size 1 --angles 0:3")
        self.assertIn("The sample moved", " ".join(self.last["warnings"]))

    def test_a_jump_along_the_axis_in_half_a_turn(self):
        # A round sample on the axis must not pass for a sideways scan, though the jump changes only its row sums.
        for balls in (BALLS, [((0.5, 0, 0), 14.0, 0.03)]):
            for source, step, tilt in ((0, 1.5, 0), (0, 1.5, 4), (100, 1.9, 0), (600, 1.9, 0)):
                with self.subTest(source=source, tilt=tilt, balls=len(balls)):
                    angles, scan = np.arange(120) * step, dict(source=source, tilt=tilt)
                    cone = f"--source-axis {source} --source-detector {source}" if source else ""
                    options = f"--angles 0:{step} --tilt {tilt} --center 31.5 {cone}"
                    counts = self.counts(angles, balls=balls, **scan)
                    self.check(counts, [], options)
                    raised = [(np.add(at, (0, 0, 3)), *rest) for at, *rest in balls]
                    counts[70:] = self.counts(angles[70:], balls=raised, **scan)
                    problem = self.check(counts, ["movement"], options)[0]["problem"]
                    self.assertRegex(problem, r"(2\.[5-9]|3\.[0-5]) along the axis")

    def test_few_views_and_little_coverage(self):
        self.check(self.counts(ANGLES[::6]), ["few-views"], "--angles 0:18")
        self.check(self.counts(ANGLES / 3), ["coverage"], "--angles 0:1")
