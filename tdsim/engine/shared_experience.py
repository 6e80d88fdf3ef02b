"""Learning from another run's experience: its actions, replayed into the same world with the same seed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Lock

import numpy as np

from tdsim.agents.support.agent import Agent
from tdsim.core.arrays import Array
from tdsim.core.errors import AgentError, SettingError
from tdsim.engine.history import Edit, Event, Set
from tdsim.engine.observer import Observer
from tdsim.engine.player import Player, Stop
from tdsim.engine.probe import ForcedAction
from tdsim.world.level import Level

_READ_AHEAD = 64
_MOST_KEPT = 1 << 22  # steps, of two bytes each


def world_events(events: Iterable[Event]) -> list[Event]:
    """Those of a leader's events that change the experience itself, and so must happen to a follower too."""
    shared: list[Event] = []
    for event in events:
        if isinstance(event, Edit):
            shared.append(event)
        elif isinstance(event, Set) and "max_steps" in event.changes:
            shared.append(Set(event.step, {"max_steps": event.changes["max_steps"]}))
    return shared


def check_pairing(level: Level, agent: Agent, leader: Player) -> None:
    if agent.is_dynamic_programming or leader.run.agent.is_dynamic_programming:
        raise SettingError("Dynamic programming makes no moves, so it cannot share experience.")
    known = [
        leader.history.level,
        *(event.level for event in leader.history.events if isinstance(event, Edit)),
    ]
    if not any(level.stages is other.stages or level.to_text() == other.to_text() for other in known):
        raise SettingError(
            f"The leader is on {known[0].name}, so its experience is of no use on {level.name}."
        )


class ActionReplay:
    """A leader's actions, from a private replay of it. The latest are kept, so one replay serves them all."""

    def __init__(self, replayer: Player) -> None:
        self._replayer, self._observer, self._lock = replayer, Observer(), Lock()
        self._actions = ForcedAction.many(0)
        self._first = self._held = self._rewrites = 0

    def __call__(self, first: int, count: int) -> Array:
        """The actions of `count` steps from `first`; fewer if the leader diverges on the way."""
        with self._lock:
            self._start_from(first)
            # One step more than asked for, since the last one's A′ may be the action of the next.
            if self._first + self._held <= first + count:
                last = first + count + _READ_AHEAD
                # The leader reports its own error, when it gets there.
                with suppress(AgentError), self._noting(first, last) as observer:
                    self._replayer.go(self._first + self._held)
                    self._replayer.play(last, observer=observer)
            start = first - self._first
            return self._actions[start : min(start + count, self._held)]

    def play(self, leader: Player, last_step: int, last_episode: int, seconds: float) -> Stop:
        """Play the leader itself, and keep its actions if that is quicker than replaying them later."""
        first = leader.run.clock.steps
        if not (leader.run.agent.is_built_in and len(leader.run.values.w) < last_step - first < _MOST_KEPT):
            return leader.play(last_step, last_episode, seconds)
        with self._lock:
            self._start_from(first)
            if self._first + self._held > first:  # the replay had read ahead
                self._held, self._observer.cursor.left_open = first - self._first, False
            with self._noting(first, last_step) as observer:
                stop = leader.play(last_step, last_episode, seconds, observer)
            self._replayer.restore(leader.checkpoint())
            return stop

    def _start_from(self, step: int) -> None:
        """Drop what is held, unless it is still true and goes as far as this step."""
        rewrites = len(self._replayer.history.rewrites)
        if rewrites != self._rewrites or not self._first <= step <= self._first + self._held:
            # A new array, since another follower may still be reading the old one.
            self._actions, self._first, self._held, self._rewrites = self._actions[:0], step, 0, rewrites

    @contextmanager
    def _noting(self, needed_from: int, last: int) -> Iterator[Observer]:
        """Yield an observer that adds to the actions held, with room for those up to step `last`."""
        if last - self._first > len(self._actions):
            dropped = max(0, min(needed_from - self._first, self._held - _MOST_KEPT // 2))
            kept, self._first = self._actions[dropped : self._held], self._first + dropped
            self._actions, self._held = ForcedAction.many(2 * (last - self._first)), len(kept)
            self._actions.view(np.uint16)[: self._held] = kept.view(np.uint16)  # far quicker than as records
        observer = self._observer
        observer.taken, observer.cursor.noted = self._actions, self._held
        observer.cursor.left_open &= self._held > 0
        try:
            yield observer
        finally:
            self._held = observer.cursor.noted
