"""A level: a map of tiles, the rules that apply to it, and the maps that later replace it."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tdsim.core.arguments import as_count
from tdsim.core.arrays import Array, Flags, Integers, frozen
from tdsim.core.notebook import Pictured
from tdsim.core.outcomes import Outcomes
from tdsim.core.setting_table import SettingTable
from tdsim.world.dynamics import Dynamics, live_tiles
from tdsim.world.layers import Layers, States, reachable_states
from tdsim.world.rules import ACTIONS, BUILTIN_TILES, STEPS, Rules, SourceError, Tile
from tdsim.world.validation import find_errors
from tdsim.world.writing import level_text, written_table


class Stage(NamedTuple):
    """A map, in force once `step` steps of the run are done."""

    step: int
    cells: Integers


@dataclass(frozen=True)
class Reading:
    """How a bare map was read. It prints as one line."""

    summary: str
    meanings: Mapping[str, str]  # of its symbols
    legend: Mapping[str, str]  # those that the user gave
    dialect: str | None = None  # if the user named one

    def __str__(self) -> str:
        return self.summary


@dataclass(frozen=True, eq=False, repr=False)
class Level(Pictured):
    """An immutable level; `dataclasses.replace` makes a changed one. It may be half-finished: see `check`."""

    stages: tuple[Stage, ...]  # in order, the first at step 0
    rules: Rules = field(default_factory=Rules)
    tiles: tuple[Tile, ...] = BUILTIN_TILES
    settings: Mapping[str, Any] = field(default_factory=dict)
    stage: int = 0  # which of the stages `cells` and `outcomes` describe
    path: Path | None = None  # the file that it was read from
    source: str = ""  # that file's TOML, whose comments `to_text` keeps
    reading: Reading | None = None  # how it was read, if it is a bare map
    _by_stage: dict[int, "Level"] = field(default_factory=dict, init=False)
    _layer_maps: dict[int, Integers] = field(default_factory=dict, init=False)

    editable: ClassVar[bool] = True  # whether the map and the rules decide what happens
    is_exact = True  # False if its outcomes are only those that a recording happened to show
    thin_walls: ClassVar[tuple[tuple[int, int], ...]] = ()  # cells with a wall along their right side

    def __post_init__(self) -> None:
        for stage in self.stages:
            frozen(stage.cells)

    def __reduce__(self) -> tuple[Any, ...]:
        # The outcome table is far larger than what it is built from, so it does not travel.
        return type(self), tuple(getattr(self, part.name) for part in fields(self) if part.init)

    def __repr__(self) -> str:
        return f"<Level {self.name!r}, {self.shape[0]}×{self.shape[1]}>"

    @property
    def name(self) -> str:
        return self.rules.name or (self.path.stem if self.path else "Untitled")

    @property
    def description(self) -> str:
        return self.rules.description

    @property
    def cells(self) -> Integers:
        """(rows, columns) indexes into `tiles`."""
        return self.stages[self.stage].cells

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.cells.shape
        return rows, columns

    @cached_property
    def layering(self) -> Layers:
        """How its states are numbered, and what each layer is called and looks like."""
        return Layers([stage.cells for stage in self.stages], self.stage, self.tiles)

    @property
    def layers(self) -> int:
        """How many states each cell has."""
        return self.layering.count

    @property
    def states(self) -> int:
        """The number of states."""
        return self.layers * self.cells.size

    def cell_of(self, states: States) -> States:
        """The cell, as `row * columns + column`, of a state or of each in an array."""
        return self.layering.cell_of(states)

    def layer_of(self, states: States) -> States:
        """The layer of a state or of each in an array."""
        return self.layering.layer_of(states)

    def state_of(self, cells: States, layer: int) -> States:
        """The state that a cell, or each in an array, has in this layer."""
        return self.layering.state_of(cells, layer)

    def cells_in(self, layer: int) -> Integers:
        """The map as it is in one layer: (rows, columns) indexes into `layering.tiles`."""
        if layer not in self._layer_maps:
            self._layer_maps[layer] = frozen(self.layering.maps(np.array([layer]))[0])
        return self._layer_maps[layer]

    @property
    def first_start(self) -> int:
        """The lowest state in which an episode begins. A half-finished level may have none, and gives 0."""
        return int(self.per_cell("start").argmax()) if self.editable else int(self.outcomes.starts[0])

    @cached_property
    def reachable(self) -> Integers:
        """The states in which an agent can come to act, nearest to a start first."""
        return reachable_states(self.outcomes)

    @cached_property
    def reachable_layers(self) -> list[int]:
        """The layers of those states, in order."""
        return [0] if self.layers == 1 else np.unique(self.layer_of(self.reachable)).tolist()

    @property
    def actions(self) -> tuple[str, ...]:
        return ACTIONS[self.rules.moves]

    @property
    def moves(self) -> tuple[tuple[int, int], ...]:
        """(d_row, d_column) for each action. It is (0, 0) for one that is not a move."""
        return tuple(STEPS[action] for action in self.actions)

    @property
    def arrows(self) -> tuple[str, ...]:
        """A sign for each action: an arrow, or the first letter of one that is not a move."""
        return tuple(
            "↖↑↗←•→↙↓↘"[3 * d_row + d_column + 4]
            if d_row or d_column or action == "stay"
            else action[0].upper()
            for action, (d_row, d_column) in zip(self.actions, self.moves, strict=True)
        )

    @cached_property
    def wind(self) -> tuple[int, ...]:
        """The upward push in each column."""
        return self.rules.wind or (0,) * self.shape[1]

    @cached_property
    def counts(self) -> Integers:
        """How many cells each tile has."""
        return np.bincount(self.cells.ravel(), minlength=len(self.tiles))

    @cached_property
    def live_tiles(self) -> Flags:
        """For each of `layering.tiles`, whether the agent can stand on it and act."""
        return live_tiles(self.layering.tiles, self.counts)

    @property
    def used_tiles(self) -> list[Tile]:
        """Those that are on this map."""
        return [tile for tile, count in zip(self.tiles, self.counts, strict=True) if count]

    @cached_property
    def episodic(self) -> bool:
        """Whether any of its maps has a terminal."""
        ends = np.array([tile.kind in ("goal", "pit") for tile in self.tiles])
        return bool(self.counts[ends].any()) or any(ends[stage.cells].any() for stage in self.stages)

    @property
    def max_steps(self) -> int | None:
        if self.rules.max_steps is None and self.episodic:
            return max(100_000, 10 * self.cells.size)
        return self.rules.max_steps

    @cached_property
    def change_steps(self) -> tuple[int, ...]:
        return tuple(stage.step for stage in self.stages[1:])

    def at(self, step: int) -> "Level":
        """The level with the map that is in force once `step` steps are done."""
        stage = bisect_right(self.change_steps, step if type(step) is int else as_count("step", step))
        if stage == self.stage:
            return self
        self._by_stage[self.stage] = self
        if stage not in self._by_stage:
            self._by_stage[stage] = replace(self, stage=stage)
            object.__setattr__(self._by_stage[stage], "_by_stage", self._by_stage)
        return self._by_stage[stage]

    def per_cell(self, key: str) -> Array:
        """(rows, columns) one attribute of each cell's tile, such as "wall" or "character"."""
        return np.array([getattr(tile, key) for tile in self.tiles])[self.cells]

    def state_name(self, state: int) -> str:
        """As "(2,3)", for row 2 and column 3, or with its layer as "(2,3; key)"."""
        row, column = divmod(self.cell_of(state), self.shape[1])
        layer = self.layering.short_name(int(self.layer_of(state))) if self.layers > 1 else ""
        return f"({row},{column}; {layer})" if layer else f"({row},{column})"

    def tile_at(self, state: int) -> Tile:
        """The tile in the state's cell, as it is in the state's layer."""
        return self.layering.tiles[int(self.cells_in(int(self.layer_of(state))).flat[self.cell_of(state)])]

    @cached_property
    def outcomes(self) -> Outcomes:
        """The outcome table, built on first use."""
        for error in self.errors():
            raise error
        return Dynamics(self.layering, self.counts, self.rules).table()

    def check(self) -> "Level":
        """Return the level if every one of its maps can be run; otherwise raise a LevelError."""
        if not self._can_run:
            raise next(error for stage in self.stages for error in self.at(stage.step).errors())
        return self

    @cached_property
    def _can_run(self) -> bool:
        return not any(self.at(stage.step).errors() for stage in self.stages)

    def errors(self) -> list[SourceError]:
        """Whatever keeps this map from being run."""
        key = ("changes", self.stage - 1, "map") if self.stage else ("map",)
        which = f"The map at step {self.stages[self.stage].step:,}" if self.stage else "The map"
        return find_errors(self.layering, self.counts, self.rules, which, key)

    def to_text(self, folder: Path | None = None) -> str:
        """The level as a file, with the comments of the file that it came from.

        Tables among its settings are written out. Given the `folder` that it goes to, their files are named.
        """
        return level_text(self.source, self.rules, self.tiles, self.stages, self._written_settings(folder))

    def _written_settings(self, folder: Path | None) -> dict[str, Any]:
        width = self.shape[1] if self.layers == 1 else 0
        return {
            name: written_table(name, value, width, self.arrows, folder)
            if isinstance(value, SettingTable)
            else value
            for name, value in self.settings.items()
        }
