"""Drop-downs and menus, with groups and a line of explanation under each item."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, combinations, groupby, pairwise
from typing import Any, NamedTuple

from pygame import Rect

from tdsim.ui.kit.canvas import ROW, SMALL, Canvas
from tdsim.ui.kit.controls import heading, key_cap, scroll_of, scrolling

_MARGIN = 8
_HEADING = 30
_WIDEST_LINE = 380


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
        self._choose, self._chosen = choose, chosen
        screen, margin = ui.inset(ui.surface.get_rect(), _MARGIN), ui.px(_MARGIN)
        below, above = screen.bottom - anchor.bottom - ui.px(4), anchor.top - screen.top - ui.px(4)
        labels = [ui.width(item.label) + ui.width(item.key) + 20 * bool(item.key) for item in items]
        widest = max([*labels, *(min(_WIDEST_LINE, ui.width(item.line, SMALL)) for item in items)], default=0)
        self._width = min(screen.width, max(anchor.width, ui.px(widest + 22) + 2 * margin)) - 2 * margin
        # Groups go side by side where that saves scrolling.
        groups = [list(group) for _, group in groupby(items, lambda item: item.group)]
        fewest = 1 + self._height(ui, items) // max(1, below, above)
        count = max(1, min(fewest, len(groups), (screen.width - 2 * margin) // self._width))
        self._columns = min(_splits(groups, count), key=partial(self._tallest, ui))
        height = self._tallest(ui, self._columns)
        self._rect = Rect(
            anchor.x, anchor.bottom + ui.px(4), count * self._width + 2 * margin, height + 2 * margin
        )
        if self._rect.height > below and above > below:
            self._rect.height = min(self._rect.height, above)
            self._rect.bottom = anchor.top - ui.px(4)
        else:
            self._rect.height = min(self._rect.height, below)
        self._rect.clamp_ip(screen)
        before = [
            column[:i] for column in self._columns for i, item in enumerate(column) if item.value == chosen
        ]
        scroll = scroll_of(ui, "menu")
        scroll.height, scroll.offset = height, self._tallest(ui, before) - self._rect.height / 2

    def paint(self, ui: Canvas) -> None:
        ui.shield(click=lambda: setattr(ui, "menu", None))
        ui.box(self._rect, ui.theme.panel, 8, ui.theme.hover)
        ui.region("", self._rect)
        with scrolling(ui, ui.inset(self._rect, _MARGIN), "menu") as area:
            for items, column in zip(self._columns, ui.columns(area, len(self._columns), 0), strict=True):
                for group, members in groupby(items, lambda item: item.group):
                    if group:
                        heading(ui, ui.inset(ui.top(column, _HEADING), 10, 8), group)
                    for item in members:
                        self._paint_item(ui, ui.top(column, self._item_height(ui, item)), item)
                area.y = max(area.y, column.y)

    def _paint_item(self, ui: Canvas, rect: Rect, item: Item) -> None:
        if ui.region(item.label, rect, click=partial(self._pick, ui, item)):
            ui.box(rect, ui.theme.control)
        inside = ui.inset(rect, 10, 0)
        row = ui.top(inside, ROW - 2, -6)
        if item.key:
            key_cap(ui, row, item.key)
        ui.text(item.label, row, ui.theme.accent if item.value == self._chosen else None)
        ui.paragraph(item.line, inside, ui.theme.muted, SMALL)

    def _pick(self, ui: Canvas, item: Item) -> None:
        ui.menu = None
        self._choose(item.value)

    def _item_height(self, ui: Canvas, item: Item) -> float:
        return ROW - 2 + ui.height(item.line, self._width - 2 * ui.px(10), SMALL)

    def _height(self, ui: Canvas, items: Sequence[Item]) -> int:
        headings = sum(bool(group) for group, _ in groupby(items, lambda item: item.group))
        return headings * ui.px(_HEADING) + sum(ui.px(self._item_height(ui, item)) for item in items)

    def _tallest(self, ui: Canvas, columns: list[list[Item]]) -> int:
        return max((self._height(ui, column) for column in columns), default=0)


def _splits(groups: list[list[Item]], count: int) -> Iterator[list[list[Item]]]:
    """Every way to deal the groups, in order, into so many columns."""
    for cuts in combinations(range(1, len(groups)), count - 1):
        yield [list(chain(*groups[a:b])) for a, b in pairwise((0, *cuts, len(groups)))]
