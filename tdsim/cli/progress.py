"""Doing a run or a sweep behind a progress bar, which is on standard error and only in a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from threading import Event
from typing import TYPE_CHECKING, Any

from tdsim.core.signals import on_termination

if TYPE_CHECKING:
    from tdsim.engine.simulation import Simulation
    from tdsim.lab.sweeps import Sweep


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with how much is done."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich import progress
    from rich.console import Console

    from tdsim.engine.compiler import is_compiling

    columns: list[Any] = [
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.completed:,.0f} of {task.total:,.0f}"),
        progress.TimeRemainingColumn(),
    ]
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)

        def show(done: float) -> None:
            # The few steps that are made meanwhile would predict a wait of many hours.
            if is_compiling():
                bar.update(task, description="Compiling")
            else:
                bar.update(task, description=label, completed=done)

        yield show


def learn(
    sim: "Simulation", steps: int | None, episodes: int | None, log: Callable[[Any], None] | None = None
) -> bool:
    """Run on behind a progress bar, giving `log` each batch of moves. Return False if it was interrupted."""
    first_step, first_episode = sim.steps, sim.episodes
    by_steps = episodes is None

    def left() -> tuple[int | None, int | None]:
        return (
            None if steps is None else steps - (sim.steps - first_step),
            None if episodes is None else episodes - (sim.episodes - first_episode),
        )

    from tdsim.engine.interrupts import held_interrupt

    total, batches = (steps if by_steps else episodes) or 0, sim.moves(steps, episodes)
    terminated = Event()
    try:
        with (
            on_termination(terminated.set),
            held_interrupt() as interrupted,
            progress_bar("Steps" if by_steps else "Episodes", total) as show,
        ):
            while (
                0 not in left()
                and not (sim.divergence or sim.at_end)
                and not interrupted()
                and not terminated.is_set()
            ):
                if log:
                    log(next(batches))
                else:
                    sim.run(*left(), seconds=0.1)
                show(sim.steps - first_step if by_steps else sim.episodes - first_episode)
    except KeyboardInterrupt:
        return False
    return not terminated.is_set()


@contextmanager
def sweep_runner(workers: int | None, scheduler: str | None) -> Iterator[Callable[["Sweep"], None]]:
    """Yield a function that runs a sweep, on this machine or on a Dask cluster."""
    from tdsim.lab.cluster import dask_executor

    with dask_executor(scheduler) if scheduler else nullcontext((None, None)) as (executor, tasks):
        at_once = tasks if workers is None else workers

        def run(sweep: "Sweep") -> None:
            with progress_bar("Runs", sweep.total) as show:
                sweep.run(lambda _: show(sweep.done), workers=at_once, executor=executor)

        yield run
