"""Choosing actions, and the probability of each choice. A set of actions is a bit mask."""

import math
from typing import NamedTuple

import numpy as np

from tdsim.agents.support.state import AgentState, RuleSettings
from tdsim.agents.support.tables import Context, GivenTable, Table
from tdsim.agents.support.ucb import upper_confidence_set
from tdsim.agents.support.values import Values, max_value, value
from tdsim.core.arrays import Array, Flags, Floats, Integers, action_flags, action_sets, frozen, row_max
from tdsim.core.kernel import as_int64, kernel
from tdsim.core.record import Record
from tdsim.core.setting_table import SettingTable
from tdsim.core.streams import Stream, below, two_draws, uniform

MOST_ACTIONS = 9
_IN_SET = np.arange(1 << MOST_ACTIONS)[:, None] >> np.arange(MOST_ACTIONS) & 1
_SIZE = _IN_SET.sum(axis=1).astype(np.uint8)
_MEMBERS = np.argsort(1 - _IN_SET, axis=1, kind="stable").astype(np.uint8)

# Sets of up to four divide twelve evenly, so the draw can be scaled without waiting to know the set.
# For each twelfth, one word then holds the action that it picks from each of the 16 sets, in two bits each.
_SMALL_SETS = 16
_PICKED = np.take_along_axis(_MEMBERS[:_SMALL_SETS], np.arange(12) * _SIZE[:_SMALL_SETS, None] // 12, axis=1)
_BY_TWELFTH = 4 ** np.arange(_SMALL_SETS) @ _PICKED


class Exploration(Record):
    epsilon: float  # after any decay


class Policy(NamedTuple):
    """What an agent chooses its actions by. The engine makes it from `Agent.policy`."""

    values: Values  # it favours the actions that are largest here,
    action_sets: Integers | None  # unless it has a set of actions for each state
    shares: Floats | None  # (states × actions,) for a given policy whose actions are not equally likely
    tries: Array | None  # (states × actions,) of `ucb.Tries`, if it explores by UCB
    actions: tuple[int, ...]
    exploration: Exploration
    stream: Stream


class ActionSetTable(Table):
    """A policy as a set of actions for each state. It starts with all of them, as the random policy."""

    def make(self, context: Context) -> Integers:
        return _all_actions(context)

    def is_valid(self, part: Integers, context: Context) -> bool:
        return bool(part.min() > 0 and part.max() < 1 << context.world.actions)

    def read(self, part: Integers, context: Context) -> Flags:
        return action_flags(part, context.world.actions)


def _all_actions(context: Context) -> Integers:
    return np.full(len(context.world.live), (1 << context.world.actions) - 1, np.uint16)


def spread_over(favoured: Flags, epsilon: float) -> Floats:
    """(states, actions) the chances of an ε-greedy policy that favours these actions."""
    shares = favoured / favoured.sum(axis=-1, keepdims=True)
    return np.asarray(epsilon / favoured.shape[-1] + (1 - epsilon) * shares)


class FixedPolicy(NamedTuple):
    action_sets: Integers  # the actions that it can take in each state
    shares: Floats | None  # (states × actions,) their probabilities, unless those are equal in every state


def fixed_policy(setting: str | SettingTable, context: Context) -> FixedPolicy:
    """The policy that a setting names or holds."""
    if not isinstance(setting, SettingTable):
        sets = _all_actions(context) if setting == "random" else action_sets(context.optimal_actions())
        return FixedPolicy(frozen(sets), None)
    pi = setting.arrays["per_action"]
    equal = ((pi == 0) | (pi == row_max(pi)[:, None])).all()
    return FixedPolicy(frozen(action_sets(pi > 0)), None if equal else frozen(pi.flatten()))


FIXED_POLICY = GivenTable(
    "fixed_policy", "fixed_policy", initial=lambda context: fixed_policy(context.settings.policy, context)
)


@kernel
def pick(actions: int, draw: int) -> int:
    """One of a set of actions, each as likely. Every tie is broken here."""
    if actions < _SMALL_SETS:
        return as_int64(_BY_TWELFTH[below(draw, 12)]) >> 2 * actions & 3
    return as_int64(_MEMBERS[actions, below(draw, as_int64(_SIZE[actions]))])


@kernel
def contains(actions: int, action: int) -> bool:
    return actions >> action & 1 == 1


@kernel
def greedy_set(values: Values, state: int) -> int:
    """The actions tied for the largest value."""
    best, tied = max_value(values, state), 0
    for action in range(len(values.columns)):
        tied |= as_int64(value(values, state, action) >= best) << action
    return tied


@kernel
def _favoured(action_sets: Integers | None, values: Values, state: int) -> int:
    if action_sets is None:
        return greedy_set(values, state)
    return as_int64(action_sets[state])


@kernel
def favoured(policy: Policy, state: int) -> int:
    """The actions taken when not exploring."""
    return _favoured(policy.action_sets, policy.values, state)


class Distribution(NamedTuple):
    """π(·|S) in one state: ε-greedy, or softmax if `temperature` is not 0."""

    state: int
    greedy: int
    epsilon: float
    temperature: float
    best: float
    total: float


@kernel
def epsilon_greedy(policy: Policy, state: int, epsilon: float) -> Distribution:
    return Distribution(state, favoured(policy, state), epsilon, 0.0, 0.0, 0.0)


@kernel
def behaviour(policy: Policy, settings: RuleSettings, state: int) -> Distribution:
    """The distribution by which the agent acts."""
    if _is_given(policy.tries):
        hopeful = upper_confidence_set(policy.tries, policy.values, settings.c, state)
        return Distribution(state, hopeful, 0.0, 0.0, 0.0, 0.0)
    if not settings.softmax:
        return epsilon_greedy(policy, state, policy.exploration.epsilon)
    best, total = max_value(policy.values, state), 0.0
    for action in range(len(policy.actions)):
        total += math.exp((value(policy.values, state, action) - best) / settings.temperature)
    return Distribution(state, 0, 0.0, settings.temperature, best, total)


@kernel
def target_policy(policy: Policy, settings: RuleSettings, state: int) -> Distribution:
    """The distribution that the agent learns about: that by which it acts, unless it has an ε of its own."""
    if settings.off_policy:
        return epsilon_greedy(policy, state, settings.target_epsilon)
    return behaviour(policy, settings, state)


@kernel
def _is_given(array: Array | None) -> bool:
    return array is not None


@kernel
def _share(shares: Floats | None, pair: int) -> float:
    if shares is None:
        return 0.0
    return float(shares[pair])


@kernel
def probability(policy: Policy, pi: Distribution, action: int) -> float:
    """π(a|S)."""
    if _is_given(policy.shares):
        return _share(policy.shares, pi.state * len(policy.actions) + action)
    if pi.temperature > 0.0:
        return math.exp((value(policy.values, pi.state, action) - pi.best) / pi.temperature) / pi.total
    share = (pi.greedy >> action & 1) / as_int64(_SIZE[pi.greedy])
    return pi.epsilon / len(policy.actions) + (1.0 - pi.epsilon) * share


@kernel
def choose_action(agent: AgentState, settings: RuleSettings, state: int) -> tuple[int, bool]:
    """Draw an action from the behaviour policy, and say whether it is exploratory (not greedy)."""
    policy = agent.policy
    greedy = favoured(policy, state)
    if _is_given(policy.tries):
        hopeful = upper_confidence_set(policy.tries, policy.values, settings.c, state)
        action = pick(hopeful, two_draws(policy.stream)[1])
    elif settings.softmax or _is_given(policy.shares):
        pi, left, action = behaviour(policy, settings, state), uniform(policy.stream), 0
        while action < len(policy.actions) - 1:
            left -= probability(policy, pi, action)
            if left < 0.0:
                break
            action += 1
    else:
        whether, which = two_draws(policy.stream)
        explore = whether < policy.exploration.epsilon * 2.0**32
        action = pick(greedy | explore * ((1 << len(policy.actions)) - 1), which)
    return action, not contains(greedy, action)
