"""The values of a Markov chain that ends: the solution of v = r + Pv."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.sparse.linalg import LinearOperator, SuperLU, bicgstab, splu

from tdsim.core.arrays import Flags, Floats, Integers
from tdsim.core.errors import SolverError
from tdsim.world.solver.problem import zero_if_cancelled

UNDERFLOW = 1e-295  # an error this small is ignored, since floats lose their digits near it

_ACCURATE = 1e-13  # relative
_MOST_FACTORED = 1_000_000  # moves; the factors of more can take a gigabyte
_MOST_TRAPS = 2000
_MOST_DENSE = 50_000_000  # states × traps
_TOO_SLOW = "the policy takes too many steps to end an episode. Try a lower gamma"


def chain_values(moves: csr_array, ending: Floats, reward: Floats) -> tuple[Floats, Floats]:
    """Solve v = reward + moves @ v, where `ending` is what each row of `moves` lacks of 1.

    Also returns what v would be if no reward cancelled another: each error is tiny beside that size.
    A chance of ending may be far too small to survive subtraction from 1, so it is never found that way.
    """
    same = reward.sum() / ending.sum()
    if np.allclose(reward, same * ending, rtol=1e-15, atol=0):  # every episode has the same return
        return np.full(len(reward), same), np.full(len(reward), abs(same))
    # Corridors and single paths are cheap to factor at any size.
    large = moves.nnz > max(_MOST_FACTORED, 2.2 * len(reward))
    if large and (order := _order_by_parts(moves)) is not None:
        v, sizes = np.empty((2, len(order)))
        chain = _Chain(moves[order][:, order], ending[order], ordered=True)
        v[order], sizes[order] = _factored_values(chain, reward[order])
        return v, sizes
    chain = _Chain(moves, ending)
    # Two grids cannot find values that are tiny beside the rest, as they are where rewards are few.
    if large and np.count_nonzero(reward) > len(reward) / 2:
        with suppress(SolverError):
            v = chain.refine(reward, _two_grids(chain.system), lambda v: 100 * np.abs(v).min())
            return v, np.abs(v)
    return _factored_values(chain, reward)


def _factored_values(chain: "_Chain", reward: Floats) -> tuple[Floats, Floats]:
    rewards = np.column_stack([reward, np.abs(reward)] if reward.min() < 0 < reward.max() else [reward])
    found = _solve_around_traps(chain, rewards) if chain.is_slow else chain.solve(rewards)
    sizes = np.abs(found[:, -1])
    return zero_if_cancelled(found[:, 0], np.minimum(sizes, 100 * np.abs(reward).max())), sizes


def _order_by_parts(moves: csr_array) -> Integers | None:
    """An order of the states in which each strongly connected part is factored by itself.

    The layers of a level with items are such parts, and to mix them would fill the factors. None if one part
    is much of the chain.
    """
    parts = connected_components(moves, connection="strong")[1]  # moves lead only to lower numbers
    if np.bincount(parts).max() > len(parts) / 16:
        return None
    inside = moves.copy()
    inside.data[parts.repeat(np.diff(moves.indptr)) != parts[moves.indices]] = 0
    inside.eliminate_zeros()
    return np.lexsort((_Chain(inside, np.ones(len(parts))).factors.perm_c, -parts))


class _Chain:
    def __init__(self, moves: csr_array, ending: Floats, ordered: bool = False) -> None:
        self.ordered = ordered  # whether its states are already in a good order for factoring
        self.moves = csr_array(moves - diags_array(moves.diagonal())) if moves.diagonal().any() else moves
        self.ending, self.leaving = ending, ending + self.moves.sum(axis=1)
        # The slight excess keeps the system from being singular by rounding. Refinement takes it out again.
        self.system = csr_array(diags_array(self.leaving * (1 + 1e-15)) - self.moves)

    @cached_property
    def factors(self) -> SuperLU:
        return _factor(self.system, self.ordered)

    @cached_property
    def is_slow(self) -> bool:
        """Whether it runs so long, about 1e11 steps, that the factors get wrong its chance of ending: 1."""
        return not np.abs(self.factors.solve(self.ending) - 1).max() < 1e-4

    def solve(self, rewards: Floats) -> Floats:
        """The values for each column of rewards."""

        def column(reward: Floats) -> Floats:
            sizes = self.factors.solve(np.abs(reward))
            return self.refine(reward, self.factors.solve, lambda _: sizes)

        return np.column_stack([column(reward) for reward in rewards.T])

    def refine(
        self, reward: Floats, solve: Callable[[Floats], Floats], size: Callable[[Floats], Floats]
    ) -> Floats:
        """Correct a rough `solve` by its own residuals, until the corrections are tiny beside `size`."""
        moves, v = self.moves, solve(reward)
        rows = np.arange(len(reward), dtype=np.int32).repeat(np.diff(moves.indptr))
        for _ in range(8):
            flow = np.bincount(rows, moves.data * (v[moves.indices] - v[rows]), len(v))
            correction = solve(reward - self.ending * v + flow)
            v += correction
            if (np.abs(correction) <= _ACCURATE * size(v) + UNDERFLOW).all():
                return v
        raise SolverError(_TOO_SLOW)


def _factor(system: csr_array, ordered: bool = False) -> SuperLU:
    # A dominant diagonal needs no pivoting, which would mix a huge reward into states that never meet it.
    options = {"SymmetricMode": True}
    ordering: Literal["NATURAL", "MMD_AT_PLUS_A"] = "NATURAL" if ordered else "MMD_AT_PLUS_A"
    return splu(system.tocsc(), ordering, diag_pivot_thresh=0, relax=1, panel_size=2, options=options)


def _two_grids(system: csr_array) -> Callable[[Floats], Floats]:
    """A rough solver that needs little memory: only a chain of clusters of neighbours is factored."""
    states = system.shape[0]
    seeds = np.flatnonzero(np.random.default_rng(0).random(states) < 1 / 8)
    nearest = dijkstra(
        abs(system), directed=False, indices=seeds, return_predecessors=True, unweighted=True, min_only=True
    )[2]
    cluster = np.unique(nearest, return_inverse=True)[1].astype(np.int32)
    spread = csr_array((np.ones(states), cluster, np.arange(states + 1, dtype=np.int32)))
    solve_clusters = _factor(csr_array(spread.T @ (system @ spread))).solve
    step = 0.8 / system.diagonal()

    def estimate(reward: Floats) -> Floats:
        v: Floats = step * reward
        v += step * (reward - system @ v)
        v += solve_clusters(np.asarray(np.bincount(cluster, reward - system @ v), float))[cluster]
        for _ in range(2):
            v += step * (reward - system @ v)
        return v

    def solve(reward: Floats) -> Floats:
        unit = float(np.abs(reward).max()) or 1.0
        helper = LinearOperator(system.shape, estimate, dtype=float)
        v, failed = bicgstab(system, reward / unit, rtol=1e-4, maxiter=40, M=helper)
        if failed:
            raise SolverError(_TOO_SLOW)
        return np.asarray(v * unit)

    return solve


def _solve_around_traps(chain: _Chain, rewards: Floats) -> Floats:
    """Solve a chain that is held for ages in a few places, as when only a long run of slips can end it.

    One state is taken out of each such trap. The rest of the chain soon ends or comes to one of them,
    so factoring finds how each trap leads to the others. That leaves a small chain of traps alone.
    """
    traps, rest = np.zeros(len(rewards), bool), chain
    for _ in range(20):
        traps[~traps] = _most_visited(rest)
        if traps.sum() > min(_MOST_TRAPS, _MOST_DENSE / len(traps)):
            break
        rows = chain.moves[~traps]
        rest = _Chain(rows[:, ~traps], chain.ending[~traps] + rows @ traps, chain.ordered)
        if not traps.all() and rest.is_slow:
            continue
        count, v = int(traps.sum()), np.empty_like(rewards)
        columns = np.column_stack([chain.moves[:, traps].toarray(), chain.ending, rewards])
        onward = columns[:0] if traps.all() else rest.solve(columns[~traps])
        small = columns[traps] + chain.moves[traps][:, ~traps] @ onward
        with np.errstate(over="ignore", invalid="ignore"):
            v[traps] = _eliminate(small[:, :count], small[:, count], small[:, count + 1 :])
            v[~traps] = onward[:, count + 1 :] + onward[:, :count] @ v[traps]
        if np.isfinite(v).all():
            return v
        break
    raise SolverError(_TOO_SLOW)


def _most_visited(chain: _Chain) -> Flags:
    """The most visited state of each region in which the chain spends much of its time."""
    visits = chain.factors.solve(np.ones(len(chain.ending)), trans="T")  # type: ignore[call-overload]
    visits = np.abs(visits) * chain.leaving
    busy = np.flatnonzero(visits >= 1e-4 * visits.max())
    busy = busy[np.argsort(-visits[busy])]
    regions = connected_components(chain.moves[busy][:, busy], directed=False)[1]
    return np.isin(np.arange(len(visits)), busy[np.unique(regions, return_index=True)[1]])


def _eliminate(moves: Floats, ending: Floats, rewards: Floats) -> Floats:
    """Solve a small dense chain by halves, with no subtraction to lose digits (the GTH algorithm)."""
    half, rest = len(ending) // 2, len(ending) - len(ending) // 2
    if not half:
        if ending[0] < 1e15 * UNDERFLOW:
            raise SolverError(_TOO_SLOW)
        return rewards / ending
    across = moves[:half, half:]
    columns = np.column_stack([across, ending[:half], rewards[:half]])
    first = _eliminate(moves[:half, :half], ending[:half] + across.sum(axis=1), columns)
    via = moves[half:, :half] @ first
    second = _eliminate(
        moves[half:, half:] + via[:, :rest], ending[half:] + via[:, rest], rewards[half:] + via[:, rest + 1 :]
    )
    return np.vstack([first[:, rest + 1 :] + first[:, :rest] @ second, second])
