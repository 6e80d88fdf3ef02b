"""Drawing a page of panels with matplotlib, in sizes that can be read on a slide."""

import math
import os
import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from tdsim.core.files import replacing
from tdsim.lab.formats import picture_format
from tdsim.lab.panels import Board, Chart, Heatmap, Page

_INK, _MUTED, _RULE = "#1a2030", "#566076", "#e1e5ec"
_COLOURS = ("#0b6bcb", "#d96b00", "#00876a", "#b8468f", "#6b4fd1", "#8a7500", "#38a6d9", "#566076")
_DASHES = ("-", "--", ":", "-.")
_MOST_LABELS = 32
_STYLE: Any = {
    "font.size": 13,
    "text.parse_math": False,  # a level's name may hold dollar signs
    "text.color": _INK,
    "axes.labelcolor": _INK,
    "axes.edgecolor": _MUTED,
    "axes.titlesize": 14,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": _MUTED,
    "ytick.color": _MUTED,
    "legend.frameon": False,
    "legend.fontsize": 12,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


def draw_page(page: Page, path: str | os.PathLike[str], dpi: float = 150) -> None:
    """Write a PNG, SVG or PDF, as the suffix says."""
    form, count = picture_format(Path(path)), len(page.panels)
    down = math.ceil(count / 3)
    across = math.ceil(count / down)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(), replacing(path) as scratch:
        warnings.filterwarnings("ignore", "Glyph .* missing")  # drawn as a box, which says as much
        figure = Figure(figsize=_size(page, down, across), layout="constrained")
        figure.suptitle(_printable(page.title), fontsize=17, fontweight="bold")
        for number, panel in enumerate(page.panels):
            axes = figure.add_subplot(down, across, number + 1)
            axes.set_title(panel.title if count > 1 else "")
            _PAINTERS[type(panel)](axes, panel)
        figure.supxlabel(_footnote(page), fontsize=11, color=_MUTED, wrap=True)
        figure.savefig(scratch, format=form, dpi=dpi)


def _size(page: Page, down: int, across: int) -> tuple[float, float]:
    first = page.panels[0]
    if isinstance(first, Board):
        rows, columns = first.level.shape
        width = 5.5 if across < 3 else 4.2
        return width * across, 1 + down * (0.3 + width * rows / columns)
    return (10, 5.6) if across == 1 else (6.7 * across, 1 + 4.6 * down)


def _printable(text: str) -> str:
    """One short line. Control characters would also break an SVG."""
    line = "".join(letter if letter.isprintable() else " " for letter in text)
    return line if len(line) <= 70 else line[:69] + "…"


def _footnote(page: Page) -> str:
    charts = [panel for panel in page.panels if isinstance(panel, Chart)]
    lines = [line for chart in charts for line in chart.lines]
    maps = [panel.diverged for panel in page.panels if isinstance(panel, Heatmap)]
    banded = any(chart.bands for chart in charts) and any(
        line.stderr is not None and (line.stderr > 0).any() for line in lines
    )
    diverged = sum(sum(line.diverged) for line in lines) + int(sum(np.nansum(each) for each in maps))
    notes = [
        page.note,
        "Bands are 95% confidence intervals" * banded,
        f"× marks where runs diverged: {diverged:,} in all, left out of the means" * bool(diverged),
    ]
    return "".join(f"{note}. " for note in notes if note)


def _number(value: float, digits: int = 4) -> str:
    text = f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value + 0.0:.{digits}g}"
    return text.replace("e+", "e").replace("-", "−")


def _chart(axes: Axes, chart: Chart) -> None:
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, axisbelow=True)
    axes.grid(axis="y", color=_RULE)
    axes.margins(x=0.15 if chart.x_words else 0.01)
    low, high = chart.y_range or (-1e306, 1e306)
    # Lines may leave the chart, but one that goes astronomically far cannot be drawn.
    bounds = (low - 20 * (high - low), high + 20 * (high - low))
    for number, line in enumerate(chart.lines):
        shade = number if line.colour is None else line.colour
        colour: Any = _COLOURS[shade % len(_COLOURS)]
        if chart.graded:
            colour = matplotlib.colormaps["plasma"](0.85 * number / (len(chart.lines) - 1))
        style = (
            "--" if line.dashed else "-" if chart.graded else _DASHES[shade // len(_COLOURS) % len(_DASHES)]
        )
        marker = "o" if len(line.x) <= 12 and not line.dashed else ""
        width = 2.2 if len(line.x) <= 200 else 1.3
        axes.plot(
            line.x,
            line.y.clip(*bounds),
            style,
            color=colour,
            marker=marker,
            markersize=5,
            linewidth=width,
            label=line.label,
        )
        if chart.bands and line.stderr is not None:
            band = [(line.y + side * 1.96 * line.stderr).clip(*bounds) for side in (-1, 1)]
            axes.fill_between(line.x, *band, color=colour, alpha=0.16, linewidth=0)
        if len(lost := np.flatnonzero(line.diverged)):
            top = axes.get_xaxis_transform()
            axes.plot(
                line.x[lost],
                np.ones(len(lost)),
                "x",
                color=colour,
                markersize=8,
                markeredgewidth=2,
                transform=top,
                clip_on=False,
            )
    for label, y in chart.across.items():
        axes.axhline(y, color=_MUTED, linestyle=":", linewidth=1.3)
        axes.annotate(
            label,
            (0.01, y),
            (0, 3),
            xycoords=axes.get_yaxis_transform(),
            textcoords="offset points",
            color=_MUTED,
            fontsize=11,
        )
    for label, x in chart.events.items():
        axes.axvline(x, color=_MUTED, linestyle=":", linewidth=1.3)
        axes.annotate(
            label,
            (x, 0.95),
            (5, 0),
            xycoords=axes.get_xaxis_transform(),
            textcoords="offset points",
            color=_MUTED,
            fontsize=11,
        )
    _scales(axes, chart)
    if len(chart.lines) <= _MOST_LABELS:
        columns = math.ceil(len(chart.lines) / 16)
        axes.legend(
            loc="upper left", bbox_to_anchor=(1, 1), ncols=columns, handlelength=1.5, borderaxespad=0.3
        )


def _scales(axes: Axes, chart: Chart) -> None:
    axes.set(xscale="log" if chart.log_x else "linear", yscale="log" if chart.log_y else "linear")
    axes.set_ylim(chart.y_range)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: _number(value, 8)))
        axis.set_minor_formatter(NullFormatter())
    if chart.log_y:
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    places = np.unique(np.concatenate([line.x for line in chart.lines]))
    if chart.x_words:
        axes.set_xticks(range(len(chart.x_words)), chart.x_words)
    elif chart.log_x and len(places) <= 12:
        axes.set_xticks(places)
    elif not chart.log_x:
        axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=places.dtype.kind == "i"))


