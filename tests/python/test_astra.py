"""Projections against ASTRA's own, on windows that are neither square nor centred."""

import sys
import unittest

import numpy as np
import tomodesk
from scans import difference
from support import ModuleTest, needed

ANGLES = np.linspace(0.1, 6.3, 50)


def blobs(shape, random):
    """Smooth, so that interpolation matters little, and with no symmetry."""
    axes = np.meshgrid(*(np.linspace(-1, 1, count) for count in shape), indexing="ij")
    spots = [(random.uniform(-0.5, 0.5, len(shape)), random.uniform(1, 3)) for _ in range(5)]
    squares = (sum((axis - at) ** 2 for axis, at in zip(axes, spot, strict=True)) for spot, _ in spots)
    return sum(value * np.exp(-40 * square) for square, (_, value) in zip(squares, spots, strict=True)).astype("f4")


class AstraTest(ModuleTest):
    @classmethod
    def setUpClass(cls):
        cls.astra = needed("astra")

    def with_vector_form(self, geometry):
        """It, and its vector form with every number disturbed."""
        vector_form = self.astra.geom_2vec(geometry)
        vectors = vector_form["Vectors"]
        vectors += self.random.normal(0, 0.05, vectors.shape)
        width = vectors.shape[1] // (3 if vectors.shape[1] == 6 else 4)
        vectors[:, width : 2 * width] += self.random.normal(0, 2, (len(vectors), width))
        return [geometry, vector_form]

    def compare(self, geometry, window, volume, right, tolerance):
        operator = tomodesk.Operator(tomodesk.Geometry.from_astra(geometry), tomodesk.Grid.from_astra(window))
        stack = operator(volume)
        print(f"{geometry['type']} differs by {difference(stack, right):.1e}", file=sys.stderr)
        self.assert_close(stack, right, tolerance)


class In2d(AstraTest):
    def check(self, projector, tolerance, *arguments):
        window = self.astra.create_vol_geom(120, 100, -22, 28, -33, 27)
        image = blobs((120, 100), self.random)
        for geometry in self.with_vector_form(self.astra.create_proj_geom(*arguments)):
            with self.subTest(geometry["type"]):
                _, right = self.astra.create_sino(image, self.astra.create_projector(projector, geometry, window))
                self.compare(geometry, window, image, right, tolerance)

    def test_parallel(self):
        self.check("linear", 1e-3, "parallel", 0.7, 110, ANGLES)

    def test_fanflat(self):
        # ASTRA has no Joseph's method for a fan on the CPU.
        self.check("line_fanflat", 1e-2, "fanflat", 1.1, 110, ANGLES, 150, 80)


class In3d(AstraTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        if not cls.astra.use_cuda():
            raise unittest.SkipTest("ASTRA needs a GPU for 3D")

    def check(self, *arguments):
        window = self.astra.create_vol_geom(120, 100, 60, -22, 28, -33, 27, -14, 22)
        volume = blobs((60, 120, 100), self.random)
        for geometry in self.with_vector_form(self.astra.create_proj_geom(*arguments)):
            with self.subTest(geometry["type"]):
                _, right = self.astra.create_sino3d_gpu(volume, geometry, window)
                self.compare(geometry, window, volume, right.transpose(1, 0, 2), 2e-3)

    def test_parallel3d(self):
        self.check("parallel3d", 0.7, 0.8, 64, 110, ANGLES)

    def test_cone(self):
        self.check("cone", 1.1, 1.3, 64, 110, ANGLES, 150, 80)
