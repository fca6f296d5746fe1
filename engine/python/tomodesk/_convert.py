import os

from . import _core, _grid, _options
from ._grid import Grid
from ._listener import Listener, Progress
from ._options import Value
from ._volume import Volume, for_engine


@_options.listed(lambda option: option.of_conversion)
def convert(
    source: Volume | str | os.PathLike[str],
    output: str | os.PathLike[str],
    /,
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Value,
) -> Grid:
    """Turns, crops, resamples, filters and calibrates a Volume or a file, and writes it or its surface.

    The output's name chooses the format; one that ends in .stl or .ply gets the surface. Returns the new grid.
    """
    given = _options.converted(options)
    with Listener(progress) as listener:
        if isinstance(source, Volume):
            made = _core.convert_values(*for_engine(source), output, given, bool(overwrite), listener)
        else:
            os.stat(source)  # for Python's own FileNotFoundError
            made = _core.convert_file(source, output, given, bool(overwrite), listener)
    return _grid.from_engine(made)
