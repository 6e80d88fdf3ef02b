"""Finding a level by name, path or rows, and saying where it is wrong."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tdsim.core.errors import LevelError, unknown
from tdsim.core.files import reading
from tdsim.world.builtin import builtin_levels, builtin_path
from tdsim.world.dialects import find_dialect, read_bare_map
from tdsim.world.level import Level
from tdsim.world.reading import is_toml, read_toml
from tdsim.world.rules import MAX_BYTES, Fault
from tdsim.world.toml_text import line_of

__all__ = ["LevelSource", "builtin_levels", "level_from_text", "load_level"]

LevelSource = str | os.PathLike[str] | Iterable[Any] | Level
_TOO_BIG = f"is larger than the limit of {MAX_BYTES >> 20} MB for a level."


def load_level(source: LevelSource, dialect: str | None = None, *, unfinished: bool = False) -> Level:
    """Load a built-in level by name, a file by path, or a map given as a list of rows.

    `dialect` names the tool that a bare map comes from. `unfinished` accepts a level that cannot be run yet.
    """
    if isinstance(source, Level):
        return source
    if not isinstance(source, str | os.PathLike):
        return level_from_text(_rows_text(source), "The rows", dialect, unfinished=unfinished)
    name = os.fspath(source)
    path = builtin_path(name) if source in builtin_levels() else Path(os.path.expanduser(name))  # noqa: PTH111
    level = level_from_text(_read(path, name), name, dialect, unfinished=unfinished)
    title = level.rules.name or "".join(filter(str.isprintable, path.stem))[:200]
    return replace(level, path=path.resolve(), rules=level.rules.model_copy(update={"name": title}))


def level_from_text(
    text: str, where: str = "The level", dialect: str | None = None, *, unfinished: bool = False
) -> Level:
    """Read a level file's text. Errors begin with `where` and the line."""
    if len(text) > MAX_BYTES:
        raise LevelError(f"{where} {_TOO_BIG}")
    text = re.sub(r"\r\r?\n|\r", "\n", text.removeprefix("\ufeff"))
    text = re.sub(r"\Asep=.(?=\n)", "", text)  # Excel's note of its separator
    chosen = find_dialect(dialect) if dialect else None
    keyed = is_toml(text)
    if keyed and chosen:
        raise LevelError(f"{where} is a tdsim level with rules of its own. A dialect is for a bare map.")
    try:
        level = read_toml(text) if keyed else read_bare_map(text, chosen)
        return level if unfinished else level.check()
    except Fault as fault:
        line = line_of(text, fault.key, fault.line) if keyed and fault.key else (fault.line or 0) + 1
        raise LevelError(f"{where}, line {line}: {fault}") from None


def _read(path: Path, name: str) -> str:
    with reading(name, LevelError):
        if not path.exists():
            if path.suffix or len(path.parts) > 1:
                raise LevelError(f"There is no file {name}. `tdsim levels` lists the built-in levels.")
            raise LevelError(unknown("level", name, builtin_levels()))
        if not path.is_file():
            raise LevelError(f"{name!r} is not a file. Give a level file or the name of a built-in level.")
        if path.stat().st_size > MAX_BYTES:
            raise LevelError(f"{name} {_TOO_BIG}")
        return path.read_bytes().decode("utf-8")


def _rows_text(rows: Any) -> str:
    """Rows as Gymnasium users hold them: strings, lists of characters, or an environment's `desc`."""
    try:
        lines = (row.astype(str) if isinstance(row, np.ndarray) else row for row in rows)
        return "\n".join((line if isinstance(line, str) else "".join(line)).rstrip("\r\n") for line in lines)
    except (TypeError, ValueError):
        raise LevelError('A level is a name, a path, or a list of rows such as ["S..", "..G"].') from None
