"""Calling a user's `act` and `learn` from the loop, and noting what each call changed.

A small table is compared in full with the run's copy after each step. Of a large one only the latest states
are, and all of it now and then. If that finds other changes, the log has missed some: it is dropped, and such
steps are rewound by running the class again from the start.
"""

import operator
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from tdsim.agents.support.state import AgentState, Move, RuleSettings, StopReason, state_type, stop
from tdsim.agents.support.values import LARGEST, Values
from tdsim.core.errors import AgentError
from tdsim.core.python_view import python_view
from tdsim.core.tape import Source, Tape
from tdsim.engine.replay import apply_change
from tdsim.engine.step_log import StepLog
from tdsim.user_code.adapter import AgentAdapter
from tdsim.user_code.class_tables import TableError

CAREFUL_STEPS = 32  # a class's first updates, and the last steps of a long run, are looked at more closely
_IN_ACT, _IN_LEARN = Source.USER_ACT.value, Source.USER_LEARN.value

CallState = state_type("calls", "policy", "status")


class Calls:
    """The calls of one object in one run. With no `log`, as in a sweep, no step's changes are looked for."""

    def __init__(self, adapter: AgentAdapter, copies: dict[str, Values], log: StepLog | None) -> None:
        self.adapter, self._seen, self._log = adapter, adapter.code.seen, log
        self._copies, self._traced = tuple(copies.values()), "traces" in copies
        self._tables = [
            (number, adapter.tables[name], copies[name].w)
            for number, name in enumerate(copies)
            if name in adapter.tables
        ]
        self._tables.reverse()  # the traces first, since a change of a value shows its trace
        self._views, self._small = python_view(self._copies), False
        self.look_at_tables()
        self._q, self._columns = self._copies[0].w.data, len(self._copies[0].columns)
        self._changes: list[tuple[float, int, int, int]] = []  # as the fields of LoggedChange
        self._acted = self._explored = self.diverged = False
        self.tape: Tape | None = None
        self.careful_from = np.inf
        self.earlier: StepLog | None = None  # of the run that is being repeated, whose actions are taken

    def act(self, state: int) -> tuple[int, bool]:
        adapter = self.adapter
        chosen, self._acted = adapter.user.act(state), True
        try:
            action = operator.index(chosen)
        except TypeError:
            action = -1
        if not 0 <= action < adapter.actions:
            raise adapter.illegal_action(state, chosen)
        if self._log:
            if self.earlier:
                action = self.earlier.action_at(adapter.step, action)
            if self._seen.updates_in_act or self._seen.updates < CAREFUL_STEPS:
                self._compare(adapter.last_move[:1], self._small, _IN_ACT)
                self._seen.updates_in_act |= bool(self._changes)
            if self._columns > 1:
                row = self._q[state * self._columns : (state + 1) * self._columns]
                self._explored = row[action] < max(row)
        return action, self._explored

    def learn(self, move: Move) -> None:
        adapter, seen = self.adapter, self._seen
        state, action, reward, next_state, _, terminated, truncated, _ = move
        if not self._acted:  # the move was chosen for it, but it may count on `act` to finish an update
            self.act(state)
        adapter.user.learn(state, action, reward, next_state, terminated, truncated)
        near = {adapter.last_move[0], state, next_state}
        adapter.last_move = (state, action)
        self._acted = False
        if self._log:
            if self._small or self._worth_comparing_all(terminated or truncated):
                self._compare((state,), True, _IN_LEARN)
                if not self._small and any(
                    change[1] // self._columns not in near for change in self._changes
                ):
                    self._missed_changes()
                adapter.compared_at = adapter.step + 1
            else:
                self._compare(near, False, _IN_LEARN)
            if adapter.compared_at > adapter.step or not seen.changes_widely:
                self._log.append(adapter.step, action, self._explored, self._changes)
            seen.updates += bool(self._changes)
            self._changes.clear()
        adapter.step += 1

    def _worth_comparing_all(self, ended: bool) -> bool:
        seen, looked_at = self._seen, self.tape is not None or self.adapter.step >= self.careful_from
        return looked_at and (seen.changes_widely or ended or self.adapter.step < CAREFUL_STEPS)

    def _missed_changes(self) -> None:
        adapter = self.adapter
        if self._log and adapter.compared_at < adapter.step:
            self._log.forget(adapter.compared_at, adapter.step)
        self._seen.changes_widely = True

    def _compare(self, near: Collection[int], everywhere: bool, source: int) -> None:
        """Copy and note what a call changed, as one update that is headed by the latest move if it can be."""
        for number, table, copy in self._tables:
            try:
                changed = table.changed(copy, near, everywhere)
            except TableError as error:
                raise self._bad_table(table.attribute, error) from None
            if len(changed) > 1 and number == 0:
                state, action = self.adapter.last_move
                head = state * self._columns + action % self._columns
                if head not in changed:
                    head = max(changed, key=lambda i: abs(changed[i] - self._q[i]))
                changed = {head: changed[head]} | changed
            heads = source
            for index, new in changed.items():
                self._changes.append((new, index, number, heads))
                self.diverged |= not abs(new) <= LARGEST
                if self.tape or self.diverged:
                    apply_change(self._views, self._traced, number, index, new, heads, self.tape)
                else:
                    copy[index] = new
                heads = 0

    def compare_all(self) -> None:
        """Copy every value, between two steps."""
        for _, table, copy in self._tables:
            try:
                changed = table.changed(copy, (), True)
            except TableError as error:
                raise self._bad_table(table.attribute, error) from None
            values = np.array(list(changed.values()), float)
            if not np.abs(values).max(initial=0) <= LARGEST:
                stop(self._copies[0].status, StopReason.DIVERGED)
            elif changed:
                copy[list(changed)] = values
                if self._log and self.adapter.compared_at < self.adapter.step:
                    self._missed_changes()
        self.adapter.compared_at = self.adapter.step

    def write_all(self) -> None:
        """Give the object the run's values, where it has others."""
        for _, table, copy in self._tables:
            with suppress(TypeError):  # a table that is worked out cannot be written
                table.write(copy, self._seen.entries.get(table.attribute, (0, [])))
        self.adapter.compared_at = self.adapter.step

    @property
    def lacks_layout(self) -> bool:
        """Whether there are values to write into an empty dict, whose kind of keys has not been seen yet."""
        return any(
            table.is_empty and table.attribute not in self._seen.entries and (table.read() != copy).any()
            for _, table, copy in self._tables
        )

    def look_at_tables(self) -> None:
        """See how large they have grown, and how a dict is laid out, which a new object's does not show."""
        self._small = True
        for _, table, _ in self._tables:
            self._small &= table.is_small
            if table.attribute not in self._seen.entries and (entry := table.first_entry):
                self._seen.entries[table.attribute] = entry

    def _bad_table(self, attribute: str, error: TableError) -> AgentError:
        just_made = self.adapter.step == 0 and not self._acted
        return self.adapter.code.error_with(attribute, f"self.{attribute} {error}.", just_made)


def act(agent: AgentState, settings: RuleSettings, state: int) -> tuple[int, bool]:
    chosen: tuple[int, bool] = agent.calls.act(state)
    return chosen


def learn(agent: AgentState, settings: RuleSettings, move: Move, tape: Tape | None) -> None:
    agent.calls.learn(move)
    if agent.calls.diverged:
        stop(agent.status, StopReason.DIVERGED)
