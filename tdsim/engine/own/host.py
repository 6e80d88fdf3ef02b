"""One run's object of a user's class, and the arrays that mirror its tables for the rest of the program."""

import operator
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from tdsim.agents.memory import Memory, Parameters, Transition
from tdsim.agents.values import LARGEST
from tdsim.core.arrays import Floats
from tdsim.core.errors import AgentError, unknown
from tdsim.core.settings import Settings
from tdsim.core.tape import Source, Tape, close_update, mark_source, note_change
from tdsim.engine.own.code import FAULTS, Code
from tdsim.engine.own.copying import Frozen, freeze, thaw
from tdsim.engine.own.surroundings import new_surroundings, within
from tdsim.engine.own.tables import TableError, default_of, read_row, read_table, write_table
from tdsim.engine.own.watchdog import watching

_SCALARS = (int, float, str, np.generic)


class Given:
    """The `settings` that a user's agent gets. Once read, a setting is a plain attribute."""

    def __init__(self, settings: Settings) -> None:
        self._all = dict(vars(settings))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._all:
            raise AttributeError(unknown("setting", name, self._all))
        setattr(self, name, self._all[name])
        return self._all[name]


class Kept(NamedTuple):
    """All that a checkpoint must hold of a user's agent."""

    user: Any
    given: Given
    surroundings: dict[str, Any]
    last_move: list[int]  # the state and action that it last learned from


class Host:
    """Makes the user's object, guards each call of it, and copies its tables into `memory.values`."""

    def __init__(self, code: Code, states: int, actions: int, settings: Settings) -> None:
        self.code, self.states, self.actions = code, states, actions
        self._staying = False
        self.kept = self._made(settings)
        self.tape: Tape | None = None
        self.acted = self.single = False
        self._returned_at: int | None = None
        self._just_made = True
        self.steps_done = 0  # in the latest call of the loop
        with self._guarded(self.kept):
            self.tables = [name for name in ("q", "v", "traces") if self._table(name) is not None]
            self.learns_v = "v" in self.tables and "q" not in self.tables
        fill = settings.init if "init" in code.words else 0.0
        self.blank = {"q": fill, "v": fill, "traces": 0.0}
        if any(isinstance(self._table(name), Mapping) for name in self.tables):
            with self._guarded(spare := self._made(settings)):
                for name in self.tables:
                    self.blank[name] = default_of(getattr(spare.user, name), self.blank[name])

    def _made(self, settings: Settings) -> Kept:
        rng, seeder = np.random.default_rng(settings.seed).spawn(2)
        with self._copying():
            kept = Kept(None, Given(settings), new_surroundings(self.code, seeder), [0, 0])
        with self._guarded(kept):
            return kept._replace(user=self.code.cls(self.states, self.actions, kept.given, rng))

    @contextmanager
    def staying(self) -> Iterator[None]:
        """Keep its surroundings in force over many calls of the loop, with no copy made between them."""
        with within(self.code, self.kept.surroundings):
            self._staying = True
            try:
                yield
            finally:
                self._staying = False

    @contextmanager
    def _guarded(self, kept: Kept) -> Iterator[None]:
        with nullcontext() if self._staying else within(self.code, kept.surroundings):
            try:
                yield
            except AgentError:
                raise
            except FAULTS as error:
                raise self.code.blame(error) from error

    # In the loop

    @contextmanager
    def at_work(self, memory: Memory, tape: Tape | None, single: bool) -> Iterator[None]:
        """Surround a call of the loop. Unless it is taped, the tables are read only at its end."""
        self.tape, self.single, self.acted, self._just_made = tape, single, False, False
        self.steps_done = 0
        with self._guarded(self.kept):
            try:
                with watching(lambda: self.steps_done):
                    yield
            except FAULTS:
                # Values that have run off to infinity can trip up code that is not to blame. With a history,
                # replay finds the step in which they did; a batch just counts the run as diverged.
                with suppress(*FAULTS):
                    self.mirror(memory)
                if not (self._staying and memory.values.status.diverged):
                    raise
            else:
                if tape is None:
                    self.mirror(memory)

    def traced_act(self, state: int) -> Any:
        """Call `act`, noting the line that it returns from. A faulty step is always redone singly."""

        def note(frame: FrameType, event: str, _value: Any) -> None:
            if event == "return" and frame.f_code.co_name == "act":
                self._returned_at = frame.f_lineno

        if sys.getprofile():
            return self.kept.user.act(state)
        sys.setprofile(note)
        try:
            return self.kept.user.act(state)
        finally:
            sys.setprofile(None)

    def illegal(self, chosen: Any) -> AgentError:
        message = f"act returned {chosen!r}, but an action is a whole number from 0 to {self.actions - 1}."
        return self.code.fault_in("act", message, self._returned_at if self.single else None)

    # Its tables

    @property
    def settings_read(self) -> set[str]:
        return set(vars(self.kept.given)) - {"_all"}

    def _table(self, name: str) -> Any:
        return getattr(self.kept.user, name, None)

    def _shape(self, name: str) -> tuple[int, ...]:
        return (self.states,) if name == "v" or self.learns_v else (self.states, self.actions)

    def _read(self, name: str) -> Floats:
        table, shape = self._table(name), self._shape(name)
        if table is None and name not in self.tables:
            return np.zeros(shape).ravel()
        try:
            return read_table(table, shape, self.blank[name]).ravel()
        except TableError as error:
            raise self.code.fault_with(name, f"self.{name} {error}.", self._just_made) from None

    def show(self, memory: Memory) -> None:
        """Mirror the tables outside the loop."""
        with self._guarded(self.kept):
            self.tape = None
            self.mirror(memory)
        if memory.values.status.diverged:
            name = "v" if self.learns_v else "q"
            raise self.code.fault_with(name, f"self.{name} must start with finite numbers.", just_made=True)

    def mirror(self, memory: Memory, source: Source | None = None) -> None:
        values, mirror = memory.values, memory.own
        new, z = (
            self._read("v" if self.learns_v else "q"),
            self._read("traces") if len(mirror.z) else mirror.z,
        )
        v = self._read("v") if len(mirror.v) else mirror.v
        if not all(np.abs(table).max() <= LARGEST for table in (new, z, v) if len(table)):
            values.status.diverged, values.status.fuel = True, 0
            return
        if source is not None and len(changed := np.flatnonzero(new != values.w)):
            self._record(values.w, new, z, changed.tolist(), source)
        values.w[:], mirror.z[:], mirror.v[:] = new, z, v

    def _record(self, old: Floats, new: Floats, z: Floats, changed: list[int], source: Source) -> None:
        """One update for all that a call changed, headed by the latest move's value or the largest change."""
        for i in changed:
            note_change(self.tape, i, z[i] if len(z) else 1.0, 0.0, 1.0, old[i], new[i])
        (state, action), columns = self.kept.last_move, len(old) // self.states
        head = state * columns + action % columns
        if head not in changed:
            head = max(changed, key=lambda i: abs(new[i] - old[i]))
        was, now = float(old[head]), float(new[head])
        close_update(self.tape, *divmod(head, columns), was, now, now - was, 1.0, now)
        mark_source(self.tape, source)

    def take_over(self, earlier: "Host", memory: Memory) -> None:
        """Start from the values in `memory`, which were carried over from another grid."""
        name = "v" if self.learns_v else "q"
        with self._guarded(self.kept), suppress(TypeError):  # a table that is worked out cannot be written
            write_table(self._table(name), memory.values.w.reshape(self._shape(name)), earlier._table(name))
        self.show(memory)

    # Being changed and copied

    def retune(self, old: Settings, new: Settings) -> None:
        """Pass on changed settings, also to the numbers that `__init__` copied or worked out from them."""
        changes = {name: value for name, value in vars(new).items() if value != getattr(old, name)}
        before, after = self._made(old).user, self._made(new).user
        _carry(before, after, self.kept.user, self.code.cls.__module__)
        given = self.kept.given
        given._all.update(changes)
        vars(given).update({name: value for name, value in changes.items() if name in vars(given)})

    def freeze(self) -> Frozen:
        with self._copying():
            return freeze(self.kept)

    @contextmanager
    def _copying(self) -> Iterator[None]:
        try:
            yield
        except FAULTS as error:
            message = f"Rewinding copies the agent, but it holds something that cannot be copied: {error}."
            raise self.code.fault_in("__init__", message) from error

    def thaw(self, frozen: Frozen) -> None:
        with self._copying():
            self.kept = thaw(frozen)


