"""What the agent would do if it were greedy: its arrows, which of them are wrong, and where they lead."""

from functools import lru_cache

import numpy as np

from tdsim.app.grid.pen import ARROWS, OUTLINES, Pen, arrowhead
from tdsim.app.grid.shapes import Glyph, Shape, circle
from tdsim.app.grid.sheet import Sheet, has_values
from tdsim.app.grid.wedges import STAY_RADIUS
from tdsim.app.overlays.overlay import Layer
from tdsim.app.palette import Colour, mix
from tdsim.app.subject import Subject
from tdsim.core.arrays import Floats, Integers, action_sets

_MOST_ARROWS = 14_000  # more than these are a texture, and would take most of a frame
_AROUND_NUMBER = 0.225  # the arrows' reach when the middle of a cell holds the value of staying put

_Move = tuple[bool, int, int, bool]  # whether one is preferred, the cell entered, the next state, the end


def _reach(sheet: Sheet) -> float:
    """How far from a cell's centre its arrows may go."""
    if sheet.wedge_text:
        return _AROUND_NUMBER if (0, 0) in sheet.pen.moves else 0.115
    if sheet.cell_text:
        return min(0.2, 0.49 - 1.15 * sheet.cell_text)
    return min(0.42, sheet.pen.at_least(0.24, 7))


def _head(pen: Pen, action: int, reach: float, alone: bool, ink: Colour, opacity: float) -> list[Shape]:
    d_row, d_column = pen.moves[action]
    if not (d_row or d_column):
        radius = STAY_RADIUS if reach == _AROUND_NUMBER else reach * (0.45 if alone else 0.2)
        return [Shape(circle(radius), ink, opacity, pen.at_least(0.015, 1.3))]
    if reach == _AROUND_NUMBER:
        head = arrowhead(d_column, d_row, reach, reach * 0.4)
    elif alone:
        head = arrowhead(d_column, d_row, reach * 0.85, reach * 1.45)
    else:
        head = arrowhead(d_column, d_row, reach, reach * (0.62 if len(pen.moves) <= 4 else 0.48))
    rim = Shape(np.concatenate([head, head[:1]]), pen.theme.panel, 0.4, 2 / pen.room)
    return [rim] * (pen.room >= OUTLINES and ink == pen.theme.text and opacity == 1) + [
        Shape(head, ink, opacity)
    ]


@lru_cache(maxsize=1024)
def _arrows(pen: Pen, chosen: int, reach: float, wrong: bool = False) -> Glyph:
    """One large head for a clear choice; for a tie, small ones that stand apart; faint if all are tied."""
    theme = pen.theme
    actions = [action for action in range(len(pen.moves)) if chosen >> action & 1]
    undecided = len(actions) == len(pen.moves)
    if undecided and (reach * pen.room < 10 or len(actions) > 4):
        return Glyph(
            [] if reach == _AROUND_NUMBER else [Shape(circle(pen.at_least(0.02, 1)), theme.text, 0.4)]
        )
    shapes, ink = [], theme.text
    if wrong and reach == _AROUND_NUMBER:
        ink = theme.error
    elif wrong:
        disc = circle(reach * 1.1)
        shapes, ink = [Shape(disc, theme.panel, 1, 3 / pen.room), Shape(disc, theme.error)], theme.panel
        reach *= 0.85
    for action in actions:
        shapes += _head(pen, action, reach, len(actions) == 1, ink, 0.3 if undecided else 1)
    return Glyph(shapes)


def _room_for_arrows(sheet: Sheet) -> bool:
    return sheet.pen.room >= ARROWS and len(sheet.states) <= _MOST_ARROWS


def _draw_arrows(sheet: Sheet) -> None:
    if _room_for_arrows(sheet):
        pen, reach = sheet.pen, _reach(sheet)
        codes = action_sets(sheet.greedy)[sheet.live]
        sheet.stamp_each(lambda chosen: _arrows(pen, chosen, reach), codes, sheet.states[sheet.live])


def _draw_wrong(sheet: Sheet) -> None:
    truth, pen, reach = sheet.subject.truth, sheet.pen, _reach(sheet)
    assert truth
    chosen = action_sets(sheet.greedy)
    wrong = chosen & ~action_sets(truth.greedy.take(sheet.states, axis=0))
    shown = sheet.live & (wrong > 0) & (chosen != (1 << len(pen.moves)) - 1)  # no choice is not a wrong one
    if _room_for_arrows(sheet):
        sheet.stamp_each(lambda code: _arrows(pen, code, reach, True), chosen[shown], sheet.states[shown])
    else:
        sheet.tint(sheet.theme.error, shown * 0.8)
    sheet.key("wrong arrow", sheet.theme.error)


