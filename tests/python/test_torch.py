"""Tensors, on the CPU and on a GPU."""

import unittest

import numpy as np
import tomodesk
from support import STACK, ModuleTest, cone, need_gpu, needed


class OnCpu(ModuleTest):
    device = "cpu"

    @classmethod
    def setUpClass(cls):
        cls.torch = needed("torch")

    def setUp(self):
        super().setUp()
        self.operator = tomodesk.Operator(cone(), precision="exact")
        self.reference = tomodesk.Operator(cone(), device="cpu")
        self.image, self.weights = self.random.random((16, 64, 64)), self.random.normal(size=(90, 16, 64))

    def tensor(self, values, **settings):
        return self.torch.tensor(values, device=self.device, **settings)

    def assert_tensor(self, tensor, right):
        self.assertEqual(tensor.device.type, self.device)
        self.assert_close(tensor.numpy(force=True), right, 1e-4)

    def test_the_gradient_is_the_transpose(self):
        image, weights = self.tensor(self.image, requires_grad=True), self.tensor(self.weights, requires_grad=True)
        stack = self.operator(image)
        self.assert_tensor(stack, self.reference(self.image))
        (stack * weights.detach()).sum().backward()
        self.assert_tensor(image.grad, self.reference.T(self.weights))
        self.operator.T(weights).sum().backward()
        self.assert_tensor(weights.grad, self.reference(np.ones_like(self.image)))

    def test_derivatives_match_finite_differences(self):
        geometry = tomodesk.Geometry(detector=(5, 1), views=3, pixel_size=1)
        operator = tomodesk.Operator(geometry, tomodesk.Grid((3, 3, 1)), precision="exact")
        batch = self.tensor(self.random.random((2, 1, 3, 3)), requires_grad=True)

        def squares(images):
            return operator(images).double() ** 2

        loose = {"eps": 1e-2, "atol": 1e-2, "nondet_tol": 1e-4}
        self.assertTrue(self.torch.autograd.gradcheck(squares, batch, check_forward_ad=True, **loose))
        self.assertTrue(self.torch.autograd.gradgradcheck(squares, batch, **loose))

    def test_other_types_and_strides(self):
        turned = self.tensor(self.image).bfloat16().transpose(1, 2)
        self.assert_tensor(self.operator(turned), self.reference(turned.float().numpy(force=True)))

    def test_a_reconstruction_stays_a_tensor(self):
        volume = tomodesk.reconstruct(self.tensor(STACK), cone(), values="attenuation")
        self.assertEqual(volume.values.device.type, self.device)
        self.assertEqual(self.torch.from_dlpack(volume).data_ptr(), volume.values.data_ptr())
        self.assert_shows_balls(volume)
        with self.assertRaisesRegex(ValueError, "detach"):
            tomodesk.reconstruct(self.tensor(STACK, requires_grad=True), cone(), values="attenuation")


class OnGpu(OnCpu):
    device = "cuda"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        need_gpu()
        if not cls.torch.cuda.is_available():
            raise unittest.SkipTest("PyTorch has no GPU")

    def test_work_on_a_side_stream_comes_first(self):
        values, right = self.tensor(self.image).float(), self.reference(self.image)
        image = self.torch.zeros_like(values)
        self.operator(image)
        with self.torch.cuda.stream(self.torch.cuda.Stream()):
            self.torch.cuda._sleep(10**9)
            image.copy_(values)
            self.assert_tensor(2 * self.operator(image), 2 * right)

    def test_nothing_goes_to_the_host(self):
        def downloads(image):
            with self.torch.profiler.profile(activities=[self.torch.profiler.ProfilerActivity.CUDA]) as profile:
                self.operator.T(self.operator(image))
            return [event.name for event in profile.events() if "DtoH" in event.name]

        if not downloads(self.image):
            self.skipTest("the profiler misses even the copies of a NumPy array")
        self.assertEqual(downloads(self.tensor(self.image)), [])
