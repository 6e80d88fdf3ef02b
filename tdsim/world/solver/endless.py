"""γ = 1: sort out the states whose return is unbounded or undefined, and solve the rest.

Whatever does not end goes round a loop for ever, and a loop is one of four kinds:

- it pays nothing at all, so staying in it is worth 0, like an end;
- it gains on average: +inf;
- it loses on average: -inf;
- its rewards cancel on average, so their sum never settles: NaN.

Any chance of an infinity is that infinity, and a chance of both is NaN. Given the choice, an agent
prefers +inf, then a number, then NaN, then -inf.
"""

import numpy as np

from tdsim.core.arrays import Flags, Floats
from tdsim.world.solver.iteration import finite_values
from tdsim.world.solver.problem import Problem, states_of

_PATIENT = 1 - 1e-9
_NEGLIGIBLE = 1e-4  # of a loop's largest reward, in a value discounted by _PATIENT


def undiscounted_values(problem: Problem) -> Floats:
    """The optimal v at γ = 1."""
    ends = ~states_of(problem.allowed)
    resting = states_of(problem.loops(problem.continuing & (problem.reward == 0))[0])
    gaining, cancelling = _paying_loops(problem)
    safe, pairs = problem.sure_to_reach(ends | resting | gaining)
    rich = problem.can_reach(pairs, gaining)
    v = finite_values(problem.only(pairs & ~rich[:-1, None]), 1.0, resting)
    v[rich] = np.inf
    if not safe.all():
        v[~safe] = -np.inf
        risked = problem.allowed & ~safe[:-1, None]
        v[~safe & problem.can_reach(risked, rich | (cancelling & ~safe))] = np.nan
    return v


def _paying_loops(problem: Problem) -> tuple[Flags, Flags]:
    """The states of loops that can be made to gain, and of those that at best cancel."""
    nowhere = np.zeros(problem.states + 1, bool)
    paying = problem.continuing & (problem.reward > 0)
    if not paying.any():
        return nowhere, nowhere
    pairs, labels = problem.loops(problem.continuing)

    def loops_with(states: Flags) -> Flags:
        return np.isin(labels, labels[states])

    gaining = loops_with(states_of(paying & problem.loops(pairs & (problem.reward >= 0))[0]))
    mixed = loops_with(states_of(paying & pairs)) & ~gaining
    if not mixed.any():
        return gaining, nowhere
    # A loop's best average reward lies between the least and the greatest (1 − γ) v in it, for any γ.
    v = finite_values(problem.only(pairs & mixed[:-1, None]), _PATIENT, nowhere)
    largest = np.zeros(len(labels))
    np.maximum.at(largest, labels[:-1], np.where(paying & pairs, problem.reward, 0).max(axis=1))
    margin = _NEGLIGIBLE * largest[labels]
    gaining |= mixed & ~loops_with(v <= margin)
    return gaining, mixed & ~gaining & loops_with(v >= -margin)
