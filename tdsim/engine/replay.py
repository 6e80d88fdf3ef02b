"""Replaying the steps of a user's code from its log, through the same loop as any rule."""

from typing import Any

import numpy as np

from tdsim.agents.support.state import AgentState, Move, RuleSettings, count_work, state_type
from tdsim.agents.support.values import Values, write
from tdsim.core.arrays import Array
from tdsim.core.errors import RunError
from tdsim.core.kernel import as_int64, kernel
from tdsim.core.record import Record
from tdsim.core.tape import Source, Tape, begin_update, latest_update
from tdsim.engine.loop import loop_for
from tdsim.engine.loop_caller import Limits
from tdsim.engine.probe import Probe
from tdsim.engine.run import Run
from tdsim.engine.step_log import StepLog


class Position(Record):
    step: int
    change: int


@kernel
def apply_change(
    tables: tuple[Values, ...],
    traced: bool,
    table: int,
    index: int,
    new: float,
    source: int,
    tape: Tape | None,
) -> None:
    """Set one value. Only the first table's changes are updates. If `traced`, the last table holds traces."""
    values = tables[table]
    old, columns = values.w[index], len(values.columns)
    if table > 0:
        write(values, index, new, 1.0, 0.0, 0.0, None)
        return
    if tape is not None and source != Source.REAL.value:
        begin_update(tape, table, index // columns, index % columns, old, new, new - old)
        row = latest_update(tape)
        row.source, row.alpha, row.new = source, 1.0, new
    write(values, index, new, 1.0, new - old, tables[-1].w[index] if traced else 1.0, tape)


@kernel
def replay_action(agent: AgentState, settings: RuleSettings, state: int) -> tuple[int, bool]:
    step = agent.steps[agent.position.step]
    return as_int64(step.action), step.explored


@kernel
def replay_changes(agent: AgentState, settings: RuleSettings, move: Move, tape: Tape | None) -> None:
    position = agent.position
    end = as_int64(agent.steps[position.step].changes_end)
    for i in range(position.change, end):
        change = agent.changes[i]
        table, index = as_int64(change.table), as_int64(change.index)
        apply_change(agent.tables, agent.traced, table, index, change.value, as_int64(change.source), tape)
    count_work(agent.status, end - position.change)
    position.step, position.change = position.step + 1, end


_ReplayState = state_type("tables", "traced", "steps", "changes", "moves", "position", "policy", "status")


class ReplayRun(Run):
    """A run of an agent whose tables are all ValueTables, and whose steps are in the log."""

    log: StepLog

    @property
    def widest_update(self) -> int:
        return len(self.values.w)

    def _rule(self) -> tuple[Any, ...]:
        return replay_changes, replay_action, False

    def _logged(self, first: int, last: int) -> tuple[Array, Array, Array | None]:
        """The steps, their changes and, if the world's answers are not to be drawn again, those too."""
        return *self.log.read(first, last), None

    def advance(self, limits: Limits, tape: Tape | None = None, probe: Probe | None = None) -> None:
        first, tables = self.clock.steps, tuple(self.parts[table] for table in self.agent.tables)
        steps, changes, moves = self._logged(first, limits.last_step)
        if not _fits(steps, changes, tables, self.world.actions):
            raise RunError(f"The log of step {first + 1:,} is damaged: it does not fit {self.level.name}.")
        state = _ReplayState(
            tables,
            self.agent.has_traces,
            steps,
            changes,
            moves,
            Position.one(),
            self.state.policy,
            self.state.status,
        )
        recipe = self.recipe(loop_for, tape, probe)
        self._call_loop(recipe, state, limits._replace(last_step=first + len(steps)), tape, probe)


def _fits(steps: Array, changes: Array, tables: tuple[Values, ...], actions: int) -> bool:
    """Whether every action and index of a log is in range. Read as unsigned, a negative one is too large."""
    sizes = np.array([*(len(values.w) for values in tables), 0], np.uint32)  # any other table has no room
    room = sizes.take(changes["table"].view(np.uint8), mode="clip")
    inside = changes["index"].view(np.uint32) < room
    return bool(inside.all() and steps["action"].view(np.uint8).max() < actions)
