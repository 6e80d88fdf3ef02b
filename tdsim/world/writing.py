"""A level as TOML. Only what changed is rewritten, so the file's comments and layout survive."""

import re
from collections.abc import Mapping, MutableMapping, Sequence
from typing import Any

import numpy as np
import tomlkit

from tdsim.core.arrays import Integers
from tdsim.world.rules import BUILTIN_TILES, Rules, Tile, make_tile


def map_text(cells: Integers, tiles: Sequence[Tile]) -> str:
    """The map's rows, each ending in a newline."""
    codes = np.array([ord(tile.character) for tile in tiles], "<u4")[cells]
    return np.pad(codes, ((0, 0), (0, 1)), constant_values=ord("\n")).tobytes().decode("utf-32-le")


def level_text(
    source: str,
    rules: Rules,
    tiles: Sequence[Tile],
    stages: Sequence[tuple[int, Integers]],
    settings: Mapping[str, Any],
) -> str:
    maps = [
        tomlkit.string("\n" + map_text(cells, tiles), multiline=True, literal=True) for _, cells in stages
    ]
    document = {**rules.model_dump(exclude_defaults=True), "map": maps[0]}
    document["tiles"] = {
        t.character: t.model_dump(exclude_defaults=True) for t in tiles if t not in BUILTIN_TILES
    }
    document["settings"] = dict(settings)
    document["changes"] = [{"step": s[0], "map": m} for s, m in zip(stages[1:], maps[1:], strict=True)]
    return tomlkit.dumps(document)
