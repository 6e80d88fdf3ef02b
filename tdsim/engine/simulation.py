"""Simulation: a run that can be stepped, inspected, changed, rewound and saved."""

import math
import os
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import numpy as np

from tdsim.agents.support.agent import Agent
from tdsim.core.archive import Archive, reading_archive, writing_archive
from tdsim.core.arguments import as_count, as_path, require_amount, require_switch, require_type
from tdsim.core.arrays import Array, Floats, Integers
from tdsim.core.errors import RunError, SettingError
from tdsim.core.notebook import Pictured
from tdsim.core.record import NOTHING
from tdsim.engine import events
from tdsim.engine.breakpoints import Breakpoint, Hit, all_optimal
from tdsim.engine.choices import AgentLike, choose_agent, require_episodes, resolve_settings
from tdsim.engine.episode_log import EpisodeLog
from tdsim.engine.history import Drive, Event, History
from tdsim.engine.loop import NEVER
from tdsim.engine.observer import Observer
from tdsim.engine.player import Player, Stop
from tdsim.engine.readings import Readings
from tdsim.engine.recorded import RecordedAgent
from tdsim.engine.reports import Mark, divergence_report, hit_report, marks_of
from tdsim.engine.shared_experience import ActionReplay, check_pairing, world_events
from tdsim.engine.steps import Step, read_step
from tdsim.engine.truth import truth_at
from tdsim.world.level import Level
from tdsim.world.loading import LevelSource, load_level
from tdsim.world.single_path import single_path_return

if TYPE_CHECKING:
    from tdsim.world.solver import Solution

_MOST_MOVES = 10_000_000
_LOG_CHUNK = 1 << 16
_LARGE_LEVEL = 10_000  # states


