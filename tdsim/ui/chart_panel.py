"""The panel under the grid: the run's charts, or those of the cell being watched."""

from functools import partial

from pygame import Rect

from tdsim.app.cell_report import cell_name
from tdsim.app.chart import Chart
from tdsim.app.curves import KINDS, Kind
from tdsim.app.palette import Theme
from tdsim.app.watch import Watch
from tdsim.ui.canvas import SMALL, Canvas
from tdsim.ui.chart import paint_chart, paint_legend
from tdsim.ui.controls import button, chips
from tdsim.ui.keys import tip_of


class ChartPanel:
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._kinds: dict[str, Kind] = {}
        self._shown = ""
        self._charts: list[Chart] = []

    def look(self, theme: Theme) -> None:
        """Copy what is to be charted. Call it while the run may be read."""
        watch, curves, state = self._watch, self._watch.curves, self._watch.watched
        self._kinds = {kind: KINDS[kind] for kind in curves.kinds()}
        if state is not None:
            tip = "The watched cell's values, with the exact ones dashed, and its traces."
            self._kinds["cell"] = Kind(f"Cell {cell_name(watch.sim.level, state)}", tip)
        self._shown = watch.chart if watch.chart in self._kinds else next(iter(self._kinds))
        if state is not None and self._shown == "cell":
            self._charts = [curves.cell_values(state, theme)]
            if watch.sim.agent.has_traces:
                self._charts.append(curves.cell_traces(state, theme))
        else:
            self._charts = [curves.chart(self._shown, theme.accent, theme)]
        if curves.unfilled:
            watch.playback.refresh()

    def paint(self, ui: Canvas, area: Rect, header: Rect) -> None:
        watch = self._watch
        chips(ui, header, self._kinds, self._shown, partial(setattr, watch, "chart"))
        if self._shown == "cell":
            button(
                ui,
                ui.left(header, 20, 6),
                "×",
                partial(watch.watch_cell, None),
                tip_of("unwatch"),
                quiet=True,
            )
            button(ui, ui.right(header, 92, 12), "Last change", "last-change", size=SMALL)
        for chart in self._charts[:1]:
            paint_legend(ui, header, chart)
        for chart, place in zip(self._charts, ui.columns(area, max(1, len(self._charts)), 14), strict=False):
            paint_chart(ui, place, chart, None if chart.x_name == "episode" else self._go_to_step)

    def _go_to_step(self, step: float) -> None:
        playback = self._watch.playback
        playback.seek(min(round(step), playback.moment.frontier))
