import dataclasses
import os
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _arrays, _core
from ._grid import Grid
from ._listener import Listener


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Volume:
    """A reconstruction. numpy.asarray and the from_dlpack of any library take it."""

    values: _arrays.Array
    """Attenuation per mm as float32, indexed (z, y, x): a NumPy array, or of the kind that the frames were."""
    grid: Grid
    device: str = ""
    """What made it, such as "cuda:0 (NVIDIA H100)"."""
    residuals: tuple[float, ...] = ()
    """The norm of Ax - b after each iteration."""
    found: dict[str, str] = dataclasses.field(default_factory=dict)
    """The options that were found from the scan, as keywords of reconstruct."""

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.grid.shape

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes float32 with the grid, whole or not at all. The name chooses the format."""
        with Listener() as listener:
            _core.save(path, *for_engine(self), bool(overwrite), listener)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and not _arrays.is_on_host(self.values):
            raise ValueError("the volume is on a GPU, so NumPy needs a copy")
        return np.array(_arrays.on_host(self.values), dtype, copy=copy)

    def __dlpack__(self, **settings: Any) -> Any:
        return self.values.__dlpack__(**settings)

    def __dlpack_device__(self) -> Any:
        return self.values.__dlpack_device__()

    def __repr__(self) -> str:
        return f"<tomodesk.Volume on {self.grid}>"


def for_engine(volume: Volume) -> tuple[_arrays.Array, _core.Grid]:
    """Its values in host memory, and its grid."""
    grid = _core.Grid(volume.grid.size, volume.grid.voxel_size, volume.grid.volume_center)
    values = _arrays.dense(_arrays.on_host(volume.values))
    if values.shape != volume.grid.shape:
        raise ValueError(f"the values have the shape {values.shape}, but the grid has {volume.grid.shape}")
    return values, grid
