"""The values of a Markov chain that ends: the solution of v = r + Pv."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import LinearOperator, bicgstab, splu

from tdsim.core.arrays import Floats

_ACCURATE = 1e-11  # relative
_MOST_FACTORED = 1_000_000  # moves; the factors of more can take a gigabyte
_MOST_BYPASSING = 150_000_000  # moves handled: a few seconds' work
_MOST_DENSE = 1500  # states


class _StalledError(Exception):
    pass


def chain_values(moves: csr_array, ending: Floats, reward: Floats, frugal: bool) -> Floats:
    """Solve v = reward + moves @ v, where `ending` is what each row of `moves` lacks of 1.

    A chance of ending may be far too small to survive subtraction from 1, so it is never found that way.
    If `frugal`, a huge chain is solved in less memory, accurately only beside its largest value.
    """
    moves = _without_diagonal(moves)
    # The slight excess keeps the system from being singular by rounding. Refinement takes it out again.
    system = csr_array(diags_array((ending + moves.sum(axis=1)) * (1 + 1e-15)) - moves)
    refined = partial(_refined, moves, ending, reward)
    # Corridors and single paths, with few moves a state, are cheap to factor at any size.
    if frugal and moves.nnz > max(_MOST_FACTORED, 2.2 * len(reward)):
        with suppress(_StalledError):
            v, accurate = refined(_two_grids(system), lambda v: np.abs(v).max())
            if accurate:
                return v
    solve = _factored(system)
    size = solve(np.abs(reward))
    v, accurate = refined(solve, lambda _: size)
    exact = None if accurate else _eliminated(moves, ending, reward)
    return v if exact is None else exact


def _without_diagonal(moves: csr_array) -> csr_array:
    return csr_array(moves - diags_array(moves.diagonal())) if moves.diagonal().any() else moves


def _refined(
    moves: csr_array,
    ending: Floats,
    reward: Floats,
    solve: Callable[[Floats], Floats],
    size: Callable[[Floats], Floats],
) -> tuple[Floats, bool]:
    """Correct a rough `solve` by its own residuals, and say whether that converged."""
    rows = np.arange(len(reward), dtype=np.int32).repeat(np.diff(moves.indptr))
    v = solve(reward)
    for _ in range(8):
        flow = np.bincount(rows, moves.data * (v[moves.indices] - v[rows]), len(v))
        correction = solve(reward - ending * v + flow)
        v += correction
        if (np.abs(correction) <= _ACCURATE * size(v) + 1e-300).all():
            return v, True
    return v, False


def _factored(system: csr_array) -> Callable[[Floats], Floats]:
    # A dominant diagonal needs no pivoting, which would mix a huge reward into states that never meet it.
    factors = splu(
        system.tocsc(),
        "MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        relax=1,
        panel_size=2,
        options={"SymmetricMode": True},
    )
    return factors.solve


def _two_grids(system: csr_array) -> Callable[[Floats], Floats]:
    """A rough solver that needs little memory: only a chain of clusters of neighbours is factored."""
    states = system.shape[0]
    seeds = np.flatnonzero(np.random.default_rng(0).random(states) < 1 / 8)
    nearest = dijkstra(
        abs(system), directed=False, indices=seeds, return_predecessors=True, unweighted=True, min_only=True
    )[2]
    cluster = np.unique(nearest, return_inverse=True)[1].astype(np.int32)
    spread = csr_array((np.ones(states), cluster, np.arange(states + 1, dtype=np.int32)))
    solve_clusters = _factored(csr_array(spread.T @ (system @ spread)))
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
            raise _StalledError
        return np.asarray(v * unit)

    return solve


def _eliminated(moves: csr_array, ending: Floats, reward: Floats) -> Floats | None:
    """Bypass states, many unconnected ones at a time, until few are left. None if it takes too long.

    This is slower than factoring but never subtracts, so it stays exact for a chain that takes 1e100
    steps to end, as a policy does that reaches the goal only by a long run of slips.
    """
    v = np.zeros(len(reward))
    left = np.arange(len(reward))
    bypassed, work = [], 0
    rng = np.random.default_rng(0)
    with np.errstate(over="ignore", invalid="ignore"):
        while len(left) > 200 and (len(left) > _MOST_DENSE or moves.nnz < len(left) ** 2 / 30):
            work += moves.nnz
            if work + 50 * moves.nnz > _MOST_BYPASSING:
                return None
            moves = _without_diagonal(moves)
            scale = 1 / np.maximum(ending + moves.sum(axis=1), 1e-308)
            moves, ending, reward = csr_array(diags_array(scale) @ moves), ending * scale, reward * scale
            source, target = moves.nonzero()
            crowding = np.diff(moves.indptr) * np.bincount(target, minlength=len(left)) + rng.random(
                len(left)
            )
            stay = np.zeros(len(left), bool)
            stay[np.where(crowding[source] > crowding[target], source, target)] = True
            onward, kept = moves[~stay][:, stay], moves[stay]
            into = kept[:, ~stay]
            bypassed.append((left[~stay], reward[~stay], onward, left := left[stay]))
            moves = kept[:, stay] + into @ onward
            ending, reward = ending[stay] + into @ ending[~stay], reward[stay] + into @ reward[~stay]
        if len(left):
            v[left] = _halved(moves.toarray(), ending, reward[:, None])[:, 0]
        for states, paid, onward, later in reversed(bypassed):
            v[states] = paid + onward @ v[later]
    return v


def _halved(moves: Floats, ending: Floats, rewards: Floats) -> Floats:
    """The same for the few, densely connected states that are left: bypass one half, and solve the other."""
    half, rest = len(ending) // 2, len(ending) - len(ending) // 2
    if not half:
        return rewards / np.maximum(ending, 1e-308)
    across = moves[:half, half:]
    columns = np.column_stack([across, ending[:half], rewards[:half]])
    first = _halved(moves[:half, :half], ending[:half] + across.sum(axis=1), columns)
    via = moves[half:, :half] @ first
    second = _halved(
        moves[half:, half:] + via[:, :rest], ending[half:] + via[:, rest], rewards[half:] + via[:, rest + 1 :]
    )
    return np.vstack([first[:, rest + 1 :] + first[:, :rest] @ second, second])
