"""Threads that do not keep the program from ending."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Thread
from typing import Any


class DaemonExecutor(ThreadPoolExecutor):
    """An ordinary pool joins its threads, so one waiting for the compiler would hold up Cancel and Quit."""

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        future: Future[Any] = Future()

        def run() -> None:
            try:
                future.set_result(work(*arguments, **named))
            except Exception as error:
                future.set_exception(error)

        future.set_running_or_notify_cancel()
        try:
            Thread(target=run, daemon=True).start()
        except RuntimeError:  # there is no room for its stack
            raise MemoryError from None
        return future


DAEMONS = DaemonExecutor()
