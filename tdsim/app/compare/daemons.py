"""Threads for a sweep that nobody has to wait for."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from tdsim.app.jobs import start_thread


class Daemons(ThreadPoolExecutor):
    """An ordinary pool joins its threads, so one waiting for the compiler would hold up Cancel and Quit."""

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        future: Future[Any] = Future()

        def run() -> None:
            try:
                future.set_result(work(*arguments, **named))
            except Exception as error:
                future.set_exception(error)

        future.set_running_or_notify_cancel()
        start_thread(run)
        return future
