"""Tables as text: tdsim's own CSV, columns under headings, a grid of numbers, or rows of arrows."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tdsim.core.arrays import Array, Floats
from tdsim.core.errors import SettingError
from tdsim.core.files import with_plain_line_ends
from tdsim.world.level import Level
from tdsim.world.maps.arrays import unbracketed
from tdsim.world.rules import STEPS

_SIGNS = {"↑": "^⬆▲△⇧", "→": ">➡⮕▶►▷⇨", "↓": "vV⬇▼▽⇩", "←": "<⬅◀◄◁⇦", "•": "○", **dict.fromkeys("↖↗↙↘", "")}
ARROWS = {sign: arrow for arrow, others in _SIGNS.items() for sign in arrow + others}

_HEADINGS = {"s": "state", "col": "column", "value": "v", "action": "greedy", "policy": "greedy"}
_NO_NUMBER = re.compile(r".?|nan|n/a|#n/a|none|null", re.IGNORECASE)  # as on a wall
_MOST_CAPTIONS = 30  # lines above the table


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_text(text: str, level: Level, keep_blank_rows: bool = False) -> dict[str, Any]:
    """The parts of the table. Cells that are not numbers stay text."""
    text = with_plain_line_ends(text).replace("\ufe0f", "").replace("−", "-").replace("∞", "inf")
    text = re.sub(r"\Asep=.(?=\n)", "", unbracketed(text.removeprefix("\ufeff")))
    lines = re.sub(r"\n```\w*(?=\n)", "\n", f"\n{text}\n")[1:-1].split("\n")
    numbered = [(n, line) for n, line in enumerate(lines, 1) if line.strip() or keep_blank_rows]
    for at, (_, line) in enumerate(numbered[:_MOST_CAPTIONS]):
        if _is_header(line, numbered[at + 1 : at + 2], level):
            return _columns(_split(numbered[at:], line), level)
    while numbered and _is_caption(numbered[-1][1], level):
        numbered.pop()
    captions = [at for at, (_, line) in enumerate(numbered[:_MOST_CAPTIONS]) if _is_caption(line, level)]
    numbered = numbered[captions[-1] + 1 :] if captions else numbered
    if not numbered:
        raise SettingError("has no rows of numbers or arrows.")
    return {"table": _grid(numbered, level)}


def _words(line: str) -> list[str]:
    return re.findall(r"[^\W\d][\w-]*", line.lower())


def _is_header(line: str, following: Sequence[tuple[int, str]], level: Level) -> bool:
    cells = [_heading(cell) for cell in _split([(0, line)], line)[0].cells]
    actions = {*level.actions, *STEPS}
    if following and any(cell.removeprefix("q_").removeprefix("pi_") in actions for cell in cells):
        # A first row of action names is a header only if numbers follow it.
        return bool(re.search(r"\d", following[0][1])) or "state" in cells
    placed = "state" in cells or {"row", "column"} <= {*cells}
    return bool({"v", "greedy"} & {*cells}) and (placed or line.strip().lower() in _HEADINGS)


def _heading(cell: str) -> str:
    name = re.sub(r"^(q|pi)[\s(]+([\w-]+)\)?$", r"\1_\2", cell.strip().lower())
    return _HEADINGS.get(name, name)


def _is_caption(line: str, level: Level) -> bool:
    """Whether a line is words, such as a title. A row with one mistyped cell is not."""
    words = [
        word for word in _words(line) if len(set(word)) > 2 and word not in (*level.actions, "nan", "inf")
    ]
    numbers = re.findall(r"(?<![\w.,])-?\d", line.replace(",", " "))
    drawn = sum(character in ARROWS and not character.isalpha() for character in line)
    is_row = drawn or set(line.strip()) <= {*"vV", *(tile.character for tile in level.tiles)}
    return bool(words) and not is_row and len(numbers) <= len(_words(line)) and not re.match(r"\s*-?\d", line)


def _split(lines: Sequence[tuple[int, str]], sample: str) -> list[_Row]:
    """At the separator that `sample` has. A comma beside a semicolon or a tab is a decimal comma."""
    mark = next((mark for mark in ";\t,|" if mark in sample), None)
    if mark is None:
        return [_Row(number, line.split()) for number, line in lines]
    texts = (line.strip().strip("|") if mark == "|" else line for _, line in lines)
    try:
        reader = csv.reader(texts, delimiter=mark, skipinitialspace=True)
        return [_Row(lines[reader.line_num - 1][0], cells) for cells in reader]
    except csv.Error:
        raise SettingError(
            "cannot be split into cells. Look for a quotation mark that is not closed."
        ) from None


def _grid(lines: Sequence[tuple[int, str]], level: Level) -> Array:
    rows, columns = _split(lines, "".join(line for _, line in lines[:50])), level.shape[1]
    has_numbers = any(re.search(r"\d", line) for _, line in lines)
    if not has_numbers and all(len(row.cells) < 2 for row in rows) and len(rows) != level.states:
        rows = [_Row(row.line, [*"".join(row.cells).strip()]) for row in rows]
        if max(len(row.cells) for row in rows) == columns > min(len(row.cells) for row in rows):
            rows = _by_character(lines, columns) if any(" " in line for _, line in lines) else rows
    elif not has_numbers and len(lines[0][1]) <= columns and any(len(row.cells) != columns for row in rows):
        rows = _by_character(lines, columns)
    filled = [row for row in rows if "".join(row.cells).strip()]
    rows = rows if len(rows) in (level.shape[0], level.states) or not filled else filled
    usual = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    for row in rows:
        if len(row.cells) < usual or any(row.cells[usual:]):
            raise SettingError(
                f"has {len(row.cells):,} cells in line {row.line:,}, but {usual:,} in most others."
            )
    stripped = [cell.strip() for row in rows for cell in row.cells[:usual]]
    cells = np.array(stripped, object).reshape(
        len(rows), usual
    )  # as str, each would be as long as the longest
    numbers = [row.line for row in rows]
    if cells.shape not in (level.shape, (level.states, len(level.actions))) and cells.size:
        cells, numbers = _without_margins(cells, numbers)
    signs = ARROWS.keys() | set(level.actions)
    drawn = any(
        cell.lower() in signs or ARROWS.keys() >= set(cell) > set()
        for cell in set(cells[:200].ravel().tolist())
    )
    return _numbers(cells, numbers) if has_numbers and not drawn else cells.astype(str)


def _by_character(lines: Sequence[tuple[int, str]], columns: int) -> list[_Row]:
    """Where spaces are cells. Editors drop them from the end of a line."""
    return [_Row(number, [*line.rstrip().ljust(columns)]) for number, line in lines]


def _without_margins(cells: Array, lines: list[int]) -> tuple[Array, list[int]]:
    """Less any empty columns at the sides, and the row and column numbers that pandas writes."""

    def counts_up(part: Array) -> bool:
        return len(part) > 0 and part.tolist() == [*map(str, range(len(part)))]

    used = np.flatnonzero((cells != "").any(axis=0))
    cells = cells[:, used[0] : used[-1] + 1] if len(used) else cells
    if not cells[0, 0] and counts_up(cells[0, 1:]) and counts_up(cells[1:, 0]):
        return cells[1:, 1:], lines[1:]
    if len(cells) > 1 and cells.shape[1] > 1 and counts_up(cells[0]):
        return cells[1:], lines[1:]
    return (
        cells[:, 1:] if len(cells) > 2 and cells.shape[1] > 1 and counts_up(cells[:, 0]) else cells
    ), lines


def _numbers(cells: Sequence[str] | Array, lines: Sequence[int]) -> Floats:
    """NaN where a cell is empty or holds one character, such as #. `lines` has a number for each row."""
    texts = np.ravel(cells).tolist() if isinstance(cells, np.ndarray) else cells
    shape = cells.shape if isinstance(cells, np.ndarray) else (len(cells),)
    try:
        return np.array([float(text or "nan") for text in texts]).reshape(shape)
    except ValueError:
        pass
    # 1,234 could be a thousand and more. It is a decimal if some other cell's comma can only be that.
    commas = [text for text in texts if "," in text]
    doubtful = any("." in text for text in texts if re.search(r"\d", text)) or all(
        re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) for text in commas
    )
    found = np.full(len(texts), np.nan)
    for at, text in enumerate(map(str.strip, texts)):
        try:
            plain = text if doubtful else text.replace(",", ".")
            above, _, below = plain.partition("/")
            found[at] = float(above) / float(below or 1)
        except (ValueError, ZeroDivisionError):
            if not _NO_NUMBER.fullmatch(text):
                line = lines[at * len(lines) // len(texts)]
                advice = "Write numbers like this: 1000 or -0.5"
                raise SettingError(f"has {text[:20]!r} in line {line:,}. {advice}") from None
    return found.reshape(shape)


def _columns(rows: list[_Row], level: Level) -> dict[str, Any]:
    """A row for each state, under headings. Columns such as `tile` and `visits` are not needed."""
    headings = [_heading(cell) for cell in rows[0].cells]
    body = [row for row in rows[1:] if any(row.cells)]
    while body and len(body) > level.states and _is_caption(" ".join(body[-1].cells), level):
        body.pop()
    if body and len(body[0].cells) == len(headings) + 1 and body[0].cells[-1]:
        headings.insert(0, "")  # as pandas prints a table
    for row in body:
        if any(row.cells[len(headings) :]):
            raise SettingError(f"has more cells in line {row.line:,} than there are headings.")
    lines = [row.line for row in body]

    def texts(heading: str) -> list[str]:
        at = headings.index(heading)
        return [row.cells[at] if at < len(row.cells) else "" for row in body]

    places: dict[str, Floats] = {
        name: _numbers(texts(name), lines) for name in ("state", "row", "column") if name in headings
    }
    states = _states(places, level, lines)

    def placed(column: Array, missing: Any = np.nan) -> Array:
        filled = np.full(level.states, missing, column.dtype)
        filled[states] = column
        return filled

    parts: dict[str, Any] = {}
    if "v" in headings:
        parts["v"] = placed(_numbers(texts("v"), lines))
    if "greedy" in headings:
        chosen = texts("greedy")
        numbered = any(text.strip()[:1].isdecimal() for text in chosen)
        parts["greedy"] = placed(_numbers(chosen, lines)) if numbered else placed(np.array(chosen, str), "")
    known = {*level.actions, *STEPS}
    for part, prefix in (("q", "q_"), ("policy", "pi_"), ("table", "")):
        names = [
            name[len(prefix) :]
            for name in headings
            if name.startswith(prefix) and name[len(prefix) :] in known
        ]
        if names and sorted(names) != sorted(level.actions):
            raise SettingError(
                f"has the actions {', '.join(names)}, but the level has {', '.join(level.actions)}."
            )
        if names:
            parts[part] = np.column_stack(
                [placed(_numbers(texts(prefix + name), lines)) for name in level.actions]
            )
            parts["named"] = True
    return parts


def _states(places: dict[str, Floats], level: Level, lines: list[int]) -> Array:
    """The state that each row is for."""
    height, width = level.shape
    states = places.get("state")
    for name, column in places.items():
        for at in np.flatnonzero(np.isnan(column))[:1]:
            raise SettingError(f"has no {name} in line {lines[at]:,}. Fill it in, or remove the line.")
    if "row" in places and "column" in places:
        cells = places["row"] * width + places["column"]
        inside = (places["column"] < width) & (places["row"] < height)
        if not inside.all() or (
            states is not None and (level.cell_of(states.clip(-1, 2**40).astype(int)) != cells).any()
        ):
            size = "{:.0f}×{:.0f}".format(*(np.max(places[axis]) + 1 for axis in ("row", "column")))
            raise SettingError(
                f"is for a grid of {size}, or has a row out of place. The level is {height}×{width}."
            )
        states = cells if states is None else states
    if states is None:
        if len(lines) != level.states:
            raise SettingError(f"has {len(lines):,} rows, but the level has {level.states:,} states.")
        return np.arange(level.states)
    for at in np.flatnonzero(~np.isin(states, np.arange(level.states)))[:1]:
        raise SettingError(
            f"has state {states[at]:g} in line {lines[at]:,}, but the level's are 0 to {level.states - 1:,}."
        )
    numbers = states.astype(np.intp)
    for at in np.flatnonzero(np.bincount(numbers, minlength=1)[numbers] > 1)[-1:]:
        raise SettingError(f"has state {numbers[at]} again in line {lines[at]:,}. Keep one row for it.")
    return numbers
