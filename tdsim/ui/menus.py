"""Drop-downs and menus, with groups and a line of explanation under each item."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from pygame import Rect

from tdsim.ui.canvas import ROW, SMALL, Canvas
from tdsim.ui.controls import heading, key_cap, scroll_of, scrolling

_MARGIN = 8
_HEADING = 30


class Item(NamedTuple):
    value: Any
    label: str
    line: str = ""  # said under the label
    group: str = ""  # a heading goes above each run of items that share one
    key: str = ""


def opener(ui: Canvas, rect: Rect, name: str, label: str, click: Callable[[], object], tip: str = "") -> None:
    """A box that shows the present choice, and offers the others when it is clicked."""
    ui.box(rect, ui.theme.hover if ui.region(name, rect, tip, click=click) else ui.theme.control)
    row = ui.inset(rect, 10, 0)
    ui.text("▾", ui.right(row, 12, 2), ui.theme.muted, 15, "midright")
    ui.text(label, row)


def dropdown(
    ui: Canvas,
    rect: Rect,
    name: str,
    items: Sequence[Item],
    value: Any,
    choose: Callable[[Any], object],
    tip: str = "",
    *,
    label: str = "",
) -> None:
    """Shows the item that has `value`, or else `label`."""
    shown = label or next((item.label for item in items if item.value == value), str(value))
    opener(ui, rect, name, shown, lambda: open_menu(ui, rect, items, choose, value), tip)


def open_menu(
    ui: Canvas, anchor: Rect, items: Sequence[Item], choose: Callable[[Any], object], chosen: Any = None
) -> None:
    """Open a menu beside `anchor`. Call it from a handler."""
    ui.menu = _Menu(ui, anchor.copy(), items, choose, chosen).paint


class _Menu:
    def __init__(
        self, ui: Canvas, anchor: Rect, items: Sequence[Item], choose: Callable[[Any], object], chosen: Any
    ) -> None:
        self._items, self._choose, self._chosen = items, choose, chosen
        widths = [
            max(ui.width(item.label) + ui.width(item.key) + 20 * bool(item.key), ui.width(item.line, SMALL))
            for item in items
        ]
        width = max(anchor.width, ui.px(min(440, max(widths, default=0) + 24) + 3 * _MARGIN))
        self._text_width = width - ui.px(3 * _MARGIN + 22)
        heights = [
            ui.px(self._height(ui, item)) + ui.px(_HEADING) * self._opens_group(index)
            for index, item in enumerate(items)
        ]
        screen = ui.inset(ui.surface.get_rect(), _MARGIN)
        wanted = sum(heights) + 2 * ui.px(_MARGIN)
        below, above = screen.bottom - anchor.bottom - ui.px(4), anchor.top - screen.top - ui.px(4)
        self._rect = Rect(anchor.x, anchor.bottom + ui.px(4), width, min(wanted, below))
        if wanted > below and above > below:
            self._rect.height = min(wanted, above)
            self._rect.bottom = anchor.top - ui.px(4)
        self._rect.clamp_ip(screen)
        place = next((index for index, item in enumerate(items) if item.value == chosen), 0)
        scroll = scroll_of(ui, "menu")
        scroll.height, scroll.offset = sum(heights), sum(heights[:place]) - self._rect.height / 2

    def paint(self, ui: Canvas) -> None:
        theme = ui.theme
        ui.shield(click=lambda: setattr(ui, "menu", None))
        ui.box(self._rect, theme.panel, 8, theme.hover)
        ui.region("", self._rect)
        inside = ui.inset(self._rect, _MARGIN)
        ui.right(inside, _MARGIN * (scroll_of(ui, "menu").height > inside.height))
        with scrolling(ui, inside, "menu") as area:
            for index, item in enumerate(self._items):
                if self._opens_group(index):
                    heading(ui, ui.inset(ui.top(area, _HEADING), 10, 8), item.group)
                self._paint_item(ui, ui.top(area, self._height(ui, item)), item)

    def _paint_item(self, ui: Canvas, rect: Rect, item: Item) -> None:
        if ui.region(item.label, rect, click=partial(self._pick, ui, item)):
            ui.box(rect, ui.theme.control)
        inside = ui.inset(rect, 10, 0)
        row = ui.top(inside, ROW - 2, -6)
        if item.key:
            key_cap(ui, row, item.key)
        ui.text(item.label, row, ui.theme.accent if item.value == self._chosen else None)
        inside.width = self._text_width
        ui.paragraph(item.line, inside, ui.theme.muted, SMALL)

    def _pick(self, ui: Canvas, item: Item) -> None:
        ui.menu = None
        self._choose(item.value)

    def _height(self, ui: Canvas, item: Item) -> float:
        return ROW - 2 + ui.height(item.line, self._text_width, SMALL)

    def _opens_group(self, index: int) -> bool:
        group = self._items[index].group
        return bool(group) and (index == 0 or self._items[index - 1].group != group)
