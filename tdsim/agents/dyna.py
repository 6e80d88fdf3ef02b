"""Dyna (§8.2, 8.3): Q-learning on real moves, and on moves replayed from a model."""

import math
from typing import NamedTuple

from tdsim.agents.agent import CONTROL, Agent
from tdsim.agents.memory import Memory, Parameters, Transition, Values, spend
from tdsim.agents.one_step import q_learning
from tdsim.agents.policy import pick
from tdsim.agents.targets import best_next, reward
from tdsim.agents.values import entry, move_toward
from tdsim.core.arrays import Array
from tdsim.core.kernel import kernel, whole
from tdsim.core.record import NOTHING, ActionSet, Record, State
from tdsim.core.streams import scaled, two_draws
from tdsim.core.tape import Role, Source, Tape, mark_source, term

FAMILY = "Planning with a model"


class LastSeen(Record):
    """What followed a pair when it was last tried."""

    reward: float
    time: int
    next_state: State
    terminated: bool


class Known(Record):
    """Row i holds the actions modelled in state i, and the i-th state to have been discovered."""

    actions: ActionSet
    discovered: State


class Tally(Record):
    time: int
    states: State


class Model(NamedTuple):
    pairs: Array
    known: Array
    tally: Tally


def empty_model(states: int, actions: int, values: Values) -> Model:
    return Model(LastSeen.many(states * actions), Known.many(states + 1), Tally.one())


@kernel
def store(seen: LastSeen, t: Transition) -> None:
    seen.reward, seen.next_state, seen.terminated = t.reward, t.next_state, t.terminated


@kernel
def imagine(seen: LastSeen, state: int, action: int) -> Transition:
    return Transition(
        whole(state), action, seen.reward, whole(seen.next_state), NOTHING, seen.terminated, False
    )


@kernel
def _observe(model: Model, values: Values, t: Transition) -> None:
    if model.known[t.state].actions == 0:
        model.known[model.tally.states].discovered = t.state
        model.tally.states += 1
    model.known[t.state].actions |= 1 << t.action
    model.tally.time += 1
    seen = model.pairs[entry(values, t.state, t.action)]
    store(seen, t)
    seen.time = model.tally.time


@kernel
def _plan(memory: Memory, settings: Parameters, bonus: bool, tape: Tape | None) -> None:
    """Replay a known action in a known state, both drawn at random, `planning_steps` times."""
    model, values = memory.own, memory.values
    for _ in range(settings.planning_steps):
        where, which = two_draws(memory.planning)
        state = model.known[scaled(where, model.tally.states)].discovered
        action = pick(model.known[state].actions, which)
        seen = model.pairs[entry(values, state, action)]
        t = imagine(seen, state, action)
        target = reward(t, tape)
        if bonus:
            target += term(
                tape,
                Role.BONUS,
                settings.kappa,
                math.sqrt(model.tally.time - seen.time),
                state,
                action,
                1,
                1.0,
            )
        move_toward(
            values, settings, state, action, target + best_next(values, settings.gamma, t, tape), tape
        )
        mark_source(tape, Source.PLANNED)
    spend(values, 2 * settings.planning_steps)


@kernel
def dyna_q(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """Dyna-Q (§8.2): learn from the move, put it in a last-seen model, then plan."""
    q_learning(memory, settings, t, tape)
    _observe(memory.own, memory.values, t)
    _plan(memory, settings, False, tape)


@kernel
def dyna_q_plus(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """Dyna-Q+ (§8.3): planning adds κ√τ to the reward of a pair last tried τ steps ago.

    An action not yet tried in a known state is modelled as staying put for 0, as of the run's start.
    """
    q_learning(memory, settings, t, tape)
    _observe(memory.own, memory.values, t)
    known = memory.own.known[t.state]
    for action in range(len(memory.actions)):
        if known.actions >> action & 1 == 0:
            memory.own.pairs[entry(memory.values, t.state, action)].next_state = t.state
            known.actions |= 1 << action
    _plan(memory, settings, True, tape)


DYNA_Q = Agent(
    name="dyna-q",
    title="Dyna-Q",
    family=FAMILY,
    section="8.2",
    summary="Q-learning that also replays remembered moves.",
    learn=dyna_q,
    learns="q",
    limit="optimal",
    uses=(*CONTROL, "planning_steps"),
    own=empty_model,
)
DYNA_Q_PLUS = Agent(
    name="dyna-q-plus",
    title="Dyna-Q+",
    family=FAMILY,
    section="8.3",
    summary="Dyna-Q with a bonus for moves long untried.",
    learn=dyna_q_plus,
    learns="q",
    limit="optimal",
    uses=(*CONTROL, "planning_steps", "kappa"),
    own=empty_model,
)
