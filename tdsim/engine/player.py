"""Playing a run along its history. Rewinding is restoring a checkpoint and playing on from there."""

import math
import time
from collections.abc import Callable
from enum import Enum
from typing import NoReturn

from tdsim.agents.support.agent import Agent
from tdsim.core.arrays import Array
from tdsim.core.errors import AgentError
from tdsim.core.record import NOTHING
from tdsim.core.setting_table import SettingTable
from tdsim.engine.env_state import EpisodeBuffer
from tdsim.engine.history import Checkpoint, Drive, Edit, History, Set, SetValues
from tdsim.engine.interrupts import held_interrupt
from tdsim.engine.loop import NEVER
from tdsim.engine.loop_caller import Limits
from tdsim.engine.observer import Observer
from tdsim.engine.probe import WAIT, ForcedAction
from tdsim.engine.run import new_run

_SLICE_SECONDS = 0.03  # the longest call of the loop, and so the longest wait after Ctrl+C
_CHECKPOINT_SECONDS = 0.008  # of learning between checkpoints, at least; at most twice that
_LEARNING_PER_COPY = 30  # keeps the copying of a large level to a small share of the time
_MOST_FORCED = 1 << 20
_TYPICAL_EPISODE = 100

Forcing = Callable[[int, int], Array]  # (first step, count) -> a leader's actions


class Stop(Enum):
    """Why a run handed back control."""

    DONE = "done"
    TIME = "time"
    BREAKPOINT = "breakpoint"
    DIVERGED = "diverged"


