"""The window's Export dialog. It works on a copy of the run, in the background."""

import re
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tdsim.app.grid.camera import Camera
from tdsim.app.jobs import Job
from tdsim.app.overlays import View
from tdsim.app.palette import THEMES
from tdsim.app.playback import Playback
from tdsim.app.run_copy import copy_later
from tdsim.core.files import replacing
from tdsim.engine.simulation import Simulation
from tdsim.ui.dialogs import Field, Form
from tdsim.ui.export.page import image_of
from tdsim.ui.export.request import FILMS, STILLS, Request, require_steps
from tdsim.ui.export.whole import shell_surface
from tdsim.ui.file_dialog import FileDialog
from tdsim.ui.menus import Item
from tdsim.ui.shell import Shell

# Each value is the end of the name that is offered for the file.
_KINDS = (
    Item(".png", "The grid, as PNG", "For slides, at any size", "Picture"),
    Item("-window.png", "The whole window, as PNG", "With its panels and charts", "Picture"),
    Item(".svg", "The grid, as SVG", "Vectors and text that can be edited", "Picture"),
    Item(".pdf", "The grid, as PDF", "Vectors, for LaTeX and for print", "Picture"),
    Item(".gif", "The run so far, as GIF", "Plays anywhere", "Film"),
    Item(".mp4", "The run so far, as MP4", "Smaller, and can be paused", "Film"),
    Item("-values.csv", "Values, as CSV", "A row for each cell", "Table"),
    Item("-values.npz", "Values, for numpy", "Q, V, traces, visits and returns", "Table"),
    Item("-updates.md", "The next updates, as Markdown", "For homework", "Table"),
    Item("-updates.csv", "The next updates, as CSV", "For homework", "Table"),
)
_WINDOW, _UPDATES = ("-window.png",), ("-updates.md", "-updates.csv")


def _only(*kinds: str) -> Callable[[dict[str, Any]], bool]:
    return lambda values: values["kind"] in kinds


class ExportDialog(Form):
    """Exports the run in focus as it stands when the dialog opens, with the overlays and zoom on show."""

    def __init__(self, shell: Shell, playback: Playback, view: View, camera: Camera) -> None:
        self._shell, self._sim, self._moment = shell, playback.sim, playback.moment
        self._update, self._camera = playback.update, None if camera.fitted else replace(camera)
        self._view = replace(view, layers=set(view.layers))
        self._copy: Future[Callable[[], Simulation]] = Future()
        playback.do(partial(self._take_copy, playback.sim))
        drawn, themes = _only(*STILLS, *FILMS), [Item(name, name.title()) for name in THEMES]
        sizing = "A width, or a width and a height such as 1920x1080. Empty suits the grid."
        fields = [
            Field("kind", "What", _KINDS[0].value, items=_KINDS),
            Field("size", "Size in pixels", "", sizing, when=_only(*STILLS, *FILMS, *_WINDOW)),
            Field("theme", "Theme", shell.preferences.theme, items=themes, when=drawn),
            Field("start", "From step", self._moment.earliest, when=_only(*FILMS)),
            Field(
                "frames", "Frames", Request.frames, "With few steps, the agent glides.", when=_only(*FILMS)
            ),
            Field("fps", "Frames a second", Request.fps, when=_only(*FILMS)),
            Field("labels", "Caption and legend", True, when=drawn),
            Field("updates", "Updates", 10, when=_only(*_UPDATES)),
            Field("answers", "With the answers", True, when=_only(*_UPDATES)),
        ]
        about = f"{playback.sim.agent.title} as it stood at step {self._moment.steps:,}."
        super().__init__("Export", fields, self._ask_where, "Export…", about)

    def _take_copy(self, sim: Simulation) -> None:
        self._copy.set_result(copy_later(sim, self._moment.steps))

    def _ask_where(self, values: dict[str, Any]) -> None:
        kind, sim = values["kind"], self._sim
        name = re.sub(r"\W+", "-", f"{sim.level.name[:60]} {sim.agent.name}".lower()).strip("-") + kind
        choices = {f.name: values[f.name] for f in self.fields[1:] if f.when(values) and values[f.name] != ""}
        request = replace(
            Request.checked(name, **choices), overlay=self._view, update=self._update, camera=self._camera
        )
        if kind in FILMS:
            require_steps(request.start, self._moment.earliest, self._moment.steps)
        start = partial(self._start, request, kind in _WINDOW)
        self._shell.ask(FileDialog("Export to", start, (request.suffix,), name))

    def _start(self, request: Request, whole: bool, path: Path) -> None:
        shell = self._shell
        surface = None
        if whole:
            screen = shell.ui.surface
            width = request.size[0] or screen.width
            surface = shell_surface(shell, (width, request.size[1] or width * screen.height // screen.width))

        writing = ExitStack()
        scratch = writing.enter_context(replacing(path))  # here, so that a bad path keeps the dialog open

        def work(job: Job) -> None:
            with writing:
                if surface:
                    image_of(surface).save(scratch, "PNG")
                else:
                    request.write(self._copy.result()(), scratch, job.report)
                job.report(1)  # the last chance to cancel, before the file takes its place

        shell.jobs.start(work, lambda _: shell.say(f"Exported {path}"), f"Exporting {path.name}")
