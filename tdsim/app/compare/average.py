"""One agent's mean curve over many runs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, cast

import numpy as np

from tdsim.app.compare.spec import Learner
from tdsim.app.jobs import Job
from tdsim.core.arrays import Integers
from tdsim.core.daemons import DAEMONS
from tdsim.engine.simulation import Simulation
from tdsim.engine.truth import rms_error
from tdsim.lab.combinations import Combination
from tdsim.lab.results import Result
from tdsim.lab.sweep_charts import mean_curve
from tdsim.lab.sweeps import Sweep
from tdsim.views.chart import Line
from tdsim.world.level import Level

_FIRST_SHOWING = 0.3  # seconds before the runs done so far are shown
_MOST_POINTS = 1000  # of a curve; a longer one is averaged in stretches
_FOLLOWED_MARKS = 40


class AverageSpec(NamedTuple):
    """All that an average depends on."""

    level: Level
    metric: str
    unit: str  # "episodes" or "steps"
    length: int
    runs: int
    learner: Learner
    leader: Learner | None = None  # whose moves it is fed; then the metric is the RMS error

    def resembles(self, other: "AverageSpec") -> bool:
        """Whether the other's curve is worth showing until this one's is ready."""
        return self[:3] == other[:3] and self.learner[0] == other.learner[0]


class Average(NamedTuple):
    spec: AverageSpec
    line: Line
    runs: int  # finished so far
    diverged: int


_Report = Callable[[Result, Integers], None]


def average(spec: AverageSpec, job: Job) -> Average:
    def report(result: Result, marks: Integers) -> None:
        if result.runs == spec.runs or (result.runs > 1 and (job.cancelled or job.seconds > _FIRST_SHOWING)):
            line = mean_curve(result, marks, "", _MOST_POINTS)
            job.so_far = Average(spec, line, result.runs, result.diverged)
        job.report(result.runs / spec.runs)

    (_sweep_as_follower if spec.leader else _sweep)(spec, report)
    return cast(Average, job.so_far)


def _sweep(spec: AverageSpec, report: _Report) -> None:
    level, metric, unit, length, runs, learner, _ = spec
    sweep = Sweep(level, [Combination(*learner)], runs=runs, metric=metric, **{unit: length})
    sweep.run(lambda _: report(sweep.results[0], sweep.marks), executor=DAEMONS)


def _sweep_as_follower(spec: AverageSpec, report: _Report) -> None:
    """A sweep's runs each choose their own moves, so these are made one pair at a time."""
    assert spec.leader
    marks = np.unique(np.linspace(1, spec.length, _FOLLOWED_MARKS).round().astype(np.int64))
    result = Result(Combination(*spec.learner))

    def errors(sim: Simulation) -> Iterator[float]:
        for mark in marks.tolist():
            while not sim.divergence and (left := mark - getattr(sim, spec.unit)):
                report(result, marks)
                sim.run(seconds=0.05, **{spec.unit: left})
            error = None if sim.divergence else rms_error(sim, sim.truth())
            yield np.nan if error is None else error

    for run in range(spec.runs):
        leader = _run(spec.level, spec.leader, run)
        curve = list(errors(_run(spec.level, spec.learner, run, leader)))
        result = result.adding(np.array([[*curve, np.mean(curve)]]))
    report(result, marks)


def _run(level: Level, learner: Learner, run: int, leader: Simulation | None = None) -> Simulation:
    agent, settings = learner
    given = {name: value for name, value in settings if agent.accepts(name)}
    given["seed"] = (settings.seed + run) % 2**63
    return Simulation(level, agent, leader=leader, **given)