class Player:
    def __init__(
        self,
        history: History,
        agent: Agent,
        forcing: Forcing | None = None,
        episodes: EpisodeBuffer | None = None,
    ):
        """The player that keeps `episodes` is the one on show; others replay without moving the frontier."""
        self.history, self.forcing, self.leads = history, forcing, episodes is not None
        self.run = new_run(history.level, agent, history.settings, history.log)
        self.run.episodes = episodes or self.run.episodes
        self.applied = 0
        history.frontier = history.frontier if self.run.length == NEVER else self.run.length
        self._rewrites_seen = len(history.rewrites)
        self._copy_seconds = self.run.values.w.nbytes / 5e8
        self._plain: Observer | None = None
        self._next_due = 0  # before this step, `step` has no event to apply and no checkpoint to take
        # A user's agent may start from numbers that no seed fixes, so every replay begins with the same ones.
        if first := history.before(history.earliest):
            self.restore(first)
        elif not agent.is_built_in:
            history.keep(self.checkpoint())

    def go(self, step: int) -> None:
        """Make the run as it was after `step`."""
        self.approach(step)
        self.play(step)

    def approach(self, step: int) -> None:
        """Get to where playing on reaches `step` soonest."""
        history, clock = self.history, self.run.clock
        stale = min(history.rewrites[self._rewrites_seen :], default=NEVER) <= clock.steps
        self._rewrites_seen = len(history.rewrites)
        checkpoint = history.before(step)
        if stale or not (checkpoint.steps if checkpoint else 0) <= clock.steps <= step:
            self.restore(checkpoint)

    def restore(self, checkpoint: Checkpoint | None) -> None:
        if checkpoint:
            self.run.restore(checkpoint.snapshot)
        else:
            self.run.restart(self.history.level, self.history.settings)
        self.applied, self._next_due = checkpoint.applied if checkpoint else 0, 0

    def drop_replaced_table(self) -> None:
        """If the last two events gave one setting a table at this step, forget the first.

        Painting a policy would otherwise keep a whole table for each arrow.
        """
        history, steps = self.history, self.run.clock.steps
        pair = history.events[max(0, self.applied - 2) : self.applied]
        changes = [event.changes for event in pair if isinstance(event, Set) and event.step == steps]
        can_replay = self.run.agent.is_built_in and (steps > history.earliest or not steps)
        alike = len(changes) == 2 and changes[0].keys() == changes[1].keys()
        if can_replay and alike and any(isinstance(value, SettingTable) for value in changes[0].values()):
            del history.events[self.applied - 2]
            history.forget_from(steps)
            self.applied, self._rewrites_seen = self.applied - 1, len(history.rewrites)

    def checkpoint(self) -> Checkpoint:
        began = time.thread_time()
        snapshot = self.run.snapshot()
        self._copy_seconds = time.thread_time() - began
        return Checkpoint(self.run.clock.steps, self.run.clock.episodes, self.applied, snapshot)

    @property
    def stride(self) -> int:
        """Steps between checkpoints: a power of two, so that they line up however the pace varies."""
        seconds = max(_CHECKPOINT_SECONDS, _LEARNING_PER_COPY * self._copy_seconds)
        return 1 << self.run.caller.pace.steps_in(seconds).bit_length()

    def play(
        self,
        last_step: int,
        last_episode: int = NEVER,
        seconds: float = math.inf,
        observer: Observer | None = None,
        heading_for: int = 0,
    ) -> Stop:
        """Go on to `last_step` or the end of `last_episode`, making at least one step before time is up.

        If further calls will go on to a later step, `heading_for` says so: it may be worth compiling.
        """
        deadline, goal, self._next_due = time.perf_counter() + seconds, max(last_step, heading_for), 0
        self._settle()
        stop = self._reason_to_stop(last_step, last_episode, observer)
        with held_interrupt(stop is None and last_step > self.run.clock.steps + 1) as interrupted:
            while stop is None:
                clock, left = self.run.clock, deadline - time.perf_counter()
                ahead = min(goal - clock.steps, (last_episode - clock.episodes) * _TYPICAL_EPISODE)
                moved = self._slice(Limits(last_step, last_episode, left, ahead), observer)
                stop = self._reason_to_stop(last_step, last_episode, observer) if moved else Stop.DIVERGED
                if stop is None and (interrupted() or time.perf_counter() >= deadline):
                    stop = Stop.TIME
        return stop

    def step(self, observer: Observer) -> None:
        """Play one step. In a series of such calls, most need nothing but the loop."""
        run, history = self.run, self.history
        steps = run.clock.steps + 1
        if steps < self._next_due and run.can_advance:
            try:
                probe = observer.probe(run, None)
                run.advance(Limits(steps, NEVER, _SLICE_SECONDS, 1), observer.tape, probe)
            except AgentError as error:
                self._undo_failed_step(error, steps - 1)
            if steps > history.frontier and self.leads:
                history.frontier = steps
        else:
            self.play(steps, observer=observer)
            if not (self.forcing or run.clock.waiting):
                self._next_due = min(self._next_happening(), steps - steps % self.stride + self.stride)

    def _undo_failed_step(self, error: AgentError, first: int) -> NoReturn:
        done = first if error.steps_done is None else error.steps_done
        self.restore(self.history.before(done))
        self.play(done)
        self._note_progress(self.stride)
        raise AgentError(f"{error}\nThis happened in step {done + 1:,}.") from error.__cause__

    def _reason_to_stop(self, last_step: int, last_episode: int, observer: Observer | None) -> Stop | None:
        clock = self.run.clock
        if self.run.diverged:
            return Stop.DIVERGED
        if observer and observer.halted:
            return Stop.BREAKPOINT
        return Stop.DONE if clock.steps >= last_step or clock.episodes >= last_episode else None

    def _slice(self, limits: Limits, observer: Observer | None) -> bool:
        """One call of the loop, up to whatever is due next. False if a leader has no more moves to give."""
        first, stride = self.run.clock.steps, self.stride
        last_step, last_episode, seconds, ahead = limits
        pause = min(last_step, self._next_happening(), first - first % stride + stride)
        if not self.run.can_advance:
            self._run_again()
        try:
            self._advance(Limits(pause, last_episode, min(max(seconds, 0), _SLICE_SECONDS), ahead), observer)
        except AgentError as error:
            self._undo_failed_step(error, first)
        self._settle()
        self._note_progress(stride)
        return self.run.clock.steps > first

    def _note_progress(self, stride: int) -> None:
        history, steps = self.history, self.run.clock.steps
        if self.leads:
            history.frontier = max(history.frontier, steps)
            if steps % stride == 0 and not history.has_checkpoint(steps):
                history.keep(self.checkpoint())

    def _run_again(self) -> None:
        """No object of a user's class stands at this step, so bring a new one here from the start."""
        rerun = Player(self.history.repeated(), self.run.agent, self.forcing)
        rerun.play(self.run.clock.steps)
        self.run.resume_from(rerun.run)

    def _advance(self, limits: Limits, observer: Observer | None) -> None:
        run, forced = self.run, None
        steps, events = run.clock.steps, self.history.events
        event = events[self.applied] if self.applied < len(events) else None
        if self.forcing:
            forced = self.forcing(
                steps, min(limits.last_step - steps, _MOST_FORCED, run.caller.pace.steps_in(limits.seconds))
            )
        elif isinstance(event, Drive) and event.step == steps:
            forced = ForcedAction.one(action=event.action, next_action=WAIT).base
            self.applied += 1
        if forced is not None:
            self._plain = self._plain or Observer()
            observer, limits = observer or self._plain, limits._replace(last_step=steps + len(forced))
            if not len(forced):
                return
        tape, probe = None, None
        if observer:
            probe = observer.probe(run, forced)
            tape = observer.tape if observer.needs_tape or not run.agent.is_built_in else None
        if run.clock.waiting:
            run.stop_waiting(NOTHING if forced is None else forced[0].action, tape)
            if observer:
                observer.late_updates = observer.tape.head.updates
        run.advance(limits, tape, probe)

    def _next_happening(self) -> int:
        run, events = self.run, self.history.events
        steps = run.clock.steps
        event = events[self.applied].step if self.applied < len(events) else NEVER
        return min(max(event, steps + 1), run.next_change)

    def _settle(self) -> None:
        """Make the changes that are due once this many steps are done: the level's own, then the user's."""
        run, events = self.run, self.history.events
        steps = run.clock.steps
        run.follow_schedule()
        while self.applied < len(events) and (event := events[self.applied]).step <= steps:
            if isinstance(event, Set):
                run.set(event.changes)
            elif isinstance(event, Edit):
                run.enter(event.level.at(steps), event.shift)
            elif isinstance(event, SetValues):
                run.set_values(event.values, event.entry)
            else:
                break
            self.applied += 1
