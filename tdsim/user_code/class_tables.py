"""The tables of a user's object, whether they are arrays, nested lists, or dicts by state or by pair."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from operator import attrgetter
from typing import Any

import numpy as np

from tdsim.core.arrays import Floats
from tdsim.user_code.recording.readers import NestedReader, NotATable

_SMALL_ARRAY, _SMALL_CONTAINER = 20_000, 256  # comparing these in full takes a few microseconds
_NAMES = {
    "q": re.compile(r"(?i)_*(q_?(table|tab|values?|vals?|func|function|sa|matrix)?|action_?values?)"),
    "v": re.compile(r"(?i)_*(v_?(table|values?|func|function|s)?|state_?values?)"),
    "traces": re.compile(r"(?i)_*(e|z|(e_?|eligibility_?)?traces?|elig(ibility)?)"),
}
_NOT_VALUES = re.compile(r"(?i)^n(_|$)|old|prev|count|visit|sum|total|trace|model|polic|return|reward|^pi$")


class TableError(Exception):
    """A table does not fit the level; the message completes "self.q ..."."""


def find_tables(user: Any, states: int, actions: int) -> dict[str, str]:
    """Which attributes hold its q, v and traces: those of these names, or else the likeliest that fit."""
    found = {name: name for name in _NAMES if getattr(user, name, None) is not None}
    if found.keys() & {"q", "v"}:
        return found
    shapes = {at: _shape_of(table) for at, table in _containers(user, "", 2)}
    fitting = {
        "q": [(states, actions), ()],
        "v": [(states,), ()],
        "traces": [(states, actions), (states,), ()],
    }
    for name, pattern in _NAMES.items():
        for at, shape in shapes.items():
            if shape in fitting[name] and pattern.fullmatch(at.rpartition(".")[2]):
                found.setdefault(name, at)
    for name in ("q", "v"):
        others = [at for at in shapes if at not in found.values() and not _NOT_VALUES.search(at)]
        others = [at for at in others if shapes[at] in fitting[name]]
        if len(others) == 1 and not found.keys() & {"q", "v"}:
            found[name] = others[0]
    return found if found.keys() & {"q", "v"} else {}


def _containers(owner: Any, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for name, part in getattr(owner, "__dict__", {}).items():
        if isinstance(part, np.ndarray | list | dict):
            yield prefix + name, part
        elif depth > 1:
            yield from _containers(part, f"{prefix}{name}.", depth - 1)


def _shape_of(table: Any) -> tuple[int, ...] | None:
    """() for a dict, which can stand for any shape, and None for what holds no table of numbers."""
    if isinstance(table, dict):
        return ()
    with suppress(TypeError, ValueError):
        return np.asarray(table, float).shape
    return None


class ClassTable:
    """An attribute of a user's object, which may be replaced at any time. The run keeps a flat copy."""

    def __init__(self, user: Any, attribute: str, shape: tuple[int, ...], blank: float) -> None:
        """What a dict lacks is `blank`."""
        self.attribute, self._user, self._get = attribute, user, attrgetter(attribute)
        self._shape, self._columns, self._blank = shape, int(np.prod(shape[1:])), blank
        self._reader: NestedReader | None = None
        self._indexes: list[int] = []  # of the reader's cells
        self._lists: list[list[float]] = []  # a copy of a table that is a list of rows

    @property
    def is_small(self) -> bool:
        table = self._get(self._user)
        return (
            len(table) <= _SMALL_CONTAINER
            if isinstance(table, dict | list)
            else np.size(table) <= _SMALL_ARRAY
        )

    def changed(self, copy: Floats, near: Collection[int], everywhere: bool) -> dict[int, float]:
        """The values that differ from the copy's, by index: those of the `near` states, or else all."""
        table = self._get(self._user)
        if type(table) is np.ndarray and table.shape == self._shape:
            return _differences(table.ravel(), copy) if everywhere else self._changed_rows(table, copy, near)
        if type(table) is list and not self._reader:
            try:
                found = self._changed_rows(table, copy, near)
                if not everywhere or table == self._lists:  # much quicker than making an array of it
                    return found
            except (TypeError, ValueError, LookupError):
                pass  # `read` says what is wrong with it
        elif self._reader and isinstance(table, dict | list):
            with suppress(NotATable):
                return self._changed_inside(self._reader, table, copy, None if everywhere else near)
        return _differences(self.read(), copy)

    def _changed_rows(self, table: Any, copy: Floats, states: Collection[int]) -> dict[int, float]:
        columns, known, found = self._columns, copy.data, {}
        for state in states:
            row, index = table[state], state * columns
            if type(row) is not list:
                row = row.tolist() if type(row) is np.ndarray else np.ravel(row).tolist()
            if len(row) != columns:
                raise ValueError(row)
            for value in row:
                if value != known[index]:
                    found[index] = float(value)
                    if self._lists:
                        self._lists[state][index % columns] = value
                index += 1
        return found

    def _changed_inside(
        self, reader: NestedReader, table: Any, copy: Floats, states: Collection[int] | None
    ) -> dict[int, float]:
        keys: Any = states
        if states is not None and isinstance(table, dict):
            keys = [*states, *((state, action) for state in states for action in range(self._columns))]
        cells, values = reader.read(table, keys)
        if len(reader.values) > len(self._indexes):
            self._number_cells(reader)
        found = zip(map(self._indexes.__getitem__, cells), values, strict=True)
        return {i: value for i, value in found if value != copy.item(i)}

    def read(self) -> Floats:
        """All of it, flat."""
        table, self._lists, self._reader = self._get(self._user), [], None
        if not (
            isinstance(table, dict) or (isinstance(table, list) and table and isinstance(table[0], dict))
        ):
            array = self._as_array(table)
            self._lists = array.tolist() if isinstance(table, list) and array.ndim == 2 else []
            return array.ravel()
        try:
            self._reader, self._indexes = NestedReader(table), []
        except NotATable:
            raise TableError(f"must hold {self._wanted}. This {type(table).__name__} does not") from None
        self._number_cells(self._reader)
        found = np.full(np.prod(self._shape), self._blank)
        found[self._indexes] = self._reader.values
        return found

    def _number_cells(self, reader: NestedReader) -> None:
        for path in islice(reader.cells, len(self._indexes), None):
            key: Any = path if len(path) == len(self._shape) else (None,)
            if not all(
                isinstance(i, int | np.integer) and 0 <= i < n for i, n in zip(key, self._shape, strict=False)
            ):
                raise TableError(
                    f"has the key {path if path[1:] else path[0]!r}, but must hold {self._wanted}"
                )
            self._indexes.append(int(key[0] * self._columns + sum(key[1:])))

    def _as_array(self, table: Any) -> Floats:
        try:
            array = np.asarray(table, float)
        except (TypeError, ValueError):
            raise TableError(f"must hold {self._wanted}. This {type(table).__name__} does not") from None
        if array.shape != self._shape:
            raise TableError(f"has shape {array.shape}, but must hold {self._wanted}")
        return array

    @property
    def _wanted(self) -> str:
        return f"a number for each state{' and action' if self._shape[1:] else ''}: shape {self._shape}"

    def write(self, copy: Floats, like: Any) -> None:
        """Give the object the copy's values. `like` is an entry that shows how an empty dict is laid out."""
        table, changed = self._get(self._user), np.flatnonzero(self.read() != copy).tolist()
        key, entry = next(iter(table.items()), like) if isinstance(table, dict) else (0, table[0])
        rows = copy.reshape(self._shape)
        for state in dict.fromkeys(index // self._columns for index in changed):
            row = rows[state].tolist()
            if isinstance(key, tuple):
                table.update({(state, action): value for action, value in enumerate(row)})
            elif isinstance(entry, Mapping) and isinstance(table, dict) and hasattr(table, "default_factory"):
                table[state].update(enumerate(row))
            elif isinstance(entry, Mapping):
                table[state] = dict(enumerate(row))
            else:
                table[state] = np.array(row, entry.dtype) if isinstance(entry, np.ndarray) else row

    @property
    def is_empty(self) -> bool:
        table = self._get(self._user)
        return isinstance(table, dict) and not table

    @property
    def first_entry(self) -> tuple[Any, Any] | None:
        table = self._get(self._user)
        return next(iter(table.items()), None) if isinstance(table, dict) else None


def _differences(now: Floats, copy: Floats) -> dict[int, float]:
    return {i: now.item(i) for i in (now != copy).nonzero()[0].tolist()}


def default_of(table: Any) -> float | None:
    """What a defaultdict gives for a new key. This may draw random numbers, so ask a spare object's."""
    while isinstance(table, Mapping) and (factory := getattr(table, "default_factory", None)):
        table = factory()
        table = next(iter(table.values())) if isinstance(table, Mapping) and table else table
        if not isinstance(table, Mapping):
            return float(np.ravel(table)[0])
    return None
