"""The Edit tab: draw a level, and see its exact values or the agent adapting to it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from pygame import Rect

from tdsim.app.editor.editor import Editor
from tdsim.app.editor.feedback import Feedback
from tdsim.app.editor.swatches import swatches
from tdsim.app.editor.tools import TOOLS
from tdsim.app.grid.scene import Scene
from tdsim.app.overlays import View
from tdsim.ui.canvas import GAP, Canvas
from tdsim.ui.controls import button, card
from tdsim.ui.edit.easel import Easel
from tdsim.ui.edit.filing import Filing
from tdsim.ui.edit.level_panel import paint_level_panel
from tdsim.ui.edit.palette import paint_palette
from tdsim.ui.grid_view import GridView
from tdsim.ui.keys import Actions, tip_of
from tdsim.ui.shell import Shell
from tdsim.ui.tab import Tab
from tdsim.world.loading import load_level

_SIGHTS = {
    "Map": "The level alone",
    "Optimal": "The exact best values and path, as you draw",
    "Agent": "The agent of the Watch tab, learning as you draw",
}


class EditTab(Tab):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.filing = Filing(shell, load_level("first-steps"))
        self.feedback = Feedback(shell.jobs)
        self.easel = Easel(shell.ask)
        self.sight = "Optimal"
        self._view = View("v", {"numbers", "arrows", "path"})

    @property
    def editor(self) -> Editor:
        return self.filing.editor

    def actions(self) -> Actions:
        editor, filing = self.editor, self.filing
        actions: dict[str, Callable[[], object]] = {
            **{f"tool-{name}": partial(editor.take_up, name) for name in TOOLS},
            **{
                f"tile-{number}": partial(editor.choose, swatch.tile.character)
                for number, swatch in enumerate(swatches(editor.level)[:9], 1)
            },
            "cancel-stroke": editor.cancel,
            "next-sight": self._next_sight,
            "fit": self.easel.grid.camera.fit,
            "new": filing.new,
            "open": filing.browse,
            "save": filing.save,
            "save-as": filing.save_as,
            "undo": editor.undo,
            "redo": editor.redo,
        }
        return actions

    def update(self) -> bool:
        self.filing.update()
        self.feedback.follow(self.editor.level, self.editor.busy)
        return False

    def open(self, path: Path) -> bool:
        if path.suffix.lower() in (".tdsim", ".py"):
            return False
        self.filing.open(path)
        return True

    def may_close(self, carry_on: Callable[[], None]) -> bool:
        def give_up() -> None:
            self.filing.draft.discard()
            carry_on()

        if self.editor.unsaved:
            self.shell.switch("Edit")
            self.filing.when_saved(give_up)
        return not self.editor.unsaved

    def paint_title(self, ui: Canvas, rect: Rect) -> None:
        button(ui, ui.right(rect, 52, 6), "New", "new")
        path = self.editor.path
        tip = f"Browse the levels\n{path}" if path else "Browse the levels"
        lit = ui.region("Level", rect, tip, click=self.filing.browse)
        ui.box(rect, ui.theme.hover if lit else ui.theme.control)
        row = ui.inset(rect, 10, 0)
        if self.editor.unsaved:
            ui.dot(ui.right(row, 8, 4).center, 4, ui.theme.trace)
        ui.text(self.editor.level.name, row)

    def paint(self, ui: Canvas, rect: Rect) -> None:
        self._paint_bar(ui, ui.bottom(rect, 52))
        area = ui.inset(rect, GAP)
        paint_palette(ui, ui.left(area, 224, GAP), self.editor, self.shell.ask)
        paint_level_panel(ui, ui.right(area, 244, GAP), self.editor, self.shell.ask)
        self.easel.paint(ui, card(ui, area), self.editor, self._look)

    def _look(self, grid: GridView) -> Scene:
        level, theme = self.editor.level, self.shell.ui.theme
        view = self._view if self.sight == "Optimal" else View("plain", set())
        return grid.look(
            self.feedback.subject(level), view, theme, self.feedback.highlights(level, theme.trace)
        )

    def _paint_bar(self, ui: Canvas, bar: Rect) -> None:
        theme, editor = ui.theme, self.editor
        ui.surface.fill(theme.panel, bar)
        row = ui.inset(bar, 18, 10)
        for name, steps in (("undo", editor.history.past), ("redo", editor.history.future)):
            tip = f"{name.title()}: {steps[-1].label.lower()}" if steps else f"Nothing to {name}"
            button(ui, ui.left(row, 60, 6), name.title(), name if steps else None, tip)
        for sight, tip in reversed(_SIGHTS.items()):
            choose = partial(setattr, self, "sight", sight)
            button(
                ui,
                ui.right(row, 72, 4),
                sight,
                choose,
                tip_of("next-sight", tip),
                primary=sight == self.sight,
            )
        status, troubled = self.feedback.status(editor.level), self.feedback.remarks(editor.level)
        row = ui.inset(row, 10, 0)
        ui.region("Status", row, status)
        ui.dot(ui.left(row, 10, 8).center, 4, theme.trace if troubled else theme.reward)
        ui.text(status, row, theme.trace if troubled else theme.muted)

    def _next_sight(self) -> None:
        sights = list(_SIGHTS)
        self.sight = sights[(sights.index(self.sight) + 1) % len(sights)]
