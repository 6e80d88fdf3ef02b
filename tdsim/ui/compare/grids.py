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
_ACROSS, _DOWN = 14, 6  # between grids


class Heading(NamedTuple):
    agent: int  # whose grid it is
    name: str
    status: str = ""
    vital: bool = False  # where room is short, the name gives way to the status
    diverged: bool = False

    def width(self, ui: Canvas) -> float:
        """The units that it needs."""
        return 32 + ui.width(self.name, bold=True) + ui.width(self.status, SMALL)


class Layout(NamedTuple):
    """So many grids of so many cells, each under a heading, arranged to make the cells largest."""

    grids: int
    rows: float
    columns: float

    def best(self, width: float, height: float) -> tuple[int, int, float]:
        """For this room in units: the grids across, the grids down, and the side of a cell."""

        def fit(across: int) -> tuple[int, int, float]:
            down = math.ceil(self.grids / across)
            wide, tall = (width + _ACROSS) / across - _ACROSS, (height + _DOWN) / down - _DOWN - HEADING
            return across, down, min(wide / self.columns, tall / self.rows)

        return max(map(fit, range(1, self.grids + 1)), key=lambda option: option[2])

    def height_needed(self, width: float, height: float) -> float:
        _, down, cell = self.best(width, height)
        return down * (cell * self.rows + HEADING + _DOWN)

    def places(self, ui: Canvas, area: Rect) -> list[Rect]:
        across, down, _ = self.best(area.width / ui.scale, area.height / ui.scale)
        return [place for row in ui.rows(area, down, _DOWN) for place in ui.columns(row, across, _ACROSS)][
            : self.grids
        ]


def paint_heading(ui: Canvas, row: Rect, heading: Heading, colour: Colour, focused: bool) -> None:
    row = row.copy()
    ui.dot(ui.left(row, 12, 5).center, 5 if focused else 3.5, colour)
    status = ui.width(heading.status, SMALL)
    if heading.vital or ui.px(status + 12 + ui.width(heading.name, bold=focused)) <= row.width:
        ui.text(
            heading.status,
            ui.right(row, status, 12),
            ui.theme.error if heading.diverged else ui.theme.muted,
            SMALL,
        )
    ui.text(heading.name, row, colour, bold=focused)


def paint_shared_legend(ui: Canvas, strip: Rect, scenes: Sequence[Scene]) -> None:
    legends = tuple(dict.fromkeys(each for scene in scenes for each in scene.legends))
    image, x, y = sprite(legend.legend_glyph(legends, strip.width / ui.scale, ui.theme), ui.scale)
    ui.surface.blit(image, (strip.x + x, strip.y + y))
