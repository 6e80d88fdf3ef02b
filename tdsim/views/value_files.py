"""What a run has learned, for a spreadsheet or for numpy."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from tdsim.core.csv_files import CsvTable
from tdsim.core.files import replacing
from tdsim.engine.simulation import Simulation

_BATCH = 10_000  # rows between reports of progress


def write_values_csv(sim: Simulation, path: Path, report: Callable[[float], None]) -> None:
    """A row for each state, with every digit of each value. Where the agent cannot stand, they are empty."""
    count = sim.level.states
    with closing(CsvTable(path)) as table:
        for first in range(0, count, _BATCH):
            report(first / count)
            columns = sim.value_table(np.arange(first, min(first + _BATCH, count)))
            table.add([list(columns)] * (first == 0))
            table.add_columns(columns.values())
        table.save(path)


def write_values_npz(sim: Simulation, path: Path) -> None:
    """The arrays of the Python interface, under the same names. It holds no pickle."""
    level = sim.level
    policy: dict[str, Any] = {"policy": sim.policy} if sim.has_policy else {}
    with replacing(path) as file:
        np.savez_compressed(
            file,
            q=sim.q,
            v=sim.v,
            greedy=sim.arrows_of(None),
            **policy,
            traces=sim.traces,
            visits=sim.visits,
            returns=sim.returns,
            live=level.outcomes.live,
            shape=level.shape,
            layers=level.layers,
            actions=level.actions,
            level=level.name,
            agent=sim.agent.name,
            settings=sim.settings.model_dump_json(include=set(sim.agent.shown(sim.settings))),
            steps=sim.steps,
            episodes=sim.episodes,
        )
