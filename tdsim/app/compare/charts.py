"""Means over runs as the window's charts, and a chart as a file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tdsim.app.chart import Chart, Line
from tdsim.app.palette import Colour, Theme, mix
from tdsim.core.arrays import Array
from tdsim.lab import panels
from tdsim.lab.grid import shown
from tdsim.lab.tables import write_rows
from tdsim.lab.tally import Result

MOST_LINES = 24
_MOST_BANDS = 8
_Z = 1.96  # standard errors to the edge of a 95% confidence band, as in a sweep's plots


def _band(mean: Array, stderr: Array) -> tuple[Array, Array]:
    with np.errstate(over="ignore"):
        half = np.nan_to_num(_Z * stderr)
        return mean - half, mean + half


def mean_line(marks: Array, result: Result, colour: Colour, label: str) -> Line:
    """Its label counts the runs that diverged, which the mean leaves out."""
    mean = result.curve
    if result.diverged:
        label += f" ({result.diverged:,} of {result.runs:,} diverged)"
    return Line(marks[: len(mean)], mean, colour, label, band=_band(mean, result.curve_stderr))


def sweep_chart(panel: panels.Chart, theme: Theme, by_setting: bool) -> Chart:
    """The first MOST_LINES lines of a sweep's plot."""

    def placed(x: Array) -> Array:
        return np.log(x) if panel.log_x else x

    drawn, lines = panel.lines[:MOST_LINES], []
    for line, colour in zip(drawn, _colours(theme, len(drawn)), strict=True):
        band = _band(line.y, line.stderr) if line.stderr is not None and len(drawn) <= _MOST_BANDS else None
        crossed = placed(line.x[np.flatnonzero(line.diverged)])
        lines.append(Line(placed(line.x), line.y, colour, line.label, band=band, crossed=crossed))
    xs = np.unique(np.concatenate([line.x for line in drawn]))
    names = panel.x_words or [shown(x) for x in xs.tolist()]
    return Chart(
        lines,
        x_name=panel.x_label if by_setting else panel.x_label.lower(),
        x_range=(0, xs[-1]),
        x_marks=list(zip(placed(xs).tolist(), names, strict=True)) if by_setting else (),
        y_range=panel.y_range,
        trimmed=panel.log_y and not by_setting,
    )


def _colours(theme: Theme, count: int) -> list[Colour]:
    """The agents' colours while they last, and beyond that an ordered run through them."""
    if count <= len(theme.series):
        return list(theme.series[:count])
    blue, orange, green, pink = theme.series
    stops = blue, green, orange, pink, theme.updated
    places = np.linspace(0, len(stops) - 1 - 1e-9, count).tolist()
    return [mix(stops[int(place)], stops[int(place) + 1], place % 1) for place in places]


def write_chart(chart: Chart, title: str, y_name: str, path: Path) -> None:
    """As CSV, or drawn as PNG, SVG or PDF, as the suffix says."""
    if path.suffix.lower() == ".csv":
        write_rows(path, _rows(chart))
        return
    from tdsim.lab.plots import draw_page

    lines = [panels.Line(line.label, line.x, line.y, _stderr(line)) for line in chart.lines]
    heights, guides = (
        chart.y_ticks(6),
        {guide.label: guide.y for guide in chart.guides if np.isfinite(guide.y)},
    )
    spare = (heights[-1] - heights[0]) / 30
    limits = heights[0] - spare, heights[-1] + spare
    panel = panels.Chart("", chart.x_name.capitalize(), y_name, lines, limits, across=guides)
    draw_page(panels.Page(title, chart.caption.removesuffix(", 95% bands"), [panel]), path)


def _stderr(line: Line) -> Array | None:
    return (line.band[1] - line.y) / _Z if line.band else None


def _rows(chart: Chart) -> Iterator[dict[str, Any]]:
    for line in chart.lines:
        stderr = _stderr(line)
        for k, (x, y) in enumerate(zip(line.x.tolist(), line.y.tolist(), strict=True)):
            row = {"agent": line.label, chart.x_name: x, "mean": y}
            yield row if stderr is None else row | {"stderr": float(stderr[k])}
