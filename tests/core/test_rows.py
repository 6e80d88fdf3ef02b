import numpy as np

from tdsim.core.rows import Rows


def test_rows_act_as_a_tuple_but_are_made_only_when_asked_for():
    made = []

    def read(a, b):
        made.append(a)
        return a + b

    rows = Rows(np.array([(1, 10), (2, 20), (3, 30)], [("a", int), ("b", int)]), read)
    assert (len(rows), len(rows[1:]), rows[-1], made) == (3, 2, 33, [3])
    assert rows == (11, 22, 33) and rows[rows.array["a"] != 2] == [11, 33]
    assert rows[:0] == () and not rows[:0] and list(reversed(rows)) == [33, 22, 11]
