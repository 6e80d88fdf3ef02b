"""Gymnasium's toy-text environments as levels, from their own tables and with their own numbering."""

import inspect
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tomlkit

from tdsim.core.arrays import Flags
from tdsim.core.errors import unknown
from tdsim.world.layers import Layers
from tdsim.world.level import Stage
from tdsim.world.maps.drawing import drawing_of
from tdsim.world.rules import STEPS, Rules, SourceError, make_tiles
from tdsim.world.table_level import TableLevel, outcome_columns
from tdsim.world.taxi import STOPS, TaxiLayers

_MAX_LAKE = 100_000  # cells: Gymnasium builds its table in Python lists


@dataclass(frozen=True, eq=False, repr=False)
class GymnasiumLevel(TableLevel):
    env_id: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)  # for `gymnasium.make`

    episodic = True

    def to_text(self, folder: Path | None = None) -> str:
        return tomlkit.dumps({"gymnasium": self.env_id, **self._common_keys(folder), "options": self.options})


class TaxiLevel(GymnasiumLevel):
    # Each of these cells has a wall between it and the cell on its right.
    thin_walls = ((0, 1), (1, 1), (3, 0), (3, 2), (4, 0), (4, 2))

    @cached_property
    def layering(self) -> Layers:
        return TaxiLayers(self.cells, self.tiles)

    @cached_property
    def live_tiles(self) -> Flags:
        return np.ones(len(self.layering.tiles), bool)


class _Description(NamedTuple):
    """What an environment's table does not say."""

    kind: type[GymnasiumLevel]
    about: str
    rows: list[str]
    tiles: dict[str, Any]
    actions: tuple[str, ...]
    slips: list[tuple[int, ...]]  # for each move with three outcomes, the move that each of them makes
    step_reward: float
    settings: dict[str, Any]


_TURNS: list[tuple[int, ...]] = [((action - 1) % 4, action, (action + 1) % 4) for action in range(4)]


def _frozen_lake(env: Any, options: Mapping[str, Any]) -> _Description:
    if env.desc.ndim != 2 or not {"S"} <= set("".join(_rows_of(env))) <= set("SFHG"):
        raise SourceError(
            "desc should be rows of the letters S, F, H and G, with at least one S.", ("options",)
        )
    goal, hole, ice = options.get("reward_schedule", (1, 0, 0))
    tiles = {
        "F": {},
        "H": {"label": "hole", "reward": hole, "terminal": True},
        "G": {"reward": goal, "terminal": True},
    }
    about = "Cross the ice to the goal without falling into a hole."
    actions, settings = ("left", "down", "right", "up"), {"gamma": 0.99}
    return _Description(GymnasiumLevel, about, _rows_of(env), tiles, actions, _TURNS, ice, settings)


def _cliff_walking(env: Any, options: Mapping[str, Any]) -> _Description:
    rows = ["." * 12] * 3 + ["S" + "C" * 10 + "G"]
    tiles = {"G": {"terminal": True}, "C": {"reward": -100, "send_to": "S"}}
    about = "The shortest path runs along the edge of a cliff."
    actions, settings = ("up", "right", "down", "left"), {"alpha": 0.5, "gamma": 1.0}
    return _Description(GymnasiumLevel, about, rows, tiles, actions, _TURNS, -1, settings)


def _taxi(env: Any, options: Mapping[str, Any]) -> _Description:
    if env.fickle_passenger:
        raise SourceError("A fickle passenger is not in Taxi's table. Leave out fickle_passenger.")
    rows, tiles = ["r...g", *["....."] * 3, "y..b."], {stop.lower(): {"label": stop} for stop in STOPS}
    about = "Fetch the passenger from one of four stops, and drop them off at another."
    actions = ("down", "up", "right", "left", "pick-up", "drop-off")
    slips: list[tuple[int, ...]] = [(0, 2, 3), (1, 3, 2), (2, 1, 0), (3, 0, 1)]
    return _Description(TaxiLevel, about, rows, tiles, actions, slips, -1, {"alpha": 0.5, "gamma": 1.0})


# Only these are ever made, so that a level file cannot name other code to run.
_DESCRIPTIONS = {
    "gymnasium.envs.toy_text.frozen_lake:FrozenLakeEnv": _frozen_lake,
    "gymnasium.envs.toy_text.cliffwalking:CliffWalkingEnv": _cliff_walking,
    "gymnasium.envs.toy_text.taxi:TaxiEnv": _taxi,
}


def level_of_name(name: str) -> GymnasiumLevel:
    """From a name such as "gymnasium:FrozenLake-v1,is_slippery=false"."""
    env_id, *entries = (part.strip() for part in name.partition(":")[2].split(","))
    options = {}
    for entry in entries:
        key, _, text = (part.strip() for part in entry.partition("="))
        if not (key and text):
            raise SourceError(f"Cannot read the option {entry!r}. Write it like this: is_slippery=false")
        options[key] = text.strip("'\"")
        with suppress(ValueError):
            options[key] = json.loads(text.lower())
    return gymnasium_level(env_id, options)


