"""Writing the coloured pieces of an explanation, and noticing which of them the mouse is over."""

from collections.abc import Callable, Sequence

from pygame import Rect, Surface

from tdsim.app.explain.equation import Line, Piece
from tdsim.app.numbers import general
from tdsim.app.palette import Colour, mix
from tdsim.ui import text
from tdsim.ui.canvas import Canvas

_TIP_DIGITS = 12


class Scribe:
    """Serves for one paint. Whatever is the same term as `lit` is given a background."""

    def __init__(self, ui: Canvas, lit: Piece | None = None) -> None:
        self.ui, self._lit = ui, lit
        self.hovered: Piece | None = None

    def colour(self, ink: str) -> Colour:
        colour: Colour = getattr(self.ui.theme, ink)
        return colour

    def _image(self, piece: Piece, size: float, bold: bool = False) -> Surface:
        return text.render(piece.text, self.ui.px(size), self.colour(piece.ink), bold)

    def width(self, line: Sequence[Piece], size: float) -> int:
        """In pixels."""
        return sum(self._image(piece, size).width for piece in line)

    def write(
        self,
        line: Sequence[Piece],
        at: tuple[float, float],
        size: float,
        anchor: str = "midleft",
        *,
        backed: bool = False,
        click: Callable[[], object] | None = None,
    ) -> Rect:
        """Write a line with its `anchor` at a point. A `backed` one hides what was painted under it."""
        ui, images = self.ui, [self._image(piece, size) for piece in line]
        whole = Rect(0, 0, sum(image.width for image in images), images[0].height if images else 0)
        setattr(whole, anchor, (round(at[0]), round(at[1])))
        if backed and images:
            ui.box(whole.inflate(ui.px(6), -ui.px(2)), ui.theme.panel, 0)
        x = whole.x
        for piece, image in zip(line, images, strict=True):
            place = Rect(x, whole.y, image.width, whole.height)
            if piece.place or piece.meaning:
                self.offer(piece, place.inflate(ui.px(4), ui.px(2)), click)
            ui.surface.blit(image, place)
            x += image.width
        return whole

    def offer(self, piece: Piece, rect: Rect, click: Callable[[], object] | None = None) -> None:
        """Let a rectangle stand for a piece, before it is painted."""
        ui, lit = self.ui, self._lit
        hovered = ui.region(
            piece.text, rect, _tip(piece) if rect.collidepoint(ui.pointer.at) else "", click=click
        )
        if hovered:
            self.hovered = piece
        if hovered or (lit and _same_term(lit, piece)):
            ui.box(rect, mix(ui.theme.panel, self.colour(piece.ink), 0.22), 4)

    def wrap(self, line: Line, width: int, size: float, indent: int) -> list[list[Piece]]:
        """Break a line before operators. All but its first part have `indent` pixels less room."""
        stretches: list[list[Piece]] = []
        for piece in line:
            too_long = stretches and self.width([*stretches[-1], piece], size) > width - indent
            if not stretches or piece.text.startswith(" ") or too_long:
                stretches.append([])
            stretches[-1].append(piece)
        parts: list[list[Piece]] = []
        room = 0
        for stretch in stretches:
            needed = self.width(stretch, size)
            if needed > room:
                room = width - indent * bool(parts)
                parts.append([])
            parts[-1] += stretch
            room -= needed
        return parts


def _same_term(first: Piece, second: Piece) -> bool:
    if first.place or second.place:
        return (first.place, first.ink) == (second.place, second.ink)
    return (first.meaning, first.value) == (second.meaning, second.value)


def _tip(piece: Piece) -> str:
    exact = "" if piece.value is None else general(piece.value, _TIP_DIGITS)
    return f"{piece.meaning}: {exact}" if piece.meaning and exact else piece.meaning
