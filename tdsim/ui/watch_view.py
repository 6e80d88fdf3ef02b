"""One run on screen, in any rectangle: settings, the grid, charts, the inspector and the transport bar."""

from collections.abc import Iterable
from functools import partial
from typing import Protocol

from pygame import Rect

from tdsim.app.cell_report import Row, cell_report
from tdsim.app.grid.scene import Scene
from tdsim.app.palette import Colour, Theme, mix
from tdsim.app.subject import Highlight, Subject
from tdsim.app.watch import Watch
from tdsim.ui.canvas import GAP, ROW, Canvas
from tdsim.ui.chart_panel import ChartPanel
from tdsim.ui.controls import button, card, fitted_card
from tdsim.ui.grid_view import GridView
from tdsim.ui.keys import Actions
from tdsim.ui.notices import paint_table
from tdsim.ui.overlay_panel import overlay_actions, paint_overlays, steer_grid, suited_overlays
from tdsim.ui.settings_panel import paint_agent_menu, paint_settings
from tdsim.ui.shell import Shell
from tdsim.ui.transport import Transport

PANELS = frozenset({"left", "right", "chart"})
_LEFT, _RIGHT, _LEAST_GRID = 232, (300, 350), 380  # units; the right column grows with the window
_SMALL_LEVEL = 10_000  # cells: quick enough to solve just for the mouse
_HANDLE = 14  # what is left of a panel that is folded away


class Inspector(Protocol):
    """What fills the right-hand column."""

    def look(self, subject: Subject, update: int | None, theme: Theme) -> Iterable[Highlight]:
        """Copy what is needed of `subject.step.updates[update]` and the run. Returns cells to light."""

    def paint(self, ui: Canvas, rect: Rect) -> None:
        """Paint from that copy: by now the run may be moving."""


