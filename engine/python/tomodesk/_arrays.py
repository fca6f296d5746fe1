"""Arrays of NumPy, CuPy and PyTorch, as the engine takes them. Neither of the last two is needed."""

import importlib
import importlib.util
import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

type Array = Any

_DLPACK_HOST = (1, 3)  # plain and pinned
_DLPACK_CUDA = (2, 13)  # plain and managed
_DLPACK_DEFAULT_STREAM = 1


def is_torch(array: object) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


def _is_cupy(array: object) -> bool:
    return "cupy" in sys.modules and isinstance(array, sys.modules["cupy"].ndarray)


def _adopted(array: Any) -> Array:
    """The same memory as an array of one of the three libraries, which can also make a result beside it."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return np.asarray(array)
    if is_torch(array) or _is_cupy(array):
        return array
    kind = array.__dlpack_device__()[0]
    if kind in _DLPACK_HOST:
        return np.from_dlpack(array)
    for library in ("cupy", "torch"):
        if kind in _DLPACK_CUDA and importlib.util.find_spec(library):
            return importlib.import_module(library).from_dlpack(array)
    raise TypeError(f"a {type(array).__name__} must be in host memory, or on a CUDA GPU with CuPy or PyTorch installed")


def dense(array: object) -> Array:
    """float32 in C order, where the array is. It is copied only if it must be."""
    values = _adopted(array)
    if is_torch(values):
        if values.device.type not in ("cpu", "cuda"):
            raise TypeError(f"expected a tensor on the CPU or a CUDA GPU, not on {values.device}")
        if not values.is_complex():
            return values.float().resolve_neg().contiguous()
    elif values.dtype.kind in "biuf":
        if not _is_cupy(values):
            return np.require(values, np.float32, ["C_CONTIGUOUS", "ALIGNED"])
        with values.device:
            return values.astype(np.float32, order="C", copy=False)
    raise TypeError(f"expected an array of real numbers, not {type(array).__name__} of {values.dtype}")


def on_host(array: object) -> NDArray[Any]:
    values = _adopted(array)
    if is_torch(values):
        return np.asarray(values.numpy(force=True))
    return np.asarray(values.get() if _is_cupy(values) else values)


def empty(shape: tuple[int, ...], beside: Array = None) -> Array:
    """float32, of the library and on the device of `beside`."""
    if _is_cupy(beside):
        with beside.device:
            return sys.modules["cupy"].empty(shape, np.float32)
    needed = 4 * math.prod(shape)
    # The system would promise the memory, and end the process once it is used. Asking it takes a while.
    if needed > 2**28 and not getattr(beside, "is_cuda", False) and needed > (free := _core.available_memory()):
        raise MemoryError(
            f"a result of shape {shape} takes {needed / 2**30:.1f} GiB, but {free / 2**30:.1f} GiB is available"
        )
    return beside.new_empty(shape) if is_torch(beside) else np.empty(shape, np.float32)


def lent(array: Array) -> Any:
    """A dense array for the engine. On a GPU, the default stream then waits for the library's current one."""
    if _is_cupy(array):
        with array.device:
            return array.__dlpack__(stream=_DLPACK_DEFAULT_STREAM)
    if not is_torch(array):
        return array
    if not array.is_cuda:
        return array.detach().numpy()
    with sys.modules["torch"].cuda.device(array.device):
        return array.detach().__dlpack__(stream=_DLPACK_DEFAULT_STREAM)


def is_on_host(array: Array) -> bool:
    return array.__dlpack_device__()[0] in _DLPACK_HOST
