"""Slow work on other threads, with each result handed back to the window's thread."""

import math
import time
from collections.abc import Callable
from concurrent.futures import wait
from typing import Any, Generic, TypeVar

from tdsim.core.daemons import DAEMONS

_T = TypeVar("_T")


class Cancelled(Exception):
    """Unwinds work whose result is no longer wanted."""


def ignore(result: object) -> None:
    """The callback for work whose result is not needed."""


class Job:
    """Runs `work(job)` on a thread. The work sets `progress` and `so_far`; the job's owner may cancel it."""

    def __init__(
        self, work: Callable[["Job"], _T], done: Callable[[_T], object] = ignore, label: str = "Working"
    ):
        self.label, self.cancelled = label, False
        self.progress: float | None = None
        self.so_far: Any = None  # a result that is worth showing before the work ends
        self._began, self._done = time.perf_counter(), done
        self._future = DAEMONS.submit(work, self)

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began

    def report(self, share: float) -> None:
        """Call this from the work, with the share done. It is also where a cancelled job stops."""
        if self.cancelled:
            raise Cancelled
        self.progress = share

    def cancel(self) -> None:
        self.cancelled = True

    def wait(self, seconds: float = 0) -> bool:
        """Whether the work has ended, after waiting at most this long."""
        return bool(wait([self._future], seconds).done)

    def finish(self) -> Any:
        """Give the result to `done` and return it, or raise the work's error. Nothing, if cancelled."""
        if self.cancelled:
            return None
        self._done(result := self._future.result())
        return result


class Jobs:
    """The jobs that the user asked for, such as exports. The window shows each with a Cancel button."""

    def __init__(self) -> None:
        self.running: list[Job] = []

    @property
    def shown(self) -> list[Job]:
        return [job for job in self.running if not job.cancelled]

    def start(self, work: Callable[[Job], _T], done: Callable[[_T], object], label: str) -> None:
        self.running.append(Job(work, done, label))

    def poll(self) -> bool:
        """Finish the jobs that have ended, and say whether any had."""
        ended = [job for job in self.running if job.wait()]
        for job in ended:
            self.running.remove(job)
            job.finish()
        return bool(ended)

    def close(self) -> None:
        """Cancel everything. An export gets a moment to stop, since it may be using the window's fonts."""
        for job in self.running:
            job.cancel()
        for job in self.running:
            job.wait(2)


class Latest(Generic[_T]):
    """Work of which only the latest request matters, so that dragging a slider keeps one thread busy.

    Outdated work is cancelled once it has run for `grace` seconds. The window's thread owns every field.
    """

    def __init__(self, grace: float = math.inf) -> None:
        self.job: Job | None = None
        self.result: _T | None = None  # the newest, which may be partial or for an earlier request
        self._grace = grace
        self._next: Callable[[], Job] | None = None
        self._wanted = self._started = self._answered = object()  # the keys of requests

    @property
    def busy(self) -> bool:
        return bool(self.job or self._next)

    @property
    def current(self) -> _T | None:
        """The result, if it is for the latest request."""
        return self.result if self._answered == self._wanted else None

    def request(self, key: object, work: Callable[[Job], _T], done: Callable[[_T], object] = ignore) -> None:
        """Ask for the work, unless the last request had this key. It is cheap enough for every frame."""
        if key != self._wanted:
            self._wanted, self._next = key, lambda: Job(work, done)
            self._start_next()

    def put(self, key: object, result: _T) -> None:
        """Take a result that is known already, as if it had just been worked out for this request."""
        self.cancel()
        self.job, self._wanted, self._answered, self.result = None, key, key, result

    def get(self, key: object, work: Callable[[], _T]) -> _T | None:
        """Request the work, and return its result, or None while that is not ready."""
        if key != self._wanted:
            self.poll()
            self.request(key, lambda _: work())
            self.wait(0.006)  # a quick result then causes no flicker
        self.poll()
        return self.current

    def poll(self) -> bool:
        """Call each frame. Returns whether there may be news, and raises an error of the work once."""
        was_busy = self.busy
        self._collect()
        self._start_next()
        return was_busy

    def wait(self, seconds: float) -> None:
        if self.job:
            self.job.wait(seconds)

    def cancel(self) -> None:
        """Give up the latest request. Asking again starts it again."""
        if self.job:
            self.job.cancel()
        if self.busy:
            self._wanted, self._next = object(), None

    def _start_next(self) -> None:
        if self._next and not self.job:
            self.job, self._started, self._next = self._next(), self._wanted, None

    def _collect(self) -> None:
        if not (job := self.job):
            return
        if self._next and job.seconds >= self._grace:
            job.cancel()
        if job.wait():
            self.job = None
            if not job.cancelled:
                self.result, self._answered = None, self._started  # no older result passes for a failed one
                self.result = job.finish()
                return
        if job.so_far is not None:
            self.result, self._answered = job.so_far, self._started
