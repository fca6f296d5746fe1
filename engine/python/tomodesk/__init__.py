"""CT reconstruction on the GPU or the CPU.

    volume = numpy.asarray(tomodesk.reconstruct(tomodesk.load("scan.h5"), center=295.6))

Lengths are in mm, angles in degrees and volumes in attenuation per mm. A volume is indexed (z, y, x), and a stack of
projections (view, row, column). Options are those of the command, with underscores for its hyphens.
"""

from . import _core
from ._convert import convert
from ._geometry import Geometry
from ._grid import Grid
from ._listener import TomodeskWarning
from ._measure import Measures, measure
from ._operator import Operator
from ._scan import Calibration, Scan, calibrate, load, load_preset, reconstruct, reconstruct_series
from ._volume import Volume

__all__ = [
    "Calibration",
    "Geometry",
    "Grid",
    "Measures",
    "Operator",
    "Scan",
    "TomodeskWarning",
    "Volume",
    "calibrate",
    "convert",
    "load",
    "load_preset",
    "measure",
    "reconstruct",
    "reconstruct_series",
]
__version__: str = _core.version

# So that help, tracebacks and pickles name no private module.
for _name in __all__:
    globals()[_name].__module__ = __name__
