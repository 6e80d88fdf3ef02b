"""Several runs, averages and sweeps as the window's charts, and a chart as a file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from tdsim.app.chart import Chart, Line
from tdsim.app.compare.average import Answer
from tdsim.app.palette import Colour, Theme, mix
from tdsim.core.arrays import Array
from tdsim.lab import panels
from tdsim.lab.grid import shown
from tdsim.lab.tables import write_rows

MOST_LINES = 24
_MOST_BANDS = 8


def _band(mean: Array, stderr: Array, runs: int) -> tuple[Array, Array]:
    """A 95% confidence interval, by Student's t."""
    with np.errstate(over="ignore"):
        half = np.nan_to_num(stderr * stdtrit(max(1, runs - 1), 0.975))
        return mean - half, mean + half


def joined(charts: Sequence[Chart], names: Sequence[str], caption: str) -> Chart:
    """The main line of each run's chart, on one pair of axes."""
    lines = [
        line._replace(label=name)
        for chart, name in zip(charts, names, strict=True)
        for line in chart.lines
        if not line.faint
    ]
    guides = {guide.label: guide for chart in charts for guide in chart.guides}
    return replace(charts[0], lines=lines, guides=list(guides.values()), caption=caption)


def averaged(
    like: Chart,
    answers: Sequence[Answer | None],
    names: Sequence[str],
    colours: Sequence[Colour],
    runs: int,
    working: bool,
) -> Chart:
    """Mean curves, with the guides and the y axis of one run's chart. It says what they leave out."""
    lines, diverged = [], 0
    for answer, name, colour in zip(answers, names, colours, strict=False):
        if not answer:
            continue
        question, marks, result, _ = answer
        lost = f" ({result.diverged:,} of {result.runs:,} diverged)" * bool(result.diverged)
        mean, kept = result.curve, result.runs - result.diverged
        lines.append(
            Line(marks[: len(mean)], mean, colour, name + lost, band=_band(mean, result.curve_stderr, kept))
        )
        diverged += result.diverged
    done = min(answer.result.runs if answer and not answer.outdated else 0 for answer in answers)
    caption = f"mean of {runs:,} runs, 95% bands" if runs > 1 else "one run each"
    if done < runs:
        caption = f"averaging: {done:,} of {runs:,} runs" if working else "some runs failed"
    return replace(
        like,
        lines=lines,
        x_name=question.unit[:-1],
        x_range=(0, question.length),
        caption=f"{diverged:,} diverged and left out · " * bool(diverged) + caption,
        note="Every run diverged. Try a smaller step size α.",
    )


def sweep_chart(panel: panels.Chart, theme: Theme, by_setting: bool, runs: int) -> Chart:
    """The first MOST_LINES lines of a sweep's plot, with bands for means of at least so many `runs`."""

    def placed(x: Array) -> Array:
        return np.log(x) if panel.log_x else x

    drawn, lines = panel.lines[:MOST_LINES], []
    for line, colour in zip(drawn, _colours(theme, len(drawn)), strict=True):
        band = (
            _band(line.y, line.stderr, runs)
            if line.stderr is not None and len(drawn) <= _MOST_BANDS
            else None
        )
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
    """What a plot, which draws 1.96 standard errors each way, needs to draw the same band."""
    return (line.band[1] - line.y) / 1.96 if line.band else None


def _rows(chart: Chart) -> Iterator[dict[str, Any]]:
    for line in chart.lines:
        columns = {chart.x_name: line.x, "mean" if line.band else "value": line.y}
        columns |= zip(("low", "high"), line.band or (), strict=False)
        for values in zip(*(column.tolist() for column in columns.values()), strict=True):
            yield {"agent": line.label, **dict(zip(columns, values, strict=True))}
