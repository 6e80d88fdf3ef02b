"""Eligibility traces as a glow over the values."""

from functools import lru_cache

import numpy as np

from tdsim.app.grid.pen import OUTLINES, Pen
from tdsim.app.grid.scales import Scale
from tdsim.app.grid.shapes import Glyph, Shape
from tdsim.app.grid.sheet import Sheet
from tdsim.app.overlays.overlay import Layer
from tdsim.app.subject import row_max

_SCALE = Scale(1.0, 1.0, signed=False)


@lru_cache(maxsize=64)
def _glow(pen: Pen, action: int | None) -> Glyph:
    """A bright edge that fades inward, leaving the value's own colour to be read in the middle."""
    line, bright = pen.at_least(0.022, 1.5), pen.theme.trace_ramp[-1]
    haze = [Shape(pen.edge(action, line * wide), bright, 0.14, line * wide) for wide in (3.2, 2.1)]
    return Glyph([*haze, Shape(pen.edge(action, line), bright, 1, line)])


def _draw(sheet: Sheet) -> None:
    pen, theme = sheet.pen, sheet.theme
    if sheet.heat and sheet.heat.ramp is theme.trace_ramp:
        return
    sheet.legends.append(_SCALE.legend("trace z", (theme.floor, theme.trace_ramp[-1])))
    if pen.room < OUTLINES:
        sheet.tint(theme.trace_ramp[-1], sheet.traces, _SCALE.position)
        return
    z = sheet.traces if sheet.colours.shape[1] > 1 else row_max(sheet.traces)
    strength = _SCALE.position(z).reshape(len(sheet.states), -1) * sheet.live[:, None]
    for action, column in enumerate(strength.T):
        lit = np.flatnonzero(column > 0.03)
        sheet.stamp_fading(
            _glow(pen, action if strength.shape[1] > 1 else None), sheet.states[lit], column[lit]
        )


GLOW = Layer(
    name="traces",
    title="Trace glow",
    help="Lights each value by how large a share of the next error it will get.",
    key="T",
    usual=True,
    suits=lambda subject: subject.traces_of,
    draw=_draw,
)
