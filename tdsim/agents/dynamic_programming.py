"""Dynamic programming (chapter 4): expected updates from the true model.

A step backs up one state and an episode is one sweep: the loop walks a cursor over the states, so of
the transition these rules read only `state` and, for the sweep's end, `terminated`.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from tdsim.agents.agent import Agent
from tdsim.agents.memory import Memory, Parameters, Transition, Values, spend
from tdsim.agents.policy import chance, epsilon_greedy, share
from tdsim.agents.targets import show_candidates
from tdsim.agents.values import assign, best_value, entry, value
from tdsim.core.arrays import Array, Floats
from tdsim.core.kernel import kernel
from tdsim.core.record import NOTHING, ActionSet, Record
from tdsim.core.tape import Role, Source, Tape, begin_branch, close_update, keep_branch, mark_source, term

# At γ = 1 a policy that never terminates has no values to settle on, so its evaluation must be cut off.
MOST_EVALUATION_SWEEPS = 1000


class Choice(Record):
    actions: ActionSet


class Phase(Record):
    improving: bool
    sweeps: int  # spent evaluating the present policy
    largest_change: float  # in this sweep


class Sweep(NamedTuple):
    previous: Values  # as the last sweep left them
    backups: Floats  # one per action of the state in hand
    policy: Array  # policy iteration's own
    phase: Phase


def first_sweep(states: int, actions: int, values: Values) -> Sweep:
    policy = Choice.many(states)
    policy["actions"] = (1 << actions) - 1
    previous = values._replace(w=values.w.copy(), counts=values.counts[:0])
    return Sweep(previous, np.zeros(actions), policy, Phase.one())


@kernel
def policy_evaluation(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """Iterative policy evaluation (§4.1): V(s) ← Σ π(a|s) Σ p(s′,r|s,a) [r + γV(s′)]."""
    pi, target = epsilon_greedy(memory, t.state, memory.now.epsilon), 0.0
    for action in range(len(memory.actions)):
        p = chance(memory, pi, action)
        target += p * _backup(memory, settings, t.state, action, p, False, tape)
    _replace(memory, t.state, NOTHING, target, tape)
    _end_step(memory, t)


@kernel
def value_iteration(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """Value iteration (§4.4): V(s) ← maxₐ Σ p(s′,r|s,a) [r + γV(s′)]."""
    _replace(memory, t.state, NOTHING, _best_backup(memory, settings, t.state, tape), tape)
    _end_step(memory, t)


@kernel
def q_policy_evaluation(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """For each action, Q(s,a) ← Σ p(s′,r|s,a) [r + γ Σ π(a′|s′) Q(s′,a′)]."""
    for action in range(len(memory.actions)):
        _replace(memory, t.state, action, _backup(memory, settings, t.state, action, 1.0, False, tape), tape)
    _end_step(memory, t)


@kernel
def q_value_iteration(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """For each action, Q(s,a) ← Σ p(s′,r|s,a) [r + γ max Q(s′,·)]."""
    for action in range(len(memory.actions)):
        _replace(memory, t.state, action, _backup(memory, settings, t.state, action, 1.0, True, tape), tape)
    _end_step(memory, t)


@kernel
def policy_iteration(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """Policy iteration (§4.3): evaluate until no value moves by more than θ, then one sweep makes π greedy.

    It starts from the random policy, and shares a tie equally.
    """
    phase, choice, old = memory.own.phase, memory.own.policy[t.state], value(memory.values, t.state, NOTHING)
    if phase.improving:
        best, choice.actions = _best_backup(memory, settings, t.state, tape), 0
        for action in range(len(memory.actions)):
            choice.actions |= int(memory.own.backups[action] == best) << action
        close_update(tape, t.state, NOTHING, old, best, best - old, 0.0, old)
        mark_source(tape, Source.IMPROVED)
    else:
        target = 0.0
        for action in range(len(memory.actions)):
            p = share(choice.actions, action)
            target += p * _backup(memory, settings, t.state, action, p, False, tape)
        _replace(memory, t.state, NOTHING, target, tape)
        phase.largest_change = max(phase.largest_change, abs(target - old))
    if t.terminated:
        settled = phase.largest_change <= settings.theta or phase.sweeps + 1 >= MOST_EVALUATION_SWEEPS
        phase.sweeps = 0 if phase.improving else phase.sweeps + 1
        phase.improving, phase.largest_change = settled and not phase.improving, 0.0
    _end_step(memory, t)


@kernel
def _backup(
    memory: Memory,
    settings: Parameters,
    state: int,
    action: int,
    weight: float,
    best: bool,
    tape: Tape | None,
) -> float:
    """Σ p(s′,r|s,a) [r + γV(s′)]. `weight` is what the caller will count it for, and is only noted."""
    model: Any = memory.model
    values = memory.own.previous if settings.two_array else memory.values
    pair, total = state * len(memory.actions) + action, 0.0
    begin_branch(tape, action)
    for row in range(model.first[pair], model.first[pair + 1]):
        p, r, after = model.probability[row], model.reward[row], int(model.next_state[row])
        term(tape, Role.REWARD, weight * p, r, state, action, 1, p)
        role, v = Role.TERMINAL, 0.0
        if not model.terminated[row]:
            role, v = Role.BEST if best else Role.VALUE, _worth(memory, values, after, best, tape)
        term(tape, role, weight * p * settings.gamma, v, after, NOTHING, 1, p)
        total += p * (r + settings.gamma * v)
    term(tape, Role.CANDIDATE, 0.0, total, state, action, 0, weight)
    spend(values, 2)
    return total


@kernel
def _worth(memory: Memory, values: Values, state: int, best: bool, tape: Tape | None) -> float:
    """V(s′): as stored or, from Q, the best action's value or the policy's average."""
    if len(values.columns) == 1:
        return value(values, state, NOTHING)
    if best:
        show_candidates(values, state, tape)
        return best_value(values, state)
    pi, total = epsilon_greedy(memory, state, memory.now.epsilon), 0.0
    for action in range(len(memory.actions)):
        p, q = chance(memory, pi, action), value(values, state, action)
        term(tape, Role.CANDIDATE, 0.0, q, state, action, 1, p)
        total += p * q
    return total


@kernel
def _best_backup(memory: Memory, settings: Parameters, state: int, tape: Tape | None) -> float:
    backups, best = memory.own.backups, 0
    for action in range(len(memory.actions)):
        backups[action] = _backup(memory, settings, state, action, 1.0, False, tape)
        if backups[action] > backups[best]:
            best = action
    keep_branch(tape, best)
    return float(backups[best])


@kernel
def _replace(memory: Memory, state: int, action: int, target: float, tape: Tape | None) -> None:
    i = entry(memory.values, state, action)
    old = memory.values.w[i]
    assign(memory.values, i, target, 1.0, 1.0, 0.0, tape)
    close_update(tape, state, action, old, target, target - old, 1.0, memory.values.w[i])


@kernel
def _end_step(memory: Memory, t: Transition) -> None:
    if t.terminated:
        for i in range(len(memory.values.w)):
            memory.own.previous.w[i] = memory.values.w[i]


@kernel
def move_cursor(memory: Memory, settings: Parameters, state: int) -> tuple[int, bool]:
    """A sweep has one action: on to the next state."""
    return 0, False


def _sweeper(
    learn: Callable[..., None],
    title: str,
    section: str,
    summary: str,
    learns: Literal["q", "v"],
    *uses: str,
    own_policy: Callable[[Memory], Any] | None = None,
) -> Agent:
    return Agent(
        name=learn.__name__.replace("_", "-"),
        title=title,
        family="Dynamic programming",
        section=section,
        summary=summary,
        learn=learn,
        learns=learns,
        limit="policy" if "policy" in uses else "optimal",
        uses=("gamma", "sweep", "init", *uses),
        sweeps=True,
        own=first_sweep,
        own_policy=own_policy,
        act=move_cursor,
    )


POLICY_EVALUATION = _sweeper(
    policy_evaluation,
    "Policy evaluation",
    "4.1",
    "Sweeps out a fixed policy's state values.",
    "v",
    "policy",
    "epsilon",
)
VALUE_ITERATION = _sweeper(
    value_iteration, "Value iteration", "4.4", "Sweeps out the optimal state values.", "v"
)
Q_POLICY_EVALUATION = _sweeper(
    q_policy_evaluation,
    "Q-policy evaluation",
    "4.1",
    "Sweeps out a fixed policy's action values.",
    "q",
    "policy",
    "epsilon",
)
Q_VALUE_ITERATION = _sweeper(
    q_value_iteration, "Q-value iteration", "4.4", "Sweeps out the optimal action values.", "q"
)
POLICY_ITERATION = _sweeper(
    policy_iteration,
    "Policy iteration",
    "4.3",
    "Evaluates its policy, makes it greedy, and repeats.",
    "v",
    "theta",
    own_policy=lambda memory: memory.own.policy["actions"],
)
