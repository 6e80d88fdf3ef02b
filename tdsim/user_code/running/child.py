"""The process that runs a user's program. It saves what was recorded however the program ends."""

import json
import linecache
import os
import re
import sys
import threading
import time
import traceback
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, NoReturn

from tdsim.core.errors import TdsimError
from tdsim.user_code.recording import environment
from tdsim.user_code.recording.automatic import record_every_environment
from tdsim.user_code.recording.recorder import Recorder, calls
from tdsim.user_code.recording.variables import is_users
from tdsim.user_code.running import stand_ins
from tdsim.user_code.running.outcome import Limits, Outcome, save_outcome
from tdsim.user_code.running.sources import in_one_loop, read_sources

_HERE = Path(__file__).parent
_ASKS_FOR_AN_ENVIRONMENT = re.compile(r"^[^#\n]*(\b(import|from) [\w, ]*\btdsim\b|\.make\()", re.MULTILINE)
_LINES_SHOWN = 3
_LONGEST_MESSAGE = 500
_MOVES_WITHOUT_END = 200_000  # in one episode and with no learning, as a greedy policy makes in a circle


def main(folder: str) -> NoReturn:
    job = json.loads(Path(folder, "job.json").read_bytes())
    child = _Child(Path(folder), Limits(*job["limits"]))
    threading.Thread(target=child.watch, daemon=True).start()
    try:
        if "class" in job:
            stand_ins.seed_everything(0)
            from tdsim.user_code.running.class_loop import run_trials

            run_trials(job["class"], job["trials"], child.outcome)
        else:
            child.run(Path(job["path"]), job.get("seed", 0))
    except TdsimError as error:
        child.outcome.error = str(error)
    child.finish()


class _Child:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self.outcome, self._folder, self._limits = Outcome([]), folder, limits
        self._recorders: list[Recorder] = []
        self._failed_at: list[tuple[str, int]] = []
        self._finishing = threading.Lock()
        self._process = os.getpid()
        environment.all_recorders = self._recorders

    def run(self, path: Path, seed: int) -> None:
        sources = read_sources(path)
        text = "\n".join(source.text for source in sources)
        record_every_environment(own_classes=not _ASKS_FOR_AN_ENVIRONMENT.search(text))
        stand_ins.install(text, seed, self.outcome.remarks)
        program = sys.modules["__main__"] = ModuleType("__main__")
        program.__file__, sys.argv = str(Path.cwd() / path.name), [path.name]
        # A course's shared code often lies one folder up, where "../" no longer leads.
        sys.path[:] = [str(Path.cwd()), str(path.parent), *sys.path, str(path.parent.parent)]
        for name, text in sources:
            linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
            try:
                exec(compile(text, name, "exec", dont_inherit=True), vars(program))
            except SystemExit as error:
                if error.code and not any(len(recorder.moves) for recorder in self._recorders):
                    self._note_error(error)
                return
            except BaseException as error:
                self._note_error(error)  # a notebook's later cells may not need this one

    def _note_error(self, error: BaseException) -> None:
        places = _users_places(traceback.walk_tb(error.__traceback__))
        message = f"{type(error).__name__}: {error}"
        if isinstance(error, SyntaxError) and error.filename:
            places, message = [(error.filename, error.lineno or 1)], f"{type(error).__name__}: {error.msg}"
        self._failed_at += places
        if not self.outcome.error:
            self.outcome.error = _with_lines(places, message[:_LONGEST_MESSAGE].rstrip(": "))

    def watch(self) -> None:
        """Stop the program when it reaches a limit. This runs in a thread of its own."""
        limits, never, main = self._limits, threading.Event(), threading.main_thread().ident or 0
        began = active = time.monotonic()
        moves = moves_at_progress = progress = 0
        while not never.wait(0.1):
            now, frame = time.monotonic(), sys._current_frames()[main]
            before, moves = moves, sum(len(recorder.moves) for recorder in self._recorders)
            if moves > before or _is_loading(frame):
                active = now
            if progress != (progress := sum(x.tables.changes_kept + x.episodes for x in self._recorders)):
                moves_at_progress = moves
            if now - active > limits.idle_seconds:
                self._stop(frame, f"after {limits.idle_seconds:g} seconds without a move (see --time-limit)")
            elif now - began > limits.seconds:
                self._stop(frame, f"at the time limit of {limits.seconds:g} seconds")
            elif moves > limits.moves:
                self._stop(frame, f"at the limit of {limits.moves:,} moves")
            elif moves - moves_at_progress > _MOVES_WITHOUT_END:
                self._stop(frame, "in an episode that went on without end and without learning")

    def _stop(self, frame: FrameType, when: str) -> NoReturn:
        places = _users_places(traceback.walk_stack(frame))[::-1]
        self._finishing.acquire()
        held = threading.Event()

        def hold() -> None:
            held.set()
            threading.Event().wait()

        calls.interruption = hold
        held.wait(0.2)
        sys.setswitchinterval(1e-5)  # a program that makes no moves runs on, and must not slow the saving
        self.outcome.error, self.outcome.stopped = _with_lines(places, f"It was stopped here, {when}."), True
        self._save()

    def finish(self) -> NoReturn:
        if os.getpid() != self._process:  # the program forked
            os._exit(0)
        self._finishing.acquire()
        self._save()

    def _save(self) -> NoReturn:
        outcome = self.outcome
        try:
            if not outcome.recordings:
                made = [recording for recorder in self._recorders for recording in recorder.recordings()]
                trained = [recording for recording in made if len(recording.changes)]
                outcome.recordings = trained or sorted(made, key=lambda recording: -recording.steps)[:1]
                outcome.in_training = bool(trained) and self._failed_in(trained[-1])
            save_outcome(outcome, self._folder)
        except Exception:
            traceback.print_exc()
        finally:
            for stream in (sys.stdout, sys.stderr):
                with suppress(Exception):
                    stream.flush()
            os._exit(0)  # the program's own threads must not hold it up

    def _failed_in(self, recording: Any) -> bool:
        loop = recording.line_at(int(recording.changes["step"][-1]))
        text = "".join(linecache.getlines(loop.file))
        return any(file == loop.file and in_one_loop(text, at, loop.number) for file, at in self._failed_at)


def _users_places(frames: Iterable[tuple[FrameType, int]]) -> list[tuple[str, int]]:
    places = ((frame.f_code.co_filename, line) for frame, line in frames)
    return [(file, line) for file, line in places if is_users(file) and Path(file).parent != _HERE]


def _is_loading(frame: FrameType) -> bool:
    """Whether a library is being imported, which on a busy machine can take many seconds."""
    for caller, _ in traceback.walk_stack(frame):
        if is_users(caller.f_code.co_filename):
            break
        if caller.f_code.co_filename.startswith("<frozen importlib"):
            return True
    return False


def _with_lines(places: list[tuple[str, int]], message: str) -> str:
    lines = [
        f"{Path(file).name}, line {line}:\n    {linecache.getline(file, line).strip()[:200]}".rstrip()
        for file, line in places[-_LINES_SHOWN:]
    ]
    return "\n".join([*lines, message])
