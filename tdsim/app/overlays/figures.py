"""The numbers behind the colours: in the cells, and as a chart over a level of one row."""

import numpy as np

from tdsim.app import numbers
from tdsim.app.grid import wedges
from tdsim.app.grid.pen import CHARACTER_WIDTH, SMALLEST_TEXT, dot
from tdsim.app.grid.shapes import Curve, Labels, unpacked
from tdsim.app.grid.sheet import Sheet
from tdsim.app.overlays.overlay import Layer
from tdsim.app.palette import Colour, mix
from tdsim.core.arrays import Integers, row_max


def _draw_numbers(sheet: Sheet) -> None:
    if not (sheet.heat and (size := sheet.wedge_text or sheet.cell_text)):
        return
    values, colours = sheet.heat.values[sheet.live], sheet.colours[sheet.live]
    places = sheet.places(sheet.states[sheet.live])
    if sheet.wedge_text:
        places = (places[:, None] + wedges.anchors(sheet.pen.moves)).reshape(-1, 2)
        emphasis = 1 + (values == row_max(values)[:, None])
        across = 0.35 if len(sheet.pen.moves) <= 4 else 0.27
    else:
        if values.ndim == 2:  # no room for each wedge's number: show the one that matters
            telling = (np.abs(values) if sheet.heat.ordinary is None else values).argmax(axis=1)
            values, colours = (table[np.arange(len(table)), telling] for table in (values, colours))
        run = sheet.subject.moving_run
        centre_taken = "arrows" in sheet.layers or sheet.states[sheet.live] == (run.state if run else -1)
        places[:, 1] += np.where(centre_taken, 0.45 - size * 0.7, 0)
        emphasis, across = np.full(values.shape, 2), 0.8
    texts = list(map(sheet.heat.write, values.ravel().tolist()))
    if size * 3.15 > across:
        texts = list(map(_tightened, texts, values.ravel().tolist()))
    inks = _inks(sheet, colours.ravel(), (emphasis * (values != 0)).ravel())
    # The rare long ones, such as −1e300, are set smaller.
    long = np.array(list(map(len, texts))) > 5
    for chosen, shrink in ((~long, 1.0), (long, min(1.0, across / (size * 6.5 * CHARACTER_WIDTH)))):
        if picks := np.flatnonzero(chosen).tolist():
            chosen_texts, chosen_inks = [texts[i] for i in picks], [inks[i] for i in picks]
            sheet.drawings.append(Labels(chosen_texts, places[chosen], size * shrink, chosen_inks))


def _tightened(text: str, value: float) -> str:
    """A character shorter: −0.25 as −.25, and −12.3 as −12."""
    if len(text) < 5 or not abs(value) < 99.5:
        return text
    return text.replace("0.", ".") if abs(value) < 0.995 else numbers.fixed(value, int(abs(value) < 9.95))


def _inks(sheet: Sheet, backgrounds: Integers, emphasis: Integers) -> list[Colour]:
    """Dark on light and light on dark; the best action's number stands out, and an exact 0 stands back."""
    light = unpacked(backgrounds) @ np.array([0.3, 0.59, 0.11]) > 135
    pale, deep = sorted((sheet.theme.text, sheet.theme.panel), key=sum, reverse=True)
    inks = [mix(*pair, fade) for pair in ((pale, deep), (deep, pale)) for fade in (0.5, 0.17, 0)]
    return [inks[choice] for choice in (3 * light + emphasis).tolist()]


def _draw_profile(sheet: Sheet) -> None:
    pen, theme, camera, truth = sheet.pen, sheet.theme, sheet.camera, sheet.subject.truth
    # The chart's axis is the colours' scale.
    if not (sheet.heat and (sheet.heat.scale == "value" or sheet.subject.is_difference)):
        return
    height = min(camera.above, (camera.y - camera.viewport[1]) / camera.cell) - 30 / pen.room
    if height * pen.room < 40 or not sheet.live.any() or pen.room < 3:
        return
    states = sheet.states[sheet.live]
    curves = [(sheet.v[sheet.live], theme.accent)]
    if truth:
        curves.insert(0, (truth.v[states], theme.muted))
        sheet.key("true v", theme.muted)
    sheet.key("V", theme.accent)
    shown = np.concatenate([values[np.isfinite(values)] for values, _ in curves])
    low = -sheet.scale.limit if shown.min(initial=0) < 0 else 0.0
    high = sheet.scale.limit if shown.max(initial=0) > 0 or not low else 0.0
    floor, line = -0.5 - 14 / pen.room, 1 / pen.room
    left, right = sheet.region.columns.start - 0.5, sheet.region.columns.stop - 0.5
    size = (SMALLEST_TEXT + 2) / pen.room
    for mark in dict.fromkeys((low, 0.0, high)):
        y = floor - height * (mark - low) / (high - low)
        sheet.lines([(left, y, right, y)], theme.border, line * 1.2)
        name = numbers.general(mark, 2)
        x = max(left, camera.point(camera.viewport[:2])[1] - 0.5) + size * 0.4 * len(name)
        sheet.drawings.append(Labels([name], np.array([(x, y - 0.8 * size)]), size, [theme.muted]))
    for values, colour in curves:
        known = np.isfinite(values)
        ys = floor - height * np.clip((values[known] - low) / (high - low), 0, 1)
        points = np.column_stack([states[known], ys])
        sheet.drawings.append(Curve(points, colour, 1.6 * line))
        sheet.stamp_at(dot(min(0.3, 4 * line), colour), points)


NUMBERS = Layer(
    name="numbers",
    title="Numbers",
    help="The number behind each colour, where there is room.",
    key="N",
    usual=True,
    on_top=True,
    suits=lambda subject: subject.learns,
    draw=_draw_numbers,
)
PROFILE = Layer(
    name="profile",
    title="Value profile",
    help="The values of a one-row level as a chart above it.",
    usual=True,
    headroom=0.4,
    suits=lambda subject: (
        subject.level.shape[0] == 1 and (subject.run or subject.is_difference) and subject.learns == "v"
    ),
    draw=_draw_profile,
)
