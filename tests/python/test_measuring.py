"""tomodesk.measure, on a ball with a pore."""

from pathlib import Path

import numpy as np
import tomodesk
from support import ModuleTest


def porous_ball():
    z, y, x = np.ogrid[-19.5:20, -21.5:22, -23.5:24]
    depth = np.minimum(17 - np.sqrt(x * x + y * y + z * z), np.sqrt((x - 4) ** 2 + (y + 2) ** 2 + (z - 1) ** 2) - 6)
    return tomodesk.Volume(np.clip(depth + 0.5, 0, 1), tomodesk.Grid((48, 44, 40), 0.5, (10, 0, 0)))


class Measuring(ModuleTest):
    def test_a_volume_gives_numbers_tables_and_maps(self):
        found = tomodesk.measure(porous_ball(), thickness_map=True, label_map=True, outputs={"pore_sizes": "s.csv"})
        self.assertAlmostEqual(found.porosity, (6 / 17) ** 3, delta=5e-4)
        np.testing.assert_allclose(found.pores["center"], [[12, -1, 0.5]], atol=0.01)
        np.testing.assert_allclose(found.pores["diameter"], [6], atol=0.03)
        self.assertEqual(found.particles["cut"].tolist(), [False])
        self.assertEqual([found.label_map[20, 20, x] for x in (0, 12, 28)], [0, 1, -1])
        self.assertAlmostEqual(found.thickness["most"], (17 - 6 + 21**0.5) / 2, delta=0.2)
        self.assertEqual(found.thickness_map.max(), found.thickness["most"])
        self.assertTrue(Path("s.csv").exists())

    def test_a_file_gives_what_the_command_does(self):
        porous_ball().save("volume.mha")
        found = tomodesk.measure("volume.mha", threshold=0.4, crop=(0, 10, -20, 20, -20, 20))
        right = self.report("measure volume.mha --threshold 0.4 --crop 0,10,-20,20,-20,20")
        self.assertEqual((found.material_volume, found.cut_area), (right["material_volume"], right["cut_area"]))
        self.assertEqual(found.grid.size, (20, 44, 40))
        self.assertEqual((len(found.pores), found.particles["cut"][0]), (0, True))
        self.assertEqual((found.thickness, found.label_map), (None, None))

    def test_bad_input_is_named(self):
        with self.assertRaisesRegex(ValueError, "`threshold`.*below 7"):
            tomodesk.measure(porous_ball(), threshold=7)
        with self.assertRaisesRegex(ValueError, "'pore'.*pores"):
            tomodesk.measure(porous_ball(), outputs={"pore": "a.csv"})
