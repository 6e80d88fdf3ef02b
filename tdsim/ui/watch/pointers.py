"""The pointers of a first launch: a strip of short, numbered notes, and a ring round what each one names.

The strip takes room of its own and the rings ignore the mouse, so nothing is covered or blocked.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pygame
from pygame import Rect

from tdsim.app.playback import Playback
from tdsim.ui.widgets.canvas import GAP, SMALL, Canvas
from tdsim.ui.widgets.controls import button
from tdsim.views.grid.camera import Camera
from tdsim.views.grid.wedges import anchors
from tdsim.views.overlays import View
from tdsim.views.palette import mix
from tdsim.world.level import Level

_TEXT, _NARROWEST, _BADGE = 12, 190, 9  # units: the font size, a note's width and a number's radius
_SMALL_CELL = 65  # units: in a smaller cell the arrow is at the edge, so the whole cell is ringed


class Pointer(NamedTuple):
    text: str
    cell: int | None = None  # it points at this cell,
    action: int | None = None  # or at this action's wedge in it,
    radius: float = 0.2  # with a ring of this many cells;
    control: str = ""  # or else at the control with this label


class Pointers:
    def __init__(
        self, playback: Playback, close: Callable[[], object], to_lessons: Callable[[], object]
    ) -> None:
        self._playback, self._close, self._to_lessons = playback, close, to_lessons
        self._traced: tuple[int | None, int | None] = None, None
        self.shown: list[Pointer] = []

    def paint_strip(self, ui: Canvas, rect: Rect, view: View) -> None:
        """Cut the notes off the top of `rect`."""
        self.shown = self._pointers(view)
        room = rect.width / ui.scale - 4 * GAP - 80
        down = math.ceil(len(self.shown) / max(1, room // _NARROWEST))
        across = math.ceil(len(self.shown) / down)
        width = ui.px(room / across - 2 * _BADGE - 16)
        height = max(54 / down, *(ui.height(pointer.text, width, _TEXT) for pointer in self.shown)) + 4
        ui.top(rect, GAP)
        strip = ui.inset(ui.top(rect, down * height + 12), GAP, 0)
        ui.box(strip, mix(ui.theme.panel, ui.theme.accent, 0.12), 10, ui.theme.accent)
        ui.notices_top = strip.bottom
        inside = ui.inset(strip, GAP, 8)
        buttons = ui.right(inside, 80)
        first = ui.top(buttons, 24, 4)
        button(ui, first, "Lesson 1", self._to_lessons, "Begin the lessons", primary=True, size=12)
        button(ui, ui.top(buttons, 24), "Close", self._close, "The View menu brings these back", size=12)
        places = [place for row in ui.rows(inside, down, 0) for place in ui.columns(row, across, 0)]
        for number, (pointer, place) in enumerate(zip(self.shown, places, strict=False), 1):
            _paint_number(ui, ui.top(ui.left(place, 2 * _BADGE, 6), 2 * _BADGE).center, number)
            ui.paragraph(pointer.text, place.move_to(width=width), size=_TEXT)

    def paint_rings(self, ui: Canvas, camera: Camera) -> None:
        """Call it after the grid and the controls have been painted."""
        controls = {region.name: region.rect for region in ui.pointer.regions if region.name}
        for number, pointer in enumerate(self.shown, 1):
            if pointer.control in controls:
                place, clip = controls[pointer.control], ui.surface.get_clip()
                ui.surface.set_clip(None)  # a tab's name lies outside the tab
                _paint_number(ui, (place.right - ui.px(2), max(place.top, ui.px(16))), number)
                ui.surface.set_clip(clip)
            elif pointer.cell is not None:
                self._paint_ring(ui, camera, pointer, number)

    def _paint_ring(self, ui: Canvas, camera: Camera, pointer: Pointer, number: int) -> None:
        moves = self._playback.sim.level.moves
        centre = np.array(Rect(camera.box(*divmod(pointer.cell or 0, camera.shape[1]))).center, float)
        small = camera.cell < ui.px(_SMALL_CELL)
        if pointer.action is not None and pointer.action < len(moves) and not small:
            centre += anchors(moves)[pointer.action] * camera.cell
        if Rect(camera.viewport).collidepoint(x := centre[0], y := centre[1]):
            radius = max(ui.px(8), (0.55 if small else pointer.radius) * camera.cell)
            pygame.draw.aacircle(ui.surface, ui.theme.accent, (x, y), radius, max(2, ui.px(2)))
            reach = (radius + ui.px(_BADGE - 2)) / math.sqrt(2)
            _paint_number(ui, (round(x + reach), round(y - reach)), number)

    def _follow_trace(self) -> tuple[int | None, int | None]:
        """Stay with one trace until it has faded. The newest is passed over, since it is outlined."""
        step = self._playback.status.step
        changes = step.updates[-1].changes[:8] if step and step.updates else []
        bright = [(change.state, change.action) for change in changes if change.z > 0.25]
        if self._traced not in bright:
            self._traced = bright[:2][-1] if bright else (None, None)
        return self._traced

    def _pointers(self, view: View) -> list[Pointer]:
        """Those that apply to this run and these overlays."""
        level, agent = self._playback.sim.level, self._playback.sim.agent
        start, goal, other = _cells_to_point_at(level)
        task = "collect" if goal is None else "reach the goal with"
        text = f"The task: learn by trial and error to {task} the most reward."
        found = [Pointer(text, goal, radius=0.5)]
        if agent.learns == "q" and view.colouring == "q":
            text = "A wedge is one move. Its number Q is the total reward that the agent expects from it."
            found.append(Pointer(text, other, 0))
        else:
            text = "A cell's number V is the total reward that the agent expects from there."
            found.append(Pointer(text, other, radius=0.5))
        if "arrows" in view.annotations:
            text = "An arrow shows the move that now looks best in its cell."
            found.append(Pointer(text, start, radius=0.13))
        if agent.has_traces and "traces" in view.annotations:
            text = "A yellow trace marks a recent move. It shares in each update until it fades."
            state, action = self._follow_trace()
            found.append(Pointer(text, None if state is None else int(level.cell_of(state)), action))
        return [
            *found,
            Pointer(
                "Step, or the full stop key, pauses and makes one update. The equation works it out.",
                control="Step",
            ),
            Pointer("Lessons teach all of this, one idea at a time.", control="Lessons"),
        ]


@lru_cache(maxsize=1)
def _cells_to_point_at(level: Level) -> tuple[int, int | None, int]:
    """A start, a goal if there is one, and another cell that has values."""
    start = int(level.cell_of(level.outcomes.starts[0]))
    goals = np.flatnonzero(np.array([tile.kind == "goal" for tile in level.tiles]).take(level.cells))
    live = np.flatnonzero(level.live_tiles.take(level.cells))
    return start, int(goals[0]) if len(goals) else None, int(live[len(live) // 4])


def _paint_number(ui: Canvas, centre: tuple[int, int], number: int) -> None:
    ui.dot(centre, _BADGE, ui.theme.accent)
    badge = ui.rect(2 * _BADGE, 2 * _BADGE, center=centre)
    ui.text(str(number), badge, ui.theme.on_accent, SMALL, "center", bold=True)
