"""Deciding when a loop is worth compiling, and doing it without holding up a window.

Interpreted and compiled runs give identical results, so the choice is only one of time.
"""

import atexit
import math
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from queue import LifoQueue
from typing import Any, NamedTuple

from tdsim.core.daemons import DAEMONS
from tdsim.core.kernel import compiled, is_cached, types_of
from tdsim.engine.compile_worker import CompileWorker

# Loading numba and a cached loop takes most of a second, and compiling takes three.
_PATIENCE_SECONDS = 1.0  # of interpreting, done or still to do
_WAIT_SECONDS = 0.03  # for the compiler, before a run looks for Ctrl+C and its deadline


class Recipe(NamedTuple):
    """A kernel, as `make(*parts)`; unlike a closure this can be sent to another process."""

    make: Callable[..., Callable[..., None]]
    parts: tuple[Any, ...]
    variant: Hashable  # differs whenever the types of the arguments do


_ready: dict[Recipe, Callable[..., None]] = {}
_interpreted_seconds: defaultdict[Recipe, float] = defaultdict(float)
_asked: set[Recipe] = set()
_requests: LifoQueue[tuple[Recipe, tuple[Any, ...]]] = LifoQueue()  # what is on screen now goes first
_builds: dict[Recipe, Future[None]] = {}
_starting, _one_at_a_time = threading.Lock(), threading.Lock()
_worker = CompileWorker()
_in_background = False
_last_needed = -math.inf  # when anyone last had to wait


def compile_in_background(on: bool = True) -> None:
    """From now on never wait for the compiler: interpret, until another process has done the work."""
    global _in_background
    _in_background = on


def is_compiling() -> bool:
    return _one_at_a_time.locked() or _worker.is_busy or not _asked <= _ready.keys()


def fastest(recipe: Recipe, arguments: tuple[Any, ...], seconds: float) -> Callable[..., None] | None:
    """The compiled kernel, or None if the work to come, `seconds` if interpreted, is better begun at once."""
    if recipe not in _ready:
        if _in_background:
            _ask(recipe, arguments)
        elif recipe in _builds or _worth_the_wait(recipe, arguments, seconds):
            return compile_now(recipe, arguments, lambda: seconds < math.inf)
    return _ready.get(recipe)


def is_awaited(recipe: Recipe) -> bool:
    """Whether this process is compiling it, so that interpreting meanwhile would only slow that down."""
    return recipe in _builds and recipe not in _ready


def _worth_the_wait(recipe: Recipe, arguments: tuple[Any, ...], seconds: float) -> bool:
    if seconds / 1.5 > _PATIENCE_SECONDS or _interpreted_seconds.get(recipe, 0) > _PATIENCE_SECONDS:
        return True
    # Once numba is running, loading one more loop from the cache is quick. Look just the first time.
    first_time = bool(_ready) and recipe not in _interpreted_seconds
    return first_time and is_cached(_kernel(recipe), types_of(*arguments))


def compile_now(
    recipe: Recipe, arguments: tuple[Any, ...], give_up: Callable[[], bool] = lambda: False
) -> Callable[..., None] | None:
    """Wait for the compiled kernel. It is made on another thread, since numba cannot be interrupted."""
    global _last_needed
    while recipe not in _ready:
        with _starting:
            if not (build := _builds.get(recipe)):
                build = _builds[recipe] = DAEMONS.submit(_build, recipe, arguments)
        _last_needed = time.monotonic()
        if wait([build], _WAIT_SECONDS).done:
            _builds.pop(recipe, None)
            build.result()
        elif give_up():
            return None
    return _ready[recipe]


@atexit.register
def _finish_builds() -> None:
    """An ordinary exit can crash a running compiler. After Ctrl+C, Python ends by the signal instead."""
    if not isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        wait([*_builds.values()])


def _build(recipe: Recipe, arguments: tuple[Any, ...]) -> None:
    """A process compiles one loop at a time, so a second that is needed meanwhile goes to the worker."""
    if not _one_at_a_time.acquire(blocking=False):
        if not (_in_background or _worker.is_busy):
            _fill_cache(recipe, arguments)
        _one_at_a_time.acquire()
    try:
        if recipe not in _ready:
            if _in_background:
                _fill_cache(recipe, arguments)
            _ready[recipe] = compiled(_kernel(recipe), types_of(*arguments))
    finally:
        _one_at_a_time.release()


def _fill_cache(recipe: Recipe, arguments: tuple[Any, ...]) -> None:
    if not is_cached(_kernel(recipe), signature := types_of(*arguments)):
        _worker.compile(recipe.make, recipe.parts, signature)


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
        request = _requests.get()
        # These can be interpreted meanwhile, so a sweep that cannot start without its loops goes first.
        while time.monotonic() < _last_needed + 0.3:
            time.sleep(0.1)
        _build(*request)
        del request  # it holds a run's arrays
