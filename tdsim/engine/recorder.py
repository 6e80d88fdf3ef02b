"""Fitting out the loop to be watched: a tape, a log of moves, cues and a breakpoint."""

from typing import Any

import numpy as np

from tdsim.agents.values import active
from tdsim.core.arrays import Array, action_sets
from tdsim.core.settings import Settings
from tdsim.core.tape import Tape, clear, new_tape
from tdsim.engine.breakpoints import Breakpoint, new_trap, value_changed
from tdsim.engine.probe import Cue, MoveRow, Places, Probe
from tdsim.engine.readings import Readings
from tdsim.engine.run import Run

MOST_UPDATES = 100_000  # recorded in one step
_TERMS_PER_STEP = 200_000  # shared among a step's updates
_TERMS_PER_UPDATE = 6, 4096
_NO_CUES = Cue.many(0)


class Recorder:
    """`moves` is how many to log. `explains` keeps the tape of a single step, terms and all."""

    def __init__(
        self, moves: int = 0, explains: bool = False, until: Breakpoint | None = None, halts: bool = True
    ):
        self.until, self._halts = until, halts
        self.places, self.log = Places.one(keep_tape=explains), MoveRow.many(moves)
        self.tape: Tape = new_tape(1, 0, 4096)
        self.late_updates = 0  # at the tape's start: those of the move before, which was waiting
        self.settings: Settings  # those in force at the last call of the loop
        self.trap: Any = None
        self._primed_for: tuple[object, ...] = ()

    @property
    def moves(self) -> Array:
        return self.log[: self.places.logged]

    @property
    def halted(self) -> bool:
        return (
            self.until is not None and self._halts and self.trap is not None and self.trap.conditions.hit > 0
        )

    def rewind(self) -> None:
        clear(self.tape)
        self.places.logged = self.late_updates = 0

    def probe(self, run: Run, cues: Array | None) -> Probe:
        """Get ready for one call of the loop."""
        if self.places.keep_tape:
            self._make_room(run)
        if self._primed_for != (run.level, run.settings.gamma):
            self._primed_for = (run.level, run.settings.gamma)
            self._prime(run)
        self.places.first_cue, self.settings = run.clock.steps, run.settings
        return Probe(self.places, _NO_CUES if cues is None else cues, self.log, self.trap)

    def _make_room(self, run: Run) -> None:
        updates, features = min(run.backlog + 1, MOST_UPDATES), active(run.memory.values.features)
        fewest, most = _TERMS_PER_UPDATE
        limit = max(fewest, min(most, _TERMS_PER_STEP // updates))
        # A user's agent may change any of its values.
        traced = min(len(run.memory.values.w), MOST_UPDATES) if run.host else run.memory.now.traced
        sizes = updates, updates * (limit + 1), 2 * (updates * features + traced)
        if any(size >= len(rows) for size, rows in zip(sizes, self.tape[1:], strict=True)):
            self.tape = new_tape(*(2 * size for size in sizes))
        self.tape.head.term_limit = limit

    def _prime(self, run: Run) -> None:
        """Set the trap for the world as it is now, keeping any hit."""
        trap = new_trap(self.until, run.level.outcomes, self._halts)
        if self.trap is not None:
            trap = trap._replace(conditions=self.trap.conditions)
        if trap.conditions.state >= run.level.cells.size:
            trap.conditions.state = -1
        if trap.conditions.state >= 0:
            value_changed(trap, run.memory.values)
        if len(trap.arrows):
            trap.arrows[:] = action_sets(Readings(run).arrows_of(np.arange(len(trap.arrows))))
            if run.agent.own_policy:
                trap = trap._replace(own_arrows=run.agent.own_policy(run.memory))
        if trap.conditions.optimal:
            from tdsim.world.solver import solve

            trap.best[:] = action_sets(solve(run.level, run.settings.gamma).greedy)
        self.trap = trap
