import types
import warnings

import numpy as np
import tomodesk
from scans import integrals
from support import ANGLES, STACK, ModuleTest, cone, need_gpu, needed

SLOW_COPY = """
extern "C" __global__ void copy(const float* from, float* to, int count) {
    for (const long long start = clock64(); clock64() - start < 1000000000;) {}
    for (int k = threadIdx.x; k < count; k += blockDim.x) to[k] = from[k];
}"""


class OnGpu(ModuleTest):
    @classmethod
    def setUpClass(cls):
        cls.cupy = needed("cupy")
        need_gpu()

    def setUp(self):
        super().setUp()
        self.image = self.random.random((16, 64, 64), np.float32)
        self.right = tomodesk.Operator(cone(), device="cpu")(self.image)

    def shifted(self, values):
        """At an address that is aligned to one float and no more."""
        return self.cupy.asarray(np.r_[0, values.ravel()], np.float32)[1:].reshape(values.shape)

    def test_every_kernel_gives_the_cpus_products(self):
        for geometry in [cone(), cone(tilt=3), tomodesk.Geometry(detector=(64, 16), angles=ANGLES, pixel_size=1)]:
            with self.subTest(geometry):
                operator, reference = tomodesk.Operator(geometry), tomodesk.Operator(geometry, device="cpu")
                self.assert_close(operator(self.shifted(self.image)).get(), reference(self.image), 1e-3)
                self.assert_close(operator.T(self.shifted(self.right)).get(), reference.T(self.right), 1e-3)
                spoilt = self.cupy.asarray(self.image)
                spoilt[8, 30, 30] = np.nan
                self.assertTrue(np.isnan(operator(spoilt).get()).any())

    def test_other_types_strides_and_libraries(self):
        operator, image = tomodesk.Operator(cone()), self.cupy.asarray(self.image)
        foreign = types.SimpleNamespace(__dlpack__=image.__dlpack__, __dlpack_device__=image.__dlpack_device__)
        with self.cupy.cuda.using_allocator(self.cupy.cuda.malloc_managed):
            managed = image.copy()
        for other in [image.astype(float), self.cupy.asfortranarray(image), foreign, managed]:
            self.assert_close(operator(other).get(), self.right, 1e-4)

    def test_work_on_a_side_stream_comes_first(self):
        operator, values = tomodesk.Operator(cone()), self.cupy.asarray(self.image)
        slow_copy = self.cupy.RawKernel(SLOW_COPY, "copy")
        for stream in [self.cupy.cuda.Stream(non_blocking=True), self.cupy.cuda.Stream.ptds]:
            image = self.cupy.zeros_like(values)
            operator(image)
            with self.subTest(stream), stream:
                slow_copy((1,), (256,), (values, image, np.int32(values.size)))
                self.assert_close(operator(image).get(), self.right, 1e-4)

    def test_reconstructions_stay_on_the_gpu(self):
        for options in [{}, {"algorithm": "cgls", "iterations": 3}, {"algorithm": "sirt", "iterations": 3}]:
            with self.subTest(options):
                stack = self.shifted(STACK)
                volume = tomodesk.reconstruct(stack, cone(), values="attenuation", **options)
                right = tomodesk.reconstruct(STACK, cone(), values="attenuation", device="cpu", **options)
                self.assert_close(volume.values.get(), right, 2e-3)
                np.testing.assert_array_equal(stack.get(), STACK.astype(np.float32))

    def test_counts_are_corrected_and_aligned(self):
        counts = self.cupy.asarray(5000 * np.exp(-integrals(ANGLES, source=200.0, center=34.25)))
        scan = tomodesk.load(counts, cone(), flat=self.cupy.full((16, 64), 5000))
        self.assert_shows_balls(tomodesk.reconstruct(scan, center="auto"))
        self.assert_close(scan.line_integrals(), np.log(5000 / counts.get()), 1e-5)
        with warnings.catch_warnings(action="ignore"):
            self.assertAlmostEqual(tomodesk.calibrate(scan).center, 34.25, delta=0.1)

    def test_mistakes(self):
        with self.assertRaisesRegex(ValueError, "`device`: it is cpu, but the array is on cuda:0"):
            tomodesk.Operator(cone(), device="cpu")(self.cupy.asarray(self.image))
        with self.assertRaisesRegex(ValueError, "NaN"):
            tomodesk.reconstruct(self.cupy.asarray(STACK * np.nan), cone(), values="attenuation")