def _heatmap(axes: Axes, heat: Heatmap) -> None:
    colours = matplotlib.colormaps["viridis" if heat.more_is_better else "viridis_r"].with_extremes(bad=_RULE)
    low, high = heat.scale
    mesh = axes.pcolormesh(heat.values.clip(low, high), cmap=colours, vmin=low, vmax=high)
    beyond = "max" if (heat.values > high).any() else "min" if (heat.values < low).any() else "neither"
    axes.figure.colorbar(mesh, ax=axes, label=heat.scale_label, extend=beyond)
    axes.set(xlabel=heat.x_label, ylabel=heat.y_label)
    for axis, words in ((axes.xaxis, heat.columns), (axes.yaxis, heat.rows)):
        every = math.ceil(len(words) / 11)
        axis.set_ticks(np.arange(len(words))[::every] + 0.5, words[::every])
    roomy = max(heat.values.shape) <= 11
    for (row, column), value in np.ndenumerate(heat.values):
        lost = heat.diverged[row, column]
        words = [_number(value, 3 if abs(value) < 1e7 else 1)] * (roomy and math.isfinite(value))
        words += [f"×{lost:.0f}" if roomy else "×"] * bool(lost > 0)
        if words:
            dark = math.isfinite(value) and sum(colours(mesh.norm(min(max(value, low), high)))[:3]) < 1.35
            ink = "white" if dark else _INK
            axes.text(
                column + 0.5, row + 0.5, "\n".join(words), ha="center", va="center", color=ink, fontsize=10
            )


def _board(axes: Axes, board: Board) -> None:
    level, (rows, columns) = board.level, board.level.shape
    live = level.outcomes.live
    v = np.zeros(live.shape) if board.v is None else board.v
    scale = board.scale or np.abs(v).max() or 1
    shades = matplotlib.colormaps["RdBu"](0.5 + 0.26 * v / scale)
    shades[~live] = matplotlib.colors.to_rgba("#c4cad6")
    axes.pcolormesh(
        np.arange(columns + 1) - 0.5,
        np.arange(rows + 1) - 0.5,
        shades.reshape(rows, columns, 4),
        edgecolor="#b4bccb",
        linewidth=0.8,
    )
    axes.set(aspect="equal", xlim=(-0.52, columns - 0.48), ylim=(rows - 0.48, -0.52))
    axes.set_axis_off()
    for state in range(len(live)):
        row, column = divmod(state, columns)
        if not live[state] or state in board.path[:1]:
            axes.text(
                column,
                row,
                level.tile_at(state).character,
                ha="center",
                va="center",
                fontweight="bold",
                zorder=3,
            )
        elif board.v is not None:
            words = f"{round(v[state], 1) + 0.0:.1f}".replace("-", "−")
            axes.text(
                column, row, words, ha="center", va="center", fontsize=15 if board.arrows is None else 13
            )
    if board.arrows is not None:
        states, actions = np.nonzero(board.arrows * live[:, None])
        (y, x), (down, right) = np.divmod(states, columns), np.array(level.moves)[actions].T
        if board.v is None:
            reach = 0.46 if board.arrows.dtype == bool else 0.85
            back = max(reach - 0.45, 0)
            axes.quiver(
                x - back * right,
                y - back * down,
                reach * right,
                reach * down,
                angles="xy",
                scale_units="xy",
                scale=1,
                color=_COLOURS[0],
                units="xy",
                width=reach / 9,
                headwidth=3.6,
                headlength=3.6,
                headaxislength=3.2,
            )
        else:
            for k, (d_row, d_column) in enumerate(level.moves):
                marker = (3, 0, math.degrees(math.atan2(-d_column, -d_row)))
                here = actions == k
                axes.plot(
                    x[here] + 0.38 * d_column,
                    y[here] + 0.36 * d_row,
                    linestyle="",
                    marker=marker,
                    markersize=10,
                    color=_INK,
                )
    if board.path:
        y, x = np.divmod(board.path, columns)
        # It starts and stops short of the letters.
        trimmed = [np.r_[0.6 * at[0] + 0.4 * at[1], at[1:-1], 0.6 * at[-1] + 0.4 * at[-2]] for at in (x, y)]
        axes.plot(*trimmed, color=_COLOURS[0], linewidth=3, solid_joinstyle="round")


_PAINTERS: dict[type, Any] = {Chart: _chart, Heatmap: _heatmap, Board: _board}
