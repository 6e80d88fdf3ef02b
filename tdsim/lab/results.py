"""What a sweep has found: a result for each combination, and which of them are the best."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tdsim.agents.support.agent import Agent
from tdsim.core.arrays import Floats, Integers
from tdsim.core.settings import plain_setting
from tdsim.lab.combinations import Combination, describe
from tdsim.lab.metrics import Metric
from tdsim.lab.running_mean import RunningMean
from tdsim.views.references import reference_names
from tdsim.world.level import Level

Row = dict[str, Any]
TIED_NOTE = "* The best, and any that these runs cannot tell from it (95% confidence)"


@dataclass(frozen=True, eq=False)
class Result:
    """One combination's runs so far. Means leave out those that diverged, and are NaN if none is left."""

    combination: Combination
    runs: int = 0  # finished, counting those that diverged
    average: RunningMean = field(default_factory=RunningMean, repr=False)  # of the curve and then the score

    @property
    def diverged(self) -> int:
        return self.runs - self.average.count

    @property
    def mean(self) -> float:
        """The metric, averaged over each run and then over the runs."""
        return float(self.average.mean[-1])

    @property
    def stderr(self) -> float:
        """The standard error of `mean`. NaN until there are two runs."""
        return float(self.average.stderr[-1])

    @property
    def curve(self) -> Floats:
        """The mean at each of the sweep's `marks`. Empty until a run has finished without diverging."""
        return self.average.mean[:-1]

    @property
    def curve_stderr(self) -> Floats:
        return self.average.stderr[:-1]

    @property
    def confidence(self) -> float:
        """How many standard errors each way make a 95% interval: 1.96 for many runs, more for few."""
        from scipy.special import stdtrit

        return float(stdtrit(max(self.average.count - 1, 1), 0.975))

    def adding(self, runs: Floats) -> "Result":
        """With more runs: a row each, of its curve and its score, with a NaN if it diverged."""
        finite = runs[np.isfinite(runs).all(axis=1)]
        return Result(self.combination, self.runs + len(runs), self.average.adding(finite))


class SweepResults:
    """The results so far of `runs` runs of each combination, read after each of `marks` episodes or steps."""

    def __init__(
        self,
        level: Level,
        chosen: Sequence[Combination],
        runs: int,
        metric: Metric,
        unit: str,
        marks: Integers,
    ) -> None:
        self.level, self.runs, self.metric, self.unit, self.marks = level, runs, metric, unit, marks
        self.results = [Result(each) for each in chosen]
        self.done, self.total = 0, runs * len(chosen)
        self.agents = list(dict.fromkeys(each.agent for each in chosen))
        values: dict[str, dict[Any, None]] = {}
        for each in chosen:
            for name, value in each.given.items():
                values.setdefault(name, {})[value] = None
        # The settings that were given one value, and those given several: numbers in order, then words.
        self.fixed = {name: next(iter(seen)) for name, seen in values.items() if len(seen) == 1}
        self.swept = {
            name: sorted(seen, key=lambda value: value if isinstance(value, int | float) else np.inf)
            for name, seen in values.items()
            if len(seen) > 1
        }
        # For the RMS error: the exact values that each combination is measured against, in words.
        self.references: dict[Combination, str] = {}
        if metric.name == "rms":
            names = reference_names([(each.agent, each.settings) for each in chosen])
            self.references = dict(zip(chosen, names, strict=True))

    @property
    def finished(self) -> bool:
        return self.done == self.total

    def of_agent(self, agent: Agent) -> "SweepResults":
        """The results of one agent, as if it had been swept alone."""
        results = [result for result in self.results if result.combination.agent == agent]
        chosen = [result.combination for result in results]
        part = SweepResults(self.level, chosen, self.runs, self.metric, self.unit, self.marks)
        part.results, part.done = results, sum(result.runs for result in results)
        return part

    def label(self, result: Result, without: Sequence[str] = ()) -> str:
        """What sets a result apart from the others, for a legend. Settings in `without` are left out."""
        agent, given = result.combination.agent, result.combination.given
        settings = describe(
            {name: given[name] for name in self.swept if name in given and name not in without}
        )
        return f"{agent.title}, {settings}" if len(self.agents) > 1 and settings else settings or agent.title

    def summary(self) -> list[Row]:
        """A row for each combination that has finished a run, as in the CSV. `pandas.DataFrame` takes it."""
        tied = tied_with_best(self.results, self.metric)
        return [
            self._row(result, mean=result.mean, stderr=result.stderr)
            | {"tied_with_best": int(result in tied)}
            for result in self.results
            if result.runs
        ]

    def curve_rows(self) -> Iterator[Row]:
        """A row for each of those combinations and each of `marks`."""
        for result in filter(lambda result: result.runs, self.results):
            row = self._row(result, **{self.unit: 0}, mean=0, stderr=0)
            means, stderrs = (
                curve.tolist() or [math.nan] * len(self.marks)
                for curve in (result.curve, result.curve_stderr)
            )
            for mark, mean, stderr in zip(self.marks.tolist(), means, stderrs, strict=True):
                yield row | {self.unit: mark, "mean": mean, "stderr": stderr}

    def _row(self, result: Result, **figures: float) -> Row:
        combination = result.combination
        swept, fixed = (
            {name: plain_setting(combination.given.get(name)) for name in names}
            for names in (self.swept, self.fixed)
        )
        counts = {"runs": result.runs, "diverged": result.diverged}
        against = {"measured_against": self.references[combination]} if self.references else {}
        return {"agent": combination.agent.name, **swept, **figures, **counts, **fixed, **against}


def ranked(results: Sequence[Result], metric: Metric) -> list[Result]:
    """Those that have finished a run, the best first. Any that diverged more often come later."""
    sign = -1 if metric.more_is_better else 1
    begun = [result for result in results if result.runs]
    return sorted(begun, key=lambda result: (result.diverged / result.runs, sign * result.mean))


def tied_with_best(results: Sequence[Result], metric: Metric) -> set[Result]:
    """The results that may be the best: a one-sided Welch's t-test does not show them to be beaten.

    The best of many is partly luck, so the 5% chance of a wrong verdict is shared among the comparisons.
    """
    from scipy.special import stdtrit

    order = [result for result in ranked(results, metric) if result.diverged < result.runs]
    rivals = [each for each in order if each.diverged / each.runs == order[0].diverged / order[0].runs]
    if len(rivals) < 2:
        return set(rivals)
    means, stderrs, runs = np.array([(r.mean, r.stderr, r.runs - r.diverged) for r in rivals]).T
    scores, worse = means if metric.more_is_better else -means, np.zeros(len(rivals), bool)
    with np.errstate(all="ignore"):
        # A lucky leader is too uncertain to rule anything out, so the surest good result is tried too.
        for leader in {0, int(np.argmax(scores - 3 * np.nan_to_num(stderrs)))}:
            gap_stderrs = np.hypot(stderrs, stderrs[leader])
            shares = np.nan_to_num(stderrs / gap_stderrs) ** 2
            freedom = 1 / (shares**2 / (runs - 1) + (1 - shares) ** 2 / (runs[leader] - 1))
            # A single run has no standard error, and a NaN here never counts as worse.
            worse |= scores[leader] - scores > gap_stderrs * stdtrit(freedom, 1 - 0.05 / (len(rivals) - 1))
    return {result for result, is_worse in zip(rivals, worse, strict=True) if not is_worse}
