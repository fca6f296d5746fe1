"""ASTRA's geometry dictionaries as options.

ASTRA's 2D images have their first row at the greatest y, and our volumes at the least. So 2D geometries are mirrored
in y, and arrays keep their layout.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._listener import warn

_BEAMS = {"parallel": "parallel", "fanflat": "fan", "parallel3d": "parallel", "cone": "cone"}


def _entry(dictionary: Mapping[str, Any], key: str) -> Any:
    if not isinstance(dictionary, Mapping):
        raise TypeError(f"expected one of ASTRA's geometry dictionaries, not {type(dictionary).__name__}")
    if key not in dictionary:
        raise ValueError(f"ASTRA's geometry lacks {key!r}; it has {list(dictionary)}")
    return dictionary[key]


def _circle(geometry: Mapping[str, Any], beam: str, flat: bool) -> NDArray[np.float64]:
    angles = np.asarray(_entry(geometry, "ProjectionAngles"), float).ravel()
    sin, cos, zero = np.sin(angles), np.cos(angles), np.zeros_like(angles)
    to_source, across = np.stack([sin, -cos, zero], 1), np.stack([cos, sin, zero], 1)
    source, middle = to_source, 0 * to_source
    if beam != "parallel":
        source = to_source * _entry(geometry, "DistanceOriginSource")
        middle = -to_source * _entry(geometry, "DistanceOriginDetector")
    if flat:
        return np.hstack([source[:, :2], middle[:, :2], across[:, :2] * _entry(geometry, "DetectorWidth")])
    up = np.stack([zero, zero, zero + _entry(geometry, "DetectorSpacingY")], 1)
    return np.hstack([source, middle, across * _entry(geometry, "DetectorSpacingX"), up])


def _lifted(flat: NDArray[np.float64]) -> NDArray[np.float64]:
    """Six numbers a view as twelve, for one row at z = 0."""
    vectors = np.zeros((len(flat), 12))
    vectors[:, 0:9:3], vectors[:, 1:9:3] = flat[:, 0::2], -flat[:, 1::2]
    vectors[:, 11] = -1
    return vectors


def geometry_options(geometry: Mapping[str, Any]) -> dict[str, Any]:
    kind = _entry(geometry, "type")
    family = str(kind).removesuffix("_vec")
    if family not in _BEAMS:
        raise ValueError(f"ASTRA's geometry is of type {kind!r}; expected {', '.join(_BEAMS)}, or one with _vec")
    if extras := geometry.get("option") or geometry.get("options"):
        raise ValueError(f"the options {list(extras)} of ASTRA's geometry can't be honoured; use a _vec geometry")
    flat = family in ("parallel", "fanflat")
    if family == kind:
        vectors = _circle(geometry, _BEAMS[family], flat)
    else:
        vectors = np.asarray(_entry(geometry, "Vectors"), float)
    if vectors.shape[1:] != (6 if flat else 12,):
        raise ValueError(f"{kind} needs Vectors of shape (views, {6 if flat else 12}), not {vectors.shape}")
    if flat:
        return {"beam": _BEAMS[family], "vectors": _lifted(vectors), "detector": (_entry(geometry, "DetectorCount"), 1)}
    columns, rows = _entry(geometry, "DetectorColCount"), _entry(geometry, "DetectorRowCount")
    if rows == len(vectors) > 1:
        warn(
            f"There are {rows} rows and as many views, so a stack in ASTRA's order, (row, view, column), would not be "
            "noticed. Pass stack.transpose(1, 0, 2)."
        )
    return {"beam": _BEAMS[family], "vectors": vectors, "detector": (columns, rows)}


def grid_options(volume: Mapping[str, Any]) -> dict[str, Any]:
    size = [_entry(volume, "GridColCount"), _entry(volume, "GridRowCount"), volume.get("GridSliceCount", 1)]
    window = volume.get("option") or volume.get("options") or {}
    low = np.array([window.get(f"WindowMin{axis}", -count / 2) for axis, count in zip("XYZ", size, strict=True)])
    high = np.array([window.get(f"WindowMax{axis}", count / 2) for axis, count in zip("XYZ", size, strict=True)])
    voxel, middle = (high - low) / np.maximum(size, 1), (low + high) / 2
    if "GridSliceCount" not in volume:
        middle[1] = 0 - middle[1]
    return {"size": size, "voxel_size": voxel, "volume_center": middle}
