"""The values of a Markov chain that ends: the solution of v = r + γPv."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import splu

from tdsim.core.arrays import Floats


def chain_values(moves: csr_array, ending: Floats, reward: Floats) -> Floats:
    """Solve v = reward + moves @ v, where `ending` is what each row of `moves` lacks of 1."""
    rows = np.arange(len(reward)).repeat(np.diff(moves.indptr))
    moves.data[rows == moves.indices] = 0
    leaving = ending + moves.sum(axis=1)
    system = diags_array(leaving * (1 + 1e-15)) - moves
    factors = splu(system.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    v = factors.solve(reward)
    for _ in range(20):
        flow = np.bincount(rows, moves.data * (v[moves.indices] - v[rows]), len(v))
        correction = factors.solve(reward - ending * v + flow)
        v += correction
        if (np.abs(correction) <= 1e-10 * (np.abs(v) + np.abs(reward))).all():
            break
    return v
