"""One run on screen, in any rectangle: settings, the grid, charts, the inspector and the transport bar."""

from pygame import Rect

from tdsim.app.cell_report import cell_report
from tdsim.app.grid.scene import Scene
from tdsim.app.subject import Subject
from tdsim.app.watch import Watch
from tdsim.ui.canvas import ROW, Canvas
from tdsim.ui.controls import fitted_card
from tdsim.ui.desk import Desk
from tdsim.ui.keys import Actions
from tdsim.ui.overlay_panel import paint_overlays, steer_grid
from tdsim.ui.own_agents import chooser, own_items
from tdsim.ui.settings_panel import paint_agent_menu, paint_settings
from tdsim.ui.shell import Shell


class WatchView(Desk):
    def __init__(self, shell: Shell, watch: Watch, folded: set[str]) -> None:
        super().__init__(shell, watch, folded)
        self.watch = watch
        self._choose_agent = chooser(shell, watch, watch.choose_agent)
        self._scene: Scene | None = None
        self._hovered = False

    def actions(self) -> Actions:
        watch = self.watch
        return {**super().actions(), "reset": watch.reset, "undo": watch.undo, "redo": watch.undo}

    def _height_needed(self, width: float) -> float:
        camera = self.grid.camera
        rows, columns = camera.shape
        return width * (rows + camera.above + camera.below) / columns + 90

    def _place(self, ui: Canvas, rect: Rect) -> None:
        self.grid.place(rect, ui.scale)

    def _look_at_grids(self, ui: Canvas, inspected: bool) -> list[Subject]:
        pointed = self._pointed_at(ui, self.grid) if self._hovered else None
        subject = self._subject(0, pointed)
        lit = self._highlights(subject, pointed, ui.theme, inspected)
        self._scene = self.grid.look(subject, self.watch.view, ui.theme, lit)
        self._report = None if pointed is None else cell_report(subject, pointed, ui.theme)
        return [subject]

    def _paint_grids(self, ui: Canvas) -> None:
        if self._scene:
            with ui.clipped(self.grid.rect):
                self.grid.draw(ui.surface, self._scene)
        self._hovered = steer_grid(ui, self.grid, self.watch.watch_cell)

    def _paint_left(self, ui: Canvas, column: Rect) -> None:
        watch, sim = self.watch, self.watch.sim
        with fitted_card(ui, column, "Agent", column.height * 0.6) as area:
            paint_agent_menu(ui, ui.top(area, ROW, 8), sim.agent, self._choose_agent, own_items())
            paint_settings(ui, area, sim.agent, sim.settings, watch.change)
        with fitted_card(ui, column, "Overlays") as area:
            paint_overlays(ui, area, watch.view, self._suited)
