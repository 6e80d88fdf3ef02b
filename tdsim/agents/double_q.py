"""Double Q-learning (§6.7)."""

from typing import NamedTuple

from tdsim.agents.agent import CONTROL, Agent
from tdsim.agents.memory import Memory, Parameters, Transition, Values
from tdsim.agents.one_step import FAMILY
from tdsim.agents.policy import greedy_set, pick
from tdsim.agents.targets import reward, show_candidates, terminal
from tdsim.agents.values import assign, entry, move_toward, step_size, value
from tdsim.core.kernel import kernel
from tdsim.core.streams import two_draws
from tdsim.core.tape import Role, Tape, close_update, mark_table, term


class Tables(NamedTuple):
    q1: Values
    q2: Values


def two_tables(states: int, actions: int, values: Values) -> Tables:
    return Tables(*(values._replace(w=values.w.copy(), counts=values.counts.copy()) for _ in range(2)))


@kernel
def double_q(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """On a coin's toss, move Q₁(S,A) toward R + γQ₂(S′, argmax Q₁(S′,·)), or the other way round.

    The agent acts on the mean of the two tables, and that is the Q on show.
    """
    coin, tie = two_draws(memory.planning)
    table = coin & 1
    learner, judge = (memory.own.q2, memory.own.q1) if table else (memory.own.q1, memory.own.q2)
    target = reward(t, tape)
    if t.terminated:
        target += terminal(settings.gamma, t.next_state, 1, tape)
    else:
        show_candidates(learner, t.next_state, tape)
        best = pick(greedy_set(learner, t.next_state), tie)
        target += term(
            tape, Role.VALUE, settings.gamma, value(judge, t.next_state, best), t.next_state, best, 1, 1.0
        )

    i = entry(learner, t.state, t.action)
    old = learner.w[i]
    move_toward(learner, settings, t.state, t.action, target, None)
    alpha = step_size(learner, settings, i)
    assign(memory.values, i, (learner.w[i] + judge.w[i]) / 2, alpha, 0.5, 0.0, tape)
    close_update(tape, t.state, t.action, old, target, target - old, alpha, learner.w[i])
    mark_table(tape, table)


DOUBLE_Q = Agent(
    name="double-q",
    title="Double Q-learning",
    family=FAMILY,
    section="6.7",
    summary="One table picks the best action, the other values it.",
    learn=double_q,
    learns="q",
    limit="optimal",
    uses=CONTROL,
    own=two_tables,
)
