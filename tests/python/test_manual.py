"""Runs the manual's examples, page by page and in order. Their asserts check the results."""

import re
import warnings
from pathlib import Path

import numpy as np
import tomodesk
from scans import integrals
from support import ModuleTest, need_gpu, needed

DOCS = Path(__file__).resolve().parents[2] / "docs"


class Manual(ModuleTest):
    def run_page(self, name):
        names = {}
        for block in re.findall(r"```python\n(.*?)```", (DOCS / name).read_text(), re.DOTALL):
            with self.subTest(block.splitlines()[0]):
                for library in re.findall(r"^import (torch|cupy|astra)", block, re.MULTILINE):
                    needed(library)
                if "cupy" in block:
                    need_gpu()
                exec(block, names)
        return names

    def test_python(self):
        angles = np.arange(90) * 2.0
        with needed("h5py").File("scan.h5", "w") as file:
            file["exchange/data"] = np.exp(-integrals(angles, center=33.6))
            file["exchange/data_white"], file["exchange/theta"] = np.ones((1, 16, 64)), angles
        warnings.filterwarnings("ignore", "The data can't decide the tilt", tomodesk.TomodeskWarning)
        names = self.run_page("reference/python.md")
        self.assertAlmostEqual(names["found"].center, 33.6, delta=0.1)
        self.assertAlmostEqual(names["values"][8, 25:30, 30:35].mean(), 3, delta=0.03)

    def test_from_astra(self):
        names = self.run_page("guide/from-astra.md")
        self.assert_close(names["volume"], names["phantom"], 0.25)
