"""Any measure of a run, charted over its steps. The past is measured by replay, so nothing is logged."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

from tdsim.engine.player import Player
from tdsim.engine.readings import Readings
from tdsim.engine.simulation import Simulation

_T = TypeVar("_T")


class Series(Generic[_T]):
    """`measure` at about `points` even steps up to the present or, if `recent`, at each of the last `points`.

    Call `fill` now and then, from the thread that runs the simulation; `points()` is always cheap.
    A measure of None leaves a gap.
    """

    def __init__(
        self,
        sim: Simulation,
        measure: Callable[[Readings], _T | None],
        points: int = 200,
        recent: bool = False,
    ):
        self._sim, self._measure, self._count, self._recent = sim, measure, points, recent
        self._known: dict[int, _T | None] = {}
        self._rewrites = len(sim.history.rewrites)
        self._replayer: Player | None = None

    def _wanted(self) -> list[int]:
        history, now = self._sim.history, self._sim.steps
        if changed := history.rewrites[self._rewrites :]:
            self._known = {step: found for step, found in self._known.items() if step < min(changed) - 1}
            self._rewrites += len(changed)
        if self._recent:
            return list(range(max(history.earliest, now - self._count), now + 1))
        stride = 1 << (now // self._count).bit_length()
        return [*(step for step in range(0, now, stride) if step >= history.earliest), now]

    def points(self) -> tuple[list[int], list[_T]]:
        """The steps measured so far, and what was found at each."""
        found = [(step, value) for step in self._wanted() if (value := self._known.get(step)) is not None]
        return [step for step, _ in found], [value for _, value in found]

    def fill(self, seconds: float) -> bool:
        """Measure the present, then what is missing for about `seconds`. Return whether nothing is."""
        deadline, wanted, history = time.perf_counter() + seconds, self._wanted(), self._sim.history
        self._known = {step: self._known[step] for step in wanted if step in self._known}
        if wanted[-1] not in self._known:
            self._known[wanted[-1]] = self._measure(self._sim)
        # Checkpoints come first: they need no replay, and give the whole curve's shape at once.
        missing = sorted(
            (step for step in wanted if step not in self._known), key=lambda s: not history.has_checkpoint(s)
        )
        for step in missing:
            if time.perf_counter() >= deadline:
                return False
            player = self._replayer = self._replayer or self._sim.replayer()
            player.approach(step)
            player.play(step, seconds=deadline - time.perf_counter())
            if player.run.clock.steps < step:
                return False
            self._known[step] = self._measure(Readings(player.run))
        return True
