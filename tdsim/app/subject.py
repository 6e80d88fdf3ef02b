"""What a picture of the grid is of: a run, a level with or without values, or two runs' difference."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tdsim.app.palette import Colour
from tdsim.core.arrays import Array, Flags, Floats, Integers
from tdsim.core.errors import LevelError
from tdsim.world.level import Level

if TYPE_CHECKING:
    from tdsim.world.solver import Solution

Reader = Callable[[Integers], Array]  # states -> a fresh array with a row for each


class Highlight(NamedTuple):
    """A cell, or one action's wedge in it, to be outlined."""

    state: int
    action: int | None = None
    colour: Colour | None = None  # the accent, unless given
    label: str = ""
    strong: bool = True


@dataclass(frozen=True, eq=False)
class Subject:
    """Values are read through functions, so that only the visible cells are ever touched."""

    level: Level
    learns: str = ""  # "q", "v", or nothing for a bare level
    q_of: Reader | None = None
    v_of: Reader | None = None
    traces_of: Reader | None = None
    visits_of: Reader | None = None
    truth: "Solution | None" = None
    run: Any = None
    update: int | None = None
    progress: float = 1.0
    is_difference: bool = False
    tie: float = 0.0  # values this close, relative to their size, are tied
    kept: dict[str, Any] = field(default_factory=dict, init=False)  # what overlays have worked out from it

    @classmethod
    def of_level(cls, level: Level, q: Floats | None = None, v: Floats | None = None) -> "Subject":
        """A level, perhaps half-finished. Given both q and v, it shows v, with arrows from q."""
        for name, values, shape in (
            ("q", q, (level.cells.size, len(level.moves))),
            ("v", v, (level.cells.size,)),
        ):
            if values is not None and values.shape != shape:
                raise LevelError(f"{name} for this level has shape {shape}, not {values.shape}.")
        q_of = None if q is None else _rows_of(q)
        if v is not None:
            return cls(level, "v", q_of, _rows_of(v), tie=1e-9)
        if q_of:
            return cls(level, "q", q_of, lambda states: row_max(q_of(states)), tie=1e-9)
        return cls(level)

    @property
    def agent_state(self) -> int | None:
        return None

    def minus(self, other: "Subject") -> "Subject":
        """This one's values less another's, on the same level."""
        learns = "q" if self.learns == other.learns == "q" else "v"
        q_of = _difference(self.q_of, other.q_of) if learns == "q" else None
        return Subject(self.level, learns, q_of, _difference(self.v_of, other.v_of), is_difference=True)

    def greedy(self, states: Integers, q: Floats) -> Flags:
        """Which actions are tied for best in these states, whose action values are `q`."""
        best = row_max(q)
        if self.tie:
            best = best - self.tie * np.abs(np.nan_to_num(best, posinf=0, neginf=0))
        return np.asarray(q >= best[:, None])


def row_max(values: Array) -> Array:
    """The largest in each row: several times faster than `max(axis=1)` on rows this short."""
    return values if values.ndim == 1 else reduce(np.fmax, values.T)


def _rows_of(table: Array) -> Reader:
    return lambda states: table.take(states, axis=0)


def _difference(first: Reader | None, second: Reader | None) -> Reader | None:
    return first and second and (lambda states: first(states) - second(states))
