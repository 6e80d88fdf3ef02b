"""What a user's agent may keep outside its object: the global random streams, and global variables.

Each run has its own, which stand in for the program's while that run's agent is at work.
"""

import random
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tdsim.engine.own.code import Code
from tdsim.engine.own.copying import freeze, thaw

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_DATA = (*GENERATORS, int, float, list, dict, set, deque, np.ndarray, type(None))

_at_work, _next_up = threading.RLock(), threading.Lock()
_usual_seed = random.Random.seed


@contextmanager
def _turn() -> Iterator[None]:
    """One agent at a time. With one lock alone, a sweep would take it straight back and starve the window."""
    with _next_up:
        _at_work.acquire()
    try:
        yield
    finally:
        _at_work.release()


def new_surroundings(code: Code, rng: np.random.Generator) -> dict[str, Any]:
    """The variables are copies of those that the code starts with, and `rng` seeds every stream."""

    def seed() -> int:
        return int(rng.integers(1 << 32))

    def copy(value: Any) -> Any:
        if isinstance(value, np.random.Generator):
            return np.random.default_rng(seed())
        return next((kind(seed()) for kind in GENERATORS[1:] if isinstance(value, kind)), value)

    # A class that was handed over shares its module with the caller, whose data is not ours to swap.
    kinds = _DATA if code.path else GENERATORS
    with _turn():
        variables = [
            {
                name: copy(value)
                for name, value in vars(place).items()
                if not name.startswith("__") and isinstance(value, kinds)
            }
            for place in _places(code)
        ]
        return {
            "random": random.Random(seed()).getstate(),
            "numpy": np.random.RandomState(seed()).get_state(),
            "variables": thaw(freeze(variables)),
        }


@contextmanager
def within(code: Code, surroundings: dict[str, Any]) -> Iterator[None]:
    """Put `surroundings` in force for the block, and note in them what it changes."""
    # A generator made with no seed gets one from the run, not from the system, so that the run repeats.
    spaces: list[tuple[Any, dict[str, Any]]] = [
        (np.random.bit_generator, {"randbits": random.getrandbits}),
        (random.Random, {"seed": _seed}),
        *zip(_places(code), surroundings["variables"], strict=True),
    ]
    with _turn():
        _swap(surroundings, spaces)
        try:
            yield
        finally:
            _swap(surroundings, spaces)


def _seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
    _usual_seed(generator, random.getrandbits(128) if a is None else a, version)


def _swap(streams: dict[str, Any], spaces: list[tuple[Any, dict[str, Any]]]) -> None:
    outer = {"random": random.getstate(), "numpy": np.random.get_state()}
    random.setstate(streams["random"])
    np.random.set_state(streams["numpy"])
    streams.update(outer)
    for place, variables in spaces:
        for name, value in variables.items():
            variables[name] = getattr(place, name, None)
            setattr(place, name, value)


def _places(code: Code) -> list[Any]:
    classes = [cls for cls in code.cls.__mro__ if cls.__module__ == code.cls.__module__]
    return [code.module, *classes] if code.module else classes
