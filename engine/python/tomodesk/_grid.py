import dataclasses
from collections.abc import Mapping
from typing import Any

from . import _astra, _core, _options
from ._listener import Listener
from ._options import Value


@dataclasses.dataclass(frozen=True, init=False)
class Grid:
    """Where a volume's voxels lie. As in the options of the same names, each value is (x, y, z); lengths are in mm."""

    size: tuple[int, int, int]
    voxel_size: tuple[float, float, float]
    volume_center: tuple[float, float, float]

    def __init__(self, size: Value, voxel_size: Value = 1.0, volume_center: Value = (0, 0, 0)) -> None:
        given = _options.converted({"size": size, "voxel_size": voxel_size, "volume_center": volume_center})
        with Listener():
            checked = _core.checked_numbers(given)
        object.__setattr__(self, "size", tuple(int(count) for count in checked["size"]))
        object.__setattr__(self, "voxel_size", tuple(checked["voxel-size"]))
        object.__setattr__(self, "volume_center", tuple(checked["volume-center"]))

    @classmethod
    def from_astra(cls, vol_geom: Mapping[str, Any]) -> "Grid":
        """From a dictionary of astra.create_vol_geom. Volumes keep their layout."""
        return cls(**_astra.grid_options(vol_geom))

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of a volume: (z, y, x)."""
        return self.size[::-1]


def from_engine(grid: _core.Grid) -> Grid:
    return Grid(grid.size, grid.voxel_size, grid.volume_center)


def as_options(grid: Grid | None) -> dict[str, Any]:
    if grid is not None and not isinstance(grid, Grid):
        raise TypeError(f"expected a tomodesk.Grid, not {type(grid).__name__}")
    return _options.converted(dataclasses.asdict(grid)) if grid else {}
