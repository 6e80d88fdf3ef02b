"""Finding a level by name, path or rows, and saying where it is wrong."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tdsim.core.errors import LevelError, unknown
from tdsim.core.files import decoded, reading, with_plain_line_ends
from tdsim.world.builtin import GYMNASIUM, builtin_levels, builtin_path
from tdsim.world.level import Level
from tdsim.world.maps import arrays, bare, pictures
from tdsim.world.maps.dialects import Dialect, Legend, LegendSource, find_dialect, parse_legend
from tdsim.world.maps.drawing import Drawing
from tdsim.world.reading import is_toml, read_toml
from tdsim.world.rules import MAX_BYTES, SourceError, printable
from tdsim.world.toml_text import line_of

__all__ = ["LevelSource", "builtin_levels", "level_from_text", "load_level", "reloaded"]

LevelSource = str | os.PathLike[str] | Iterable[Any] | Level
_TOO_BIG = f"is larger than the limit of {MAX_BYTES >> 20} MB for a level."
_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")


def load_level(
    source: LevelSource, dialect: str | None = None, *, legend: LegendSource = None, unfinished: bool = False
) -> Level:
    """Load a built-in level by name, a file by path, or a map given as rows or an array.

    A toy-text environment of Gymnasium's can be given too, itself or by a name such as "gymnasium:Taxi-v4".

    For a bare map, `dialect` names the tool that it comes from, and `legend` says what its symbols mean,
    as in `{"*": "wall"}`. `unfinished` accepts a level that cannot be run yet.
    """
    if isinstance(source, Level):
        return source
    chosen, meanings = None if dialect is None else find_dialect(dialect), parse_legend(legend)
    is_name = isinstance(source, str | os.PathLike)
    if str(source).lower().startswith(GYMNASIUM) if is_name else hasattr(source, "unwrapped"):
        from tdsim.world import toy_text

        if chosen or meanings:
            raise LevelError("A Gymnasium level takes no legend or dialect. Those are for a bare map.")
        with _located(str(source) if is_name else "The environment"):
            return toy_text.level_of_name(str(source)) if is_name else toy_text.level_of_env(source)
    if isinstance(source, str | os.PathLike):
        level = _from_file(source, chosen, meanings, unfinished)
        return replace(level, reading=replace(level.reading, dialect=dialect)) if level.reading else level
    with _located("The rows"):
        return _from_rows(arrays.read_rows(source), "The rows", chosen, meanings, unfinished)


def reloaded(level: Level, *, unfinished: bool = False) -> Level:
    """The level's file as it is now, read with the same dialect and legend."""
    assert level.path
    dialect, legend = (level.reading.dialect, level.reading.legend) if level.reading else (None, None)
    return load_level(level.path, dialect, legend=legend, unfinished=unfinished)


def level_from_text(
    text: str,
    where: str = "The level",
    dialect: Dialect | None = None,
    legend: Legend | None = None,
    *,
    unfinished: bool = False,
    keep_margins: bool = False,
    folder: Path | None = None,
) -> Level:
    """Read a level file's text. Errors begin with `where` and the line. Its tables' files are in `folder`."""
    if len(text) > MAX_BYTES:
        raise LevelError(f"{where} {_TOO_BIG}")
    text = with_plain_line_ends(text.removeprefix("\ufeff").removesuffix("\x1a"))
    # Excel's note of its separator, and the fences around a block that was copied from Markdown.
    if opening := re.match(r"(sep=.|```\w*)(?=\n)", text):
        text = re.sub(r"\n```\n*\Z", "\n", text[opening.end() :])
    text = arrays.unbracketed(text)
    if not is_toml(text):
        with _located(where, text):
            return bare.level_of_text(text, dialect, legend or {}, keep_margins, unfinished)
    if dialect or legend:
        option = "dialect" if dialect else "legend"
        raise LevelError(f"{where} is a tdsim level with rules of its own. A {option} is for a bare map.")
    with _located(where, text):
        level = read_toml(text, folder)
        return level if unfinished else level.check()


@contextmanager
def _located(where: str, text: str = "") -> Iterator[None]:
    """Begin the message of any SourceError in the block with the file and the line."""
    try:
        yield
    except SourceError as error:
        line = line_of(text, error.key, error.line) if error.key and text else (error.line or 0) + 1
        message = f"{where}, line {line}: {error}" if text or error.line is not None else f"{where}: {error}"
        raise LevelError(message) from (error if isinstance(error, bare.UnknownSymbols) else None)


def _from_rows(
    rows: str | Drawing, where: str, dialect: Dialect | None, legend: Legend, unfinished: bool
) -> Level:
    if isinstance(rows, Drawing):
        return bare.level_of_array(rows, dialect, legend)
    return level_from_text(rows, where, dialect, legend, unfinished=unfinished, keep_margins=True)


def _from_file(
    source: str | os.PathLike[str], dialect: Dialect | None, legend: Legend, unfinished: bool
) -> Level:
    name = os.fspath(source)
    path = builtin_path(name) if source in builtin_levels() else Path(os.path.expanduser(name))  # noqa: PTH111
    with reading(name, LevelError), _located(name):
        data = _bytes_of(path, name)
        if data.startswith(b"\x93NUMPY"):
            level = _from_rows(arrays.read_npy(path), name, dialect, legend, unfinished)
        elif data.startswith(b"\x89PNG") or (path.suffix.lower() in pictures.SUFFIXES and _is_picture(data)):
            level = bare.level_of_picture(pictures.read_picture(path), legend)
        elif not _is_binary(data):
            level = level_from_text(
                decoded(data), name, dialect, legend, unfinished=unfinished, folder=path.parent
            )
        elif path.suffix.lower() in _SPREADSHEETS:
            raise SourceError("tdsim cannot read a workbook. Save the sheet as CSV, and open that.")
        else:
            raise SourceError(
                "This is not a level. A level is a text file, a picture such as a PNG, or a .npy array."
            )
    title = level.rules.name or printable(path.stem)
    return replace(level, path=path.resolve(), rules=level.rules.model_copy(update={"name": title}))


def _bytes_of(path: Path, name: str) -> bytes:
    if not path.exists():
        if path.suffix or len(path.parts) > 1:
            raise LevelError(f"There is no file {name}. `tdsim levels` lists the built-in levels.")
        raise LevelError(unknown("level", name, builtin_levels()))
    if not path.is_file():
        raise LevelError(f"{name!r} is not a file. Give a level file or the name of a built-in level.")
    if path.stat().st_size > MAX_BYTES:
        raise LevelError(f"{name} {_TOO_BIG}")
    return path.read_bytes()


def _is_binary(data: bytes) -> bool:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    controls = re.findall(rb"[\1-\10\16-\31]", data[:4096])
    return b"\0" in data or data.startswith(b"%PDF") or (bool(controls) and not data.isascii())


def _is_picture(data: bytes) -> bool:
    """Netpbm's pictures may be plain text."""
    return _is_binary(data) or bool(re.match(rb"P[1-6]\s", data))
