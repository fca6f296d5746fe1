from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _astra, _core, _options
from ._listener import Listener
from ._options import Value


@_options.listed(lambda option: option.of_geometry)
class Geometry:
    """Where the source and the detector stood for every view. It can't be changed.

    Geometry(detector=(512, 256), views=360, pixel_size=0.2, source_axis=80, source_detector=600)
    Geometry(detector=(512, 256), beam="cone", vectors=array)
    """

    def __init__(self, **options: Value) -> None:
        with Listener() as listener:
            self._engine = _core.Geometry(_options.converted(options), listener)

    @classmethod
    def from_astra(cls, proj_geom: Mapping[str, Any]) -> "Geometry":
        """From a dictionary of astra.create_proj_geom. ASTRA's 3D stacks then need .transpose(1, 0, 2)."""
        return cls(**_astra.geometry_options(proj_geom))

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of a stack: (views, rows, columns)."""
        views, rows, columns = self._engine.shape
        return views, rows, columns

    @property
    def beam(self) -> str:
        """parallel, fan or cone."""
        return str(self._engine.options["beam"])

    @property
    def vectors(self) -> NDArray[np.float64]:
        """A copy of each view's source or ray direction, detector's middle, and steps to the next column and row."""
        return np.reshape(self._engine.vectors, (-1, 12))

    def __repr__(self) -> str:
        views, rows, columns = self.shape
        return f"<tomodesk.Geometry: {self.beam} beam, {views} views of {columns}x{rows} pixels>"

    def __getstate__(self) -> dict[str, Any]:
        return self._engine.options

    def __setstate__(self, options: dict[str, Any]) -> None:
        with Listener() as listener:
            self._engine = _core.Geometry(options, listener)


def from_engine(engine: _core.Geometry) -> Geometry:
    geometry = Geometry.__new__(Geometry)
    geometry._engine = engine
    return geometry


def engine_of(geometry: Geometry) -> _core.Geometry:
    if not isinstance(geometry, Geometry):
        raise TypeError(f"expected a tomodesk.Geometry, not {type(geometry).__name__}")
    return geometry._engine
