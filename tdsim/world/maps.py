"""From a map as people type or export it to an array of characters."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tdsim.core.arrays import Integers
from tdsim.world.rules import MAX_CELLS, Fault, Key


class Drawing(NamedTuple):
    """A rectangle of characters, and where it was found."""

    codes: Integers  # (rows, columns) Unicode code points
    key: Key
    first_line: int  # of the map's text, from 0

    def cells(self, characters: Sequence[str], advice: str) -> Integers:
        """Each cell's index into `characters`."""
        known = np.array([ord(character) for character in characters])
        index = np.full(max(known.max(), self.codes.max()) + 1, len(known), np.uint16)
        index[known] = range(len(known))
        cells: Integers = index[self.codes]
        if cells.max() == len(known):
            row, column = divmod(int(cells.argmax()), cells.shape[1])
            message = (
                f"Unknown character {chr(self.codes[row, column])!r} in cell {column + 1} of row {row + 1}."
            )
            raise Fault(f"{message} {advice}", self.key, self.first_line + row)
        return cells


def read_drawing(text: str, key: Key = (), characters: Sequence[str] = ()) -> Drawing:
    """Read rows of cells, which may be separated. A comma or semicolon among `characters` is a cell."""
    separators = "".join(mark for mark in ",;" if mark not in characters)
    filler = separators + "".join(mark for mark in set(text) if mark.isspace())
    body = text.rstrip(filler)
    begin = body.rfind("\n", 0, len(body) - len(body.lstrip(filler))) + 1
    body, first_line = body[begin:], text.count("\n", 0, begin)
    if not body:
        raise Fault("The map is empty. Draw at least one row, such as S..G", key, 0)

    rows: list[str] = []
    try:
        for row in _rows(body, separators):
            if not row:
                raise ValueError("is empty. Remove the blank line from the middle of the map")
            if rows and len(row) != len(rows[0]):
                raise ValueError(f"has {len(row):,} cells but row 1 has {len(rows[0]):,}. Make them equal")
            if (len(rows) + 1) * len(row) > MAX_CELLS:
                raise ValueError(f"takes the map past the limit of {MAX_CELLS:,} cells")
            rows.append(row)
    except (ValueError, csv.Error) as error:
        cause = f"cannot be split into cells: {error}" if isinstance(error, csv.Error) else error
        raise Fault(f"Row {len(rows) + 1} {cause}.", key, first_line + len(rows)) from None
    codes = np.frombuffer("".join(rows).encode("utf-32-le", "surrogatepass"), "<u4")
    return Drawing(codes.reshape(len(rows), -1), key, first_line)


def _rows(body: str, separators: str) -> Iterator[str]:
    """Each line's cells, with nothing between them."""
    lines = io.StringIO(body)
    delimiter = next((mark for mark in separators if mark in body), None)
    if not delimiter and re.search(r"\S *\t[\t ]*\S", body):
        delimiter = "\t"
    if delimiter:
        yield from _delimited(lines, delimiter)
    elif re.search(r"\S[^\S\n]+\S", body):
        yield from (_joined(line.split()) for line in lines)
    else:
        yield from (line.strip() for line in lines)


def _delimited(lines: io.StringIO, delimiter: str) -> Iterator[str]:
    margin = None  # a spreadsheet's empty columns to the left of the map
    for fields in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
        cells = list(map(str.strip, fields))
        while cells and not cells[-1]:
            cells.pop()
        if margin is None:
            margin = next((number for number, cell in enumerate(cells) if cell), 0)
        yield _joined(cells if any(cells[:margin]) else cells[margin:])


def _joined(cells: list[str]) -> str:
    row = "".join(cells)
    if "" in cells:
        raise ValueError(f"has nothing in cell {cells.index('') + 1}. Write a full stop (.) for floor")
    if len(row) != len(cells):
        long = next(cell for cell in cells if len(cell) > 1)
        advice = "Separate all the cells or none, and write a full stop (.) for floor, not a space"
        raise ValueError(f"has {long[:20]!r} where one character was expected. {advice}")
    return row
