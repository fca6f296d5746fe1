import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tomodesk
from scans import integrals
from support import ANGLES, STACK, ModuleTest, balls, cone, needed

GRID = tomodesk.Grid((48, 44, 20), voxel_size=(1, 1, 0.8), volume_center=(2, -1, 0))


def small(**options):
    geometry = tomodesk.Geometry(detector=(9, 1), views=12, pixel_size=1)
    return tomodesk.Operator(geometry, tomodesk.Grid((6, 5, 1)), precision="exact", **options)


class Geometries(ModuleTest):
    def test_vectors_follow_the_conventions(self):
        geometry = tomodesk.Geometry(detector=(5, 3), angles=[0, 90], pixel_size=2, source_axis=10, source_detector=30)
        right = [[0, -10, 0, 0, 20, 0, 2, 0, 0, 0, 0, -2], [10, 0, 0, -20, 0, 0, 0, 2, 0, 0, 0, -2]]
        self.assertEqual((geometry.beam, geometry.shape), ("cone", (2, 3, 5)))
        self.assert_close(geometry.vectors, right, 1e-12)

    def test_every_kind_outlives_a_pickle(self):
        kinds = [{}, {"beam": "fan", "detector_shape": "cylindrical", "center": 30}, {"reverse_angles": True}]
        kinds.append({"angle_unit": "rad", "helical_pitch": 1})
        for options in [*kinds, {"tilt": 2, "helical_pitch": 5, "axis_tilt": 10, "pixel_size": (1, 2)}]:
            geometry = cone(**options)
            np.testing.assert_array_equal(pickle.loads(pickle.dumps(geometry)).vectors, geometry.vectors)

    def test_mistakes(self):
        with self.assertRaisesRegex(ValueError, "`detector`"):
            tomodesk.Geometry(views=3)
        with self.assertRaisesRegex(ValueError, "`filter`: a geometry doesn't take"):
            cone(filter="hann")
        with self.assertRaisesRegex(ValueError, "`vectors`: the array: in view 0.* zero or parallel"):
            tomodesk.Geometry(detector=(4, 4), beam="cone", vectors=np.ones((3, 12)))
        with self.assertRaisesRegex(ValueError, "`size`: expected XxYxZ, not .4x4"):
            tomodesk.Grid((4, 4))
        with self.assertRaisesRegex(ValueError, "`voxel_size`: .*not -1"):
            tomodesk.Grid((4, 4, 1), -1)


class Products(ModuleTest):
    def test_projections_are_the_line_integrals(self):
        self.assert_close(tomodesk.Operator(cone(), GRID)(balls(GRID))[:, 2:-2], STACK[:, 2:-2], 0.02)
        parallel = tomodesk.Geometry(detector=(64, 16), angles=ANGLES, pixel_size=1, center=30)
        self.assert_close(tomodesk.Operator(parallel, GRID)(balls(GRID)), integrals(ANGLES, center=30), 0.02)

    def test_the_transpose_is_the_matrixs(self):
        operator = small()
        matrix = np.stack([operator.matvec(unit) for unit in np.eye(30)], 1)
        self.assertEqual((matrix.shape, operator.T.shape), (operator.shape, (30, 108)))
        self.assert_close(np.stack([operator.rmatvec(unit) for unit in np.eye(108)]), matrix, 1e-6)
        self.assert_close(operator.T.T.matvec(np.ones((30, 1))), matrix.sum(1, keepdims=True), 1e-6)
        self.assert_close(operator @ np.arange(30), matrix @ np.arange(30), 1e-6)
        self.assert_close(operator.T @ np.arange(108), matrix.T @ np.arange(108), 1e-6)
        with self.assertRaisesRegex(TypeError, "unsupported operand"):
            np.ones(108) @ operator

    def test_scipy_solves_with_it(self):
        linalg, operator = needed("scipy.sparse.linalg"), small()
        image = self.random.random((5, 6))
        self.assert_close(linalg.lsqr(operator, operator(image).ravel())[0], image.ravel(), 1e-3)
        wrapped = linalg.aslinearoperator(operator)
        self.assert_close((wrapped.T @ wrapped) @ image.ravel(), operator.T(operator(image)).ravel(), 1e-6)

    def test_other_types_and_strides_are_converted(self):
        class Foreign:
            __dlpack__, __dlpack_device__ = None, None

        operator = small()
        image = self.random.integers(0, 9, (5, 6)).astype(np.float32)
        right, foreign = operator(image), Foreign()
        foreign.__dlpack__, foreign.__dlpack_device__ = image.__dlpack__, image.__dlpack_device__
        unaligned = np.frombuffer(b"\0" + image.tobytes(), np.float32, offset=1).reshape(5, 6)
        strided = [np.asfortranarray(image), image[::-1].copy()[::-1], np.repeat(image, 2, 1)[:, ::2], unaligned]
        for other in [*strided, foreign, image.tolist(), *(image.astype(kind) for kind in ("f8", "f2", "u1", ">i4"))]:
            self.assertEqual(operator(other).dtype, np.float32)
            self.assert_close(operator(other), right, 1e-6)

    def test_leading_axes_are_a_batch(self):
        operator, images = small(), self.random.random((2, 3, 1, 5, 6))
        stacks = operator(images)
        self.assertEqual((stacks.shape, operator.T(stacks).shape), ((2, 3, 12, 1, 9), images.shape))
        self.assert_close(stacks[1, 2, :, 0], operator(images[1, 2, 0]), 1e-6)

    def test_copies_and_threads(self):
        operator, images = small(voxel_supersampling=2), self.random.random((8, 1, 5, 6))
        stacks = operator(images)
        self.assert_close(copy.deepcopy(operator.T)(stacks), operator.T(stacks), 1e-6)
        with ThreadPoolExecutor(4) as pool:
            self.assert_close(list(pool.map(operator, images)), stacks, 1e-6)

    def test_mistakes(self):
        with self.assertRaisesRegex(ValueError, r"volume \(z, y, x\) of shape \(1, 5, 6\), not \(6, 5\)"):
            small()(np.ones((6, 5)))
        with self.assertRaisesRegex(ValueError, r"\(view, row, column\) of shape \(12, 1, 9\), not \(1, 12, 9\)"):
            small().T(np.ones((1, 12, 9)))
        with self.assertRaisesRegex(ValueError, r"30 values, not the shape \(5, 6\)"):
            small().matvec(np.ones((5, 6)))
        with self.assertRaisesRegex(ValueError, "`center`: a projector doesn't take"):
            small(center=3)
        with self.assertRaisesRegex(TypeError, "expected a tomodesk.Geometry, not dict"):
            tomodesk.Operator({"type": "cone"})