class Hosted(NamedTuple):
    """`memory.own`. An array is empty if the agent has no such table; V is here only beside a Q."""

    host: Host
    z: Floats
    v: Floats


# The rule that the loop calls. These two run at every step, so they call as little as they can.


def act(memory: Memory, settings: Parameters, state: int) -> tuple[int, bool]:
    host: Host = memory.own.host
    user, host.acted = host.kept.user, True
    chosen = host.traced_act(state) if host.single else user.act(state)
    try:
        action = operator.index(chosen)
    except TypeError:
        raise host.illegal(chosen) from None
    if not 0 <= action < host.actions:
        raise host.illegal(chosen)
    if host.tape is not None:
        host.mirror(memory, Source.OWN_ACT)
    try:
        row = read_row(user.q, state, host.actions, host.blank["q"])
        return action, row[action] < max(row)
    except (AttributeError, TypeError, LookupError, ValueError):  # no q, or one that `mirror` will refuse
        return action, False


def learn(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    host: Host = memory.own.host
    state, action, reward, next_state, _, terminated, truncated = t
    if not host.acted:  # the move was chosen for it, but it may count on `act` to finish an update
        act(memory, settings, state)
    host.acted, (user, _, _, last_move) = False, host.kept
    user.learn(state, action, reward, next_state, terminated, truncated)
    last_move[:], host.steps_done = (state, action), host.steps_done + 1
    if tape is not None:
        host.mirror(memory, Source.OWN_LEARN)


def _carry(before: Any, after: Any, live: Any, module: str, depth: int = 2) -> None:
    """Give `live` each number that differs between two new objects, made with the old and new settings."""
    for name in getattr(after, "__dict__", None) or getattr(after, "__slots__", ()):
        was, now = getattr(before, name, None), getattr(after, name, None)
        if isinstance(now, _SCALARS) and was != now:
            object.__setattr__(live, name, now)
        elif depth and type(now).__module__ == module and type(getattr(live, name, None)) is type(now):
            _carry(was, now, getattr(live, name), module, depth - 1)
