"""Optimal values where they are finite: policy iteration, hurried along by ordered sweeps."""

import numpy as np

from tdsim.core.arrays import Flags, Floats, Integers
from tdsim.world.solver_linear import chain_values
from tdsim.world.solver_problem import Problem, row_maxima, states_of

_REST = -1  # in a policy: collect nothing more
_ROUNDING = 2e-15  # relative; a smaller advantage is no reason to change action
_SETTLED = 1e-13  # relative; sweeps end when no value moves by more
_LARGE = 4000  # states, from which sweeps are cheaper than solving equations
_MOST_ROUNDS = 500


def finite_values(problem: Problem, gamma: float, may_rest: Flags) -> Floats:
    """The optimal v, where a state in `may_rest` or with no action may also settle for 0.

    At γ = 1 every state must be able to make certain of an end or a rest, and no loop may gain.
    """
    acting = states_of(problem.allowed)
    rests = may_rest | ~acting
    if problem.actions == 1:
        return _values_of(problem, np.where(rests[:-1], _REST, 0), gamma)
    distance = problem.distances(problem.allowed, _attractions(problem, gamma, rests))
    policy = _heading(problem, problem.allowed, distance, rests)
    sweeps = _Sweeps(problem, gamma, rests, distance)
    tried = set()
    for _ in range(_MOST_ROUNDS):
        v = _values_of(problem, policy, gamma)
        if np.array_equal(_improved(problem, policy, v, gamma, rests), policy):
            break
        tried.add(hash(policy.tobytes()))
        settled = sweeps.run(v)
        if settled and acting.sum() >= _LARGE:
            break
        policy = _improved(problem, policy, v, gamma, rests)
        if hash(policy.tobytes()) in tried:  # only rounding error is left to chase
            return _values_of(problem, policy, gamma)
    return v


def _attractions(problem: Problem, gamma: float, rests: Flags) -> Flags:
    """Where a first policy should head."""
    return rests if gamma == 1 else rests | states_of(problem.reward > 0)


def _heading(problem: Problem, pairs: Flags, distance: Floats, rests: Flags) -> Integers:
    """A policy of `pairs` that always has a chance to shorten `distance`, and on average does so most."""
    table = problem.successors
    nearest = np.minimum.reduceat(distance[table.indices], table.indptr[:-1]).reshape(pairs.shape)
    ahead = np.minimum(problem.expected(distance), 1e200)
    ahead[nearest >= distance[:-1, None]] = 1e250
    ahead[~pairs] = np.inf
    return np.where(rests[:-1] & (distance[:-1] == 0), _REST, ahead.argmin(axis=1))


def _values_of(problem: Problem, policy: Integers, gamma: float) -> Floats:
    states = np.flatnonzero(policy != _REST)
    v = np.zeros(problem.states + 1)
    if len(states):
        rows = problem.successors[states * problem.actions + policy[states]]
        ending = 1 - gamma + gamma * (rows @ np.append(policy == _REST, True))
        v[states] = chain_values(gamma * rows[:, states], ending, problem.reward[states, policy[states]])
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
    leaving = np.where(distance[:-1] < np.inf, _heading(problem, harmless, distance, rests), policy)
    return np.where(ends[:-1], better, leaving)


class _Sweeps:
    """Value iteration in place, a band of states at a time, outward from the rewards.

    Bands are distances modulo their number, so one sweep carries news that many moves, and yet
    takes only that many matrix products.
    """

    def __init__(self, problem: Problem, gamma: float, rests: Flags, distance: Floats) -> None:
        states = np.flatnonzero(states_of(problem.allowed))
        count = min(1 + len(states) // 1000, 32)
        band = np.nan_to_num(distance[states], posinf=0).round() % count
        self._gamma = gamma
        self._most = 20 if len(states) < _LARGE else 300
        self._bands = []
        for number in range(count):
            members = states[band == number]
            pairs = (members * problem.actions + np.arange(problem.actions)[:, None]).ravel()
            moves = problem.successors[pairs]
            moves.data *= gamma
            floor = np.where(rests[members], 0, -np.inf)
            self._bands.append((members, moves, problem.reward.ravel()[pairs], floor))
        self._actions = problem.actions
        self._size = np.append(np.abs(row_maxima(problem.reward)), 0)

    def run(self, v: Floats) -> bool:
        """Improve `v` in place, and say whether it has settled."""
        for _ in range(self._most // 5):
            for _ in range(5):
                before = v.copy()
                for members, moves, reward, floor in self._bands:
                    q = moves @ v
                    q += reward
                    v[members] = np.maximum(q.reshape(self._actions, -1).max(axis=0), floor)
            if (np.abs(v - before) <= _SETTLED * (np.abs(v) + self._size)).all():
                return True
        return False
