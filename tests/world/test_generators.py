import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import label

from tdsim.core.errors import LevelError
from tdsim.world.generators import GENERATORS, generate


@pytest.mark.parametrize("kind", GENERATORS)
@given(rows=st.integers(1, 24), columns=st.integers(2, 24), seed=st.integers(0, 999))
def test_the_goal_can_be_reached(kind, rows, columns, seed):
    level = generate(kind, rows, columns, seed).check()
    regions, count = label(np.isin(level.per_cell("kind"), ["floor", "start", "goal"]))
    assert level.shape == (rows, columns)
    assert regions[0, 0] == regions[-1, -1] > 0
    assert count == 1 or kind == "lake"


def test_a_maze_is_a_tree():
    # 5 × 7 junctions need 34 openings between them.
    assert (~generate("maze", 9, 13).per_cell("wall")).sum() == 35 + 34


@pytest.mark.parametrize("kind", ["maze", "rooms", "lake"])
def test_the_seed_decides(kind):
    first, again, other = (generate(kind, 15, 15, seed).cells for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize("shape", [(1, 1), (-2, -2), (2000, 2000)])
def test_impossible_sizes_are_refused(shape):
    with pytest.raises(LevelError, match="from 2 to 2,000,000 cells"):
        generate("maze", *shape)
