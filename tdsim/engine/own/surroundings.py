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

_one_agent_at_a_time = threading.RLock()


def new_surroundings(code: Code, seed: np.random.SeedSequence) -> dict[str, Any]:
    """The streams are seeded, and the variables are copies of those that the code starts with."""
    first, second = seed.generate_state(2).tolist()
    # A class that was handed over shares its module with the caller, whose data is not ours to swap.
    kinds = _DATA if code.path else GENERATORS
    with _one_agent_at_a_time:
        variables = [
            {
                name: value
                for name, value in vars(place).items()
                if not name.startswith(("__", "_field", "_abc")) and isinstance(value, kinds)
            }
            for place in _places(code)
        ]
        return {
            "random": random.Random(first).getstate(),
            "numpy": np.random.RandomState(second).get_state(),
            "variables": thaw(freeze(variables)),
        }


@contextmanager
def within(code: Code, surroundings: dict[str, Any]) -> Iterator[None]:
    """Put `surroundings` in force for the block, and note in them what it changes."""
    with _one_agent_at_a_time:
        _swap(code, surroundings)
        try:
            yield
        finally:
            _swap(code, surroundings)


def _swap(code: Code, surroundings: dict[str, Any]) -> None:
    outer = {"random": random.getstate(), "numpy": np.random.get_state()}
    random.setstate(surroundings["random"])
    np.random.set_state(surroundings["numpy"])
    surroundings.update(outer)
    for place, variables in zip(_places(code), surroundings["variables"], strict=True):
        for name, value in variables.items():
            variables[name] = getattr(place, name, None)
            setattr(place, name, value)


def _places(code: Code) -> list[Any]:
    classes = [cls for cls in code.cls.__mro__ if cls.__module__ == code.cls.__module__]
    return [code.module, *classes] if code.module else classes
