"""A scanner's geometry is found from a sample or from beads, within its uncertainty."""

import dataclasses
import json
from pathlib import Path

import numpy as np
from ellipsoids import Scanner, rock
from scans import CommandTest, difference, write_mha

TURN = np.arange(90) * 4.0
CROOKED = Scanner(TURN, columns=96, rows=64, source=60, center=45.3, center_row=37, tilt=-0.9, slant=-2.5)


class Calibration(CommandTest):
    def write(self, scanner, parts):
        stack = scanner.lengths(parts)
        write_mha("scan.mha", stack + self.random.normal(0, 0.004, stack.shape))
        return "scan.mha --values attenuation"

    def assert_found(self, report, right, most):
        """`right` and `most` have each option's true value and largest uncertainty."""
        for name, value in right.items():
            found = report["found"].get(name) or dict(value=report[name], uncertainty=report[f"{name}_uncertainty"])
            self.assertLess(found["uncertainty"], most[name], name)
            self.assertAlmostEqual(found["value"], value, delta=3 * found["uncertainty"], msg=name)

    def test_from_the_sample(self):
        right = {"center": 45.3, "tilt": -0.9, "center-row": 37, "slant": -2.5, "source-detector": 120}
        most = {"center": 0.1, "tilt": 0.2, "center-row": 0.5, "slant": 0.5, "source-detector": 2}
        line = self.write(CROOKED, rock(self.random, (19, 14, 20), 16))
        line += " --angles 0:4 --pixel-size 1 --source-axis 60"
        report = self.report(f"calibrate {line} --center-row auto --slant auto --source-detector auto")
        self.assert_found(report, right, most)
        # The center of a detector that is known to be crooked is found likewise.
        report = self.report(f"info {line} --center-row 37 --slant=-2.5 --source-detector 120")
        self.assert_found(report, {"center": 45.3, "tilt": -0.9}, most)

    def test_a_straight_detector_is_unchanged(self):
        scanner = Scanner(TURN, source=45)
        line = f"{self.write(scanner, rock(self.random, (13, 9, 8)))} {scanner.options()}"
        self.assertTrue((self.volume(line) == self.volume(f"{line} --center-row auto --slant auto")).all())
        self.assertEqual(self.last["warnings"], [])

    def test_a_narrow_cone_decides_nothing(self):
        scanner = Scanner(TURN, source=3000)
        line = f"{self.write(scanner, rock(self.random, (13, 9, 8)))} {scanner.options()}"
        self.assertTrue((self.volume(line) == self.volume(f"{line} --center-row auto --slant auto")).all())
        self.assertEqual(sum("can't decide" in warning for warning in self.last["warnings"]), 2)
        self.assert_refused(f"calibrate {line} --source-detector auto", "--source-detector", "can't decide")

    def test_beads_give_a_preset(self):
        scanner = dataclasses.replace(
            CROOKED, angles=np.arange(60) * 6.0, columns=128, rows=128, center=60.4, center_row=70
        )
        # The column leans, stands in a rod, and goes on past the detector.
        rod = [((17, 6, 0), (4, 4, 500), 0.02)]
        beads = [((17 + 0.06 * k, 6, np.sqrt(36 - 0.06**2) * k), (1.1, 1.1, 1.1), 0.6) for k in range(-7, 8)]
        line = f"{self.write(scanner, rod + beads)} --pixel-size 1"
        report = self.report(f"calibrate {line} --angles 0:6 --bead-spacing 6 --save-preset scanner.json")
        right = {
            "center": 60.4,
            "tilt": -0.9,
            "center-row": 70,
            "slant": -2.5,
            "source-detector": 120,
            "source-axis": 60,
        }
        self.assert_found(report, right, dict.fromkeys(right, 0.2))
        self.assertEqual(list(json.loads(Path("scanner.json").read_text())), ["tomodesk-job", "options"])
        self.assert_refused(
            f"calibrate {line} --angles 0:6 --bead-spacing 6 --save-preset scanner.json", "scanner.json"
        )
        self.assert_refused(f"calibrate {line} --angles 0:-6 --bead-spacing 6", "--reverse-angles on")

        line = f"{self.write(scanner, rock(self.random, (20, 15, 14)))} --angles 0:6 --size 50x50x9 --voxel-size 1"
        told = " ".join(f"--{name}={value}" for name, value in right.items())
        self.assertLess(
            difference(self.volume(f"{line} --preset scanner.json"), self.volume(f"{line} {told}  --pixel-size 1")),
            0.02,
        )
        self.assert_refused(f"calibrate {line} --pixel-size 1 --bead-spacing 6", "--bead-spacing")
