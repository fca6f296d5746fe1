import dataclasses
import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _core, _geometry, _grid, _options
from ._geometry import Geometry
from ._grid import Grid
from ._listener import Listener, Progress
from ._options import Value
from ._volume import Volume

type Source = Scan | str | os.PathLike[str] | _arrays.Array | Sequence[Scan | str | os.PathLike[str]]


class Scan:
    """Projections and options for them, from tomodesk.load. It can't be changed."""

    # The engine borrows the arrays among these.
    _source: "Path | _arrays.Array | tuple[Scan, ...]"
    _layers: tuple[dict[str, Any], ...]

    def __init__(self, *_arguments: object, **_options: object) -> None:
        raise TypeError("a Scan comes from tomodesk.load")

    def _engine(self) -> _core.Scan:
        if isinstance(self._source, Path):
            first, *later = self._layers
            engine = _core.Scan.of_file(self._source, first)
        elif isinstance(self._source, tuple):
            first, *later = self._layers
            engine = _core.Scan.joined([part._engine() for part in self._source], first)
        else:
            first, *later = map(self._beside_frames, self._layers)
            engine = _core.Scan.of_frames(_arrays.lent(self._source), first)
        return functools.reduce(_core.Scan.with_options, later, engine)

    def _beside_frames(self, layer: dict[str, Any]) -> dict[str, Any]:
        frames: _arrays.Array = self._source
        options = dict(layer)
        for name in ("flat", "dark", "projection-mask"):
            # As in the sinogram, each line of such an image is a frame.
            if frames.shape[1] == 1 and isinstance(images := options.get(name), np.ndarray):
                options[name] = images.reshape(-1, 1, images.shape[2])
        return options

    @functools.cached_property
    def shape(self) -> tuple[int, int, int]:
        """Of all frames, whole and unbinned: (views, rows, columns)."""
        with Listener():
            views, rows, columns = self._engine().shape()
        return views, rows, columns

    @functools.cached_property
    def times(self) -> int:
        """How many volumes views_per_volume makes; else 1."""
        with Listener():
            return self._engine().times()

    @functools.cached_property
    def geometry(self) -> Geometry:
        """Of the line integrals, after the search for all that the options leave open."""
        with Listener() as listener:
            return _geometry.from_engine(self._engine().geometry(listener))

    @functools.cached_property
    def grid(self) -> Grid:
        """Of the volume that reconstruct would make."""
        with Listener():
            return _grid.from_engine(self._engine().grid())

    @functools.cached_property
    def motion(self) -> NDArray[np.float64]:
        """For each frame, the column shift and the row shift in pixels and the turn in degrees that undo its movement.

        They are zeros unless the search applies them.
        """
        with Listener() as listener:
            motion = np.array(self._engine().motion(listener))
        motion.flags.writeable = False
        return motion

    def line_integrals(self, *, progress: Progress | None = None) -> NDArray[np.float32]:
        """The frames in use, with all corrections: the b of Ax = b."""
        stack: NDArray[np.float32] = _arrays.empty(self.geometry.shape)
        with Listener(progress) as listener:
            self._engine().line_integrals(stack, listener)
        return stack

    def __repr__(self) -> str:
        if isinstance(self._source, tuple):
            return f"<tomodesk.Scan of {len(self._source)} joined scans>"
        return f"<tomodesk.Scan of {self._source if isinstance(self._source, Path) else 'an array'}>"

    def __getstate__(self) -> dict[str, Any]:
        return {"_source": self._source, "_layers": self._layers}


