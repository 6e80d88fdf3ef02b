"""What the loop does only when it is being watched: follow cues, log moves and test breakpoints."""

from typing import NamedTuple

from tdsim.agents.memory import Memory, Parameters, Transition
from tdsim.agents.policy import favoured
from tdsim.core.arrays import Array
from tdsim.core.kernel import kernel, whole
from tdsim.core.outcomes import Outcomes
from tdsim.core.record import NOTHING, Record
from tdsim.core.tape import Tape, clear
from tdsim.engine.breakpoints import Trap, check

WAIT = -2  # in place of A′: put the update off until the next action is known


class Cue(Record):
    """The actions of one step, where they are not the agent's to choose (NOTHING where they are)."""

    action: int
    next_action: int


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


class Places(Record):
    first_cue: int  # the step that cues[0] is for
    logged: int
    keep_tape: bool


class Probe(NamedTuple):
    places: Places
    cues: Array
    log: Array
    trap: Trap


@kernel
def _judged(memory: Memory, state: int, action: int) -> tuple[int, bool]:
    return action, action >= 0 and favoured(memory.policy, memory.values, state) >> action & 1 == 0


@kernel
def cued_action(
    probe: Probe, memory: Memory, step: int, state: int, own: int, exploring: bool
) -> tuple[int, bool]:
    cued = probe.cues[step - probe.places.first_cue].action if len(probe.cues) else NOTHING
    return (own, exploring) if cued in (NOTHING, own) else _judged(memory, state, cued)


@kernel
def cued_next_action(
    probe: Probe, memory: Memory, step: int, state: int, truncated: bool
) -> tuple[int, bool]:
    cued = probe.cues[step - probe.places.first_cue].next_action if len(probe.cues) else NOTHING
    # After a truncation no next action will come, so there is nothing to wait for.
    return _judged(memory, state, NOTHING if truncated and cued == WAIT else cued)


@kernel
def after_step(
    probe: Probe,
    tape: Tape,
    memory: Memory,
    settings: Parameters,
    t: Transition,
    step: int,
    episode: int,
    world: Outcomes,
    row: int,
    explored: bool,
) -> None:
    places = probe.places
    if places.logged < len(probe.log):
        move = probe.log[places.logged]
        move.step, move.episode, move.state, move.action, move.reward = (
            step,
            episode + 1,
            t.state,
            t.action,
            t.reward,
        )
        move.next_state, move.next_action, move.explored = t.next_state, t.next_action, explored
        move.terminated, move.truncated = t.terminated, t.truncated
        move.landed, move.direction, move.gust = world.landed[row], world.direction[row], world.gust[row]
        places.logged += 1
    if probe.trap.conditions.armed:
        check(
            probe.trap, tape, memory.values, settings, step, t.next_state, whole(world.landed[row]), explored
        )
    if not places.keep_tape:
        clear(tape)
