"""Drawing a level's grid in a figure."""

import math

import matplotlib
import numpy as np
from matplotlib.axes import Axes

from tdsim.lab.panels import Board

_MARK = "#0b6bcb"


def draw_board(axes: Axes, board: Board) -> None:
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
        if live[state] and (letter := level.tile_at(state).character).isalpha() and letter != "S":
            axes.text(column - 0.44, row - 0.44, letter, va="top", alpha=0.7, fontsize=11)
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
                color=_MARK,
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
                    color="black",
                )
    if board.path:
        y, x = np.divmod(board.path, columns)
        # It starts and stops short of the letters.
        trimmed = [np.r_[0.6 * at[0] + 0.4 * at[1], at[1:-1], 0.6 * at[-1] + 0.4 * at[-2]] for at in (x, y)]
        axes.plot(*trimmed, color=_MARK, linewidth=3, solid_joinstyle="round")
