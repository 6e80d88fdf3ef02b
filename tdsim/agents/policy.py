"""Choosing actions, and the chance of each choice. A set of actions is a bit mask."""

import math
from typing import NamedTuple

import numpy as np

from tdsim.agents.memory import Memory, Parameters, Values
from tdsim.agents.values import best_value, value
from tdsim.core.arrays import Integers
from tdsim.core.kernel import kernel, whole
from tdsim.core.streams import scaled, two_draws, uniform

MOST_ACTIONS = 9
_IN_SET = np.arange(1 << MOST_ACTIONS)[:, None] >> np.arange(MOST_ACTIONS) & 1
_SIZE = _IN_SET.sum(axis=1).astype(np.uint8)
_MEMBERS = np.argsort(1 - _IN_SET, axis=1, kind="stable").astype(np.uint8)

# Sets of up to four divide twelve evenly, so the draw can be scaled without waiting to know the set.
_BY_TWELFTH = np.take_along_axis(_MEMBERS[:16], np.arange(12) * _SIZE[:16, None] // 12, axis=1)


@kernel
def pick(actions: int, draw: int) -> int:
    """One of a set of actions, each as likely. Every tie is broken here."""
    if actions < len(_BY_TWELFTH):
        return whole(_BY_TWELFTH[actions, scaled(draw, 12)])
    return whole(_MEMBERS[actions, scaled(draw, whole(_SIZE[actions]))])


@kernel
def share(actions: int, action: int) -> float:
    """The chance that `pick` returns `action`."""
    return (actions >> action & 1) / whole(_SIZE[actions])


@kernel
def greedy_set(values: Values, state: int) -> int:
    """The actions tied for the largest value."""
    best, tied = best_value(values, state), 0
    for action in range(len(values.columns)):
        tied |= whole(value(values, state, action) >= best) << action
    return tied


@kernel
def favoured(fixed: Integers | None, values: Values, state: int) -> int:
    """The actions taken when not exploring: a fixed policy's if there is one, else the greedy ones."""
    if fixed is None:
        return greedy_set(values, state)
    return whole(fixed[state])


class Policy(NamedTuple):
    """π(·|S) in one state: ε-greedy, or softmax if `temperature` is not 0."""

    state: int
    greedy: int
    epsilon: float
    temperature: float
    best: float
    total: float


@kernel
def epsilon_greedy(memory: Memory, state: int, epsilon: float) -> Policy:
    return Policy(state, favoured(memory.policy, memory.values, state), epsilon, 0.0, 0.0, 0.0)


@kernel
def behaviour(memory: Memory, settings: Parameters, state: int) -> Policy:
    """The policy by which the agent acts."""
    if not settings.softmax:
        return epsilon_greedy(memory, state, memory.now.epsilon)
    best, total = best_value(memory.values, state), 0.0
    for action in range(len(memory.actions)):
        total += math.exp((value(memory.values, state, action) - best) / settings.temperature)
    return Policy(state, 0, 0.0, settings.temperature, best, total)


@kernel
def chance(memory: Memory, pi: Policy, action: int) -> float:
    """π(a|S)."""
    if pi.temperature > 0.0:
        return math.exp((value(memory.values, pi.state, action) - pi.best) / pi.temperature) / pi.total
    return pi.epsilon / len(memory.actions) + (1.0 - pi.epsilon) * share(pi.greedy, action)


@kernel
def choose(memory: Memory, settings: Parameters, state: int) -> tuple[int, bool]:
    """Draw an action from the behaviour policy, and say whether it is exploratory (not greedy)."""
    greedy = favoured(memory.policy, memory.values, state)
    if settings.softmax:
        pi, left, action = behaviour(memory, settings, state), uniform(memory.choice), 0
        while action < len(memory.actions) - 1:
            left -= chance(memory, pi, action)
            if left < 0.0:
                break
            action += 1
    else:
        whether, which = two_draws(memory.choice)
        explore = whether < memory.now.epsilon * 2.0**32
        action = pick((1 << len(memory.actions)) - 1 if explore else greedy, which)
    return action, greedy >> action & 1 == 0
