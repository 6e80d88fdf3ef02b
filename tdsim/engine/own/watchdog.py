"""Getting out of an endless loop in a user's code, which would otherwise hang the window's worker."""

import ctypes
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

PATIENCE = 10.0  # seconds for one step

_LOOKS = 20  # in that time
_watched: list[tuple[int, Callable[[], int]]] = []  # a thread, and its count of steps


class EndlessLoop(BaseException):
    """Not an Exception, so that an `except Exception` in the loop does not swallow it."""

    def __str__(self) -> str:
        return f"one step has taken more than {PATIENCE:g} seconds"


@contextmanager
def watching(steps: Callable[[], int]) -> Iterator[None]:
    """Raise EndlessLoop inside the block if `steps` stands still. One thread at a time may be in here."""
    _start()
    _watched.append((threading.get_ident(), steps))
    try:
        yield
    finally:
        _watched.pop()


@cache
def _start() -> None:
    threading.Thread(target=_watch, name="watchdog", daemon=True).start()


def _watch() -> None:
    before, looks = None, 0
    while True:
        time.sleep(PATIENCE / _LOOKS)
        now = [(thread, steps, steps()) for thread, steps in _watched[-1:]]
        before, looks = now, looks + 1 if now and now == before else 0
        if looks == _LOOKS and not _in_debugger(thread := now[0][0]):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(EndlessLoop))


def _in_debugger(thread: int) -> bool:
    frame = sys._current_frames().get(thread)
    while frame and not frame.f_trace:
        frame = frame.f_back
    return frame is not None or "pydevd" in sys.modules
