"""Getting out of an endless loop in a user's code, which would otherwise hang a command or the window."""

import _signal as signal  # `signal` wraps it in enums, which takes as long as a step
import _thread
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

PATIENCE = 9.5  # seconds, so that the stop has come within ten

_SIGNAL = signal.SIGABRT  # one that every system has, and that Ctrl+C does not use
_LOOKS = 20  # in that time
_limited: list[tuple[int, Callable[[], int]]] = []  # a thread, and its count of steps
_running, _next_to_run = threading.Lock(), threading.Lock()
_this_thread = threading.local()


class EndlessLoop(BaseException):
    """Not an Exception, so that an `except Exception` in the loop does not swallow it."""

    def __str__(self) -> str:
        return f"this was still running after {round(PATIENCE):g} seconds"


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Users' code shares `random` and `sys.path`, so only one thread runs any at a time."""
    if getattr(_this_thread, "is_running", False):  # to wait for its turn again would be a deadlock
        yield
        return
    with _next_to_run:  # with one lock alone, a sweep would take it straight back and starve the window
        _running.acquire()
    try:
        _this_thread.is_running = True
        yield
    finally:
        _this_thread.is_running = False
        _running.release()


@contextmanager
def time_limit(steps: Callable[[], int]) -> Iterator[None]:
    """Raise EndlessLoop inside the block if `steps` stands still. One thread at a time may be in here.

    The main thread is stopped by a signal. Any other is stopped as a debugger would stop it, through a trace
    function, which makes it slower. Under a real debugger there is no limit.
    """
    _start_timer()
    on_main, traced = threading.current_thread() is threading.main_thread(), sys.gettrace()
    handler = signal.signal(_SIGNAL, _stop) if on_main else None
    if not (on_main or traced):
        sys.settrace(getattr)  # it follows no frame: `getattr(frame, "call", None)` is None
    _limited.append((threading.get_ident(), steps))
    try:
        yield
    finally:
        _limited.pop()
        if on_main:
            signal.signal(_SIGNAL, handler or signal.SIG_DFL)
        elif not traced and sys.gettrace() is getattr:
            sys.settrace(None)


@cache
def _start_timer() -> None:
    threading.Thread(target=_time_steps, name="time limit", daemon=True).start()


def _time_steps() -> None:
    before, looks = None, 0
    while True:
        time.sleep(PATIENCE / _LOOKS)
        now = [(thread, steps, steps()) for thread, steps in _limited[-1:]]
        before, looks = now, looks + 1 if now and now == before else 0
        if looks < _LOOKS - 1 or not (frame := sys._current_frames().get(now[0][0])):
            continue
        if "pydevd" in sys.modules or any(caller.f_trace for caller, _ in traceback.walk_stack(frame)):
            continue
        if now[0][0] == threading.main_thread().ident:
            _thread.interrupt_main(_SIGNAL)
        else:
            frame.f_trace, frame.f_trace_opcodes = _stop, True


def _stop(*_: object) -> None:
    raise EndlessLoop
