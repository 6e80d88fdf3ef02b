"""What a panel is given to paint with: the surface, theme and UI scale, and ways to divide a rectangle.

The window is painted afresh from its state, so there is nothing to rebuild or keep in step. Rectangles
and points are in pixels. Lengths and font sizes are in units, which the UI scale turns into pixels.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Protocol

import pygame
from pygame import Rect

from tdsim.ui.widgets import text
from tdsim.ui.widgets.keys import Actions
from tdsim.ui.widgets.pointer import Drag, Pointer, Region
from tdsim.ui.widgets.text_input import TextInput
from tdsim.views.grid.camera import Camera
from tdsim.views.palette import Colour, Theme

BODY, SMALL, LARGE = 13, 11, 16  # font sizes
ROW = 32  # the height of a button, a menu or an entry
GAP = 10  # between panels
_STRIP_HEIGHT = 32  # pixels


class Menu(Protocol):
    """An open menu. It is painted over everything else, and takes all the keys."""

    def paint(self, ui: "Canvas") -> None: ...

    def press_key(self, ui: "Canvas", event: pygame.Event) -> None: ...


class Canvas:
    def __init__(self, surface: pygame.Surface, theme: Theme) -> None:
        self.surface = surface
        self.theme = theme
        self.scale = 1.0
        self.smallest_text = Camera.smallest_text  # on a grid
        self.actions: Actions = {}
        self.pointer = Pointer()
        self.text_input = TextInput()
        self.menu: Menu | None = None
        self.floating: Callable[[], None] | None = None  # paints over everything else, for this frame only
        self.take_key: Callable[[pygame.Event], bool] | None = None  # is offered a key before the shortcuts
        self.notices_top = 0  # messages are painted below this, so that they cover nothing that must be read
        self.state: dict[Hashable, Any] = {}  # what controls keep between paints, such as a scroll position

    def clear(self) -> None:
        """Forget what the last paint declared."""
        self.floating = self.take_key = None
        self.notices_top = 0
        self.pointer.clear()
        self.text_input.entries.clear()

    def px(self, units: float) -> int:
        return round(units * self.scale)

    def rect(self, width: float, height: float, **anchor: Any) -> Rect:
        """A rectangle of this size in units, placed by a point in pixels, such as `center=(x, y)`."""
        return Rect(0, 0, self.px(width), self.px(height)).move_to(**anchor)

    def top(self, rect: Rect, height: float, gap: float = 0) -> Rect:
        """Cut a strip and a gap off `rect`, which shrinks, and return the strip."""
        strip = Rect(rect.x, rect.y, rect.width, self.px(height))
        taken = strip.height + self.px(gap)
        rect.update(rect.x, rect.y + taken, rect.width, max(0, rect.height - taken))
        return strip

    def left(self, rect: Rect, width: float, gap: float = 0) -> Rect:
        strip = Rect(rect.x, rect.y, self.px(width), rect.height)
        taken = strip.width + self.px(gap)
        rect.update(rect.x + taken, rect.y, max(0, rect.width - taken), rect.height)
        return strip

    def bottom(self, rect: Rect, height: float, gap: float = 0) -> Rect:
        strip = Rect(rect.x, rect.bottom - self.px(height), rect.width, self.px(height))
        rect.height = max(0, rect.height - strip.height - self.px(gap))
        return strip

    def right(self, rect: Rect, width: float, gap: float = 0) -> Rect:
        strip = Rect(rect.right - self.px(width), rect.y, self.px(width), rect.height)
        rect.width = max(0, rect.width - strip.width - self.px(gap))
        return strip

    def inset(self, rect: Rect, x: float, y: float | None = None) -> Rect:
        return rect.inflate(-2 * self.px(x), -2 * self.px(x if y is None else y))

    def columns(self, rect: Rect, count: int, gap: float = GAP) -> list[Rect]:
        pitch = (rect.width + self.px(gap)) // count
        return [Rect(rect.x + i * pitch, rect.y, pitch - self.px(gap), rect.height) for i in range(count)]

    def rows(self, rect: Rect, count: int, gap: float = GAP) -> list[Rect]:
        pitch = (rect.height + self.px(gap)) // count
        return [Rect(rect.x, rect.y + i * pitch, rect.width, pitch - self.px(gap)) for i in range(count)]

    def box(self, rect: Rect, colour: Colour, radius: float = 6, border: Colour | None = None) -> None:
        """A rectangle with smooth round corners. A large radius makes a pill or a disc."""
        if border:
            self.box(rect, border, radius)
            rect, radius = self.inset(rect, max(1, 1 / self.scale)), radius - 1
        r = max(0, min(self.px(radius), rect.width // 2, rect.height // 2))
        self._fill(rect.inflate(0, -2 * r), colour)
        for y, disc_y in ((rect.top, 0), (rect.bottom - r, r)) if r else ():
            self._fill(Rect(rect.x + r, y, rect.width - 2 * r, r), colour)
            self.surface.blit(_disc(r, colour), (rect.left, y), (0, disc_y, r, r))
            self.surface.blit(_disc(r, colour), (rect.right - r, y), (r, disc_y, r, r))

    def _fill(self, rect: Rect, colour: Colour) -> None:
        """`Surface.fill` writes past the processor's cache, which takes up to ten times as long as this."""
        x, top, width, height = rect.clip(self.surface.get_clip())
        strip = _strip(1 << width.bit_length(), colour)
        for y in range(top, top + height, _STRIP_HEIGHT):
            self.surface.blit(strip, (x, y), (0, 0, width, top + height - y))

    def dot(self, centre: tuple[float, float], radius: float, colour: Colour) -> None:
        disc = _disc(max(1, self.px(radius)), colour)
        self.surface.blit(disc, disc.get_rect(center=centre))

    def text(
        self,
        words: str,
        rect: Rect,
        colour: Colour | None = None,
        size: float = BODY,
        anchor: str = "midleft",
        bold: bool = False,
    ) -> Rect:
        """One line, set at `anchor` of `rect` and shortened to fit it. Returns where it went."""
        at, ink = getattr(rect, anchor), colour or self.theme.text
        return text.draw(
            self.surface, words, at, self.px(size), ink, anchor=anchor, bold=bold, max_width=rect.width
        )

    def width(self, words: str, size: float = BODY, bold: bool = False) -> float:
        """How many units a line needs."""
        return (text.width(words, self.px(size), bold) + 1) / self.scale

    def height(self, words: str, width: int, size: float = BODY) -> float:
        """How many units a paragraph needs, when wrapped to `width` pixels."""
        return len(text.wrap(words, self.px(size), width)) * text.line_height(self.px(size)) / self.scale

    def paragraph(
        self, words: str, area: Rect, colour: Colour | None = None, size: float = BODY, gap: float = 0
    ) -> None:
        """Wrapped text, cut off the top of `area`."""
        place, pixels = self.top(area, self.height(words, area.width, size), gap), self.px(size)
        for index, line in enumerate(text.wrap(words, pixels, place.width)):
            at = place.x, place.y + index * text.line_height(pixels)
            text.draw(self.surface, line, at, pixels, colour or self.theme.text)

    @contextmanager
    def clipped(self, rect: Rect) -> Iterator[None]:
        """Keep both paint and regions inside `rect`."""
        before = self.surface.get_clip()
        self.surface.set_clip(rect.clip(before))
        try:
            yield
        finally:
            self.surface.set_clip(before)

    def region(
        self,
        name: str,
        rect: Rect,
        tip: str = "",
        *,
        click: Callable[[], object] | None = None,
        drag: Callable[[Drag], object] | None = None,
        wheel: Callable[[float], object] | None = None,
    ) -> bool:
        """Make `rect` respond to the mouse, and return whether the mouse is over it or holding it.

        The handlers are called between paints, and a TdsimError from one becomes a message.
        """
        region = Region(name, rect.clip(self.surface.get_clip()), tip, click, drag, wheel)
        self.pointer.regions.append(region)
        return region.same_as(self.pointer.over)

    def block_input(self, click: Callable[[], object] | None = None) -> None:
        """Keep the mouse and the keyboard from everything painted so far."""
        self.region("", self.surface.get_rect(), click=click, wheel=lambda _: None)
        self.text_input.entries.clear()


@lru_cache(256)
def _strip(width: int, colour: Colour) -> pygame.Surface:
    strip = pygame.Surface((width, _STRIP_HEIGHT))
    strip.fill(colour)
    return strip


@lru_cache(maxsize=256)
def _disc(radius: int, colour: Colour) -> pygame.Surface:
    large = pygame.Surface((8 * radius, 8 * radius), pygame.SRCALPHA)
    large.fill((*colour, 0))
    pygame.draw.circle(large, colour, large.get_rect().center, 4 * radius)
    return pygame.transform.smoothscale(large, (2 * radius, 2 * radius))
