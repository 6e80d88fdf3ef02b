"""The grid as a picture of any size, with no window."""

import math

import pygame

from tdsim.app.grid.terrain import wind_room
from tdsim.app.overlays import View
from tdsim.app.palette import DARK, Theme
from tdsim.app.subject import Subject
from tdsim.ui import legend as legends
from tdsim.ui.grid_view import GridView

Size = tuple[int, int]

_MARGIN = 12  # at UI scale 1


def natural_size(subject: Subject, view: View, width: int | None = None, legend: bool = True) -> Size:
    """A size that the grid fills: as wide as given, or else suited to a slide."""
    level = subject.level
    rows, columns = level.shape
    above = max((layer.headroom * columns for layer in view.layers_for(subject)), default=0.0)
    tall = rows + above + wind_room(level)
    width = width or max(480, round(min(1200, 220 * columns, 1000 * columns / tall)))
    scale = _ui_scale(width)
    inner = min((width - 2 * _MARGIN * scale) * tall / columns, 2 * width)
    return width, math.ceil(max(inner, 8) + (2 * _MARGIN + legend * legends.HEIGHT) * scale)


def _ui_scale(width: int) -> float:
    """A larger picture is the same picture, sharper."""
    return max(1.0, width / 1200)


def framed(size: Size, legend: bool = True, margin: bool = True) -> GridView:
    """A grid view that fills a picture, and reads every cell however many there are."""
    scale = min(_ui_scale(size[0]), max(1.0, size[1] / 120))
    inset = round(min(_MARGIN * scale, min(size) / 8)) if margin else 0
    grid = GridView(legend, most_cells=size[0] * size[1])
    grid.place(pygame.Rect((0, 0), size).inflate(-2 * inset, -2 * inset), scale)
    return grid


def picture(
    subject: Subject, size: Size, view: View | None = None, theme: Theme = DARK, legend: bool = False
) -> pygame.Surface:
    """The whole grid, centred. Without a legend it goes right to the edge."""
    grid, surface = framed(size, legend, margin=legend), pygame.Surface(size, depth=32)
    surface.fill(theme.panel)
    grid.draw(surface, grid.look(subject, view or View(), theme))
    return surface
