"""Keyword arguments as values of the engine's option table."""

import difflib
import inspect
import os
import textwrap
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core

type Value = float | str | os.PathLike[str] | ArrayLike | None

_TABLE = {option.name.replace("-", "_"): option for option in _core.option_table()}


def _switched(name: str, on: bool) -> str:
    others = [choice for choice in _TABLE[name].choices if choice != "off"]
    if len(others) != 1 or "off" not in _TABLE[name].choices:
        raise TypeError(f"`{name}` is no switch, so it can't be {on}")
    return others[0] if on else "off"


def _converted(name: str, value: object) -> Any:
    if value is None:
        return "default"
    if isinstance(value, str):
        return value
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)
    if isinstance(value, bool | np.bool):
        return _switched(name, bool(value))
    array = _arrays.on_host(value)
    if array.dtype.kind not in "biuf" or array.ndim > 3:
        raise TypeError(f"`{name}`: expected text, a path, or real numbers in up to 3 dimensions, not {value!r:.80}")
    if name == "vectors" and array.shape[1:] != (12,):
        raise ValueError(f"`vectors`: expected the shape (views, 12), not {array.shape}")
    if name == "skip_views":
        if array.dtype.kind == "b":
            raise TypeError("`skip_views`: expected the numbers of views, not a mask; see numpy.flatnonzero")
        return ",".join(str(view) for view in array.flat) or "default"
    if array.ndim < 2 or name == "vectors":
        return array.astype(float).ravel().tolist() if array.ndim else float(array)
    return _arrays.dense(array if array.ndim == 3 else array[None])


def converted(options: Mapping[str, object]) -> dict[str, Any]:
    """By the table's own names. An unknown one is a TypeError, as for any function."""
    for name in options:
        if name not in _TABLE:
            hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name, _TABLE, 1))
            raise TypeError(f"there is no option {name!r}.{hint}")
    return {_TABLE[name].name: _converted(name, value) for name, value in options.items()}


def listed[Taker](takes: Callable[[_core.Option], bool]) -> Callable[[Taker], Taker]:
    """Adds the options that a function or a class takes to its help."""

    def document(taker: Taker) -> Taker:
        lines = [inspect.cleandoc(taker.__doc__ or ""), "", "Options:"]
        for name, option in _TABLE.items():
            if takes(option):
                choices = f" Choices: {', '.join(option.choices)}." if len(option.choices) > 1 else ""
                text = f"{option.help}{choices} Default: {option.default}."
                lines.append(f"    {name} ({option.unit})" if option.unit else f"    {name}")
                lines.append(textwrap.indent(textwrap.fill(text), " " * 8))
        taker.__doc__ = "\n".join(lines)
        return taker

    return document
