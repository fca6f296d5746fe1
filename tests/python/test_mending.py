"""Motion, the whole geometry and metal, through the module."""

import numpy as np
import tomodesk
from ellipsoids import Scanner, rock
from support import ModuleTest

TURN = np.arange(90) * 4.0
CONE = {"angles": TURN, "pixel_size": 1, "values": "attenuation"}


class Mending(ModuleTest):
    def test_motion_is_in_the_geometry(self):
        scanner, parts = Scanner(TURN, source=100), rock(self.random, (12, 9, 8))
        motion = np.c_[np.cos(1.3 * np.arange(90)), np.sin(2.1 * np.arange(90)), np.zeros(90)]
        options = CONE | {"source_axis": 100, "source_detector": 200, "center": 31.5, "tilt": 0}
        still = tomodesk.load(scanner.lengths(parts), **options)
        self.assertEqual((still.motion.shape, still.motion.any()), ((90, 3), False))
        scan = tomodesk.load(scanner.lengths(parts, motion), motion=True, **options)
        self.assert_close(scan.motion, motion, 0.1)
        volume = tomodesk.reconstruct(scan)
        self.assertEqual(volume.found["motion"], "auto")
        self.assert_close(volume, tomodesk.reconstruct(still), 0.1)
        by_hand = tomodesk.reconstruct(scan.line_integrals(), scan.geometry, scan.grid, values="attenuation")
        self.assert_close(by_hand, volume, 1e-3)

    def test_a_calibration_gives_a_preset(self):
        scanner = Scanner(TURN, columns=96, rows=96, source=60, center=46, center_row=51, slant=2)
        beads = [((13, 4, 5.0 * k), (1.1, 1.1, 1.1), 0.6) for k in range(-3, 4)]
        found = tomodesk.calibrate(scanner.lengths(beads), bead_spacing=5, **CONE)
        for name, right in {"slant": 2, "center_row": 51, "source_axis": 60, "source_detector": 120}.items():
            self.assertAlmostEqual(found.found[name][0], right, delta=0.3, msg=name)
        found.save_preset("scanner.json")
        self.assertEqual(tomodesk.load_preset("scanner.json"), found.preset)
        with self.assertRaisesRegex(ValueError, "scanner.json"):
            found.save_preset("scanner.json")
        geometry = tomodesk.load(scanner.lengths(beads), **CONE | found.preset).geometry
        right = [np.concatenate(view) for view in scanner.views(np.zeros((90, 3)))]
        self.assert_close(geometry.vectors, right, 0.005)

    def test_metal_is_mended_in_the_line_integrals(self):
        scanner = Scanner(np.arange(120) * 1.5, rows=1)
        body = scanner.lengths([((0, 0, 0), (27, 22, 9), 0.02)])
        pins = scanner.lengths([((x, 0, 0), (3, 3, 9), 1) for x in (-12, 12)])
        options = {"angles": scanner.angles, "pixel_size": 1, "values": "attenuation", "center": 31.5, "tilt": 0}
        scan = tomodesk.load(body + 2 * np.log1p(pins), metal=True, **options)
        between = np.s_[0, 30:34, 28:36]
        self.assertLess(np.asarray(tomodesk.reconstruct(scan, metal=False))[between].mean(), 0)
        volume = tomodesk.reconstruct(scan)
        self.assertAlmostEqual(np.asarray(volume)[between].mean(), 0.02, delta=0.003)
        self.assert_close(tomodesk.reconstruct(scan.line_integrals(), **options), volume, 1e-3)
