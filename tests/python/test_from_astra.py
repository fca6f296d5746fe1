"""ASTRA's dictionaries against what its conventions imply. test_astra.py compares with ASTRA itself."""

import numpy as np
import tomodesk
from scans import integrals
from support import ANGLES, STACK, ModuleTest, balls

CONE = {"type": "cone", "DetectorRowCount": 16, "DetectorColCount": 64, "DetectorSpacingX": 2, "DetectorSpacingY": 2}
CONE |= {"ProjectionAngles": np.radians(ANGLES), "DistanceOriginSource": 200, "DistanceOriginDetector": 200}


class Dictionaries(ModuleTest):
    def test_the_first_row_of_a_3d_detector_is_the_lowest(self):
        geometry = tomodesk.Geometry.from_astra(CONE)
        self.assert_shows_balls(tomodesk.reconstruct(STACK[:, ::-1], geometry, values="attenuation"))

    def test_the_first_row_of_an_image_has_the_greatest_y(self):
        window = {"WindowMinX": -4, "WindowMaxX": 2, "WindowMinY": 0, "WindowMaxY": 4}
        grid = tomodesk.Grid.from_astra({"GridRowCount": 2, "GridColCount": 3, "option": window})
        parallel = {"type": "parallel", "DetectorWidth": 2, "DetectorCount": 4, "ProjectionAngles": [0, np.pi / 2]}
        sinogram = tomodesk.Operator(tomodesk.Geometry.from_astra(parallel), grid)([[1, 2, 3], [10, 20, 30]])
        self.assert_close(sinogram, [[22, 44, 66, 0], [0, 0, 120, 12]], 1e-6)

    def test_a_short_fan_beam_scan_gives_an_image_in_astras_layout(self):
        angles = np.arange(110) * 2.0
        fan = {"type": "fanflat", "DetectorWidth": 2, "DetectorCount": 64, "ProjectionAngles": np.radians(angles)}
        geometry = tomodesk.Geometry.from_astra(fan | {"DistanceOriginSource": 200, "DistanceOriginDetector": 200})
        volume = tomodesk.reconstruct(integrals(angles, rows=1, source=200.0), geometry, values="attenuation")
        self.assert_close(volume, balls(volume.grid)[:, ::-1], 0.1)

    def test_mistakes(self):
        for dictionary, message in [
            ({"type": "cyl_cone_vec"}, "of type 'cyl_cone_vec'"),
            ({"type": "fanflat"}, "lacks 'ProjectionAngles'"),
            ({"type": "cone_vec", "Vectors": np.ones((4, 6))}, r"\(views, 12\), not \(4, 6\)"),
            (CONE | {"option": {"ExtraDetectorOffset": 1}}, "ExtraDetectorOffset"),
        ]:
            with self.assertRaisesRegex(ValueError, message):
                tomodesk.Geometry.from_astra(dictionary)
        with self.assertWarnsRegex(tomodesk.TomodeskWarning, "90 rows and as many views"):
            tomodesk.Geometry.from_astra(CONE | {"DetectorRowCount": 90})
