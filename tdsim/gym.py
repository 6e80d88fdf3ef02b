"""Any level as a Gymnasium environment: `gymnasium.make("tdsim.gym:tdsim/Gridworld-v0", level="windy")`."""

import math
import operator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tdsim.core.arguments import as_count
from tdsim.core.arrays import Floats
from tdsim.core.errors import RunError, SettingError, TdsimError, unknown
from tdsim.core.outcomes import Outcomes
from tdsim.world.loading import LevelSource, load_level
from tdsim.world.maps.dialects import LegendSource

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise TdsimError('tdsim.gym needs Gymnasium. Install it with: pip install "tdsim[gymnasium]"') from error

if TYPE_CHECKING:
    from tdsim.ui.grid.renderer import GridRenderer

_AGENT = "@"

Transitions = dict[int, dict[int, list[tuple[float, int, float, bool]]]]


class Gridworld(gymnasium.Env[int, int]):
    """Observations are the level's states, and actions are indexes into `level.actions`.

    A level's scheduled changes count the steps since the last reset that was given a seed.
    """

    metadata = {"render_modes": ["human", "ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        level: LevelSource = "first-steps",
        render_mode: str | None = None,
        dialect: str | None = None,
        legend: LegendSource = None,
    ) -> None:
        if render_mode is not None and str(render_mode) not in self.metadata["render_modes"]:
            raise SettingError(unknown("render mode", render_mode, self.metadata["render_modes"]))
        self.render_mode, self._opening_level = render_mode, load_level(level, dialect, legend=legend).check()
        self.observation_space: Any = gymnasium.spaces.Discrete(self._opening_level.states)
        self.action_space: Any = gymnasium.spaces.Discrete(len(self._opening_level.actions))
        self._steps = self._episode_steps = 0
        self._enter()
        self.s = int(self._world.starts[0])  # where the agent is

    def _enter(self) -> None:
        """Take up the map that is in force after this many steps."""
        self.level = self._opening_level.at(self._steps)
        self._limit = self.level.max_steps or math.inf
        self._next_change = min((at for at in self.level.change_steps if at > self._steps), default=None)
        # Indexing a memoryview gives Python's own numbers, several times sooner than numpy gives its own.
        table = self.level.outcomes
        self._world = Outcomes._make(part.data if isinstance(part, np.ndarray) else part for part in table)
        vars(self).pop("P", None)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=None if seed is None else as_count("seed", seed))
        if seed is not None and self.level.change_steps:
            self._steps = 0
            self._enter()
        starts = self._world.starts
        self.s = starts[self.np_random.integers(len(starts)) if len(starts) > 1 else 0]
        self._episode_steps = 0
        if self.render_mode == "human":
            self.render()
        return self.s, {"prob": 1 / len(starts)}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        try:
            world, action = self._world, operator.index(action)
        except TypeError:
            raise RunError(f"An action is a whole number, not {action!r}.") from None
        if not 0 <= action < world.actions:
            raise RunError(f"There is no action {action}: this level has actions 0 to {world.actions - 1}.")
        # Not the loop's own sampling: here all chance must come from `np_random`, which users can replace.
        pair = int(self.s) * world.actions + action
        row, last = world.first[pair], world.first[pair + 1] - 1
        left = self.np_random.random() if row < last else 0.0
        while row < last and (left := left - world.probability[row]) >= 0:
            row += 1
        reward = world.reward[row]
        if world.reward_sd and world.reward_sd[row]:
            reward += world.reward_sd[row] * self.np_random.standard_normal()
        self.s, terminated = world.next_state[row], world.terminated[row]
        self._steps += 1
        self._episode_steps += 1
        truncated = self._episode_steps >= self._limit
        if self._steps == self._next_change:
            self._enter()
            truncated = truncated or not self._world.live[self.s]  # a wall has come down on the agent
        if self.render_mode == "human":
            self.render()
        return self.s, reward, terminated, truncated and not terminated, {"prob": world.probability[row]}

    @cached_property
    def P(self) -> Transitions:
        """`P[state][action]` lists (probability, next state, mean reward, terminated)."""
        table = self.level.outcomes
        columns = table.probability, table.next_state, table.reward, table.terminated
        rows, first = list(zip(*(column.tolist() for column in columns), strict=True)), table.first.tolist()
        return {
            state: {
                action: rows[first[pair] : first[pair + 1]]
                for action, pair in enumerate(range(state * table.actions, (state + 1) * table.actions))
            }
            for state in range(len(table.live))
        }

    @property
    def initial_state_distrib(self) -> Floats:
        starts = self.level.outcomes.starts
        return np.bincount(starts, minlength=self.level.states) / len(starts)

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn("Nothing is drawn: give render_mode to gymnasium.make.")
            return None
        if self.render_mode == "ansi":
            level = self.level
            characters = np.array([tile.character for tile in level.layering.tiles])
            characters = characters[level.cells_in(level.layer_of(int(self.s)))]
            characters.flat[level.cell_of(self.s)] = _AGENT
            return "".join("".join(row) + "\n" for row in characters.tolist())
        from tdsim.views.grid.data import GridData

        data = replace(GridData.of_level(self.level), agent_at=int(self.s))
        if self.render_mode == "rgb_array":
            return self._frames.pixels(data)
        return self._frames.show(data, self.metadata["render_fps"])

    @cached_property
    def _frames(self) -> "GridRenderer":
        from tdsim.ui.grid.renderer import GridRenderer

        return GridRenderer(self.level.shape)

    def close(self) -> None:
        if frames := vars(self).pop("_frames", None):
            frames.close()


gymnasium.register("tdsim/Gridworld-v0", entry_point=f"{__name__}:Gridworld")
