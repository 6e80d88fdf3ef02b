"""What the loop does only when it is observed: take forced actions, log moves and test breakpoints."""

from typing import NamedTuple

from tdsim.agents.support.policy import contains, favoured
from tdsim.agents.support.state import AgentState, Move, RuleSettings
from tdsim.core.arrays import Array
from tdsim.core.kernel import as_int64, kernel
from tdsim.core.outcomes import Outcomes
from tdsim.core.record import NOTHING, Action, Record
from tdsim.core.tape import Tape, clear_tape
from tdsim.engine.breakpoints import BreakpointState, check

WAIT = -2  # in place of A′: put the update off until the next action is known


class ForcedAction(Record):
    """The actions of one step, where they are not the agent's to choose (NOTHING where they are)."""

    action: Action
    next_action: Action


class MoveRow(Record):
    step: int
    episode: int
    state: int
    action: int
    reward: float
    next_state: int
    next_action: int
    terminated: bool
    truncated: bool
    explored: bool
    landed: int
    direction: int
    gust: int


class Cursor(Record):
    first_forced: int  # the step that `forced[0]` is for
    logged: int
    noted: int  # entries of `taken`
    left_open: bool  # whether the last of them lacks its A′
    keep_tape: bool


class Probe(NamedTuple):
    cursor: Cursor
    forced: Array
    log: Array
    taken: Array  # of ForcedAction: the run's own actions, for others to repeat
    breakpoint: BreakpointState


@kernel
def _with_exploring(agent: AgentState, state: int, action: int) -> tuple[int, bool]:
    return action, action >= 0 and not contains(favoured(agent.policy, state), action)


@kernel
def forced_action(
    probe: Probe, agent: AgentState, step: int, state: int, chosen: int, exploring: bool
) -> tuple[int, bool]:
    forced = probe.forced[step - probe.cursor.first_forced].action if len(probe.forced) else NOTHING
    return (chosen, exploring) if forced in (NOTHING, chosen) else _with_exploring(agent, state, forced)


@kernel
def _forced_next(probe: Probe, step: int, truncated: bool) -> int:
    forced = probe.forced[step - probe.cursor.first_forced].next_action if len(probe.forced) else NOTHING
    # After a truncation no next action will come, so there is nothing to wait for.
    return NOTHING if truncated and forced == WAIT else forced


@kernel
def forced_next_action(
    probe: Probe, agent: AgentState, step: int, state: int, truncated: bool
) -> tuple[int, bool]:
    return _with_exploring(agent, state, _forced_next(probe, step, truncated))


@kernel
def note_actions(probe: Probe, step: int, action: int, next_action: int, truncated: bool) -> None:
    """An A′ that was not chosen at the time is the next step's action, unless the episode was cut short.

    After a move by hand, whoever repeats it waits for A′ too.
    """
    cursor, noted = probe.cursor, probe.cursor.noted
    if noted < len(probe.taken):
        if cursor.left_open:
            probe.taken[noted - 1].next_action = action
        if _forced_next(probe, step, truncated) == WAIT:
            next_action = WAIT
        probe.taken[noted].action, probe.taken[noted].next_action = action, next_action
        cursor.noted, cursor.left_open = noted + 1, next_action == NOTHING and not truncated


@kernel
def after_step(
    probe: Probe,
    tape: Tape,
    settings: RuleSettings,
    move: Move,
    step: int,
    episode: int,
    world: Outcomes,
    row: int,
    explored: bool,
) -> None:
    cursor, landed = probe.cursor, as_int64(world.landed[row])
    if cursor.logged < len(probe.log):
        entry = probe.log[cursor.logged]
        entry.step, entry.episode, entry.state, entry.action = step, episode + 1, move.S, move.A
        entry.reward, entry.next_state, entry.next_action = move.R, move.next_S, move.next_A
        entry.terminated, entry.truncated, entry.explored = move.terminated, move.truncated, explored
        entry.landed, entry.direction, entry.gust = landed, world.direction[row], world.gust[row]
        cursor.logged += 1
    if probe.breakpoint.conditions.armed:
        check(probe.breakpoint, tape, settings.gamma, step, move.next_S, landed, explored)
    if not cursor.keep_tape:
        clear_tape(tape)
