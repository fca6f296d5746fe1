import dataclasses
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _grid, _options
from ._grid import Grid
from ._listener import Listener, Progress
from ._options import Value
from ._volume import Volume, for_engine

# As tomodesk::api::Feature lies in memory.
_NUMBERS = [("volume", "f8"), ("center", "f8", 3), ("diameter", "f8"), ("area", "f8"), ("sphericity", "f8")]
_FEATURE = np.dtype([*_NUMBERS, ("cut", "?")], align=True)


@dataclasses.dataclass(frozen=True, eq=False)
class Measures:
    """What `tomodesk measure` reports, under the names of its JSON keys. Lengths are in mm."""

    threshold: float
    smoothing: float
    material_volume: float
    pore_volume: float
    selected_volume: float
    porosity: float
    surface_area: float
    cut_area: float
    pores: NDArray[Any] = dataclasses.field(repr=False)
    """The largest first, with the fields volume, center (x, y, z), diameter, area, sphericity and cut."""
    particles: NDArray[Any] = dataclasses.field(repr=False)
    thickness: dict[str, float] | None
    """The median, mean, deviation, least and most, if a map of it was returned or written."""
    grid: Grid
    """Of the maps, which are indexed (z, y, x)."""
    thickness_map: NDArray[np.float32] | None = dataclasses.field(repr=False)
    label_map: NDArray[np.float32] | None = dataclasses.field(repr=False)
    """n in particles[n - 1], -n in pores[n - 1], and 0 outside."""


@_options.listed(lambda option: option.of_measurement)
def measure(
    source: Volume | str | os.PathLike[str],
    /,
    *,
    thickness_map: bool = False,
    label_map: bool = False,
    outputs: Mapping[str, str | os.PathLike[str]] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Value,
) -> Measures:
    """Measures the material, the closed pores and the particles of a Volume or a file, and returns the wanted maps.

    `outputs` names files by the command's flags, such as {"pores": "pores.csv", "surface": "part.stl"}.
    """
    given = _options.converted(options)
    files = {name.replace("_", "-"): file for name, file in (outputs or {}).items()}
    wanted = _core.MeasureOutputs(files, bool(overwrite), bool(thickness_map), bool(label_map))
    with Listener(progress) as listener:
        if isinstance(source, Volume):
            found = _core.measure_values(*for_engine(source), given, wanted, listener)
        else:
            os.stat(source)  # for Python's own FileNotFoundError
            found = _core.measure_file(source, given, wanted, listener)
    grid = found["grid"] = _grid.from_engine(found["grid"])
    for name in "pores", "particles":
        found[name] = np.frombuffer(found[name], _FEATURE).copy()
    for name in "thickness_map", "label_map":
        found[name] = None if found[name] is None else found[name].reshape(grid.shape)
    return Measures(**found)
