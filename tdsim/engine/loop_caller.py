"""Calling a run's loop for a limited time, compiled or as plain Python, whichever is quicker."""

import math
import operator
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tdsim.agents.support.state import Status, StopReason
from tdsim.core.kernel import is_kernel, unchecked
from tdsim.core.python_view import python_view
from tdsim.engine import compiler
from tdsim.engine.env_state import Clock

# Units of a rule's `count_work` that take about a second.
_WORK_COMPILED, _WORK_INTERPRETED = 3e8, 1e5
_TYPICAL_PACE = 8e4  # interpreted steps a second
_DIVERGED = StopReason.DIVERGED.value


class Limits(NamedTuple):
    """Where one call of the loop ends, at the latest."""

    last_step: int
    last_episode: int
    seconds: float
    steps_ahead: float  # a guess at all the steps still to do, which says whether to compile


class Pace:
    """Steps per second lately."""

    def __init__(self, guess: float) -> None:
        self._steps, self._seconds = guess * 1e-3, 1e-3

    def note(self, steps: int, seconds: float) -> None:
        self._steps, self._seconds = 0.6 * self._steps + steps, 0.6 * self._seconds + seconds

    def steps_in(self, seconds: float) -> int:
        return max(1, int(seconds * self._steps / self._seconds))


class LoopCaller:
    def __init__(self) -> None:
        self.compiled: bool | None = None  # None: whichever is quicker
        self._paces = Pace(_TYPICAL_PACE), Pace(5e6)
        self.pace = self._paces[0]
        self._recipe: compiler.Recipe | None = None
        self._fast: Callable[..., None] | None = None  # for that recipe
        self._arguments: tuple[Any, ...] = (None,) * 7  # of the latest interpreted call
        self._views: tuple[Any, ...] = self._arguments

    def call(
        self,
        recipe: compiler.Recipe,
        state: tuple[Any, ...],
        observing: tuple[Any, Any],
        limits: Limits,
        clock: Clock,
        status: Status,
        backlog: Callable[[], int],
    ) -> None:
        """`state` and `observing` are the loop's arguments before and after its last step and episode."""
        last_step, last_episode, seconds, ahead = limits
        first = clock.steps
        if not (self._fast and recipe is self._recipe and self.compiled is not False):
            self._recipe, self._fast = recipe, None
            if self.compiled is not False and is_kernel(recipe.parts[0]):
                work = (ahead + 10 * backlog()) / _TYPICAL_PACE
                examples = *state, last_step, last_episode, *observing
                fast = compiler.fastest(recipe, examples, math.inf if self.compiled else min(work, 1e9))
                self._fast = fast and unchecked(fast)
        fast, began = self._fast, time.perf_counter()
        self.pace = self._paces[fast is not None]
        if last_step > first + 1:
            waiting = not fast and compiler.is_awaited(recipe)
            last_step = min(last_step, first + (1 if waiting else self.pace.steps_in(seconds)))
        status.budget = 1 + int(seconds * (_WORK_COMPILED if fast else _WORK_INTERPRETED))
        if fast:
            fast(*state, last_step, last_episode, *observing)
        else:
            *views, tape, probe = self._viewed((*state, *observing))
            with np.errstate(all="ignore"):
                recipe.make(*recipe.parts)(*views, last_step, last_episode, tape, probe)
            compiler.note_interpreted(recipe, time.perf_counter() - began)
        self.pace.note(clock.steps - first, time.perf_counter() - began)
        status.budget = 0
        if status.stop_reason != _DIVERGED:  # any other reason ends only this call
            status.stop_reason = 0

    def _viewed(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        if any(map(operator.is_not, arguments, self._arguments)):
            known = zip(arguments, self._arguments, self._views, strict=True)
            self._views = tuple(view if new is old else python_view(new) for new, old, view in known)
            self._arguments = arguments
        return self._views
