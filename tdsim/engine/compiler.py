"""Deciding when a loop is worth compiling, and doing it without holding up a window.

Interpreted and compiled runs give identical results, so the choice is only one of time.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NamedTuple

from tdsim.core.kernel import Signature, compiled, is_cached, types_of

# Interpret for about as long as importing numba and loading from the cache would take.
_PATIENCE_SECONDS = 0.5
_PATIENCE_STEPS = 10_000


class Recipe(NamedTuple):
    """A kernel, as `make(*parts)`; unlike a closure this can be sent to another process."""

    make: Callable[..., Callable[..., None]]
    parts: tuple[Any, ...]
    variant: Hashable  # differs whenever the types of the arguments do


_ready: dict[Recipe, Callable[..., None]] = {}
_interpreted_seconds: defaultdict[Recipe, float] = defaultdict(float)
_asked: set[Recipe] = set()
_requests: SimpleQueue[tuple[Recipe, tuple[Any, ...]]] = SimpleQueue()
_one_at_a_time = threading.Lock()
_in_background = False


def compile_in_background(on: bool = True) -> None:
    """From now on never wait for the compiler: interpret, until another process has done the work."""
    global _in_background
    _in_background = on


def is_compiling() -> bool:
    return not _asked <= _ready.keys()


def fastest(recipe: Recipe, arguments: tuple[Any, ...], steps: float) -> Callable[..., None] | None:
    """The compiled kernel, or None if the `steps` to come are better interpreted."""
    if recipe not in _ready:
        if _in_background:
            _ask(recipe, arguments)
        elif steps > _PATIENCE_STEPS or _interpreted_seconds.get(recipe, 0) > _PATIENCE_SECONDS:
            return compile_now(recipe, arguments)
        elif (
            recipe not in _interpreted_seconds and _ready and is_cached(_kernel(recipe), types_of(*arguments))
        ):
            return compile_now(recipe, arguments)
    return _ready.get(recipe)


def compile_now(recipe: Recipe, arguments: tuple[Any, ...]) -> Callable[..., None]:
    """The compiled kernel, waiting for it if need be."""
    if recipe not in _ready:
        with _one_at_a_time:
            if recipe not in _ready:
                _ready[recipe] = _build(recipe, types_of(*arguments))
    return _ready[recipe]


def _build(recipe: Recipe, signature: Signature) -> Callable[..., None]:
    if _in_background and not is_cached(_kernel(recipe), signature):
        # Compiling is mostly Python, and in this process would take the GIL from the window.
        # If the other process cannot fill the cache, the work is done here after all.
        with suppress(OSError):
            job = pickle.dumps((recipe, signature))
            subprocess.run(
                [sys.executable, "-P", "-m", __name__], input=job, capture_output=True, check=False
            )
    return compiled(_kernel(recipe), signature)


def note_interpreted(recipe: Recipe, seconds: float) -> None:
    _interpreted_seconds[recipe] += seconds


def _kernel(recipe: Recipe) -> Callable[..., None]:
    return recipe.make(*recipe.parts)


def _ask(recipe: Recipe, arguments: tuple[Any, ...]) -> None:
    if not _asked:
        threading.Thread(target=_serve, name="compiler", daemon=True).start()
    if recipe not in _asked:
        _asked.add(recipe)
        _requests.put((recipe, arguments))


def _serve() -> None:
    while True:
        compile_now(*_requests.get())


def _fill_cache(recipe: Recipe, signature: Signature) -> None:
    if hasattr(os, "nice"):
        os.nice(5)
    compiled(_kernel(recipe), signature)


if __name__ == "__main__":
    _fill_cache(*pickle.load(sys.stdin.buffer))
