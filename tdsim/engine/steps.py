"""One step and its updates, read off the tape. Every number here is one that the rule recorded."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tdsim.core.arrays import Array, Floats
from tdsim.core.record import NOTHING
from tdsim.core.rows import Rows
from tdsim.core.settings import Settings
from tdsim.core.tape import Role, Source
from tdsim.engine.probe import WAIT
from tdsim.engine.recorder import MOST_UPDATES, Recorder
from tdsim.engine.run import Run

_ROLES = tuple(Role)  # indexing is ten times quicker than Role()


class Term(NamedTuple):
    """A part of a target, which is the sum of weight × value over its terms. See `Role`."""

    role: Role
    weight: float
    value: float
    state: int | None
    action: int | None
    depth: int  # moves from the updated state
    probability: float
    branch: int | None  # dynamic programming: the action, in the updated state, that it lies under


class Change(NamedTuple):
    """One weight changing, by α(δ + c)z − αcx, where c is the update's `correction`."""

    state: int | None  # None if the weight belongs to a feature, not to one state
    action: int | None
    feature: int
    z: float  # the trace; without traces the feature's value, and for Double Q's mean ½
    x: float  # true online methods only
    alpha: float
    old: float
    new: float

    @property
    def amount(self) -> float:
        return self.new - self.old


class _Rows(NamedTuple):
    updates: Array
    terms: Array
    changes: Array
    late: int
    columns: int
    tabular: bool
    sweeps: bool

    def term(self, *row: Any) -> Term:
        role, weight, value, state, action, depth, p, branch = row
        if self.columns == 1 and not self.sweeps and role != Role.REWARD:
            action = NOTHING
        return Term(_ROLES[role], weight, value, _some(state), _some(action), depth, p, _some(branch))

    def change(self, index: int, *numbers: float) -> Change:
        feature, action = divmod(index, self.columns)
        state = feature if self.tabular else None
        return Change(state, action if self.columns > 1 else None, feature, *numbers)

    def update(self, i: int) -> "Update":
        source, state, action, *numbers, table, cut, terms_end, changes_end = self.updates[i].item()
        terms, changes = self.updates[i - 1].item()[-2:] if i else (0, 0)
        old, target, delta, alpha, new, correction = numbers
        pair = state, action if self.columns > 1 else None
        worth = old, target, delta, alpha, new, correction
        spans = slice(terms, terms_end), slice(changes, changes_end)
        return Update(Source(source), *pair, *worth, _some(table), cut, i < self.late, self, *spans)


@dataclass(frozen=True)
class Update:
    source: Source
    state: int
    action: int | None  # None where V is learned
    old: float
    target: float
    delta: float
    alpha: float
    new: float
    correction: float  # true online methods: V − V_old
    table: int | None  # Double Q: 0 or 1. `old` and `new` are that table's, the changes are the mean's
    traces_cut: bool
    late: bool  # it belongs to the move before, which was waiting for this one's action
    _rows: _Rows = field(repr=False, compare=False)
    _terms: slice = field(repr=False, compare=False)
    _changes: slice = field(repr=False, compare=False)

    @cached_property
    def terms(self) -> Rows[Term]:
        return Rows(self._rows.terms[self._terms], self._rows.term)

    @cached_property
    def changes(self) -> Rows[Change]:
        """Every weight that the update wrote, once each, largest z first."""
        written = self._rows.changes[self._changes]
        if len(written) > 1:
            written = _merged(written)
            written = written[np.argsort(-np.abs(written["z"]), kind="stable")]
        return Rows(written, self._rows.change)


def _merged(changes: Array) -> Array:
    """One row for each weight: the true online methods write some twice."""
    changes = changes[np.argsort(changes["index"], kind="stable")]
    ends = np.flatnonzero(np.append(changes["index"][1:] != changes["index"][:-1], True))
    if len(ends) == len(changes):
        return changes
    merged, starts = changes[ends], np.append(0, ends[:-1] + 1)
    merged["old"] = changes["old"][starts]
    for name in ("z", "x"):
        merged[name] = np.add.reduceat(changes[name], starts)
    return merged


@dataclass(frozen=True)
class Step:
    """A move and what was learned from it. For dynamic programming, one state's backup."""

    number: int  # from 1
    episode: int  # from 1
    state: int
    action: int | None  # None for dynamic programming
    reward: float
    next_state: int
    next_action: int | None  # None unless the agent has already chosen it
    terminated: bool
    truncated: bool
    explored: bool  # the action was not greedy
    landed: int  # the cell entered; a cliff or a teleport then sends the agent on to `next_state`
    direction: int | None  # the action whose move was really made; None if a slip left it in place
    gust: int
    waiting: bool  # its update is put off until the next action is known
    update_count: int  # only the first 100,000 are in `updates`
    settings: Settings = field(repr=False, compare=False)  # as they were when it was made
    _rows: _Rows = field(repr=False, compare=False)

    @cached_property
    def updates(self) -> Rows[Update]:
        indexes = np.arange(len(self._rows.updates)).view([("index", np.intp)])
        return Rows(indexes, self._rows.update)

    def undo_after(self, update: int, w: Floats) -> None:
        """Take back, in a copy of the weights, every change made after `updates[update]` (-1: all)."""
        later = self._rows.changes[self._rows.updates[update].changes_end if update >= 0 else 0 :][::-1]
        w[later["index"]] = later["old"]  # of repeated indexes the last is assigned, which is the earliest


def read_step(recorder: Recorder, run: Run) -> Step:
    head, values, sweeps = recorder.tape.head, run.memory.values, run.agent.sweeps
    counts = min(head.updates, MOST_UPDATES), head.terms, head.changes
    updates, terms, changes = (
        rows[:count].copy() for rows, count in zip(recorder.tape[1:], counts, strict=True)
    )
    rows = _Rows(
        updates, terms, changes, recorder.late_updates, len(values.columns), values.features is None, sweeps
    )
    (
        number,
        episode,
        state,
        action,
        reward,
        after,
        next_action,
        terminated,
        truncated,
        explored,
        landed,
        direction,
        gust,
    ) = recorder.log[0].item()
    return Step(
        number=number,
        episode=episode,
        state=state,
        action=None if sweeps else action,
        reward=reward,
        next_state=after,
        next_action=_some(next_action),
        terminated=terminated,
        truncated=truncated,
        explored=explored,
        landed=landed,
        direction=None if sweeps else _some(direction),
        gust=gust,
        waiting=next_action == WAIT,
        update_count=head.updates,
        settings=recorder.settings,
        _rows=rows,
    )


def _some(index: int) -> int | None:
    return None if index < 0 else index
