from pathlib import Path

import numpy as np
import tomodesk
from scans import read_mha
from scipy import ndimage
from support import ModuleTest


class Conversion(ModuleTest):
    def setUp(self) -> None:
        super().setUp()
        self.values = np.random.default_rng(1).random((6, 8, 10), "f4")
        self.source = tomodesk.Volume(self.values, tomodesk.Grid((10, 8, 6), (1, 2, 3), (5, 0, 1)))

    def test_a_volume_and_then_its_file(self) -> None:
        grid = tomodesk.convert(self.source, "turned.nii.gz", turn=(0, 0, 90))
        self.assertEqual(grid, tomodesk.Grid((8, 10, 6), (2, 1, 3), (0, 5, 1)))
        tomodesk.convert(Path("turned.nii.gz"), "filtered.mha", denoise="median")
        right = ndimage.median_filter(np.rot90(self.values, axes=(2, 1)), 3, mode="nearest")
        np.testing.assert_array_equal(read_mha("filtered.mha"), right)

    def test_refusals(self) -> None:
        tomodesk.convert(self.source, "a.mha")
        with self.assertRaisesRegex(ValueError, "overwrite=True"):
            tomodesk.convert(self.source, "a.mha")
        with self.assertRaisesRegex(ValueError, "would replace"):
            tomodesk.convert("a.mha", "a.mha", overwrite=True)
        with self.assertRaisesRegex(ValueError, "`crop`"):
            tomodesk.convert("a.mha", "b.mha", crop=(50, 60, 0, 1, 0, 1))
        with self.assertRaises(FileNotFoundError):
            tomodesk.convert("absent.mha", "b.mha")
