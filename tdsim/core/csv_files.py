"""The one writer of CSV files. They open correctly in a spreadsheet, where text stays text."""

import codecs
import csv
import io
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from itertools import islice
from typing import Any

from tdsim.core.arrays import Array
from tdsim.core.files import replacing, unnamed_file, writing

_BATCH = 2000  # rows
_FORMULA_SIGNS = ("=", "+", "-", "@")


class CsvTable:
    """Rows on their way to `path`. They wait on disk until `save`, so a long table needs no memory."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self._ascii = path, True
        with writing(path):
            self._file = unnamed_file(path)

    def add(self, rows: Iterable[Sequence[Any]]) -> None:
        """None and NaN become empty cells."""
        self.add_numbers([_cell(value) for value in row] for row in rows)

    def add_columns(self, columns: Iterable[Array]) -> None:
        """The same for a table that is held as arrays, whose numbers are then checked all at once."""
        self.add_numbers(zip(*map(_cells, columns), strict=True))

    def add_numbers(self, rows: Iterable[Sequence[float]]) -> None:
        """Add rows whose cells need no checking."""
        rows = iter(rows)
        while batch := list(islice(rows, _BATCH)):
            csv.writer(buffer := io.StringIO(), lineterminator="\n").writerows(batch)
            text = buffer.getvalue()
            self._ascii &= text.isascii()
            with writing(self._path):
                self._file.write(text.encode(errors="replace"))

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as file:
            # Excel garbles α without this mark. Plain ASCII goes without, since some programs trip on it.
            file.write(b"" if self._ascii else codecs.BOM_UTF8)
            self._file.seek(0)
            shutil.copyfileobj(self._file, file)

    def close(self) -> None:
        with suppress(OSError):  # on a full disk, closing fails again
            self._file.close()


def write_csv(path: str | os.PathLike[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows that all have the same keys, with those keys as the headings."""
    rows = iter(rows)
    with closing(CsvTable(path)) as table:
        if first := next(rows, None):
            table.add([list(first), list(first.values())])
            table.add(list(row.values()) for row in rows)
        table.save(path)


def _cells(column: Array) -> list[Any]:
    values: list[Any] = column.tolist()
    plain = column.dtype.kind in "biuf" and (column == column).all()
    return values if plain else [*map(_cell, values)]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        text = value.replace("\r", " ")  # it would start a new row
        return "'" + text if text.lstrip().startswith(_FORMULA_SIGNS) else text
    return None if value != value else value
