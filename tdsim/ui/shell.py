"""Everything in the window that is not a tab: the top bar, dialogs, messages, jobs and preferences."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TypeVar, cast

import pygame
from pygame import Rect

from tdsim.app.jobs import Jobs
from tdsim.app.user_data import Preferences
from tdsim.core.errors import OUT_OF_MEMORY, TdsimError
from tdsim.ui.tab import TABS, Tab
from tdsim.ui.widgets.canvas import Canvas
from tdsim.ui.widgets.controls import button
from tdsim.ui.widgets.dialogs import Choices, Dialog, KeyList
from tdsim.ui.widgets.keys import BINDINGS, Actions, action_for, key_of, tip_of
from tdsim.ui.widgets.menus import Item, open_menu
from tdsim.ui.widgets.notices import Messages, paint_jobs, paint_tip
from tdsim.ui.widgets.text_input import ENTER
from tdsim.views.grid.camera import Camera
from tdsim.views.palette import THEMES

_T = TypeVar("_T", bound=Tab)

SMALLEST = (880, 640)  # units: every tab must fit in this
_COMFORTABLE = (1440, 900)
_TIP_DELAY = 0.45  # seconds


class Shell:
    def __init__(self, surface: pygame.Surface, preferences: Preferences) -> None:
        self.preferences = preferences
        self.ui = Canvas(surface, THEMES[preferences.theme])
        self.jobs = Jobs()
        self.messages = Messages()
        self.dialogs: list[Dialog] = []
        self.active_name = next(iter(TABS))
        self.density = 1.0  # pixels to each of the system's points
        self.full_screen = False
        self.presentation: Tab | None = None  # it has the whole window, in place of the bar and the tab
        self.closed = False
        self.catches_bugs = False  # whether tdsim's own bugs become messages too
        self.last_activity = time.monotonic()  # when there was last a reason to paint
        self._painted = 0.0, 0.0  # when the last two paints began: a card fits itself on the second
        self._tabs: dict[object, Tab] = {}
        self._keys_down: set[int] = set()
        self._quit_question: Dialog | None = None
        self._quits_later = False  # when the exports have finished

    def tab(self, kind: Callable[["Shell"], _T]) -> _T:
        """The one tab of this class."""
        if kind not in self._tabs:
            self._tabs[kind] = kind(self)
        return cast(_T, self._tabs[kind])

    def tab_named(self, name: str) -> Tab:
        tab: Tab = self.tab(resolve_name(TABS[name]))
        return tab

    @property
    def active_tab(self) -> Tab:
        return self.tab_named(self.active_name)

    def switch(self, name: str) -> None:
        """Make a tab the active one."""
        if name != self.active_name:
            if self.presentation:
                self.presentation.close()
            self.active_tab.on_leave()
        tab, self.active_name = self.tab_named(name), name
        tab.on_enter()

    def open_file(self, path: Path) -> None:
        """Open a file in the active tab or, if that cannot show it, in the first."""
        if not self.active_tab.open(path):
            self.switch(next(iter(TABS)))
            self.active_tab.open(path)

    def ask(self, title: str, text: str, choices: Choices) -> None:
        self.show_dialog(Dialog(title, text, choices))

    def notify(self, text: str, error: bool = False) -> None:
        self.messages.add(text, error)
        self._quits_later &= not error  # the user must be able to read that an export failed
        self.last_activity = time.monotonic()

    def show_dialog(self, dialog: Dialog) -> None:
        self.ui.menu = None
        self.dialogs.append(dialog)
        self.last_activity = time.monotonic()

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Turn an error into a message, so that the window and the run live on."""
        try:
            yield
        except TdsimError as error:
            self.notify(str(error), error=True)
        except MemoryError:
            self.notify(OUT_OF_MEMORY, error=True)
        except Exception as error:
            if not self.catches_bugs:
                raise
            text = f"Something went wrong inside tdsim: {error!r}. The terminal has the details."
            if all(message.text != text for message in self.messages.shown):
                logging.getLogger("tdsim").exception("Unexpected error")
                self.notify(text, error=True)

    def quit(self, agreed: tuple[Tab, ...] = ()) -> None:
        """Close the window, once no export is under way and every tab agrees."""
        if self.jobs.shown:
            self._ask_about_exports()
            return
        for tab in list(self._tabs.values()):
            if tab not in agreed and not tab.may_close(partial(self.quit, (*agreed, tab))):
                return
        self.closed = True

    def _ask_about_exports(self) -> None:
        def close_now() -> None:
            for job in self.jobs.shown:
                job.cancel()
            self.quit()

        choices = {"Finish first": lambda: setattr(self, "_quits_later", True), "Close now": close_now}
        self.ask("Close during an export?", f"{self.jobs.shown[0].label} has not finished.", choices)

    def close(self) -> None:
        self.preferences.save()
        self.jobs.close()
        with ExitStack() as closing:  # an error from one tab, such as a failed save, must not skip the rest
            for tab in self._tabs.values():
                closing.callback(tab.close)

    def actions(self) -> Actions:
        names = list(TABS)
        general: Actions = {
            "theme": self._swap_theme,
            "full-screen": lambda: setattr(self, "full_screen", not self.full_screen),
            "larger": partial(self._rescale, 0.125),
            "smaller": partial(self._rescale, -0.125),
            "auto-scale": lambda: setattr(self.preferences, "scale", None),
            "next-tab": lambda: self.switch(names[(names.index(self.active_name) + 1) % len(names)]),
            "help": lambda: self.show_dialog(KeyList(self.actions())),
            "quit": self._request_quit,
        }
        if self.presentation:
            shared = {name: general[name] for name in ("theme", "full-screen", "help", "quit")}
            return {**self.presentation.actions(), **shared}
        tab = self.active_tab.actions()
        return {**tab, **general, **tab}  # the tab's come first, and win

    def handle(self, event: pygame.Event) -> None:
        """Act on an event whose position is in pixels."""
        self.last_activity = time.monotonic()
        with self.guard():
            if event.type == pygame.KEYDOWN:
                self._press_key(event)
            elif not self.ui.text_input.handle(event):
                self._route(event)
        self.dialogs = [dialog for dialog in self.dialogs if not dialog.closed]

    def update(self) -> bool:
        """Advance the active tab and the jobs, and return whether there is anything new to paint."""
        changed = True
        with self.guard():
            if self.jobs.poll() | self.messages.expire():
                self.last_activity = time.monotonic()
        if self._quits_later and not self.jobs.shown:
            self._quits_later = False
            self.quit()
        with self.guard():
            changed = self.active_tab.update() | bool(self.presentation and self.presentation.update())
        # Measured to the last paints and not to now, so that a slow response to a click is still painted.
        lately = self._painted[0] - self.last_activity < _TIP_DELAY + 0.2
        return changed or lately or bool(self.jobs.shown)

    def paint(self, surface: pygame.Surface) -> None:
        ui, self._painted = self.ui, (self._painted[1], time.monotonic())
        ui.surface, ui.theme, ui.actions = surface, THEMES[self.preferences.theme], self.actions()
        ui.scale, ui.smallest_text = self._scale(), Camera.smallest_text
        ui.clear()
        area = surface.get_rect()
        surface.fill(ui.theme.background)
        if not self.presentation:
            with self.guard():
                self._paint_top_bar(ui.top(area, 48))
        with self.guard(), ui.clipped(area):
            (self.presentation or self.active_tab).paint(ui, area.copy())
        if self.dialogs:
            ui.scale = self._scale()  # a presentation has a scale of its own, at which dialogs would not fit
            surface.fill((130, 130, 140), special_flags=pygame.BLEND_RGB_MULT)
            with self.guard():
                self.dialogs[-1].paint(ui)
        ui.text_input.drop_if_gone()
        ui.top(area, 18 + max(0, ui.notices_top - area.top) / ui.scale)
        paint_jobs(ui, area, self.jobs.shown)
        self.messages.paint(ui, area)
        if ui.menu:
            ui.menu.paint(ui)
        elif ui.floating and not self.dialogs:
            ui.floating()
        over = ui.pointer.top()
        if (
            over
            and over.tip
            and not ui.pointer.held
            and time.monotonic() - ui.pointer.last_moved > _TIP_DELAY
        ):
            paint_tip(ui, over.tip)

    def _route(self, event: pygame.Event) -> None:
        pointer = self.ui.pointer
        if hasattr(event, "pos"):
            pointer.move(event.pos)
        if event.type == pygame.MOUSEBUTTONDOWN and event.button <= pygame.BUTTON_RIGHT:
            pointer.press(event.button)
        elif event.type == pygame.MOUSEBUTTONUP:
            pointer.release(event.button)
        elif event.type == pygame.MOUSEWHEEL:
            # Not precise_y: pygame drops the events of less than a notch, which SDL adds up into y.
            pointer.turn_wheel(event.y)
        elif event.type == pygame.WINDOWLEAVE and not pointer.held:
            pointer.move((-1, -1))
        elif event.type == pygame.KEYUP:
            self._keys_down.discard(event.key)
        elif event.type == pygame.WINDOWSIZECHANGED:
            self.ui.menu = None
        elif event.type == pygame.DROPFILE:
            self.open_file(Path(event.file))
        elif event.type == pygame.QUIT:
            self._request_quit()

    def _request_quit(self) -> None:
        """Ask only once. On macOS, Cmd+Q arrives both as a key and as a request to quit."""
        if self._quit_question not in self.dialogs:
            self.quit()
            self._quit_question = self.dialogs[-1] if self.dialogs else None

    def _press_key(self, event: pygame.Event) -> None:
        ui, repeated = self.ui, event.key in self._keys_down
        self._keys_down.add(event.key)
        if ui.text_input.handle(event) and not (self.dialogs and event.key in (*ENTER, pygame.K_ESCAPE)):
            return
        if ui.menu:
            ui.menu.press_key(ui, event)
        elif self.dialogs:
            if event.key in ENTER and not repeated:
                self.dialogs[-1].accept()
            elif event.key == pygame.K_ESCAPE:
                self.dialogs[-1].close()
            elif event.key == pygame.K_TAB:
                ui.text_input.focus_next()
        elif ui.take_key and ui.take_key(event):
            return
        elif (name := action_for(event, self.actions())) and (BINDINGS[name].repeats or not repeated):
            self.actions()[name]()

    def _scale(self) -> float:
        """The scale asked for, but never so large that the tabs would not fit."""
        width, height = self.ui.surface.size
        suited = int(8 * min(width / _COMFORTABLE[0], height / _COMFORTABLE[1]) + 0.25) / 8
        chosen = self.preferences.scale
        wanted = chosen * self.density if chosen else max(suited, 0.9 * self.density)
        return min(wanted, max(0.5, min(width / SMALLEST[0], height / SMALLEST[1])))

    def _rescale(self, change: float) -> None:
        self.preferences.scale = min(4, max(0.75, round(8 * (self._scale() / self.density + change)) / 8))

    def _swap_theme(self) -> None:
        self.preferences.theme = "light" if self.preferences.theme == "dark" else "dark"

    def _paint_top_bar(self, bar: Rect) -> None:
        ui, theme = self.ui, self.ui.theme
        ui.surface.fill(theme.panel, bar)
        row = ui.inset(bar, 18, 8)
        if roomy := bar.width >= ui.px(1024):
            ui.text("tdsim", ui.left(row, 76), size=18, bold=True)
        title = ui.left(row, 210 if roomy else 190, 10)
        button(ui, ui.right(row, 60 if roomy else 50, 6), "Keys", "help")
        view = ui.right(row, 60 if roomy else 50, 6)
        button(ui, view, "View", partial(self._open_view_menu, view), "Panels, theme, size and full screen")
        for name in ("export", "save", "open"):
            if name in ui.actions:
                button(ui, ui.right(row, 66 if roomy else 58, 6), name.title(), name)
        widths = {name: ui.width(name, 14, bold=True) + 26 for name in TABS}
        tabs = Rect(0, bar.y, ui.px(sum(widths.values())), bar.height).move_to(centerx=bar.centerx)
        tabs.right = min(tabs.right, row.right)
        for name in TABS:
            place, chosen = ui.left(tabs, widths[name]), name == self.active_name
            hovered = ui.region(name, place, tip_of("next-tab", name), click=partial(self.switch, name))
            ui.text(name, place, theme.text if chosen or hovered else theme.muted, 14, "center", bold=chosen)
            if chosen:
                ui.box(ui.inset(ui.bottom(place, 3), 8, 0), theme.accent)
        self.active_tab.paint_title(ui, title)

    def _open_view_menu(self, anchor: Rect) -> None:
        actions = self.actions()
        items = [
            Item(actions[name], binding.text, key=key_of(name))
            for name, binding in BINDINGS.items()
            if binding.group == "View" and name in actions
        ]
        open_menu(self.ui, anchor, items, lambda action: action())
