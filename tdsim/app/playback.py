"""Playing simulations without ever holding up the window.

Each piece of state has one owner. The window's thread owns every field of `Playback`. The simulations belong
to a worker thread while it has a task, and otherwise to the window's thread. A task changes nothing but the
simulations: it returns its result, which `poll` hands to a callback on the window's thread.

Each frame, call `poll`, then copy what is to be drawn inside `reading`. The next slice of learning runs
while that copy is painted.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from tdsim.app.charts.curves import is_endless
from tdsim.app.jobs import Job, ignore
from tdsim.app.lockstep import Lockstep, Status
from tdsim.app.stop_condition import StopCondition
from tdsim.core.errors import AgentError, TdsimError
from tdsim.engine.choices import require_episodes
from tdsim.engine.observer import MOST_UPDATES
from tdsim.engine.player import Stop
from tdsim.engine.reports import Mark
from tdsim.engine.simulation import Simulation

_T = TypeVar("_T")

FRAME = 1 / 60  # seconds
SPEEDS = (1, 2, 4, 8, 20, 40, 100, 250, 1000, 3000, 10_000, 100_000, 1_000_000, math.inf)

_WAIT = 0.004  # seconds that a frame waits for the worker before repainting what it has
_GLIDE = 0.2  # seconds that a move takes on screen, unless the next is due sooner
_IDLE_TIME = 0.0015  # seconds of a frame for the idle task while playing
_LEARNING_PER_IDLE = 6
_SLOW_READ = FRAME / 6  # seconds for copying what is drawn, beyond which that is done in every other frame


class _Task(NamedTuple):
    work: Callable[[], object]
    then: Callable[[Any], object]
    key: str


class Playback:
    def __init__(self, sims: Sequence[Simulation]) -> None:
        self.runs = Lockstep(sims)
        self.playing = False
        self.speed: float = 40  # steps a second
        self.stop_condition: StopCondition | None = None  # while there is one, playing is at full speed
        self.update: int | None = None  # None shows the last step with all its updates made
        self.status = Status()
        self.rate = 0.0  # steps a second, as measured
        self.unmarked: Collection[Mark] = ()  # moves that a lesson made, which the timeline leaves out
        self.messages: deque[str] = deque()  # for the user
        self.agent_error: AgentError | None = None  # what a user's agent did wrong, until the user goes on
        self.interrupted: tuple[bool, StopCondition | None] = False, None  # what that error paused
        # The worker calls this between slices with the seconds that it may take. It says whether it is done.
        self.idle_task: Callable[[float], bool] = lambda seconds: True
        self._idle_done, self._idle_due, self._idle_seconds = False, 0.0, 0.0
        self._queue: deque[_Task] = deque()
        self._running: tuple[Job, _Task] | None = None
        self._unread = True  # whether a task has ended since the simulations were last read
        self._skipped = False  # whether the last frame could not read them
        self._frame_began = self._read_at = self._moved_at = self._played_until = self._busy_since = 0.0
        self._rate_from = 0.0, 0
        self._steps: dict[Simulation, int] = {}  # as last read
        self._gliding: set[Simulation] = set()  # those that had then just made one move

    @property
    def sims(self) -> list[Simulation]:
        return self.runs.sims

    @property
    def focus(self) -> int:
        return self.runs.focus

    @property
    def sim(self) -> Simulation:
        return self.sims[self.focus]

    # What the user asks for

    def do(self, work: Callable[[], _T], key: str = "", then: Callable[[_T], object] = ignore) -> None:
        """Queue `work` for the worker. It replaces the last task waiting if both have this key.

        `then` gets its result, and may read the simulations. Tasks that `then` queues come before all others.
        """
        if key and self._queue and self._queue[-1].key == key:
            self._queue.pop()
        self._queue.append(_Task(work, then, key))

    def in_turn(self, action: Callable[[], object], key: str = "") -> None:
        """Call `action` on the window's thread, once the tasks queued so far have ended."""
        self.do(lambda: None, key, lambda _: action())

    def navigate(self, work: Callable[[], int | None], key: str = "") -> None:
        """Pause, and queue work that moves the simulations. It returns the update to show."""
        self.playing, self.stop_condition, self.agent_error = False, None, None
        self.do(work, key, lambda update: setattr(self, "update", update))

    def play(self, condition: StopCondition | None = None) -> None:
        now = time.perf_counter()
        self.playing, self.stop_condition, self.agent_error = True, condition, None
        self._played_until, self._rate_from, self.rate = now - 1 / self.speed, (now, self.status.steps), 0.0

    def pause(self) -> None:
        self.playing, self.stop_condition = False, None

    def toggle(self) -> None:
        self.pause() if self.playing else self.play()

    @property
    def notch(self) -> int:
        """The speed's place in SPEEDS."""
        return sum(speed < self.speed for speed in SPEEDS)

    def change_speed(self, notches: int) -> None:
        self.speed = SPEEDS[max(0, min(self.notch + notches, len(SPEEDS) - 1))]

    def step(self, by_move: bool = False) -> None:
        """Show the next update or, if `by_move`, all of the next move's."""

        def forward() -> int | None:
            step = self.sim.last_step
            if step and self.update is not None and self.update + 1 < len(step.updates):
                return None if by_move else self.update + 1
            self.runs.step()
            step = self.sim.last_step
            return 0 if step and step.update_count > 1 and not by_move else None

        self.navigate(forward)

    def back(self, by_move: bool = False) -> None:
        def backward() -> int | None:
            if not by_move and (update := self._update_shown()):
                return update - 1
            self.runs.back()
            return None

        self.navigate(backward)

    def show(self, update: int) -> None:
        """Go to one of the present step's updates."""
        self.navigate(lambda: update, "show")

    def seek(self, step: int) -> None:
        self.navigate(lambda: self.runs.seek(step), "seek")

    def drive(self, action: str) -> None:
        self.navigate(lambda: self.runs.drive(action))

    def finish_episode(self) -> None:
        self.pause()
        self.in_turn(lambda: self.run_until(StopCondition(episode=self.runs.pacesetter().episodes + 1)))

    def run_until(self, condition: StopCondition) -> None:
        """Run at full speed until the condition is met. A step or an episode in the past is rewound to."""

        def begin() -> None:
            sim = self.sim
            if condition.step is not None and condition.step <= sim.frontier:
                self.seek(condition.step)
                return
            if condition.episode is not None:
                require_episodes(sim.level, sim.agent, sim.settings, "That needs an episode to end")
                if condition.episode <= self.runs.pacesetter().episodes:
                    self.seek(0)
            self.play(condition)

        self.pause()
        self.in_turn(begin)

    # Each frame

    def poll(self) -> bool:
        """Finish the worker's task, or raise its error, and start the next. Returns whether to paint."""
        now = self._frame_began = time.perf_counter()
        # A stream of slow tasks, as from dragging the timeline, must leave the picture a turn between them.
        skipped, self._skipped = self._skipped, False
        while self._collect() and self._queue and not skipped:
            self._start_queued()
        # Slow playback may go on for a whole lecture. So a step is made before its frame is painted, which
        # saves a frame, and its glide is painted on every other frame.
        slow = self.playing and self.speed < 4 and not self.stop_condition
        if slow and not (self.pending or self._unread) and self._steps_due(now):
            self._start_slice()
            self._collect()
        rest = 1.5 * FRAME * slow
        gliding = self._read_at < min(self._moved_at + _GLIDE, now - rest)
        return not self.idle or self._unread or bool(self.messages) or gliding or self._steps_due(now) > 0

    @contextmanager
    def reading(self) -> Iterator[bool]:
        """Yield whether the simulations may be read. Learning goes on when the block ends."""
        if self._running:
            self._skipped = True
            yield False
            return
        self._read_status()
        yield True
        if self._queue:
            self._start_queued()
        elif self._steps_due(time.perf_counter()) or not self._idle_done:
            self._start_slice()

    @property
    def idle(self) -> bool:
        """Whether all that was asked for has been done."""
        return not self.pending and self._idle_done

    @property
    def pending(self) -> bool:
        """Whether a task is running or queued."""
        return bool(self._running or self._queue)

    @property
    def working(self) -> bool:
        return self._running is not None

    @property
    def slow(self) -> bool:
        """Whether the worker has been at one task for long enough to be noticed."""
        return self.working and time.perf_counter() - self._busy_since > 0.4

    def refresh(self) -> None:
        """Say that the idle task has new work."""
        self._idle_done = False

    def progress(self, sim: Simulation) -> float:
        """How far its last move has glided, from 0 to 1."""
        seconds = min(_GLIDE, 0.9 / self.speed) if self.playing else _GLIDE
        if seconds < 2 * FRAME or sim not in self._gliding:
            return 1.0
        return min(1.0, (time.perf_counter() - self._moved_at) / seconds)

    def close(self, seconds: float = 1) -> list[TdsimError]:
        """Stop, after giving the queued tasks this long to end. Returns their errors."""
        deadline, errors = time.perf_counter() + seconds, []
        self.pause()
        while self.pending and time.perf_counter() < deadline:
            try:
                self.poll()
            except TdsimError as error:  # a save may be waiting behind a task that is refused
                errors.append(error)
        return errors

    def _start(self, task: _Task) -> None:
        self._running, self._busy_since = (Job(lambda _: task.work()), task), time.perf_counter()

    def _start_queued(self) -> None:
        self._start(self._queue[0])
        self._queue.popleft()
        self._idle_done = False

    def _collect(self) -> bool:
        """Returns whether the worker is free."""
        if not self._running:
            return True
        job, task = self._running
        if not job.wait(max(0, self._frame_began + _WAIT - time.perf_counter())):
            return False
        waiting, self._queue, self._running, self._unread = self._queue, deque(), None, True
        try:
            task.then(job.finish())
        except AgentError as error:
            self.interrupted = self.interrupted if self.agent_error else (self.playing, self.stop_condition)
            self.agent_error, self.update = error, None
            self.pause()
        except Exception:
            if task.key == "slice":
                self.pause()
            raise
        finally:
            self._queue += waiting
        return True

    def _steps_due(self, now: float) -> float:
        if not self.playing:
            return 0
        if self.stop_condition or self.speed == math.inf:
            return math.inf
        self._played_until = max(self._played_until, now - max(0.1, 1.5 / self.speed))  # no catching up
        return int((now - self._played_until) * self.speed)

    def _start_slice(self) -> None:
        """Learn for the rest of the frame, leaving the idle task its share."""
        now, condition = time.perf_counter(), self.stop_condition
        steps = self._steps_due(now)
        # Nothing learns while the runs are read. At full speed, that must stay a small share of the time.
        frames = 2 if steps == math.inf and now - self._read_at > _SLOW_READ else 1
        seconds = max(self._frame_began + frames * FRAME - 0.001 - now, 0.004)
        idle_time = FRAME / 2 if not self.playing else _IDLE_TIME * (now + seconds >= self._idle_due)
        seconds -= min(idle_time, self._idle_seconds)

        def work() -> tuple[Stop | None, bool, float]:
            stop = self.runs.advance(steps, condition or StopCondition(), seconds) if steps else None
            began = time.perf_counter()
            return stop, bool(idle_time) and self.idle_task(idle_time), time.perf_counter() - began

        def then(result: tuple[Stop | None, bool, float]) -> None:
            stop, done, spent = result
            self._idle_done &= done
            if idle_time:
                self._idle_seconds, self._idle_due = spent, now + seconds + _LEARNING_PER_IDLE * spent
            self.update = None if stop else self.update
            if stop is Stop.BREAKPOINT and condition:
                sim = self.runs.pacesetter()
                self.messages.append(f"Stopped at step {sim.steps:,}. {sim.stopped_by}")
                self.update = condition.update_that_met(sim.last_step) if sim is self.sim else None
            if stop is Stop.DIVERGED or (stop not in (None, Stop.TIME) and condition is self.stop_condition):
                self.pause()

        self._start(_Task(work, then, "slice"))
        self._played_until += steps / self.speed if steps < math.inf else 0
        self._idle_done = True  # so that an idle task that fails is not tried again and again

    def _read_status(self) -> None:
        sim, now = self.sim, time.perf_counter()
        self._unread, self._read_at = False, now
        self.status = Status(
            sim.steps,
            sim.episodes,
            sim.history.earliest,
            sim.frontier if self.runs.by_episode else max(other.frontier for other in self.sims),
            self.runs.marks(self.unmarked),
            sim.last_step,
            self._update_shown(),
            sim.divergence,
            is_endless(sim),
            sim.at_end,
        )
        steps = {each: each.steps for each in self.sims}
        if steps != self._steps:
            self._gliding = {each for each in steps if steps[each] - 1 == self._steps.get(each)}
            self._steps, self._moved_at = steps, now if self._gliding else 0.0
        if now > self._rate_from[0] + 0.5:
            self.rate = max(0, sim.steps - self._rate_from[1]) / (now - self._rate_from[0])
            self._rate_from = now, sim.steps

    def _update_shown(self) -> int | None:
        step = self.sim.last_step
        if not (step and step.update_count):
            return None
        last = min(step.update_count, MOST_UPDATES) - 1
        return last if self.update is None else min(self.update, last)
