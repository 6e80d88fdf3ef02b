"""One exported picture: a caption, the grid and its legend, in pixels or as vectors."""

import math
from pathlib import Path

import pygame
from PIL import Image

from tdsim.app.grid.camera import WHOLE_PIXELS, Camera
from tdsim.app.grid.scene import Scene
from tdsim.app.grid.shapes import Glyph, Word
from tdsim.app.grid.terrain import wind_room
from tdsim.app.overlays import View
from tdsim.app.palette import Theme
from tdsim.app.subject import Subject
from tdsim.ui import legend, text
from tdsim.ui.grid_view import GridView

Size = tuple[int, int]

_BAND = 500_000  # pixels

# Lengths at UI scale 1.
_MARGIN, _CAPTION, _CAPTION_TEXT = 12, 26, 14
_PLAIN_WIDTH = 1200  # a wider picture is the same picture, sharper


def extent(subject: Subject, view: View, zoomed: Camera | None) -> tuple[float, float]:
    """How many cells tall and wide a picture must be."""
    rows, columns = subject.level.shape
    tall = rows + view.headroom_for(subject) + wind_room(subject.level)
    if zoomed:
        return min(tall, zoomed.viewport[3] / zoomed.cell), min(columns, zoomed.viewport[2] / zoomed.cell)
    return tall, columns


def natural_size(cells: tuple[float, float], width: int | None, most: Size, labelled: bool) -> Size:
    """A size that so many cells fill: as wide as given, or else as large as fits in about `most`."""
    tall, columns = cells
    width = width or max(480, round(min(most[0], 220 * columns, most[1] * columns / tall)))
    scale = max(1.0, width / _PLAIN_WIDTH)
    cell = max(0, width - 2 * round(_MARGIN * scale)) / columns
    inner = min((math.floor(cell) if cell >= WHOLE_PIXELS else cell) * tall, 2 * width)
    return width, math.ceil(max(inner, 8) + (2 * _MARGIN + labelled * (legend.HEIGHT + _CAPTION)) * scale) + 1


def title_of(subject: Subject) -> str:
    """The level's name and the agent's."""
    return subject.level.name + (f" · {subject.run.agent.title}" if subject.run else "")


def image_of(surface: pygame.Surface) -> Image.Image:
    """A copy for Pillow. It is made in bands, between which the thread that draws the window can run."""
    image, rows = Image.new("RGB", surface.size), 1 + _BAND // surface.width
    for top in range(0, surface.height, rows):
        band = surface.subsurface((0, top, surface.width, min(rows, surface.height - top)))
        image.paste(Image.frombytes("RGB", band.size, pygame.image.tobytes(band, "RGB")), (0, top))
    return image


class Page:
    """Keeps its colour scales from one picture to the next, as a film needs."""

    def __init__(
        self, size: Size, view: View, theme: Theme, labelled: bool, zoomed: Camera | None = None
    ) -> None:
        self.size, self.view, self.theme, self.labelled = size, view, theme, labelled
        self._scale = max(1.0, min(size[0] / _PLAIN_WIDTH, size[1] / 150))
        margin = round(min(_MARGIN * self._scale, min(size) / 8))
        area = pygame.Rect((0, 0), size).inflate(-2 * margin, -2 * margin)
        top = round(_CAPTION * self._scale) * labelled
        self.grid = GridView(labelled, most_cells=math.prod(size))
        self.grid.place((area.x, area.y + top, area.width, area.height - top), self._scale)
        if zoomed:
            self.grid.camera.imitate(zoomed)

    def look(self, subject: Subject) -> Scene:
        return self.grid.look(subject, self.view, self.theme)

    def image(self, subject: Subject) -> Image.Image:
        surface, scene = pygame.Surface(self.size, depth=32), self.look(subject)
        surface.fill(self.theme.panel)
        self.grid.draw(surface, scene)
        for words, x, y, size, colour, bold in self._caption(subject, scene):
            text.draw(surface, words, (x, y), size, colour, anchor="center", bold=bold)
        return image_of(surface)

    def save_vectors(self, subject: Subject, path: Path) -> None:
        from tdsim.ui.export.vector import VectorPage  # it loads matplotlib

        page, scene = VectorPage(self.size, self.theme.panel), self.look(subject)
        page.scene(scene)
        if self.labelled:
            page.glyph(*self.grid.legend(scene), self._scale)
        page.glyph(Glyph(words=self._caption(subject, scene)), (0, 0), 1)
        page.save(path, title_of(subject))

    def _caption(self, subject: Subject, scene: Scene) -> list[Word]:
        """What is shown on the left, and how far the run has got on the right."""
        if not self.labelled:
            return []
        camera, run, size = scene.camera, subject.run, round(_CAPTION_TEXT * self._scale)
        area = self.grid.rect
        left = max(area.left, min(camera.x, round(area.centerx - 300 * self._scale)))
        right, small = 2 * area.centerx - left, round(0.88 * size)
        y = max(area.top, camera.y - camera.above * camera.cell) - 0.6 * _CAPTION * self._scale
        when = ""
        if run:
            unit = "sweep" if run.agent.sweeps else "episode"
            when = f"step {run.steps:,} · {run.episodes:,} {unit}{'' if run.episodes == 1 else 's'}"
            when = text.shorten(when, small, (right - left) * 0.6)
        taken = text.width(when, small)
        title = text.shorten(title_of(subject), size, right - left - taken - size, True)
        return [
            Word(title, left + text.width(title, size, True) / 2, y, size, self.theme.text, bold=True),
            Word(when, right - taken / 2, y, small, self.theme.muted),
        ]
