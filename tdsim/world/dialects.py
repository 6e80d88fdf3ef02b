"""Bare maps, in tdsim's characters or another tool's. A dialect is a legend and defaults."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tdsim.core.arrays import Integers
from tdsim.core.errors import LevelError, unknown
from tdsim.world.level import Level, Stage
from tdsim.world.maps import read_drawing
from tdsim.world.rules import FLOOR, GOAL, MAX_CELLS, START, WALL, Fault, Rules, make_tiles

_HEADER = re.compile(
    r"\s*type\s+\S+\s+(?P<sizes>(?:(?:height|width)\s+\d{1,12}\s+){2})map[^\S\n]*(?:\n|\Z)", re.IGNORECASE
)


def _corners(cells: Integers) -> None:
    """With no start, begin bottom left; with no goal, put one top right."""
    for tile, corner, missing in (
        (START, (-1, 0), "start (a), and its bottom left"),
        (GOAL, (0, -1), "goal (g), and its top right"),
    ):
        if tile not in cells:
            if cells[corner] != FLOOR:
                raise Fault(f"The map has no {missing} cell is not free to be one.", line=0)
            cells[corner] = tile


def _ends_of_largest_region(cells: Integers) -> None:
    from scipy.ndimage import label

    regions = label(cells != WALL)[0].ravel()
    sizes = np.bincount(regions, minlength=2)[1:]
    if sizes.max() < 2:
        raise Fault(
            "The map has no two passable cells side by side, so no room for a start and a goal.", line=0
        )
    cells.flat[np.flatnonzero(regions == sizes.argmax() + 1)[[0, -1]]] = START, GOAL


@dataclass(frozen=True)
class Dialect:
    title: str
    names: tuple[str, ...]
    theirs: str
    ours: str  # what each of their characters becomes
    rules: Rules = field(default_factory=Rules)
    tiles: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    place_ends: Callable[[Integers], None] | None = None


_PLAIN = Dialect("a plain map", ("mushroom", "mushroomrl", "tdsim"), ".#SG*", ".#SG*")
_MOVINGAI = Dialect(
    "a MovingAI map",
    ("movingai",),
    ".GS@OTW",
    "...####",
    Rules(step_reward=-1),
    {"G": {"terminal": True}},
    {"gamma": 1.0},
    _ends_of_largest_region,
)
DIALECTS = (
    _PLAIN,
    Dialect(
        "a FrozenLake map",
        ("frozenlake", "gymnasium"),
        "SFHG",
        "S.HG",
        Rules(slip=2 / 3),
        {"H": {"label": "hole", "reward": 0, "terminal": True}},
    ),
    Dialect("a simple_rl map", ("simple_rl",), "w-agl", "#.SG*", place_ends=_corners),
    _MOVINGAI,
)


def find_dialect(name: str) -> Dialect:
    for dialect in DIALECTS:
        if re.sub("[-_ ]", "", name.lower()) in (known.replace("_", "") for known in dialect.names):
            return dialect
    raise LevelError(unknown("dialect", name, [known for dialect in DIALECTS for known in dialect.names]))


def read_bare_map(text: str, dialect: Dialect | None) -> Level:
    """Read a map with no keys. With no dialect given, take the one that explains most of its cells."""
    header = _HEADER.match(text)
    if not header and text.lstrip()[:4].lower() == "type":
        raise Fault("A MovingAI map begins with the lines: type octile, height N, width N, map.", line=0)
    if header:
        words = header["sizes"].lower().split()
        size = dict(zip(words[::2], map(int, words[1::2]), strict=True))
        shape = size.get("height", 0), size.get("width", 0)
        claim, line = "The header gives height {:,} and width {:,}".format(*shape), header[0].count("\n") - 3
        if shape[0] * shape[1] > MAX_CELLS:
            raise Fault(f"{claim}, past the limit of {MAX_CELLS:,} cells.", line=line)
        text, dialect = "\n" * header[0].count("\n") + text[header.end() :], dialect or _MOVINGAI
    drawing = read_drawing(text)
    if header and drawing.codes.shape != shape:
        raise Fault("{}, but the map is {:,} by {:,}.".format(claim, *drawing.codes.shape), line=line)

    # A MovingAI map is known by its header: without one, its G and S would silently become floor.
    dialect = dialect or max(DIALECTS[:-1], key=lambda each: sum(map(text.count, each.theirs)))
    advice = f"Read as {dialect.title}, whose characters are: {' '.join(dialect.theirs)}"
    tiles = make_tiles(dialect.tiles)
    characters = [tile.character for tile in tiles]
    cells = np.array([*map(characters.index, dialect.ours)], np.uint16)[drawing.cells(dialect.theirs, advice)]
    if dialect.place_ends:
        dialect.place_ends(cells)
    return Level((Stage(0, cells),), dialect.rules, tiles, dict(dialect.settings))
