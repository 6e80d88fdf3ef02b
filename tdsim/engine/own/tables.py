"""Reading a user's table, whether it is an array, nested lists, or a dict by state or by pair."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tdsim.core.arrays import Floats


class TableError(Exception):
    """A table does not fit the level; the message completes "self.q ..."."""


def read_table(table: Any, shape: tuple[int, ...], blank: float) -> Floats:
    """A fresh array of this shape. What a dict lacks is `blank`."""
    try:
        found = _from_mapping(table, shape, blank) if isinstance(table, Mapping) else _numbers(table, blank)
    except (TypeError, ValueError, IndexError):
        raise TableError(f"must hold {_wanted(shape)}. This {type(table).__name__} does not") from None
    if found.shape != shape:
        raise TableError(f"has shape {found.shape}, but must hold {_wanted(shape)}")
    return found


def _wanted(shape: tuple[int, ...]) -> str:
    return f"a number for each state{' and action' if len(shape) > 1 else ''}: shape {shape}"


def _numbers(table: Any, blank: float) -> Floats:
    if isinstance(table, list) and table and isinstance(table[0], Mapping):
        columns = max(max(row, default=-1) for row in table) + 1
        return _from_mapping(dict(enumerate(table)), (len(table), columns), blank)
    return np.array(table, float)


def _from_mapping(table: Mapping[Any, Any], shape: tuple[int, ...], blank: float) -> Floats:
    found = np.full(shape, blank)
    for key, entry in table.items():
        for place in [(key, inner) for inner in entry] if isinstance(entry, Mapping) else [key]:
            index = place if isinstance(place, tuple) else (place,)
            fits = [
                isinstance(i, int | np.integer) and 0 <= i < n for i, n in zip(index, shape, strict=False)
            ]
            if len(index) > len(shape) or not all(fits):
                raise TableError(f"has the key {place!r}, but must hold {_wanted(shape)}")
            if len(index) < len(shape) and len(entry) != shape[1]:
                raise ValueError
            found[index] = entry[index[1]] if isinstance(entry, Mapping) else entry
    return found


def read_row(table: Any, state: int, actions: int, blank: float) -> list[float]:
    """One state's action values, quickly, and without making a defaultdict grow."""
    row = table.get(state) if isinstance(table, dict) else table[state]
    if type(row) is list:
        return row
    if isinstance(row, np.ndarray):
        return row.tolist()  # type: ignore[no-any-return]
    if row is None:
        return [table.get((state, action), blank) for action in range(actions)]
    return [row.get(action, blank) for action in range(actions)] if isinstance(row, dict) else row


def default_of(table: Any, otherwise: float) -> float:
    """What a defaultdict gives for a new key. This may draw random numbers, so ask a spare agent's."""
    while isinstance(table, Mapping) and (factory := getattr(table, "default_factory", None)):
        table = factory()
        table = next(iter(table.values())) if isinstance(table, Mapping) and table else table
        if not isinstance(table, Mapping):
            return float(np.ravel(table)[0])
    return otherwise


def write_table(table: Any, values: Floats, like: Any) -> None:
    """Fill a table in place. `like` is an older one, which shows how a dict is laid out."""
    if isinstance(table, np.ndarray):
        table[...] = values
        return
    key, entry = next(iter(like.items() if isinstance(like, Mapping) else enumerate(like)), (None, None))
    for state, row in enumerate(values.tolist() if key is not None else ()):
        if isinstance(key, tuple):
            table.update({(state, action): value for action, value in enumerate(row)})
        elif isinstance(entry, Mapping):
            table[state] = dict(enumerate(row))
        else:
            table[state] = np.array(row) if isinstance(entry, np.ndarray) else row
