"""Playing a run along its history. Rewinding is restoring a checkpoint and playing on from there."""

import math
import time
from collections.abc import Callable
from enum import Enum

from tdsim.agents.agent import Agent
from tdsim.core.arrays import Array
from tdsim.core.errors import AgentError
from tdsim.core.record import NOTHING
from tdsim.engine.history import Checkpoint, Drive, Edit, History, Set
from tdsim.engine.interrupts import held_interrupt
from tdsim.engine.loop import NEVER
from tdsim.engine.own.watchdog import EndlessLoop
from tdsim.engine.probe import WAIT, Cue
from tdsim.engine.recorder import Recorder
from tdsim.engine.run import Run
from tdsim.engine.walk import Ledger

_SLICE_SECONDS = 0.03  # the longest call of the loop, and so the longest wait after Ctrl+C
_CHECKPOINT_SECONDS = 0.008  # of learning between checkpoints, at least; at most twice that
_LEARNING_PER_COPY = 30  # keeps the copying of a large level to a small share of the time
_MOST_CUES = 1 << 16
_TYPICAL_EPISODE = 100

Cues = Callable[[int, int], Array]  # (first step, count) -> a leader's actions


class Stop(Enum):
    """Why a run handed back control."""

    DONE = "done"
    TIME = "time"
    BREAKPOINT = "breakpoint"
    DIVERGED = "diverged"


class Player:
    def __init__(
        self, history: History, agent: Agent, cues: Cues | None = None, ledger: Ledger | None = None
    ):
        """The player with the ledger is the one on show; others replay without moving the frontier."""
        self.history, self.cues, self.leads = history, cues, ledger is not None
        self.run = Run(history.level, agent, history.settings, ledger)
        self.applied = 0
        self._rewrites_seen = len(history.rewrites)
        self._copy_seconds = self.run.memory.values.w.nbytes / 5e8
        self._plain = Recorder()
        # A user's agent may start from numbers that no seed fixes, so every replay begins with this one.
        if agent.host and self.leads:
            history.keep(self.checkpoint())
        elif agent.host:
            self.restore(history.before(history.earliest))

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
        self.applied = checkpoint.applied if checkpoint else 0

    def checkpoint(self) -> Checkpoint:
        began = time.thread_time()
        snapshot = self.run.snapshot()
        self._copy_seconds = time.thread_time() - began
        return Checkpoint(self.run.clock.steps, self.run.clock.episodes, self.applied, snapshot)

    @property
    def stride(self) -> int:
        """Steps between checkpoints: a power of two, so that they line up however the pace varies."""
        seconds = max(_CHECKPOINT_SECONDS, _LEARNING_PER_COPY * self._copy_seconds)
        return 1 << self.run.pace.steps_in(seconds).bit_length()

    def play(
        self,
        last_step: int,
        last_episode: int = NEVER,
        seconds: float = math.inf,
        recorder: Recorder | None = None,
    ) -> Stop:
        """Go on to `last_step` or the end of `last_episode`, making at least one step before time is up."""
        deadline = time.perf_counter() + seconds
        self._settle()
        stop = self._reason_to_stop(last_step, last_episode, recorder)
        with held_interrupt(stop is None and last_step > self.run.clock.steps + 1) as interrupted:
            while stop is None:
                moved = self._slice(last_step, last_episode, deadline - time.perf_counter(), recorder)
                stop = self._reason_to_stop(last_step, last_episode, recorder) if moved else Stop.DIVERGED
                if stop is None and (interrupted() or time.perf_counter() >= deadline):
                    stop = Stop.TIME
        return stop

    def _reason_to_stop(self, last_step: int, last_episode: int, recorder: Recorder | None) -> Stop | None:
        clock = self.run.clock
        if self.run.diverged:
            return Stop.DIVERGED
        if recorder and recorder.halted:
            return Stop.BREAKPOINT
        return Stop.DONE if clock.steps >= last_step or clock.episodes >= last_episode else None

    def _slice(self, last_step: int, last_episode: int, seconds: float, recorder: Recorder | None) -> bool:
        """One call of the loop, up to whatever is due next. False if a leader has no more moves to give."""
        history, first, stride = self.history, self.run.clock.steps, self.stride
        ahead = min(last_step - first, (last_episode - self.run.clock.episodes) * _TYPICAL_EPISODE)
        pause = min(last_step, self._next_happening(), first - first % stride + stride)
        # Each call ends by reading a user's whole table, which takes about as long as copying it.
        shortest, fault = 8 * self._copy_seconds if self.run.host else 0, None
        try:
            self._advance(pause, last_episode, max(shortest, min(seconds, _SLICE_SECONDS)), ahead, recorder)
        except AgentError as error:
            fault = error
        if fault or (self.run.host and self.run.diverged and self.run.clock.steps > first + 1):
            fault = self._close_in(first, pause, fault)
        self._settle()
        steps = self.run.clock.steps
        if self.leads:
            history.frontier = max(history.frontier, steps)
            if steps % stride == 0 and not history.has_checkpoint(steps):
                history.keep(self.checkpoint())
        if fault:
            raise AgentError(f"{fault}\nThis happened in step {steps + 1:,}.") from fault.__cause__
        return steps > first

    def _close_in(self, good: int, bad: int, fault: AgentError | None) -> AgentError | None:
        """A user's agent went wrong between two steps. Halve the gap by replay until the very step is found.

        The run is left just before a fault, whose half-made step is undone, or just after a divergence.
        """
        if fault and self.run.host and isinstance(fault.__cause__, EndlessLoop):  # too slow to meet again
            good = bad = good + self.run.host.steps_done
        self.restore(self.history.before(good))
        self.play(good)
        while good < bad:
            safe, middle = self.checkpoint(), (good + bad + 1) // 2
            try:
                self._advance(middle, NEVER, _SLICE_SECONDS, 0, None)
            except AgentError as error:
                fault = error
            else:
                if not self.run.diverged:
                    good = self.run.clock.steps
                    continue
                if self.run.clock.steps == good + 1:
                    return None
            self.restore(safe)
            bad = middle if middle > good + 1 else good
        return fault

    def _advance(
        self, pause: int, last_episode: int, seconds: float, ahead: int, recorder: Recorder | None
    ) -> None:
        run, cues = self.run, None
        steps, events = run.clock.steps, self.history.events
        event = events[self.applied] if self.applied < len(events) else None
        if self.cues:
            cues = self.cues(steps, min(pause - steps, _MOST_CUES, run.pace.steps_in(seconds)))
        elif isinstance(event, Drive) and event.step == steps:
            cues = Cue.one(action=event.action, next_action=WAIT).base
            self.applied += 1
        if cues is not None:
            recorder, pause = recorder or self._plain, steps + len(cues)
        probe = recorder.probe(run, cues) if recorder else None
        if run.clock.waiting:
            run.stop_waiting(NOTHING if cues is None else cues[0].action, recorder.tape if recorder else None)
            if recorder:
                recorder.late_updates = recorder.tape.head.updates
        run.advance(pause, last_episode, seconds, ahead, recorder.tape if recorder else None, probe)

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
            else:
                break
            self.applied += 1
