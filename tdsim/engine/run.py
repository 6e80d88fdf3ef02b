"""A run: one agent in one world, as it stands now. It can go on, be changed and be copied; it has no past."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tdsim.agents.agent import Agent
from tdsim.agents.memory import Memory, Transition
from tdsim.core.arrays import Array
from tdsim.core.kernel import is_kernel
from tdsim.core.record import NOTHING
from tdsim.core.settings import Settings
from tdsim.core.tape import Tape
from tdsim.engine import compiler, setup
from tdsim.engine.loop import NEVER, loop_for
from tdsim.engine.own.copying import Frozen
from tdsim.engine.own.host import Host
from tdsim.engine.probe import Probe
from tdsim.engine.state import arrays_in, filled, with_room
from tdsim.engine.walk import Clock, Ledger, Walk, begin_episode, begin_run, new_ledger, new_walk
from tdsim.world.level import Level

# Units of a rule's `spend` that take about a second.
_FUEL_COMPILED, _FUEL_INTERPRETED = 3e8, 1e5


class Parts(NamedTuple):
    walk: Walk
    memory: Memory


class Snapshot(NamedTuple):
    level: Level
    settings: Settings
    arrays: Mapping[str, Array]
    user: Frozen | None = None  # the object of a user's own agent


class Pace:
    """Steps per second lately."""

    def __init__(self, guess: float) -> None:
        self._steps, self._seconds = guess * 1e-4, 1e-4

    def note(self, steps: int, seconds: float) -> None:
        self._steps, self._seconds = 0.6 * self._steps + steps, 0.6 * self._seconds + seconds

    def steps_in(self, seconds: float) -> int:
        return max(1, int(seconds * self._steps / self._seconds))


class Run:
    def __init__(self, level: Level, agent: Agent, settings: Settings, ledger: Ledger | None = None) -> None:
        self.agent, self.ledger = agent, ledger or new_ledger()
        self.compiled: bool | None = None  # None: whichever is quicker
        self._paces = Pace(2e4), Pace(5e6)
        self.pace = self._paces[0]
        self.restart(level, settings)

    def restart(self, level: Level, settings: Settings) -> None:
        """Go to step 0."""
        self._build(level.at(0), settings)
        begin_run(self.world.starts, self.walk, self.memory, settings.seed)

    def _build(self, level: Level, settings: Settings) -> None:
        self.walk, self.memory = new_walk(level.cells.size), setup.make_memory(level, self.agent, settings)
        self.clock: Clock = self.walk.clock
        self.zeros = np.zeros(len(self.memory.values.w))  # lent out to spread the traces over, each frame
        self._connect(level, settings)

    def _connect(self, level: Level, settings: Settings) -> None:
        self.world = setup.sweep_order(level.outcomes) if self.agent.sweeps else level.outcomes
        self.memory = setup.fit_to_world(self.memory, level, self.agent, settings)
        self.parameters = setup.make_parameters(level, self.agent, settings)
        self.level, self.settings = level, settings

    @property
    def host(self) -> Host | None:
        """What holds the agent's object, if it is a user's own."""
        return self.memory.own.host if self.agent.host else None

    @property
    def diverged(self) -> bool:
        return self.memory.values.status.diverged

    @property
    def backlog(self) -> int:
        """At most how many updates the next step can make."""
        planned = self.settings.planning_steps if self.agent.accepts("planning_steps") else 0
        return self.memory.now.last - self.memory.now.first + planned + len(self.memory.actions) + 3

    # Going on

    def recipe(self, make: Any, watched: bool = False) -> compiler.Recipe:
        agent, memory = self.agent, self.memory
        kinds = (memory.values.features, memory.policy, memory.traces, memory.path, memory.model, memory.own)
        variant = (len(memory.actions), agent.learns, watched, *map(type, kinds))
        return compiler.Recipe(make, (agent.learn, agent.act, agent.looks_ahead), variant)

    def advance(
        self,
        last_step: int,
        last_episode: int,
        seconds: float,
        ahead: float,
        tape: Tape | None,
        probe: Probe | None,
    ) -> None:
        """Call the loop once, for about `seconds` at most. `ahead` is a guess at the steps still to do."""
        self.memory = with_room(self.memory)
        recipe, first = self.recipe(loop_for, probe is not None), self.clock.steps
        fixed = (self.world, self.walk, self.ledger, self.memory, self.parameters)
        examples, fast = (*fixed, last_step, last_episode, tape, probe), None
        if self.compiled is not False and is_kernel(self.agent.learn):
            fast = compiler.fastest(recipe, examples, np.inf if self.compiled else ahead + 10 * self.backlog)
        self.pace, status = self._paces[fast is not None], self.memory.values.status
        last_step = min(last_step, first + self.pace.steps_in(seconds))
        status.fuel = 1 + int(seconds * (_FUEL_COMPILED if fast else _FUEL_INTERPRETED))
        began = time.perf_counter()
        if fast:
            fast(*fixed, last_step, last_episode, tape, probe)
        else:
            with np.errstate(all="ignore"):
                loop_for(*recipe.parts)(*fixed, last_step, last_episode, tape, probe)
            compiler.note_interpreted(recipe, time.perf_counter() - began)
        self.pace.note(self.clock.steps - first, time.perf_counter() - began)
        status.fuel = 0

    def stop_waiting(self, action: int, tape: Tape | None) -> None:
        """Make the update that was waiting for A′: `action`, or the agent's own choice if that is NOTHING."""
        clock = self.clock
        self.memory = with_room(self.memory)
        with np.errstate(all="ignore"):
            if action == NOTHING:
                action, clock.exploring = self.agent.act(self.memory, self.parameters, clock.state)
                clock.action = action
            t = Transition(
                clock.waiting_state,
                clock.waiting_action,
                clock.waiting_reward,
                clock.state,
                action,
                False,
                False,
            )
            self.agent.learn(self.memory, self.parameters, t, tape)
        clock.waiting = False

    # Being changed

    def set(self, changes: Mapping[str, Any]) -> None:
        settings = self.settings.model_copy(update=changes)
        if self.host:
            self.host.retune(self.settings, settings)
        self._connect(self.level, settings)
        if {"epsilon", "policy"} & changes.keys():
            self.memory.now.epsilon = setup.opening_epsilon(self.agent, self.settings)

    @property
    def next_change(self) -> int:
        """The step at which the level's map next changes of its own accord."""
        return min((step for step in self.level.change_steps if step > self.clock.steps), default=NEVER)

    def follow_schedule(self) -> None:
        """Enter the map that the level has for this step."""
        if (due := self.level.at(self.clock.steps)) is not self.level:
            self.enter(due)

    def enter(self, level: Level, shift: tuple[int, int] = (0, 0)) -> None:
        """Meet a changed world, keeping what is known. An episode that cannot go on is dropped uncounted."""
        same_grid = (level.shape, level.actions, shift) == (self.level.shape, self.level.actions, (0, 0))
        if same_grid:
            self._connect(level, self.settings)
        else:
            self._move_to(level, shift)
        if not (same_grid and level.outcomes.live[self.clock.state]):
            begin_episode(self.world.starts, self.walk, self.memory)
        self.clock.trail_from = self.clock.steps

    def _move_to(self, level: Level, shift: tuple[int, int]) -> None:
        """Carry tables and visits to a grid of another size or with other moves. Models start afresh."""
        old_level, old = self.level, dict(arrays_in(Parts(self.walk, self.memory)))
        old_host = self.host
        self._build(level, self.settings)
        rows, columns = (
            np.arange(max(0, -d), min(was, now - d))
            for d, was, now in zip(shift, old_level.shape, level.shape, strict=True)
        )
        source = (rows[:, None] * old_level.shape[1] + columns).ravel()
        target = ((rows[:, None] + shift[0]) * level.shape[1] + columns + shift[1]).ravel()
        shared = [action for action in level.actions if action in old_level.actions]
        for name, new in arrays_in(Parts(self.walk, self.memory)):
            tabular = name.endswith((".w", ".counts")) and self.memory.values.features is None
            if name == ".walk.visits" or (tabular and len(new)):
                was, now = old[name].reshape(old_level.cells.size, -1), new.reshape(level.cells.size, -1)
                pairs = [(old_level.actions.index(a), level.actions.index(a)) for a in shared]
                for before, after in pairs if now.shape[1] > 1 else [(0, 0)]:
                    now[target, after] = was[source, before]
            elif name.startswith(".walk") or name in (".memory.now", ".memory.choice", ".memory.planning"):
                new[...] = old[name]
        self.clock.waiting_state = self.clock.waiting_action = 0
        self.clock.regridded_at = self.clock.steps
        if self.host and old_host:
            self.host.take_over(old_host, self.memory)

    # Being copied

    def snapshot(self) -> Snapshot:
        self.memory = with_room(self.memory, shrink=True)
        arrays = {name: array.copy() for name, array in arrays_in(Parts(self.walk, self.memory))}
        return Snapshot(self.level, self.settings, arrays, self.host.freeze() if self.host else None)

    def prepare(self, level: Level, settings: Settings) -> None:
        """Take the shape for a snapshot of this level and these settings."""
        if (level.shape, level.actions) != (self.level.shape, self.level.actions):
            self._build(level, settings)
        elif level is not self.level or settings is not self.settings:
            self._connect(level, settings)

    def restore(self, snapshot: Snapshot) -> None:
        self.prepare(snapshot.level, snapshot.settings)
        self.walk, self.memory = filled(Parts(self.walk, self.memory), snapshot.arrays)
        if self.host and snapshot.user:
            self.host.thaw(snapshot.user)