def level_of_env(env: Any) -> GymnasiumLevel:
    """From an environment that `gymnasium.make` gave."""
    if not env.spec:
        raise SourceError("tdsim can open only an environment that gymnasium.make gave.")
    options = {name: value for name, value in env.spec.kwargs.items() if name != "render_mode"}
    if env.spec.name.startswith("FrozenLake") and (
        options.get("desc") is not None or not options["map_name"]
    ):
        options["desc"] = _rows_of(env.unwrapped)
    options = {name: value for name, value in options.items() if value is not None}
    return gymnasium_level(env.spec.id, options, env.spec.max_episode_steps, env.unwrapped)


def gymnasium_level(
    env_id: str, options: Mapping[str, Any], max_steps: int | None = None, original: Any = None
) -> GymnasiumLevel:
    """`original` is an environment of the user's that the level must agree with."""
    spec, env = _make(env_id, options)
    if original and original.P != env.P:
        raise SourceError("Its table P was changed after it was made, so tdsim could not make it again.")
    found = _DESCRIPTIONS[spec.entry_point](env, options)
    tiles = make_tiles(found.tiles)
    cells = drawing_of(found.rows).cells({tile.character: number for number, tile in enumerate(tiles)})
    columns = _columns(env, found, cells.shape)
    chances = [outcome[0] for outcome in env.P[int(columns["starts"][0])][0]]
    slip = 1 - chances[found.slips[0].index(0)] if len(chances) > 1 else 0.0
    if not 0 <= slip <= 1:
        raise SourceError("A chance should be from 0 to 1.", ("options",))
    rules = Rules(
        name=spec.id,
        description=found.about,
        step_reward=found.step_reward,
        slip=slip,
        max_steps=max_steps or spec.max_episode_steps,
    )
    settings = {"agent": "q-learning", **found.settings}
    moves = {action: STEPS.get(action, (0, 0)) for action in found.actions}
    parts = {"env_id": spec.id, "options": dict(options), "action_moves": moves, "columns": columns}
    return found.kind((Stage(0, cells),), rules, tiles, settings, **parts)


def _make(env_id: str, options: Mapping[str, Any]) -> tuple[Any, Any]:
    """The environment's entry in Gymnasium's registry, and the environment."""
    try:
        from gymnasium.envs import registration
    except ModuleNotFoundError:
        raise SourceError(
            'This level needs Gymnasium. Install it with: pip install "tdsim[gymnasium]"'
        ) from None
    specs = [spec for spec in registration.registry.values() if str(spec.entry_point) in _DESCRIPTIONS]
    spec = next((spec for spec in specs if env_id.lower() in (spec.id.lower(), spec.name.lower())), None)
    if not spec:
        raise SourceError(unknown("environment", env_id, [spec.id for spec in specs]), ("gymnasium",))
    if isinstance(rows := options.get("desc"), list) and sum(len(str(row)) for row in rows) > _MAX_LAKE:
        advice = "Open its rows as a bare map instead."
        raise SourceError(f"The lake is past the limit of {_MAX_LAKE:,} cells. {advice}", ("options", "desc"))
    make = registration.load_env_creator(str(spec.entry_point))
    known = [name for name in inspect.signature(make).parameters if name != "render_mode"]
    for name, value in options.items():
        if name not in known:
            raise SourceError(unknown("option", name, known), ("options", name))
        if name.startswith("is_") and isinstance(value, str):
            raise SourceError(f"{name} should be true or false, not {value!r}.", ("options", name))
    try:
        with np.errstate(invalid="ignore"):  # a lake with no start
            return spec, make(**{**spec.kwargs, **options})
    except Exception as error:
        raise SourceError(
            f"Gymnasium cannot make {spec.id} with these options: {error!r}.", ("options",)
        ) from None


def _rows_of(env: Any) -> list[str]:
    return [b"".join(row).decode() for row in env.desc.tolist()]


def _columns(env: Any, found: _Description, shape: tuple[int, ...]) -> dict[str, Any]:
    """The columns of the outcome table. Outcomes that have no chance are left out."""
    rows = []
    for state, by_action in env.P.items():
        for action in range(len(found.actions)):
            outcomes = by_action[action]
            varied = len({outcome[1:] for outcome in outcomes}) > 1
            moves = found.slips[action] if varied else [action] * len(outcomes)
            for move, (probability, next_state, reward, terminated) in zip(moves, outcomes, strict=True):
                landed = next_state
                if "C" in found.tiles:  # after a fall, the table gives only the start
                    place = np.add(divmod(state, shape[1]), STEPS[found.actions[move]])
                    landed = np.ravel_multi_index(tuple(place), shape, mode="clip")
                if probability > 0:
                    pair = state * len(found.actions) + action
                    rows.append((pair, probability, next_state, reward, terminated, move, landed))
    pairs, chances, next_states, rewards, ends, made, entered = map(np.array, zip(*rows, strict=True))
    starts = np.flatnonzero(env.initial_state_distrib)
    return outcome_columns(pairs, chances, next_states, rewards, ends, made, starts) | {"landed": entered}
