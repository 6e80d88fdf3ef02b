"""`tdsim figure`."""

import atexit
import gc
from pathlib import Path
from typing import Annotated

import typer

from tdsim.cli import options
from tdsim.cli.options import option
from tdsim.cli.outputs import Writer, check_outputs, free_name, write_new, write_outputs
from tdsim.cli.progress import sweep_runner
from tdsim.core.csv_files import write_csv
from tdsim.views.plots import picture_format


def figure(
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="Such as 7.2 or example-6.6. Leave it out for the list."),
    ] = None,
    output: Annotated[
        Path | None,
        option("FILE", "The picture: .png, .svg or .pdf. Default: figure-NAME.png.", "-o", "--output"),
    ] = None,
    data: Annotated[
        Path | None, option("FILE.csv", "The file for its numbers. Default: beside the picture.")
    ] = None,
    runs: Annotated[
        int | None, option("N", "How many runs to average. Default: the figure's full number.", min=1)
    ] = None,
    seed: Annotated[int, option("N", "The seed of the first run.", min=0)] = 0,
    dpi: Annotated[int, option("N", "Pixels an inch, for a PNG.", min=30, max=600)] = 150,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Reproduce a figure of Sutton & Barto (2nd edition), and write its numbers as CSV."""
    from tdsim.lab.figures import FIGURES, find_figure, make_figure

    if name is None:
        print("\n".join(f"{key:<13}{each.title}" for key, each in FIGURES.items()))
        return
    picture = output or Path(f"figure-{find_figure(name)}.png")
    picture_format(picture)
    check_outputs(output or free_name(picture), data)
    atexit.register(gc.freeze)  # or Python ends by searching the compiler's many objects for garbage
    with sweep_runner(workers, scheduler) as run:
        page = make_figure(name, runs, seed, run)

    from tdsim.views.plots.drawing import draw_page

    def write(named: Path | None, default: Path, writer: Writer) -> Path:
        write_outputs((named, writer))
        return named or write_new(default, writer)

    try:
        picture = write(output, picture, lambda path: draw_page(page, path, dpi))
    finally:
        data = write(data, picture.with_suffix(".csv"), lambda path: write_csv(path, page.rows()))
    print(f"Wrote {picture} and {data}. {page.title}.")
