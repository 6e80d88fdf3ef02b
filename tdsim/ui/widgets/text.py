"""Drawing text. Sizes are in pixels, and any string is safe to pass: it is never read as markup."""

from bisect import bisect_right
from functools import lru_cache

import pygame

from tdsim.views.palette import Colour
from tdsim.views.text import LONGEST_LINE, font_path, printable


@lru_cache(maxsize=64)
def _font(size: int, bold: bool) -> pygame.Font:
    pygame.font.init()
    pygame.register_quit(_font.cache_clear)  # fonts do not outlive pygame.quit()
    return pygame.Font(font_path(bold), size)


def font(size: float, bold: bool = False) -> pygame.Font:
    """The font at a size."""
    return _font(max(1, round(size)), bold)


@lru_cache(maxsize=4096)
def width(text: str, size: float, bold: bool = False) -> int:
    """How wide a line is when drawn."""
    return font(size, bold).size(printable(text))[0]


def line_height(size: float) -> int:
    """The distance from one line of a paragraph to the next."""
    return round(size * 1.4)


@lru_cache(maxsize=4096)
def render(text: str, size: float, colour: Colour, bold: bool = False) -> pygame.Surface:
    """A line on a clear background. The surface is shared, so do not change it."""
    if not width(text, size, bold):  # SDL refuses text of no width, such as a lone joiner
        return pygame.Surface((0, font(size, bold).get_height()), pygame.SRCALPHA)
    # The font sets a combining bar on the top of a capital, where it cannot be seen, so R̄'s is drawn here.
    parts = printable(text).split("R̄")
    line = font(size, bold).render("R".join(parts), True, colour)
    for count in range(1, len(parts)):
        left, top = width("R".join(parts[:count]), size, bold), font(size, bold).get_ascent() - 0.92 * size
        line.fill(colour, (left + 0.1 * size, max(0, top), 0.52 * size, max(1, size / 14)))
    return line


@lru_cache(maxsize=1024)
def shorten(text: str, size: float, max_width: float, bold: bool = False) -> str:
    """The text, cut short with an ellipsis if it is wider than `max_width`."""
    if width(text, size, bold) <= max_width:
        return text
    if width("…", size, bold) > max_width:
        return ""
    return text[: fitting(text, size, max_width, bold, "…")].rstrip() + "…"


@lru_cache(maxsize=256)
def wrap(text: str, size: float, max_width: float, bold: bool = False) -> tuple[str, ...]:
    """Break text at newlines and spaces. A word, or a phrase like "α = 1", breaks only if it fills a line."""
    lines = []
    for rest in text.splitlines():
        while (fits := max(1, fitting(rest, size, max_width, bold))) < len(rest):
            space = rest.rfind(" ", 0, fits + 1)
            apart = rest[: fits + 3].replace(" = ", "_=_").rfind(" ", 0, fits + 1)
            end = apart if apart > 0 else space if space > 0 else fits
            lines.append(rest[:end])
            rest = rest[end:].lstrip(" ")
        lines.append(rest)
    return tuple(lines)


def fitting(text: str, size: float, max_width: float, bold: bool = False, ending: str = "") -> int:
    """How many characters fit, followed by `ending`."""
    lengths = range(1, min(len(text), LONGEST_LINE) + 1)
    return bisect_right(lengths, max_width, key=lambda length: width(text[:length] + ending, size, bold))


def draw(
    surface: pygame.Surface,
    text: str,
    at: tuple[float, float],
    size: float,
    colour: Colour,
    *,
    anchor: str = "topleft",
    bold: bool = False,
    max_width: float | None = None,
) -> pygame.Rect:
    """Draw a line with its `anchor` (a point of a Rect: "midleft", "center", ...) at `at`."""
    image = render(text if max_width is None else shorten(text, size, max_width, bold), size, colour, bold)
    place = image.get_rect(**{anchor: (round(at[0]), round(at[1]))})
    surface.blit(image, place)
    return place
