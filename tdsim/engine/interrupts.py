"""Keeping Ctrl+C from landing in the middle of a step."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def held_interrupt(hold: bool = True) -> Iterator[Callable[[], bool]]:
    """Put a KeyboardInterrupt off until the block ends, and yield a way to ask whether one is waiting.

    A second Ctrl+C is not held, so that a step that never ends can still be left.
    """
    usual, on_main = signal.default_int_handler, threading.current_thread() is threading.main_thread()
    if not (hold and on_main and signal.getsignal(signal.SIGINT) is usual):
        yield lambda: False
        return
    caught: list[int] = []

    def catch(number: int, _frame: object) -> None:
        caught.append(number)
        signal.signal(signal.SIGINT, usual)

    signal.signal(signal.SIGINT, catch)
    try:
        yield lambda: bool(caught)
    finally:
        signal.signal(signal.SIGINT, usual)
    if caught:
        raise KeyboardInterrupt
