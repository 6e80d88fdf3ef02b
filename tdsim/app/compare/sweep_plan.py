"""A sweep as the window sets it up, runs it and shows it."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from tdsim.agents.support.agent import Agent
from tdsim.app.agent_files import file_of, full_name
from tdsim.app.compare.comparison import METRIC_OF, MOST_CELLS_AVERAGED, MOST_RUNS, Comparison
from tdsim.app.compare.spec import FEWEST_AGENTS, MOST_AGENTS, AgentConfig, ComparisonSpec
from tdsim.app.jobs import Latest
from tdsim.app.parsing import whole_number
from tdsim.core.daemons import DAEMONS
from tdsim.core.errors import SettingError
from tdsim.core.setting_table import SettingTable
from tdsim.core.settings import SPECS, format_setting
from tdsim.engine.choices import AgentLike, choose_agent
from tdsim.lab import sweep_charts
from tdsim.lab.combinations import combinations
from tdsim.lab.metrics import METRICS
from tdsim.lab.results import Result, ranked, tied_with_best
from tdsim.lab.sweeps import Sweep
from tdsim.views.chart import Chart, Heatmap

_MOST_RANKED = 100
_SUGGESTED = {
    "alpha": "0.1:1:0.1",
    "gamma": "0.9, 0.95, 0.99",
    "epsilon": "0.01, 0.1, 0.3",
    "lam": "0, 0.4, 0.8, 0.9, 1",
    "n": "1, 2, 4, 8, 16",
    "sigma": "0:1:0.25",
    "planning_steps": "0, 5, 50",
}


class SweepSummary(NamedTuple):
    """What a sweep had found at one moment."""

    sweep: Sweep
    kind: str
    panels: Sequence[Chart | Heatmap]
    refusal: str  # why there are no panels
    ranked: Sequence[Result]  # the best first
    tied: set[Result]  # the best, and any that cannot be told from it
    diverged: int


class SweepPlan:
    """Editing the plan leaves the last sweep's results alone, until it is run again."""

    def __init__(self, comparison: Comparison) -> None:
        self.sweep: Sweep | None = None
        self.requested = False  # whether the user ran the sweep; one that ran unasked is no loss
        self.kind = "setting"  # one of `sweep_charts.KINDS`
        self._runs: Latest[Sweep] = Latest(grace=0)
        self._summary: Latest[SweepSummary] = Latest()
        self._tables: dict[str, SettingTable] = {}
        self._first_done: tuple[float, int] | None = None  # when runs began to finish, and how many had
        self.copy(comparison)

    def follow(self, comparison: Comparison) -> None:
        """Keep up with the comparison until the user changes the plan. On a small level, run it unasked."""
        if self._copied == self._terms():
            before = self._copied
            self.copy(comparison)
            if (self._copied != before or not self.sweep) and self.level.states <= MOST_CELLS_AVERAGED:
                self.start()
                self.requested = False

    def copy(self, comparison: Comparison) -> None:
        """Take a comparison's level, agents and settings, and sweep the step size."""
        configs, self.level = comparison.portable_configs(), comparison.sim.level.at(0)
        self.agents = list({full_name(sim.agent): sim.agent for sim in comparison.sims}.values())
        self.values = {"alpha": _SUGGESTED["alpha"]}  # each setting's, as typed
        for name in SPECS:
            found = [self._as_text(config.settings[name]) for config in configs if name in config.settings]
            if found:
                found = found[:1] if name == "seed" else found  # a sweep takes only its first run's
                self.values.setdefault(name, ", ".join(dict.fromkeys(found)))
        kinds = [kind for kind in comparison.kinds() if kind in METRIC_OF]
        self.metric = METRIC_OF[comparison.chart if comparison.chart in kinds else kinds[0]]
        self.runs, self.unit, self.lengths = comparison.runs, comparison.unit, dict(comparison.lengths)
        self._copied: object = self._terms()

    def show(self, sweep: Sweep) -> None:
        """Take a saved sweep's results, and the plan that gave them."""
        self.cancel()
        self.sweep, self.level, self.agents, self._copied = sweep, sweep.level, list(sweep.agents), None
        given = {**sweep.swept, **{name: [value] for name, value in sweep.fixed.items()}}
        self.values = {name: ", ".join(map(self._as_text, values)) for name, values in given.items()}
        self.metric, self.runs, self.unit = sweep.metric.name, sweep.runs, f"{sweep.unit}s"
        self.lengths[self.unit] = int(sweep.marks[-1])

    def _terms(self) -> tuple[object, ...]:
        """The whole plan, in a form that can be compared with an earlier one."""
        agents = list(map(full_name, self.agents))
        return self.level, agents, dict(self.values), self.metric, self.runs, self.unit, dict(self.lengths)

    # The plan

    def settings(self) -> dict[str, str]:
        """The values of those settings that one of the agents uses."""
        return {name: text for name, text in self.values.items() if self._used(name)}

    def _as_text(self, value: Any) -> str:
        """A table cannot be typed, so it is kept here under its name."""
        if not isinstance(value, SettingTable):
            return format_setting(value)
        label = value.label.replace(",", " ")
        while self._tables.setdefault(label, value) != value:
            label += "′"
        return label

    def _from_text(self, text: str) -> Any:
        items = [item.strip() for item in text.split(",") if item.strip()]
        return [self._tables.get(item, item) for item in items] if self._tables.keys() & items else text

    def spare_settings(self) -> list[str]:
        return [name for name in SPECS if name not in self.values and self._used(name)]

    def _used(self, name: str) -> bool:
        return any(agent.accepts(name) for agent in self.agents)

    def add_agent(self, agent: AgentLike) -> None:
        chosen = choose_agent(self.level, agent)
        self.agents = [*(other for other in self.agents if not _same_agent(other, chosen)), chosen]

    def remove_agent(self, agent: Agent) -> None:
        self.agents.remove(agent)

    def add_setting(self, name: str) -> None:
        spec = SPECS[name]
        usual = getattr(combinations(self.level, self.agents)[0].settings, name)
        self.values[name] = _SUGGESTED.get(
            name, ", ".join(spec.words) if spec.low is None else self._as_text(usual)
        )

    def set_values(self, name: str, text: str) -> None:
        combinations(self.level, self.agents, **{name: self._from_text(text)})
        self.values[name] = text

    def set_metric(self, name: str) -> None:
        self.metric = name
        if METRICS[name].per_episode:
            self.unit = "episodes"

    def set_unit(self, unit: str) -> None:
        self.unit = unit
        if unit == "steps" and METRICS[self.metric].per_episode:
            self.metric = "reward"

    def set_runs(self, text: str) -> None:
        self.runs = whole_number(text, "The number of runs", 1, MOST_RUNS)

    def set_length(self, text: str) -> None:
        self.lengths[self.unit] = whole_number(text, f"The number of {self.unit}", 1, 10**12)

    # The work

    @property
    def running(self) -> bool:
        return self._runs.busy

    def start(self) -> None:
        """A plan that cannot run raises here, and the last results stay. Users' files are read afresh."""
        self.agents = [
            choose_agent(self.level, full_name(each)) if file_of(each) else each for each in self.agents
        ]
        given = {name: self._from_text(text) for name, text in self.settings().items()}
        chosen = combinations(self.level, self.agents, **given)
        sweep = Sweep(
            self.level, chosen, runs=self.runs, metric=self.metric, **{self.unit: self.lengths[self.unit]}
        )
        self.sweep, self._first_done, self.requested = sweep, None, True
        self._runs.request(sweep, lambda job: sweep.run(job.report, executor=DAEMONS))

    def cancel(self, wait: float = 0) -> None:
        """Stop soon, keeping the runs that have finished."""
        self._runs.cancel()
        self._runs.wait(wait)

    def poll(self) -> bool:
        """Call each frame. Returns whether there may be news, and raises any error of the work."""
        if self.sweep and self.sweep.done and not self._first_done:
            self._first_done = time.monotonic(), self.sweep.done
        return self._runs.poll() | self._summary.poll()

    def status(self) -> str:
        if not (sweep := self.sweep):
            return ""
        count = f"{sweep.done:,} of {sweep.total:,} runs"
        if sweep.finished:
            return f"{sweep.total:,} runs done"
        if not self.running:
            return f"Stopped after {count}, which are kept"
        # Timed from the first finished runs, so that compiling does not count.
        if not self._first_done or sweep.done <= self._first_done[1]:
            return f"{count} · starting…"
        since, first = self._first_done
        pace = (time.monotonic() - since) / (sweep.done - first)
        return f"{count} · {_duration(pace * (sweep.total - sweep.done))} left"

    # The results

    def kinds(self) -> list[str]:
        """Curves, then a plot against a setting if one was swept, and a heatmap if two were."""
        return list(sweep_charts.KINDS)[: 1 + len(self.sweep.swept)] if self.sweep else []

    @property
    def kind_shown(self) -> str:
        kinds = self.kinds()
        return self.kind if self.kind in kinds or not kinds else kinds[-1]

    def runs_of(self, *results: Result) -> ComparisonSpec:
        """The first few runs of one result, or the first run of each of several, to watch side by side."""
        assert self.sweep
        self._copied = None  # or turning back to this page would sweep those runs in place of this sweep
        seeds = max(FEWEST_AGENTS, min(MOST_AGENTS, results[0].runs)) if len(results) == 1 else 1
        loaded = {agent.name: agent for agent in self.agents}
        configs = [
            AgentConfig(
                loaded.get(each.agent.name, each.agent),
                {**each.given, "seed": (each.settings.seed + run) % 2**63},
            )
            for each in (result.combination for result in results)
            for run in range(seeds)
        ]
        chart = next((kind for kind, name in METRIC_OF.items() if name == self.sweep.metric.name), "")
        return ComparisonSpec(self.sweep.level, configs, chart=chart, speed=100)

    def summary(self) -> SweepSummary | None:
        """The latest. A large sweep's takes a while to make, so that is done in the background."""
        if sweep := self.sweep:
            kind = self.kind_shown
            self._summary.get((sweep, sweep.done, self.running, kind), partial(_summarise, sweep, kind))
        return self._summary.result


def _same_agent(listed: Agent, chosen: Agent) -> bool:
    """One that came from a saved sweep has no file, and is known by its name alone."""
    return full_name(listed) == (full_name(chosen) if file_of(listed) else chosen.name)


def _summarise(sweep: Sweep, kind: str) -> SweepSummary:
    try:
        found, refusal = sweep_charts.KINDS[kind](sweep), ""
    except SettingError as error:
        found, refusal = [], str(error)
    order = ranked(sweep.results, sweep.metric)
    tied, diverged = tied_with_best(order, sweep.metric), sum(each.diverged for each in order)
    return SweepSummary(sweep, kind, found, refusal, order[:_MOST_RANKED], tied, diverged)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"
