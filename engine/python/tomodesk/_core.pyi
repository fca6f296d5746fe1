import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

type _Tensor = Any  # dense 3D float32, as a NumPy array or a DLPack capsule
type _Given = Mapping[str, Any]
type _Path = str | os.PathLike[str]

class _Listener(Protocol):
    def progress(self, stage: str, fraction: float, /) -> None: ...
    def warning(self, text: str, /) -> None: ...

version: str

class Option:
    name: str
    unit: str
    help: str
    choices: list[str]
    default: str
    of_geometry: bool
    of_operator: bool
    of_scan: bool

class Grid:
    def __init__(self, size: Sequence[int], voxel_size: Sequence[float], center: Sequence[float], /) -> None: ...
    size: list[int]
    voxel_size: list[float]
    volume_center: list[float]

class Geometry:
    def __init__(self, options: _Given, listener: _Listener, /) -> None: ...
    shape: list[int]
    vectors: list[float]
    options: dict[str, float | list[float] | str]

class Projector:
    def __init__(self, geometry: Geometry, options: _Given, listener: _Listener, /) -> None: ...
    grid: Grid
    def project(self, volume: _Tensor, stack: _Tensor, listener: _Listener, /) -> None: ...
    def backproject(self, stack: _Tensor, volume: _Tensor, listener: _Listener, /) -> None: ...

class Calibration:
    center: float
    center_uncertainty: float
    tilt: float
    tilt_uncertainty: float | None

class Result:
    grid: Grid
    device: str
    residuals: list[float]
    found: dict[str, str]

class Scan:
    @staticmethod
    def of_file(path: _Path, options: _Given, /) -> Scan: ...
    @staticmethod
    def of_frames(frames: _Tensor, options: _Given, /) -> Scan: ...
    def with_options(self, options: _Given, /) -> Scan: ...
    def searched(self, listener: _Listener, /) -> Scan: ...
    def shape(self) -> list[int]: ...
    def grid(self) -> Grid: ...
    def geometry(self, listener: _Listener, /) -> Geometry: ...
    def calibrate(self, listener: _Listener, /) -> Calibration: ...
    def line_integrals(self, stack: _Tensor, listener: _Listener, /) -> None: ...
    def reconstruct(self, volume: _Tensor, listener: _Listener, /) -> Result: ...

def available_memory() -> int: ...
def checked_numbers(options: _Given, /) -> dict[str, list[float]]: ...
def option_table() -> list[Option]: ...
def save(path: _Path, volume: _Tensor, grid: Grid, overwrite: bool, listener: _Listener, /) -> None: ...
