"""`tdsim figure`."""

from pathlib import Path
from typing import Annotated

import typer

from tdsim.cli import sweeping
from tdsim.cli.outputs import check_outputs
from tdsim.lab.formats import picture_format


def figure(
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="Such as 7.2 or example-6.6. Leave it out for the list."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="FILE", help="A .png, .svg or .pdf. Default: figure-NAME.png."
        ),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Its numbers. Default: beside the picture.")
    ] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", min=1, help="Default: the full size.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Of the first run.")] = 0,
    dpi: Annotated[int, typer.Option(metavar="N", min=30, max=600, help="Pixels an inch, for a PNG.")] = 150,
    workers: sweeping.WorkersOption = None,
    scheduler: sweeping.SchedulerOption = None,
) -> None:
    """Reproduce a figure of Sutton & Barto (2nd edition), and write its numbers as CSV."""
    from tdsim.lab.figures import FIGURES, find_figure, make_figure
    from tdsim.lab.tables import write_rows

    if name is None:
        print("\n".join(f"{key:<13}{each.title}" for key, each in FIGURES.items()))
        return
    output = output or Path(f"figure-{find_figure(name)}.png")
    picture_format(output)
    data = data or output.with_suffix(".csv")
    check_outputs(output, data)
    with sweeping.runner(workers, scheduler) as run:
        page = make_figure(name, runs, seed, run)
    write_rows(data, page.rows())

    from tdsim.lab.plots import draw_page

    draw_page(page, output, dpi)
    print(f"Wrote {output} and {data}. {page.title}.")