@dataclasses.dataclass(frozen=True)
class Calibration:
    """Values for the options of the same names. An uncertainty is about one standard deviation."""

    center: float
    center_uncertainty: float
    tilt: float
    tilt_uncertainty: float | None
    """None if the data can't decide the tilt, which then is the scan's own."""
    found: dict[str, tuple[float, float]] = dataclasses.field(default_factory=dict, hash=False)
    """The value and the uncertainty of each other option that was found with one, such as `slant`."""
    preset: dict[str, str] = dataclasses.field(default_factory=dict, hash=False)
    """The scanner's whole geometry, as options for other scans that it takes."""

    def save_preset(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes `preset` as a .json file, for load_preset and the command's --preset."""
        _core.save_preset(Path(path), _options.converted(self.preset), overwrite)


def _by_keyword[Held](options: dict[str, Held]) -> dict[str, Held]:
    return {name.replace("-", "_"): value for name, value in options.items()}


def _frames(source: object) -> _arrays.Array:
    if getattr(source, "requires_grad", False):
        raise ValueError("only an Operator has a gradient; pass frames.detach()")
    frames = _arrays.dense(source)
    if frames.ndim not in (2, 3):
        raise ValueError(f"expected frames (view, row, column) or a sinogram, not the shape {tuple(frames.shape)}")
    return frames if frames.ndim == 3 else frames[:, None]


def _made(source: "Path | _arrays.Array | tuple[Scan, ...]", *layers: dict[str, Any]) -> Scan:
    scan = Scan.__new__(Scan)
    scan._source, scan._layers = source, layers
    return scan


def _scan(source: Source, geometry: Geometry | None, grid: Grid | None, options: dict[str, Value]) -> Scan:
    given = _geometry.engine_of(geometry).options if geometry is not None else {}
    given = given | _grid.as_options(grid) | _options.converted(options)
    if isinstance(source, Scan):
        return _made(source._source, *source._layers, given)
    if isinstance(source, str | os.PathLike):
        os.stat(source)  # for Python's own FileNotFoundError
        return _made(Path(source).absolute(), given)
    if isinstance(source, list | tuple) and any(isinstance(part, Scan | str | os.PathLike) for part in source):
        return _made(tuple(_scan(part, None, None, {}) for part in source), given)
    return _made(_frames(source), given)


def _volume(scan: Scan, engine: _core.Scan, listener: Listener) -> Volume:
    engine = engine.searched(listener)
    values = _arrays.empty(_grid.from_engine(engine.grid()).shape, beside=scan._source)
    result = engine.reconstruct(_arrays.lent(values), listener)
    found = _by_keyword(result.found)
    return Volume(values, _grid.from_engine(result.grid), result.device, tuple(result.residuals), found)


def load(source: Source, /, geometry: Geometry | None = None, grid: Grid | None = None, **options: Value) -> Scan:
    """Opens a scan and checks its headers, but reads no frames. The arguments are those of reconstruct."""
    scan = _scan(source, geometry, grid, options)
    _ = scan.shape
    return scan


@_options.listed(lambda option: option.of_scan)
def reconstruct(
    source: Source,
    /,
    geometry: Geometry | None = None,
    grid: Grid | None = None,
    *,
    progress: Progress | None = None,
    **options: Value,
) -> Volume:
    """Reconstructs a Scan, a path, or an array of frames (view, row, column) or of one sinogram (view, column).

    A list of Scans or paths is joined: they are scans of one sample at several heights.
    A geometry and a grid replace the scan's own, and the options override both. progress(stage, fraction) is called
    on this thread ten times a second.
    """
    scan = _scan(source, geometry, grid, options)
    with Listener(progress) as listener:
        return _volume(scan, scan._engine(), listener)


def reconstruct_series(
    source: Source,
    /,
    geometry: Geometry | None = None,
    grid: Grid | None = None,
    *,
    views_per_volume: int,
    progress: Progress | None = None,
    **options: Value,
) -> Iterator[Volume]:
    """The volumes of a time series, each made when it is asked for. The other arguments are those of reconstruct.

    The scan is searched once, so all have one geometry and grid. Frames in memory must stay as they are meanwhile.
    """
    scan = _scan(source, geometry, grid, options | {"views_per_volume": views_per_volume})
    with Listener(progress) as listener:
        engine = scan._engine().searched(listener)

    def at(time: int) -> Volume:
        with Listener(progress) as listener:
            return _volume(scan, engine.at_time(time), listener)

    return map(at, range(engine.times()))


def calibrate(
    source: Source, /, geometry: Geometry | None = None, *, progress: Progress | None = None, **options: Value
) -> Calibration:
    """Finds the center of rotation, the detector's tilt, and what else is "auto" or follows from `bead_spacing`.

    The arguments are those of reconstruct.
    """
    scan = _scan(source, geometry, None, options)
    with Listener(progress) as listener:
        found = scan._engine().calibrate(listener)
    axis = found.center, found.center_uncertainty, found.tilt, found.tilt_uncertainty
    others = {name: (value, uncertainty) for name, (value, uncertainty) in found.found.items()}
    return Calibration(*axis, _by_keyword(others), _by_keyword(found.preset))


def load_preset(path: str | os.PathLike[str], /) -> dict[str, str]:
    """The options in a scanner preset or any job file, as keyword arguments for load and reconstruct."""
    os.stat(path)  # for Python's own FileNotFoundError
    return _by_keyword(_core.load_preset(Path(path)))
