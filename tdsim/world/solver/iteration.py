"""Optimal values where they are finite: policy iteration, hurried along by ordered sweeps."""

import numpy as np

from tdsim.core.arrays import Flags, Floats, Integers
from tdsim.core.errors import LevelError
from tdsim.world.solver.linear import chain_values
from tdsim.world.solver.problem import Problem, states_of
from tdsim.world.solver.sweeps import SETTLED, Sweeps

_REST = -1  # in a policy: collect nothing more
_ROUNDING = 2e-15  # relative; a smaller advantage is no reason to change action
_MOST_ROUNDS = 500


def finite_values(problem: Problem, gamma: float, may_rest: Flags) -> Floats:
    """The optimal v, where a state in `may_rest` or with no action may also settle for 0.

    At γ = 1 every state must be able to make certain of an end or a rest, and no loop may gain.
    """
    acting = states_of(problem.allowed)
    rests = may_rest | ~acting
    if problem.actions == 1:
        return _values_of(problem, np.where(rests[:-1], _REST, 0), gamma)
    if not acting.any():
        return np.zeros(problem.states + 1)
    sweeps = Sweeps(problem, gamma, rests)
    v = sweeps.pessimistic_guess()
    if sweeps.worthwhile and sweeps.run(v, first=True) and (gamma < 1 or _attainable(problem, v, rests)):
        return v
    policy = (
        _ending_policy(problem, rests) if gamma == 1 else _heading(problem, problem.allowed, sweeps.distance)
    )
    policy[~acting[:-1]] = _REST
    if sweeps.worthwhile:
        policy = _improved(problem, policy, v, gamma, rests)
    tried: set[int] = set()
    best: Floats = np.full(len(v), -np.inf)
    for _ in range(_MOST_ROUNDS):
        tried.add(hash(policy.tobytes()))
        v = _values_of(problem, policy, gamma)
        gained = (v - best > SETTLED * np.abs(v)).any()  # if not, only rounding error is left to chase
        best = np.maximum(best, v)
        better = _improved(problem, policy, v, gamma, rests)
        if not gained or hash(better.tobytes()) in tried:
            return best
        if sweeps.run(v) and sweeps.large:
            return np.maximum(best, v)
        policy = _improved(problem, better, v, gamma, rests)
        if hash(policy.tobytes()) in tried:  # sweeps can leave two actions in a false tie
            policy = better
    raise LevelError(f"The exact values have not settled after {_MOST_ROUNDS} policies. Try a lower gamma.")


def _ending_policy(problem: Problem, rests: Flags) -> Integers:
    """A policy that is certain to end or rest. It heads for an end that pays, where there is a way to one."""
    policy = _heading(problem, problem.allowed, problem.distances(problem.allowed, rests))
    policy[rests[:-1]] = _REST
    hopeful = problem.continuing | (problem.reward > 0)
    distance = problem.distances(hopeful, ~states_of(problem.allowed))
    return np.where(distance[:-1] < np.inf, _heading(problem, hopeful, distance), policy)


def _attainable(problem: Problem, v: Floats, rests: Flags) -> bool:
    """Whether some policy earns `v`. At γ = 1, a loop that pays nothing can keep up values that none does."""
    if not (problem.continuing & (problem.reward >= 0)).any():
        return True
    best = problem.q(v, 1) >= (v[:-1] - SETTLED * 10 * (np.abs(v[:-1]) + problem.stakes))[:, None]
    return bool(problem.can_reach(best, rests & (v == 0)).all())


def _heading(problem: Problem, pairs: Flags, distance: Floats) -> Integers:
    """A policy of `pairs` that always has a chance to shorten `distance`, and on average does so most."""
    table = problem.successors
    nearest = np.minimum.reduceat(distance[table.indices], table.indptr[:-1]).reshape(pairs.shape)
    ahead = np.minimum(problem.expected(distance), 1e200)
    ahead[nearest >= distance[:-1, None]] = 1e250
    ahead[~pairs] = np.inf
    policy: Integers = ahead.argmin(axis=1)
    return policy


def _values_of(problem: Problem, policy: Integers, gamma: float) -> Floats:
    states = np.flatnonzero(policy != _REST)
    v = np.zeros(problem.states + 1)
    if len(states):
        rows = problem.successors[states * problem.actions + policy[states]]
        ending = 1 - gamma + gamma * (rows @ np.append(policy == _REST, True))
        reward = problem.reward[states, policy[states]]
        # Choosing between actions needs even tiny values right, whatever memory that takes.
        v[states] = chain_values(gamma * rows[:, states], ending, reward, frugal=problem.actions == 1)
    return v


def _improved(problem: Problem, policy: Integers, v: Floats, gamma: float, rests: Flags) -> Integers:
    """The greedy policy for `v`, keeping to `policy` in a tie. At γ = 1 it still ends for certain."""
    q = problem.q(v, gamma)
    each = np.arange(problem.states)
    best = q.argmax(axis=1)
    value = q[each, best]
    slack = _ROUNDING * (np.abs(value) + np.abs(problem.reward[each, best]))
    resting = rests[:-1] & (value <= 0)
    best[resting], value[resting], slack[resting] = _REST, 0, 0
    better = np.where(value - slack > np.where(policy == _REST, 0, q[each, policy]), best, policy)
    if gamma < 1 or np.array_equal(better, policy):
        return better
    ends = problem.can_reach(better[:, None] == np.arange(problem.actions), np.append(better == _REST, True))
    if ends.all():
        return better
    # Going round a loop that pays nothing ties with leaving it. Leave, by actions that lose nothing.
    harmless = q >= (v[:-1] - 100 * slack)[:, None]
    distance = problem.distances(harmless, ends)
    leaving = np.where(distance[:-1] < np.inf, _heading(problem, harmless, distance), policy)
    return np.where(ends[:-1], better, leaving)