class Simulation(Readings, Pictured):
    """An agent learning in a level.

    With a `leader`, it learns from that simulation's experience instead of choosing its own moves.
    `compiled` forces the loop to be compiled or interpreted; the results are the same either way.
    """

    def __init__(
        self,
        level: LevelSource,
        agent: AgentLike | None = None,
        *,
        leader: "Simulation | None" = None,
        compiled: bool | None = None,
        **settings: Any,
    ) -> None:
        level = load_level(level).check()
        require_type("leader", leader, Simulation | None, "a Simulation")
        require_switch("compiled", compiled)
        chosen = choose_agent(level, agent)
        self._forcing: ActionReplay | None = None
        self._followers = WeakSet[Simulation]()
        if leader:
            check_pairing(level, chosen, leader._player)
            level = leader.history.level
            settings |= {name: getattr(leader.history.settings, name) for name in ("seed", "max_steps")}
            self._forcing = leader._shared_actions or ActionReplay(leader.replayer())
        self.leader = leader
        self.history: History = History(level, resolve_settings(level, chosen, settings))
        self._log = EpisodeLog()
        self._player: Player = Player(self.history, chosen, self._forcing, self._log.buffer)
        self._player.run.caller.compiled = compiled
        super().__init__(self._player.run)
        self._observer = Observer(moves=1, explains=True)
        self._last_step: Step | None = None
        self.saved_view: Mapping[str, Any] = {}  # how the window showed it, which a scenario keeps
        self.stopped_by: str | None = None  # in words, the breakpoint that ended the last `run`
        if leader:
            self.history.events += world_events(leader.history.events)
            self._player.go(0)
            leader._followers.add(self)

    def __repr__(self) -> str:
        return f"<Simulation of {self.agent.name} on {self.level.name!r} at step {self.steps:,}>"

    @property
    def _shared_actions(self) -> ActionReplay | None:
        """Where its followers get its actions, if it has any."""
        return next((follower._forcing for follower in self._followers), None)

    # Going on

    def step(self) -> Step:
        """Make one move, and return it with its updates."""
        run, observer = self._run, self._observer
        if self.leader or run.diverged:
            self._refuse_if_diverged()
        if run.clock.steps >= run.length:
            raise RunError(f"The recording ends here, at step {self.steps:,}.")
        observer.clear()
        episodes = run.clock.episodes
        self._player.step(observer)
        if run.clock.episodes > episodes:
            self._log.played(episodes, run.clock.episodes)
        self._last_step = read_step(observer, run)
        return self._last_step

    def run(
        self,
        steps: int | None = None,
        episodes: int | None = None,
        *,
        seconds: float | None = None,
        until: Breakpoint | None = None,
    ) -> Stop:
        """Run for so many more steps, episodes or seconds, or to a breakpoint: whichever comes first."""
        if steps is None and episodes is None and seconds is None and until is None:
            raise RunError("Say how long to run: give steps, episodes, seconds or until.")
        require_type("until", until, Breakpoint | None, "a Breakpoint")
        if seconds is not None:
            require_amount("seconds", seconds)
        last_step, last_episode = self._budget(steps, episodes)
        deadline = time.perf_counter() + (math.inf if seconds is None else seconds)
        self.stopped_by = None
        if until:
            stop = self._run_until(until, last_step, last_episode, deadline)
        else:
            # Whoever runs by the clock is showing the run, and will want `last_step` without a replay.
            spare = int(seconds is not None and last_step > self.steps)
            limits = last_step - spare, last_episode, deadline - time.perf_counter()
            shared = self._shared_actions
            with self._playing():
                stop = shared.play(self._player, *limits) if shared else self._player.play(*limits)
            if spare and stop is not Stop.DIVERGED and self.episodes < last_episode:
                self.step()
                done = self.steps >= last_step or self.episodes >= last_episode
                stop = Stop.DIVERGED if self.divergence else Stop.DONE if done else Stop.TIME
        if stop is Stop.DIVERGED and seconds is None:
            warnings.warn(str(self.divergence), RuntimeWarning, stacklevel=2)
        return stop

    def moves(self, steps: int | None = None, episodes: int | None = None) -> Iterator[Array]:
        """Run as `run` does, yielding the moves in batches of records with the fields of `Step`."""
        last_step, last_episode = self._budget(steps, episodes)
        observer = Observer(moves=_LOG_CHUNK)
        while self.steps < last_step and self.episodes < last_episode and not self.divergence:
            observer.clear()
            with self._playing():
                pause = min(last_step, self.steps + _LOG_CHUNK)
                self._player.play(pause, last_episode, 0.1, observer, heading_for=last_step)
            yield observer.moves.copy()

    def move_table(self, last: int | None = None) -> Array:
        """The moves so far, or the `last` so many, in one array as `moves` gives them. They are replayed."""
        now, count = self.steps, self.steps - self.history.earliest
        count = count if last is None else min(count, as_count("last", last))
        if count > _MOST_MOVES:
            raise RunError(f"A table holds at most {_MOST_MOVES:,} moves, not {count:,}. Give last=.")
        try:
            self.seek(now - count)
            return np.concatenate([Observer(moves=1).moves, *(self.moves(count) if count else ())])
        finally:
            self.seek(now)

    def _budget(self, steps: int | None, episodes: int | None) -> tuple[int, int]:
        self._refuse_if_diverged()
        if episodes is not None and steps is None:
            require_episodes(self.level, self.agent, self.settings, "The run is counted in episodes")
        last_step = NEVER if steps is None else self.steps + as_count("steps", steps)
        last_episode = NEVER if episodes is None else self.episodes + as_count("episodes", episodes)
        return min(last_step, self._run.length), min(last_episode, NEVER)

    def _run_until(self, until: Breakpoint, last_step: int, last_episode: int, deadline: float) -> Stop:
        events.require_place(self.level, *(until.value or (None, None)))
        events.require_place(self.level, until.cell, None)
        observer, first = Observer(until=until), self.steps
        conditions = observer.conditions
        if until.optimal and all_optimal(observer.probe(self._run, None).breakpoint):
            conditions.hit = Hit.OPTIMAL
        while True:
            with self._playing():
                stop = self._player.play(last_step, last_episode, deadline - time.perf_counter(), observer)
            if stop is not Stop.BREAKPOINT or conditions.hit != Hit.OPTIMAL or self._reaches_optimum():
                break
            conditions.hit = Hit.NONE
            if self.steps > first and time.perf_counter() >= deadline:
                return Stop.TIME
        if stop is Stop.BREAKPOINT:
            self.stopped_by = hit_report(conditions, self)
        return stop

    def _reaches_optimum(self) -> bool:
        """At γ = 1 arrows that are each optimal can still go round for ever."""
        from tdsim.world.solver import is_optimal

        return is_optimal(self.level, self.arrows_of(np.arange(self.level.states)), self.settings.gamma)

    @contextmanager
    def _playing(self) -> Iterator[None]:
        first = self.episodes
        try:
            yield
        finally:
            self._log.played(first, self.episodes)

    def _refuse_if_diverged(self) -> None:
        if self.divergence:
            raise RunError(self.divergence)

    # Being changed

    def set(self, **changes: Any) -> None:
        """Change settings from this step on. Like every change, it drops any future that a `seek` left."""
        if event := events.settings_event(self, changes):
            self._apply(event)
            self._player.drop_replaced_table()

    def set_values(self, table: Any) -> None:
        """Replace V or Q from this step on. `table` is anything that `init` takes."""
        self._require_values()
        self._apply(events.values_event(self, table))

    def set_value(self, state: int, action: int | None, value: float | str) -> None:
        """Replace Q(state, action) from this step on or, for an agent that learns V, V(state)."""
        self._require_values()
        self._apply(events.value_event(self, state, action, value))

    def _require_values(self) -> None:
        self._refuse_if_diverged()
        if not (self.agent.accepts("init") and self.agent.shows_values):
            raise RunError(f"The values of {self.agent.title} cannot be replaced.")

    def edit(self, level: Level, shift: tuple[int, int] = (0, 0)) -> None:
        """Change the world under the agent, which keeps what it knows.

        After a resize, `shift` is the (row, column) at which the old top left cell now lies.
        """
        old = self.level
        self._apply(events.edit_event(self, load_level(level).check(), shift))
        if old is not self.level and old.states > _LARGE_LEVEL:
            vars(old).pop("outcomes", None)  # the history keeps every edit; a rewind rebuilds the table

    def drive(self, action: int | str) -> Step:
        """Make the next move by hand. The agent learns from it as from its own."""
        if self.agent.is_dynamic_programming or self.leader:
            raise RunError(f"{self.agent.title} is not choosing moves here, so it cannot be driven.")
        event = events.drive_event(self, action)
        self._refuse_if_diverged()
        steps, history = self.steps, self.history
        if self._run.clock.action not in (NOTHING, event.action) and steps > history.earliest:
            # The last update used an A′ that will now not be taken. Redo that step, leaving A′ open.
            applied = history.events[: self._player.applied]
            place = sum(past.step < steps for past in applied)
            history.events[:] = [*applied[:place], Drive(steps - 1, NOTHING), *applied[place:]]
            history.forget_from(steps)
            self._go(steps)
        self._apply(event)
        return self.step()

    def _apply(self, event: Event) -> None:
        if self._run.length < NEVER:
            raise RunError("A recording cannot be changed. Change your program, and run it again.")
        # Settings and levels are checked before this point, so the change cannot fail half-made.
        if self.leader and world_events([event]):
            raise RunError("This run shares its leader's level and step limit. Change those on the leader.")
        self.history.branch(self.steps, self._player.applied, event)
        if self.leader:
            self.history.events += [
                e for e in world_events(self.leader.history.events) if e.step > self.steps
            ]
        self._log.forget_from(self.episodes)
        self._player.go(self.steps)
        for follower in self._followers:
            follower._leader_changed(event)

    def _leader_changed(self, event: Event) -> None:
        """The leader's action after `event.step` may be another now, and this one has learned from it."""
        history, step = self.history, event.step
        history.events[:] = [*(past for past in history.events if past.step <= step), *world_events([event])]
        history.frontier = min(history.frontier, step)
        history.forget_from(max(step, 1))
        self._go(min(self.steps, step))
        self._log.forget_from(self.episodes)
        for follower in self._followers:
            follower._leader_changed(event)

    # The past

    @property
    def frontier(self) -> int:
        """The furthest step that `seek` can go to."""
        return self.history.frontier

    @property
    def at_end(self) -> bool:
        """Whether it is a recording that has no more moves."""
        return self.steps >= self._run.length

    @property
    def marks(self) -> list[Mark]:
        """Setting changes, edits, moves by hand and the level's own changes, for a timeline."""
        if isinstance(self.agent, RecordedAgent) and self.agent.first_difference:
            return [Mark(self.agent.first_difference, "change", "First difference from the rule")]
        return marks_of(self.history, self.agent.learns)

    def seek(self, step: int) -> None:
        """Make the run exactly as it was after `step`. The future is kept until something is changed."""
        earliest = self.history.earliest
        if not earliest <= as_count("step", step) <= self.frontier:
            raise RunError(
                f"Cannot go to step {step:,}: this run has steps {earliest:,} to {self.frontier:,}."
            )
        if step != self.steps:
            self._arrive(int(step))

    def _arrive(self, step: int) -> None:
        """Go to a step by way of the one before, so that `last_step` is known."""
        if step > self.history.earliest:
            self._go(step - 1)
            self.step()
        else:
            self._go(step)

    def _go(self, step: int) -> None:
        self._last_step = None
        self._player.approach(step)
        with self._playing():
            self._player.play(step)

    @property
    def last_step(self) -> Step | None:
        """The step that led here, however it was reached. None at the start, and just after a resize."""
        if self.steps == self.history.earliest or self._run.clock.resized_at == self.steps:
            return None
        if self._last_step is None or self._last_step.number != self.steps:
            self._arrive(self.steps)
        return self._last_step

    def after_update(self, update: int) -> Readings:
        """The values as they stood after `last_step.updates[update]`; -1 is before them all."""
        step = self.last_step
        return Readings(self._run, step.weights_after(update, self._run) if step else {})

    def replayer(self) -> Player:
        """A second run on the same history, for looking at other steps without leaving this one."""
        forcing = ActionReplay(self.leader.replayer()) if self.leader else None
        player = Player(self.history, self.agent, forcing)
        player.run.caller.compiled = self._run.caller.compiled
        return player

    def last_change(self, state: int, action: int | None = None) -> int | None:
        """The latest step, up to this one, that changed a value (with no action: any of the state's)."""
        events.require_place(self.level, state, action)
        player, end = self.replayer(), self.steps
        while end > self.history.earliest:
            checkpoint = self.history.before(end - 1)
            player.restore(checkpoint)
            observer = Observer(until=Breakpoint(value=(state, action)), halts=False)
            player.play(end, observer=observer)
            if observer.conditions.hit:
                return int(observer.conditions.hit_step)
            end = checkpoint.steps if checkpoint else 0
        return None

    # Results

    @property
    def returns(self) -> Floats:
        """Each finished episode's undiscounted sum of rewards, for the latest million episodes."""
        return self._log.latest(self._log.buffer.returns, self.episodes, self.replayer)

    @property
    def lengths(self) -> Integers:
        """The steps in each of those episodes."""
        return self._log.latest(self._log.buffer.steps, self.episodes, self.replayer)

    @property
    def divergence(self) -> str | None:
        """If values have run off toward infinity: at which step, and what to lower."""
        if self.leader and self.leader.divergence and self.steps >= self.leader.steps:
            return f"Its leader has no more moves to give. {self.leader.divergence}"
        return divergence_report(self) if self._run.diverged else None

    @property
    def diverged(self) -> bool:
        """Whether its own values have run off, and not just its leader's."""
        return bool(self.divergence) and not (self.leader and self.leader.divergence)

    def truth(self) -> "Solution":
        """The exact values that this agent, with these settings, converges to."""
        return truth_at(self)

    def greedy_return(self) -> float | None:
        """The exact expected return of following the arrows from the start. None if it is unbounded."""
        if not self.agent.shows_values:
            return None
        arrows = self.arrows_of(None)
        if (found := single_path_return(self.level.outcomes, arrows, self.settings.gamma)) is not None:
            return found
        from tdsim.world.solver import greedy_return

        return greedy_return(self.level, arrows.astype(float), self.settings.gamma)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a scenario: the level, agent, settings, history and learned state."""
        if self.leader:
            raise RunError("A run that learns from another's experience cannot be saved by itself.")
        with writing_archive(path) as archive:
            self.write(archive)

    def write(self, archive: Archive) -> None:
        from tdsim.engine.scenario import Scenario, write_scenario

        state = self.agent, self.history, self._player.checkpoint(), self.returns, self.lengths
        write_scenario(archive, Scenario(*state, self.saved_view))

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        agent: AgentLike | None = None,
        *,
        compiled: bool | None = None,
    ) -> "Simulation":
        """Open a scenario, ready to carry on. One saved with your own agent needs that `agent` again."""
        require_switch("compiled", compiled)
        with reading_archive(as_path(path), "a scenario") as archive:
            sim = cls.read(archive, [agent] if agent else [], compiled=compiled)
        if not (isinstance(agent, Agent | None) or not sim.agent.is_built_in or str(agent) == sim.agent.name):
            raise SettingError(
                f"{path} is a run of {sim.agent.name}, and cannot go on as {agent}. Leave out the agent."
            )
        return sim

    @classmethod
    def read(cls, archive: Archive, user_agents: Sequence[AgentLike], **options: Any) -> "Simulation":
        from tdsim.engine.scenario import read_scenario

        saved = read_scenario(archive, user_agents)
        sim = cls.on(saved.history, saved.agent, **options)
        sim.saved_view = saved.view
        sim._player.restore(saved.now)
        sim._log.fill(sim.episodes, saved.returns, saved.lengths)
        return sim

    @classmethod
    def on(cls, history: History, agent: Agent, **options: Any) -> "Simulation":
        """A run that takes over a history, and stands at its start."""
        given = {name: value for name, value in history.settings if agent.accepts(name)}
        sim = cls(history.level, agent, **options, **given)
        sim.history = sim._player.history = history
        sim._run.log = history.log
        sim._player.restore(history.before(history.earliest))
        sim._go(history.earliest)
        return sim
