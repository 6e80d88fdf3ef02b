"""A user's agent as plain data, for scenarios, and back into an object that its own code has made.

Reading builds only containers, numbers, arrays, generators and classes of the file that the user named.
What has no plain form (a function's code, an open file) stays as `__init__` made it.
"""

import base64
import io
import random
from collections import deque
from types import ModuleType
from typing import Any

import numpy as np

from tdsim.engine.own.copying import GLOBAL_STREAMS
from tdsim.engine.own.host import Given, Kept
from tdsim.engine.own.surroundings import GENERATORS

_SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque)}


class Writer:
    """`whole` says afterwards whether all that can change had a plain form."""

    def __init__(self, module: str) -> None:
        self.whole = True
        self._modules = module, Given.__module__
        self._seen: dict[int, tuple[int, Any]] = {}

    def plain(self, value: Any) -> Any:
        if type(value) in (bool, int, float, str, type(None)):
            return value
        if id(value) in self._seen and not isinstance(value, tuple | frozenset):
            return {"kind": "again", "id": self._seen[id(value)][0]}
        number = self._seen.setdefault(id(value), (len(self._seen), value))[0]
        kind, content = self._content(value)
        return {"kind": kind, "id": number, "class": type(value).__name__, "content": content}

    def _content(self, value: Any) -> tuple[str, Any]:
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            self.whole &= not isinstance(value.base, np.ndarray) or value.base.size == value.size
            np.save(file := io.BytesIO(), value, allow_pickle=False)
            return "array", base64.b64encode(file.getvalue()).decode()
        if isinstance(value, dict):
            items = [[self.plain(key), self.plain(entry)] for key, entry in value.items()]
            return "dict", [items, [self.plain(part) for part in _held(value)]]
        for name, kind in _SEQUENCES.items():
            if isinstance(value, kind):
                return name, [self.plain(entry) for entry in value]
        if isinstance(value, np.random.Generator):
            return "generator", self.plain(value.bit_generator.state)
        if isinstance(value, np.random.RandomState):
            return "legacy generator", self.plain(value.get_state())
        if isinstance(value, random.Random):
            return "random", self.plain(value.getstate())
        if type(value).__module__ in self._modules and not hasattr(value, "_value_"):
            names = getattr(value, "__dict__", None) or getattr(value, "__slots__", ())
            return "object", {
                name: self.plain(getattr(value, name)) for name in names if hasattr(value, name)
            }
        self.whole &= callable(value) or isinstance(value, range | io.IOBase | ModuleType)
        return "fresh", [self.plain(part) for part in _held(value)]


def _held(value: Any) -> list[Any]:
    """What a function, or a defaultdict's, carries with it: a generator, say, that nothing else names."""
    function = getattr(value, "default_factory", value)
    if isinstance(owner := getattr(function, "__self__", None), GENERATORS):
        return [] if any(owner is stream for stream in GLOBAL_STREAMS) else [owner]
    return [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]


class Reader:
    def __init__(self, module: ModuleType | None) -> None:
        classes = (cls for cls in getattr(module, "__dict__", {}).values() if isinstance(cls, type))
        self._classes = {cls.__name__: cls for cls in classes if module and cls.__module__ == module.__name__}
        self._made: dict[int, Any] = {}

    def kept(self, plain: Any, fresh: Kept) -> Kept:
        return Kept(*self._value(plain, fresh))

    def _value(self, plain: Any, fresh: Any = None) -> Any:
        """`fresh` is what a new agent has in this place. It is filled if it can be: others may hold it."""
        if not isinstance(plain, dict):
            return plain
        kind, number = plain["kind"], plain["id"]
        if kind != "again":
            same = type(fresh).__name__ == plain["class"] and not isinstance(fresh, np.generic)
            self._made[number] = self._build(plain, fresh if same or kind == "fresh" else None)
        return self._made[number]

    def _values(self, plains: list[Any], fresh: list[Any]) -> list[Any]:
        return [self._value(plain, fresh[i] if i < len(fresh) else None) for i, plain in enumerate(plains)]

    def _build(self, plain: dict[str, Any], fresh: Any) -> Any:
        kind, content, cls = plain["kind"], plain["content"], self._classes.get(plain["class"])
        if kind == "array":
            array = np.load(io.BytesIO(base64.b64decode(content)), allow_pickle=False)
            if fresh is None or (fresh.shape, fresh.dtype) != (array.shape, array.dtype):
                return array if plain["class"] == "ndarray" else array[()]
            fresh[...] = array
        elif kind == "dict":
            fresh = self._made[plain["id"]] = {} if fresh is None else fresh
            (items, held), factory, old = content, getattr(fresh, "default_factory", None), dict(fresh)
            fresh.clear()
            for key, entry in ((self._value(key), entry) for key, entry in items):
                nested = isinstance(entry, dict) and entry["kind"] == "dict"
                fresh[key] = self._value(entry, factory() if factory and nested else old.get(key))
            self._values(held, _held(fresh))
        elif kind == "fresh":
            self._made[plain["id"]] = fresh
            cells = getattr(fresh, "__closure__", None) or ()
            for cell, part in zip(cells, self._values(content, _held(fresh)), strict=False):
                cell.cell_contents = part
        elif kind in _SEQUENCES:
            entries = self._values(content, list(fresh or ()))
            if kind == "tuple" and cls and hasattr(cls, "_fields"):
                return cls(*entries)
            if not isinstance(fresh, list | deque):
                return _SEQUENCES[kind](entries)
            fresh.clear()
            fresh.extend(entries)
        elif kind == "generator":
            fresh = fresh or np.random.default_rng()
            fresh.bit_generator.state = self._value(content)
        elif kind == "legacy generator":
            (fresh := fresh or np.random.RandomState()).set_state(self._value(content))
        elif kind == "random":
            (fresh := fresh or random.Random()).setstate(self._value(content))
        elif kind == "object":
            fresh = object.__new__(self._classes[plain["class"]]) if fresh is None else fresh
            self._made[plain["id"]] = fresh
            for name, entry in content.items():
                had = vars(fresh).get(name) if hasattr(fresh, "__dict__") else getattr(fresh, name, None)
                object.__setattr__(fresh, name, self._value(entry, had))
        return fresh
