"""Several grids side by side: what each shows, and where it goes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tdsim.views import numbers
from tdsim.views.grid.camera import Box
from tdsim.views.grid.data import GridData
from tdsim.views.grid.scene import LIVE_CELLS

HEADING = 24  # units, over each grid
_ACROSS, _DOWN = 14, 6  # between grids


class Pane(NamedTuple):
    agent: int
    name: str
    difference: bool = False  # whether it shows that agent's values minus the first agent's

    def data(self, runs: Sequence[GridData]) -> GridData:
        return runs[self.agent].minus(runs[0]) if self.difference else runs[self.agent]


def panes_of(names: Sequence[str], difference: bool = False) -> list[Pane]:
    """Two agents' difference has a grid of its own. With more agents, differences replace their grids."""
    panes = [Pane(k, name) for k, name in enumerate(names)]
    terms = [f"({name})" if "=" in name else name for name in names]  # or it would read as "α = 0.5 − Sarsa"
    gaps = [Pane(k, f"{terms[k]} − {terms[0]}", True) for k, _, _ in panes[1:]]
    return panes[: 2 if len(panes) == 2 else 1] + gaps if difference else panes


def largest_gap(difference: GridData) -> str:
    """Words for a difference map's heading, unless the level is too large to read in a frame."""
    read, level = difference.q_of or difference.v_of, difference.level
    if not read or level.states > LIVE_CELLS:
        return ""
    gaps = np.abs(read(np.flatnonzero(level.outcomes.live)))
    return f"largest gap {numbers.general(float(gaps.max()), 2)}"


class Layout(NamedTuple):
    """Arranges equal grids, each under a heading, so that their cells are as large as possible."""

    grids: int
    rows: float
    columns: float

    def best(self, width: float, height: float) -> tuple[int, int, float]:
        """For this room in units: the grids across, the grids down, and the side of a cell."""

        def fit(across: int) -> tuple[int, int, float]:
            down = math.ceil(self.grids / across)
            wide, tall = (width + _ACROSS) / across - _ACROSS, (height + _DOWN) / down - _DOWN - HEADING
            return across, down, min(wide / self.columns, tall / self.rows)

        return max(map(fit, range(1, self.grids + 1)), key=lambda option: option[2])

    def needed(self, width: float, height: float) -> tuple[float, float]:
        """How much of this room they fill."""
        across, down, cell = self.best(width, height)
        return across * (cell * self.columns + _ACROSS) - _ACROSS, down * (cell * self.rows + HEADING + _DOWN)

    def places(self, area: Box, scale: float, compact: bool) -> list[Box]:
        """The box of each grid, without its heading. If `compact`, spare width goes outside the grids."""
        x, y, width, height = (length / scale for length in area)
        across, down, _ = self.best(width, height)
        if compact:
            spare = max(0, width - self.needed(width, height)[0] - _ACROSS * (across - 1))
            x, width = x + spare / 2, width - spare
        wide, tall = (width + _ACROSS) / across, (height + _DOWN) / down
        size = max(1, int((wide - _ACROSS) * scale)), max(1, int((tall - _DOWN - HEADING) * scale))
        return [
            (round((x + k % across * wide) * scale), round((y + k // across * tall + HEADING) * scale), *size)
            for k in range(self.grids)
        ]
