"""Asking which plot or table to save, and where."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from tdsim.app.chart import Chart
from tdsim.app.compare.charts import write_chart
from tdsim.lab.sweeps import Sweep
from tdsim.ui.dialogs import Field, Form
from tdsim.ui.file_dialog import FileDialog
from tdsim.ui.menus import Item
from tdsim.ui.shell import Shell

Offer = tuple[str, str, Callable[[Path], object]]  # the end of the file's name, what it is, and its writer

_PICTURES = (".png", ".svg", ".pdf")


def sweep_files(sweep: Sweep, kind: str) -> list[Offer]:
    return [
        *_pictures("The plot", f"-{kind}", partial(sweep.plot, kind=kind)),
        ("-sweep.csv", "A row for each combination, as CSV", sweep.write_csv),
        ("-curves.csv", "The learning curves, as CSV", sweep.write_curves),
    ]


def chart_files(chart: Chart, title: str, y_name: str) -> list[Offer]:
    write = partial(write_chart, chart, title, y_name)
    return [*_pictures("The chart", "-chart", write), ("-chart.csv", "The chart's numbers, as CSV", write)]


def _pictures(what: str, ending: str, write: Callable[[Path], object]) -> list[Offer]:
    return [(ending + suffix, f"{what}, as {suffix[1:].upper()}", write) for suffix in _PICTURES]


def ask_to_save(shell: Shell, title: str, offers: Sequence[Offer]) -> None:
    """The name offered begins with `title`. The file is written in the background."""

    def ask_where(values: dict[str, Any]) -> None:
        ending, _, write = offers[values["offer"]]

        def start(path: Path) -> None:
            shell.jobs.start(
                lambda _: write(path), lambda _: shell.say(f"Exported {path}"), f"Exporting {path.name}"
            )

        name = re.sub(r"\W+", "-", title[:60].lower()).strip("-") + ending
        shell.ask(FileDialog("Export to", start, (Path(name).suffix,), name))

    items = [Item(number, what) for number, (_, what, _) in enumerate(offers)]
    shell.ask(Form("Export", [Field("offer", "What", 0, items=items)], ask_where, "Export…"))