class WatchView:
    def __init__(self, shell: Shell, watch: Watch, folded: set[str]) -> None:
        """`folded` holds the names of the PANELS that are folded away, and is changed in place."""
        self.watch, self.folded = watch, folded
        self.transport = Transport(shell, watch.playback)
        self.grid = GridView()
        self.inspector: Inspector | None = None
        self._charts = ChartPanel(watch)
        self._scene: Scene | None = None
        self._report: tuple[str, list[Row]] | None = None
        self._suited: set[str] = set()
        self._curves = watch.curves
        self._hovered = self._was_solving = False
        self._crowded_out: set[str] = set()
        self._opened_last = "right"  # it stays when there is room for only one of the side panels

    def actions(self) -> Actions:
        watch = self.watch
        return {
            **self.transport.actions(),
            **overlay_actions(watch.view),
            **{f"fold-{name}": partial(self._fold, name) for name in PANELS},
            "fold-all": self._fold_all,
            "fit": self.grid.camera.fit,
            "reset": watch.reset,
            "undo": watch.undo,
            "redo": watch.undo,
            "unwatch": partial(watch.watch_cell, None),
            "last-change": watch.to_last_change,
        }

    def update(self) -> bool:
        """Call each frame. Returns whether there is anything new to paint."""
        self.transport.cell = self.watch.watched
        was_solving, self._was_solving = self._was_solving, self.watch.curves.solving
        return self.transport.update() or was_solving or self._was_solving

    def paint(self, ui: Canvas, rect: Rect) -> None:
        rect = rect.copy()
        bar = self.transport.cut(ui, rect)
        middle = ui.inset(rect, GAP)
        hidden = self._hidden(middle.width / ui.scale)
        right_width = min(_RIGHT[1], max(_RIGHT[0], middle.width / ui.scale / 4))
        left = ui.left(middle, *((_HANDLE, 4) if "left" in hidden else (_LEFT, GAP)))
        right = ui.right(middle, *((_HANDLE, 4) if "right" in hidden else (right_width, GAP)))
        chart_height = min(200, max(136, middle.height / ui.scale / 4.2))
        chart = ui.bottom(middle, *((_HANDLE, 4) if "chart" in hidden else (chart_height, GAP)))
        self.grid.place(
            Rect(
                middle.x + ui.px(12),
                middle.y + ui.px(12),
                middle.width - ui.px(24),
                middle.height - ui.px(16),
            ),
            ui.scale,
        )
        with self.watch.playback.reading() as free:
            if free:
                self._look(ui, hidden)
        self._paint_grid(ui, middle)
        if "left" not in hidden:
            self._paint_left(ui, left.copy())
        if "right" not in hidden and self.inspector:
            self.inspector.paint(ui, right.copy())
        if "chart" not in hidden:
            inside = ui.inset(card(ui, chart), -4)
            header = ui.top(inside, 22, 2)
            ui.right(header, 24)
            self._charts.paint(ui, inside, header)
        for name, place, signs in (("left", left, "◂▸"), ("right", right, "▸◂"), ("chart", chart, "▾▴")):
            shut = name in hidden
            handle = (
                place if shut else Rect(place.right - ui.px(30), place.y + ui.px(9), ui.px(22), ui.px(22))
            )
            button(ui, ui.inset(handle, -2 * shut), signs[shut], f"fold-{name}", quiet=True, size=15)
        self.transport.paint(ui, bar)

    def _hidden(self, width: float) -> set[str]:
        """The panels folded by the user, and those that would leave the grid too little room."""
        self._crowded_out = set()
        if not self.folded & {"left", "right"} and width < _LEFT + _RIGHT[0] + _LEAST_GRID + 2 * GAP:
            self._crowded_out = {"left", "right"} - {self._opened_last}
        return self.folded | self._crowded_out

    def _fold(self, name: str) -> None:
        if name not in self._crowded_out:
            self.folded ^= {name}
        if name != "chart":
            self._opened_last = name

    def _fold_all(self) -> None:
        self.folded ^= PANELS - self.folded or PANELS

    def _look(self, ui: Canvas, hidden: set[str]) -> None:
        watch, playback, theme = self.watch, self.watch.playback, ui.theme
        if watch.curves is not self._curves:
            self._curves = watch.curves
            self.grid.scales.reset()
        hit = self.grid.hit(ui.pointer.at) if self._hovered and not ui.pointer.held else None
        level = watch.sim.level
        hit = hit if level.shape == self.grid.camera.shape else None
        wants_truth = watch.view.needs_truth or (
            level.cells.size <= _SMALL_LEVEL and (hit or level.shape[0] == 1)
        )
        subject = Subject.of(
            watch.sim, watch.curves.truth() if wants_truth else None, playback.update, playback.progress
        )
        lit = []
        if self.inspector and "right" not in hidden:
            lit += self.inspector.look(subject, playback.moment.update, theme)
        if watch.watched is not None and watch.watched >= level.cells.size:  # rewound to before a resize
            watch.watched = None
        if watch.watched is not None:
            lit.append(Highlight(watch.watched, colour=theme.text))
        if hit:
            lit.append(Highlight(hit[0], colour=theme.muted, strong=False))
        self._scene = self.grid.look(subject, watch.view, theme, lit)
        self._report = cell_report(subject, hit[0], theme) if hit else None
        self._suited = suited_overlays([subject])
        if "chart" not in hidden:
            self._charts.look(theme)

    def _paint_grid(self, ui: Canvas, rect: Rect) -> None:
        watch, theme = self.watch, ui.theme
        inside = card(ui, rect)
        if self._scene:
            with ui.clipped(self.grid.rect):
                self.grid.draw(ui.surface, self._scene)
        self._hovered = steer_grid(ui, self.grid, watch.watch_cell)
        if self._hovered and self._report:
            ui.floating = partial(paint_table, ui, *self._report, "Click to watch · scroll to zoom")
        if not self.grid.camera.fitted:
            button(
                ui,
                Rect(inside.right - ui.px(50), inside.y + ui.px(6), ui.px(44), ui.px(24)),
                "Fit",
                "fit",
                size=12,
            )
        if divergence := watch.playback.moment.divergence:
            paint_banner(ui, inside, f"{divergence} Then reset, or go back.", theme.error)
        elif watch.view.needs_truth and watch.curves.solving:
            paint_banner(ui, inside, "Solving for the exact values…", theme.accent)

    def _paint_left(self, ui: Canvas, column: Rect) -> None:
        watch, sim = self.watch, self.watch.sim
        with fitted_card(ui, column, "Agent", column.height * 0.6) as area:
            paint_agent_menu(ui, ui.top(area, ROW, 8), sim.agent, watch.choose_agent)
            paint_settings(ui, area, sim.agent, sim.settings, watch.change)
        with fitted_card(ui, column, "Overlays") as area:
            paint_overlays(ui, area, watch.view, self._suited)


def paint_banner(ui: Canvas, area: Rect, words: str, colour: Colour) -> None:
    width = min(area.width, ui.px(ui.width(words) + 30))
    frame = Rect(0, 0, width, ui.px(ui.height(words, width - ui.px(28)) + 20)).move_to(midtop=area.midtop)
    ui.box(frame, mix(ui.theme.panel, colour, 0.15), 8, colour)
    ui.paragraph(words, ui.inset(frame, 14, 10))
