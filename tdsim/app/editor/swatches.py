"""The tiles on offer: the level's own, and ready-made ones that join it when first painted."""

from typing import NamedTuple

from tdsim.app.editor.edits import free_character
from tdsim.world.level import Level
from tdsim.world.rules import BUILTIN_TILES, Tile

_ORDER = {"cliff": 0, "reward": 1, "teleport": 2}


class Swatch(NamedTuple):
    tile: Tile
    title: str


def swatches(level: Level) -> list[Swatch]:
    tiles = list(level.tiles)
    kinds = {tile.kind for tile in tiles}

    def offer(preferred: str, **keys: object) -> str:
        character = free_character(level, preferred, "".join(tile.character for tile in tiles))
        tiles.append(Tile.model_validate({"character": character, **keys}))
        return character

    if "cliff" not in kinds:
        offer("C", reward=-100.0, send_to=next((tile.character for tile in tiles if tile.start), "S"))
    if "reward" not in kinds:
        offer("R", reward=1.0)
    if "teleport" not in kinds:
        offer("T", send_to=offer("t"))
    # Sorted by kind, a ready-made tile keeps its place when it joins the level.
    tiles[len(BUILTIN_TILES) :] = sorted(
        tiles[len(BUILTIN_TILES) :], key=lambda t: _ORDER.get(t.kind, len(_ORDER))
    )
    arrivals = {tile.send_to for tile in tiles}
    return [Swatch(tile, _title(tile, tile.character in arrivals)) for tile in tiles]


def _title(tile: Tile, is_arrival: bool) -> str:
    word = tile.label or ("arrival" if is_arrival and tile.kind == "floor" else tile.kind)
    return word[0].upper() + word[1:]
