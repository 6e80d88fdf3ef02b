"""What `tdsim sweep` and `tdsim figure` share: where the runs are done."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from tdsim.cli.progress import progress_bar

if TYPE_CHECKING:
    from tdsim.lab.sweeps import Sweep


WorkersOption = Annotated[
    int | None, typer.Option("--workers", metavar="N", help="How many runs at a time. Default: one a core.")
]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster (the dask extra)."),
]


@contextmanager
def runner(workers: int | None, scheduler: str | None) -> Iterator[Callable[["Sweep"], None]]:
    """Yield a function that runs a sweep behind a progress bar."""
    from tdsim.lab.cluster import dask_executor

    with ExitStack() as stack:
        executor, tasks = stack.enter_context(dask_executor(scheduler)) if scheduler else (None, None)

        def run(sweep: "Sweep") -> None:
            with progress_bar("Runs", sweep.total) as show:
                sweep.run(
                    lambda _: show(sweep.done),
                    workers=tasks if workers is None else workers,
                    executor=executor,
                )

        yield run
