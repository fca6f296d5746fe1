"""The engine's progress, warnings and errors, as Python has them."""

import atexit
import functools
import os
import threading
import time
import warnings
from collections.abc import Callable

type Progress = Callable[[str, float], object]


class TomodeskWarning(UserWarning):
    """The result may be wrong: something was guessed, or looks unlikely."""


def warn(text: str) -> None:
    ours = os.path.dirname(__file__) + os.sep, os.path.splitext(functools.__file__)[0]
    warnings.warn(text, TomodeskWarning, stacklevel=2, skip_file_prefixes=ours)


_calls: set["Listener"] = set()
_exiting = threading.Event()
os.register_at_fork(after_in_child=_calls.clear)


@atexit.register
def _stop_calls() -> None:
    """Python would end a daemon thread in the middle of the engine, which aborts the process."""
    _exiting.set()
    while _calls:
        time.sleep(0.01)


def _leave_if_exiting() -> None:
    if _exiting.is_set() and threading.current_thread() is not threading.main_thread():
        raise SystemExit


class Listener:
    """Hears calls of the engine. Each is made in its context, which rewords errors."""

    def __init__(self, progress: Progress | None = None) -> None:
        if progress is not None and not callable(progress):
            raise TypeError(f"progress must be a function of the stage and the fraction done, not {progress!r}")
        self._progress = progress

    def progress(self, stage: str, fraction: float) -> None:
        _leave_if_exiting()
        if self._progress is not None:
            self._progress(stage, fraction)

    def warning(self, text: str) -> None:
        warn(text)

    def __enter__(self) -> "Listener":
        _leave_if_exiting()
        _calls.add(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        _calls.discard(self)