def greedy_path(subject: Subject, longest: float) -> Integers:
    """(moves, 2) the cell left and the cell entered by each greedy move from the first start.

    Each move has its likeliest outcome. The path stops at the episode's end, on meeting itself, or in a
    cell where no action is preferred.
    """
    level, known = subject.level, dict[int, _Move]()
    state, path = int(level.outcomes.starts[0]), dict[int, int]()
    while state not in path and len(path) < longest:
        if state not in known:
            known |= _moves_around(subject, state)
        decided, landed, next_state, ends = known[state]
        leaves = level.tile_at(state).when == "leaving"  # it is carried off, whatever it does
        if not (decided or leaves):
            break
        path[state] = state if leaves else landed
        if ends:
            break
        state = next_state
    return np.array(list(path.items()), np.intp).reshape(-1, 2)


def _moves_around(subject: Subject, state: int) -> dict[int, _Move]:
    """The greedy move in each cell near a state: reading cells one at a time would be many times slower."""
    assert subject.arrows_of
    table, (rows, columns) = subject.level.outcomes, subject.level.shape
    row, column = divmod(state, columns)
    down, across = (
        np.arange(max(0, at - 7), min(size, at + 8)) for at, size in ((row, rows), (column, columns))
    )
    states = (down[:, None] * columns + across).ravel()
    greedy = subject.arrows_of(states)
    pairs = states * table.actions + greedy.argmax(axis=1)
    first, last = table.first[pairs].astype(np.intp), table.first[pairs + 1].astype(np.intp) - 1
    options = np.minimum(first[:, None] + np.arange(min(64, (last - first).max() + 1)), last[:, None])
    likeliest = first + table.probability[options].argmax(axis=1)
    decided = greedy.any(axis=1) & ~greedy.all(axis=1)
    facts = decided, table.landed[likeliest], table.next_state[likeliest], table.terminated[likeliest]
    return dict(zip(states.tolist(), zip(*(fact.tolist() for fact in facts), strict=True), strict=True))


def _keep_clear(sheet: Sheet, starts: Floats, ends: Floats, entered: Integers) -> None:
    """Shorten lines so that they miss a tile's label and a cell's one number, which is under any arrow."""
    level, ways = sheet.level, ends - starts
    ways /= np.maximum(1, np.abs(ways).max(axis=1, keepdims=True))
    labelled = np.array([not has_values(tile) for tile in level.tiles])[level.cells.take(entered)]
    for points, inward, at_label in ((starts, ways, False), (ends, -ways, labelled[:, None])):
        number = 0.5 * (inward[:, 1:] > 0.5) if "arrows" in sheet.layers else 0.28
        points += inward * np.where(at_label, 0.42, number * bool(sheet.cell_text))


def _draw_path(sheet: Sheet) -> None:
    subject, pen, theme = sheet.subject, sheet.pen, sheet.theme
    if "path" not in subject.kept:  # a run's path is followed afresh in every frame, so it is cut short
        subject.kept["path"] = greedy_path(subject, sheet.most / 70 if subject.run else 30_000)
    sheet.key("greedy path", theme.reward)
    if len(moves := subject.kept["path"]):
        starts, ends = sheet.places(moves[:, 0]), sheet.places(moves[:, 1])
        if pen.room >= OUTLINES:
            _keep_clear(sheet, starts, ends, moves[:, 1])
        segments = np.hstack([starts, ends])[:: max(1, int(2 / pen.room))]  # the rest lie under these
        # Where there are numbers, a road that they can be read on: a line would strike them out.
        width = 1.7 * sheet.wedge_text or pen.at_least(0.07, 2.5)
        sheet.lines(segments, theme.reward, width)
        if sheet.wedge_text:
            sheet.lines(segments, mix(theme.panel, theme.reward, 0.25), width - 2.6 / pen.room)


GREEDY_ARROWS = Layer(
    name="arrows",
    title="Greedy arrows",
    help="The best action in each cell; several small arrows where actions tie.",
    key="A",
    usual=True,
    on_top=True,
    suits=lambda subject: subject.arrows_of,
    draw=_draw_arrows,
)
WRONG = Layer(
    name="wrong",
    title="Wrong arrows",
    help="Marks each arrow that the exact values would not choose.",
    key="W",
    on_top=True,
    needs_truth=True,
    suits=lambda subject: subject.run,
    draw=_draw_wrong,
)
PATH = Layer(
    name="path",
    title="Greedy path",
    help="Where the arrows lead from the start.",
    key="P",
    suits=GREEDY_ARROWS.suits,
    draw=_draw_path,
)
