"""Several grids in one panel: where each goes, its heading, and the legend that they share."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pygame import Rect

from tdsim.app.grid.scene import Scene
from tdsim.app.palette import Colour
from tdsim.ui import legend
from tdsim.ui.canvas import SMALL, Canvas
from tdsim.ui.sprites import sprite

HEADING = 24
_BETWEEN = 14, 6  # across, and down


class Heading(NamedTuple):
    agent: int  # whose grid it is
    name: str
    status: str = ""
    vital: bool = False  # where room is short, the name gives way to the status
    alarming: bool = False


def arrange(ui: Canvas, area: Rect, count: int, cells: tuple[float, float]) -> list[Rect]:
    """Places for grids of so many (rows, columns), each with a heading, that give the largest cells."""
    gap_x, gap_y, heading = *map(ui.px, _BETWEEN), ui.px(HEADING)

    def size(columns: int) -> tuple[int, int]:
        return (area.width + gap_x) // columns - gap_x, (area.height + gap_y) // math.ceil(
            count / columns
        ) - gap_y

    def cell(columns: int) -> float:
        width, height = size(columns)
        return min(width / cells[1], (height - heading) / cells[0])

    columns = max(range(1, count + 1), key=cell)
    width, height = size(columns)
    return [
        Rect(area.x + k % columns * (width + gap_x), area.y + k // columns * (height + gap_y), width, height)
        for k in range(count)
    ]


def paint_heading(ui: Canvas, row: Rect, heading: Heading, colour: Colour, focused: bool) -> None:
    row = row.copy()
    ui.dot(ui.left(row, 12, 5).center, 5 if focused else 3.5, colour)
    status = ui.width(heading.status, SMALL)
    if heading.vital or ui.px(status + 12 + ui.width(heading.name, bold=focused)) <= row.width:
        ui.text(
            heading.status,
            ui.right(row, status, 12),
            ui.theme.error if heading.alarming else ui.theme.muted,
            SMALL,
        )
    ui.text(heading.name, row, colour, bold=focused)


def paint_shared_legend(ui: Canvas, strip: Rect, scenes: Sequence[Scene]) -> None:
    legends = tuple(dict.fromkeys(each for scene in scenes for each in scene.legends))
    image, x, y = sprite(legend.legend_glyph(legends, strip.width / ui.scale, ui.theme), ui.scale)
    ui.surface.blit(image, (strip.x + x, strip.y + y))
