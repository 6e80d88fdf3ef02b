"""Finding and reading levels."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tdsim.core.errors import LevelError, unknown
from tdsim.world.builtin import builtin_levels, builtin_path
from tdsim.world.level import Level, Stage
from tdsim.world.rules import BUILTIN_TILES, Rules, make_tile, opening_settings, validated

__all__ = ["LevelSource", "builtin_levels", "level_from_text", "load_level"]

LevelSource = str | os.PathLike[str] | Sequence[str] | Level


def load_level(source: LevelSource, dialect: str | None = None) -> Level:
    """Load a built-in level by name, a file by path, or a map given as a list of rows."""
    if isinstance(source, Level):
        return source
    if not isinstance(source, str | os.PathLike):
        return level_from_text("\n".join(source), "rows")
    path = builtin_path(str(source)) if source in builtin_levels() else Path(source)
    if not path.is_file():
        raise LevelError(unknown("level", str(source), builtin_levels()))
    return replace(level_from_text(path.read_text(encoding="utf-8-sig"), str(source)), path=path)


def level_from_text(text: str, where: str = "level", dialect: str | None = None) -> Level:
    keys = tomllib.loads(text) if "=" in text else {"map": text}
    tiles = {tile.character: tile for tile in BUILTIN_TILES}
    tiles |= {character: make_tile(character, table) for character, table in keys.pop("tiles", {}).items()}
    index = {character: number for number, character in enumerate(tiles)}
    stages = tuple(
        Stage(stage["step"], np.array([[index[c] for c in row] for row in stage["map"].split()], np.uint16))
        for stage in [{"step": 0, "map": keys.pop("map")}, *keys.pop("changes", [])]
    )
    settings = opening_settings(keys.pop("settings", {}))
    keys.pop("format", None)
    return Level(stages, validated(Rules, keys), tuple(tiles.values()), settings).check()
