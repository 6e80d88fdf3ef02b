"""Sharing a sweep's runs among workers.

A worker takes a chunk of one combination's runs and hands back those that it finishes in a slice
of time. The rest go back in the queue, so nobody has to guess how long a run takes.
"""

import os
import pickle
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from tdsim.core.arrays import Floats, Integers
from tdsim.engine.batch import run_batch
from tdsim.lab.combinations import Combination
from tdsim.lab.metrics import Metric
from tdsim.lab.results import SweepResults
from tdsim.world.level import Level

_MOST_POINTS = 250_000  # in one chunk
_THREAD_SLICE, _REMOTE_SLICE = 0.1, 1.0  # seconds

Chunk = tuple[int, range]  # the number of a combination, and a range of its runs


class Measurement(NamedTuple):
    """How long each run is, and what is read from it."""

    metric: Metric
    marks: Integers  # the episodes or steps after which it is read
    by_steps: bool


class _ThisThread(Executor):
    def submit(self, work: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(work(*arguments))
        return future


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def finished_runs(
    sweep: SweepResults, executor: Executor | None, workers: int, cancelled: Callable[[], bool]
) -> Generator[tuple[int, int, Floats] | None, None, None]:
    """Yield (combination, first run, a row for each run) as they come, and None now and then meanwhile."""
    level, runs, combinations = sweep.level, sweep.runs, [result.combination for result in sweep.results]
    measurement = Measurement(sweep.metric, sweep.marks, sweep.unit == "step")
    size = max(1, min(_MOST_POINTS // len(measurement.marks), -(-runs * len(combinations) // workers)))
    waiting = _chunks(combinations, runs, size)
    returned: deque[Chunk] = deque()
    busy: dict[Future[Floats], Chunk] = {}
    closed = threading.Event()
    with ExitStack() as stack:
        if not (executor or any(combination.agent.is_built_in for combination in combinations)):
            executor, workers = _ThisThread(), 1  # users' code runs one at a time, and is quickest here
        pool = executor or stack.enter_context(ThreadPoolExecutor(workers, "sweep"))
        threads = isinstance(pool, ThreadPoolExecutor | _ThisThread)
        if threads:
            work = partial(measure, level, measurement, _THREAD_SLICE, lambda: closed.is_set() or cancelled())
        else:
            work = partial(_measure_remotely, pickle.dumps(level), measurement)
        stack.callback(lambda: [future.cancel() for future in busy])
        stack.callback(closed.set)
        while threads or not cancelled():
            while len(busy) < workers and not cancelled():
                if (chunk := returned.popleft() if returned else next(waiting, None)) is None:
                    break
                busy[pool.submit(work, combinations[chunk[0]], chunk[1])] = chunk
            if not busy:
                break
            for future in wait(busy, 0.05, FIRST_COMPLETED).done:
                (number, asked), rows = busy.pop(future), future.result()
                left = asked[len(rows) :]
                # Halves, so that the last slow chunk is shared too.
                halves = [(number, half) for half in (left[: len(left) // 2], left[len(left) // 2 :]) if half]
                returned.extendleft(reversed(halves))
                yield number, asked.start, rows
            yield None


def _chunks(combinations: Sequence[Combination], runs: int, size: int) -> Iterator[Chunk]:
    """One chunk of each agent comes first, so that the agents' loops are compiled side by side."""
    first_of = {each.agent: k for k, each in reversed(list(enumerate(combinations)))}
    yield from ((k, range(runs)[:size]) for k in sorted(first_of.values()))
    for k, each in enumerate(combinations):
        for first in range(size if first_of[each.agent] == k else 0, runs, size):
            yield k, range(runs)[first : first + size]


def measure(
    level: Level,
    measurement: Measurement,
    seconds: float,
    cancelled: Callable[[], bool],
    combination: Combination,
    runs: range,
) -> Floats:
    """A row for each of the first few `runs`: its curve and then its score, or NaNs if it diverged."""
    metric, marks, by_steps = measurement
    points, reached = run_batch(
        level,
        combination.agent,
        combination.settings,
        (np.arange(runs.start, runs.stop) + combination.settings.seed) & (2**63 - 1),
        episodes=0 if by_steps else len(marks),
        at_steps=marks if by_steps else (),
        rms=metric.field == "rms",
        seconds=seconds,
        cancelled=cancelled,
    )
    rows = np.empty((len(points), len(marks) + 1))
    rows[:, :-1] = points[metric.field]
    with np.errstate(over="ignore", invalid="ignore"):
        rows[:, -1] = rows[:, -2] if metric.cumulative else rows[:, :-1].mean(axis=1)
    rows[reached < len(marks)] = np.nan
    return rows


def _measure_remotely(
    level: bytes, measurement: Measurement, combination: Combination, runs: range
) -> Floats:
    return measure(_unpickled(level), measurement, _REMOTE_SLICE, lambda: False, combination, runs)


@lru_cache(1)
def _unpickled(level: bytes) -> Level:
    """The same Level each time, so that a worker builds its outcome table and solves it only once."""
    unpickled: Level = pickle.loads(level)
    return unpickled
