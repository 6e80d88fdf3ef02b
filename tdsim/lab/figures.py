"""Figures of Sutton & Barto's Reinforcement Learning: An Introduction, 2nd edition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tdsim.core.errors import SettingError
from tdsim.engine.simulation import Simulation
from tdsim.lab.captions import sweep_settings
from tdsim.lab.combinations import combinations
from tdsim.lab.sweep_charts import against, curves
from tdsim.lab.sweeps import Sweep
from tdsim.views.chart import NEUTRAL, Chart, Guide, Line
from tdsim.views.plots.page import GridPanel, Page
from tdsim.world.loading import LevelSource, level_from_text, load_level
from tdsim.world.solver import solve

Panels = Sequence[Chart | GridPanel]


@dataclass(frozen=True)
class SweepRunner:
    """Runs a figure's sweeps, with the number of runs and the seed that the user chose."""

    runs: int
    seed: int
    run: Callable[[Sweep], object]
    sweeps: list[Sweep] = field(default_factory=list)  # those run so far

    def sweep(
        self, source: LevelSource, agents: str, metric: str, length: dict[str, int], **settings: Any
    ) -> Sweep:
        level = load_level(source)
        chosen = combinations(level, agents, seed=self.seed, **settings)
        sweep = Sweep(level, chosen, runs=self.runs, metric=metric, **length)
        self.run(sweep)
        self.sweeps.append(sweep)
        return sweep


@dataclass(frozen=True)
class Figure:
    title: str
    note: str
    panels: Callable[[SweepRunner], Panels]
    runs: int = 0  # at full size; 0 if nothing in it is random


def _random_gridworld(_: SweepRunner) -> Panels:
    level = load_level("gridworld-5x5")
    return [GridPanel("v under the random policy", level, solve(level, 0.9, "random").v)]


def _optimal_gridworld(_: SweepRunner) -> Panels:
    level = load_level("gridworld-5x5")
    best = solve(level, 0.9)
    return [
        GridPanel("Optimal values", level, best.v),
        GridPanel("Optimal actions", level, arrows=best.greedy),
    ]


def _policy_evaluation(_: SweepRunner) -> Panels:
    level = load_level("gridworld-4x4")
    sim = Simulation(level, "policy-evaluation", gamma=1, policy="random", sweep="two-array")
    grids = []
    for k in (0, 1, 2, 3, 10):
        sim.run(episodes=k - sim.episodes)
        grids.append(GridPanel(f"k = {k}", level, sim.v.copy(), sim.arrows_of(np.arange(16))))
    limit = solve(level, 1, "random")
    return [*grids, GridPanel("k = ∞", level, limit.v, limit.greedy)]


def _td_against_monte_carlo(runner: SweepRunner) -> Panels:
    sim, states = Simulation("random-walk-5", "td0", alpha=0.1, seed=runner.seed), np.arange(5)
    estimates = []
    for episodes in (0, 1, 10, 100):
        sim.run(episodes=episodes - sim.episodes)
        estimates.append(Line(states, sim.v[1:-1].copy(), f"After {episodes}"))
    estimates.append(Line(states, sim.truth().v[1:-1], "True", NEUTRAL, dashed=True))
    length = {"episodes": 100}
    td = curves(runner.sweep("random-walk-5", "td0", "rms", length, alpha=[0.05, 0.1, 0.15]))
    mc = curves(
        runner.sweep("random-walk-5", "mc-prediction", "rms", length, alpha="0.01:0.04:0.01", visits="every")
    )
    lines = [line._replace(label=f"TD, {line.label}") for line in td.lines]
    lines += [line._replace(label=f"MC, {line.label}", dashed=True) for line in mc.lines]
    title = "One run of TD(0), α = 0.1, by episodes"
    return [
        Chart(estimates, (), "State", "Value", x_marks=dict(enumerate("ABCDE")), title=title),
        replace(td, title="Error over the five states", lines=lines, y_range=(0, 0.25), bands=False),
    ]


def _batch_training(runner: SweepRunner) -> Panels:
    sweep = runner.sweep("random-walk-5", "batch-td,batch-mc", "rms", {"episodes": 100})
    return [replace(curves(sweep), y_range=(0, 0.25))]


# Every cell has the same actions, so the start has two ways to each of its two outcomes, and the casino B has
# four actions. An episode takes two steps by way of the casino, and otherwise one.
_CASINO = """
name = "Casino"
map = '''
#b#
BSG
#G#
'''
tiles.B = { when = "leaving", reward = -0.1, reward_sd = 1, terminal = true }
tiles.b = { send_to = "B" }
tiles.G = { reward = 0, terminal = true }
"""


def _maximization_bias(runner: SweepRunner) -> Panels:
    level, length = level_from_text(_CASINO), {"episodes": 300}
    chart = curves(
        runner.sweep(level, "q-learning,double-q", "steps", length, alpha=0.1, gamma=1, epsilon=0.1), 300
    )
    lines = [
        line._replace(y=100 * (line.y - 1), stderr=None if line.stderr is None else 100 * line.stderr)
        for line in chart.lines
    ]
    label, best = "Episodes that enter the casino (%)", Guide(5, "Best ε-greedy, 5%")
    return [replace(chart, lines=lines, guides=[best], y_label=label, y_range=(0, 100))]


def _windy(runner: SweepRunner) -> Panels:
    return [curves(runner.sweep("windy", "sarsa", "episodes", {"steps": 8000}, alpha=0.5, epsilon=0.1))]


def _cliff(runner: SweepRunner) -> Panels:
    sweep = runner.sweep("cliff", "sarsa,q-learning", "return", {"episodes": 500}, alpha=0.5, epsilon=0.1)
    exact = [
        Guide(solve(sweep.level, 1).start_value, "Optimal (undiscounted), never exploring"),
        Guide(solve(sweep.level, 1, "best-epsilon-greedy", 0.1).start_value, "Best ε-greedy"),
    ]
    return [replace(curves(sweep, 500), y_range=(-100, -5), guides=exact)]


_CLIFF_ALPHAS = {100: "0.1:1:0.05", 100_000: "0.1:1:0.1"}  # by the episodes in a run


def _cliff_step_sizes(runner: SweepRunner) -> Panels:
    def chart(runner: SweepRunner, episodes: int) -> Chart:
        agents, length = "sarsa,q-learning,expected-sarsa", {"episodes": episodes}
        return against(
            runner.sweep("cliff", agents, "return", length, alpha=_CLIFF_ALPHAS[episodes], epsilon=0.1)
        )

    interim, asymptotic = chart(runner, 100), chart(replace(runner, runs=max(1, runner.runs // 100)), 100_000)
    lines = [
        line._replace(label=f"{line.label}, asymptotic", colour=k) for k, line in enumerate(asymptotic.lines)
    ]
    lines += [
        line._replace(label=f"{line.label}, interim", colour=k, dashed=True)
        for k, line in enumerate(interim.lines)
    ]
    return [replace(interim, y_label="Return per episode", lines=lines, y_range=(-160, 0), bands=False)]


def _one_reward(_: SweepRunner) -> Panels:
    level = load_level("one-reward")
    route = ["up", "right", "right", "down", "right", "up", "up", "right", "right", "right", "right"]
    route += ["down", "down", "down", "down", "down", "left", "left", "up", "up"]
    grids = []
    for n, name in ((1, "one-step"), (10, "10-step")):
        sim = Simulation(level, "n-step-sarsa", n=n, alpha=0.5, gamma=0.95)
        path = [sim.state, *(sim.drive(action).next_state for action in route)]
        grids.append(GridPanel(f"Values raised by {name} Sarsa", level, arrows=sim.q.copy()))
    return [GridPanel("The path taken", level, path=path), *grids]


def _dyna_maze(runner: SweepRunner) -> Panels:
    sweep = runner.sweep(
        "dyna-maze", "dyna-q", "steps", {"episodes": 50}, alpha=0.1, planning_steps=[0, 5, 50]
    )
    return [replace(curves(sweep), guides=[Guide(14, "Shortest path, 14")], log_y=True, y_range=(9, 1500))]


def _changing_maze(name: str, steps: int, event: str, **settings: Any) -> Callable[[SweepRunner], Panels]:
    def panels(runner: SweepRunner) -> Panels:
        sweep = runner.sweep(name, "dyna-q-plus,dyna-q", "reward", {"steps": steps}, alpha=1, **settings)
        return [replace(curves(sweep), events={event: sweep.level.change_steps[0]})]

    return panels


_ALPHAS = [0, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
_DEPTHS = {"n": [2**k for k in range(10)], "lam": [0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1]}


def _random_walks(agents: str, *depths: str) -> Callable[[SweepRunner], Panels]:
    def panels(runner: SweepRunner) -> Panels:
        settings = {"alpha": _ALPHAS} | {depth: _DEPTHS[depth] for depth in depths}
        sweep = runner.sweep("random-walk-19", agents, "rms", {"episodes": 10}, **settings)
        charts = {agent.title: against(sweep.of_agent(agent), "alpha") for agent in sweep.agents}
        return [
            replace(chart, title=title, y_range=(0.24, 0.56), bands=False) for title, chart in charts.items()
        ]

    return panels


_WALK = "19-state random walk, the same {runs} walks for every setting"
_OFFLINE = "offline-lambda-return"

FIGURES = {
    "3.2": Figure("Values of the random policy", "5×5 gridworld, γ = 0.9, solved exactly", _random_gridworld),
    "3.5": Figure("The optimal solution", "5×5 gridworld, γ = 0.9, solved exactly", _optimal_gridworld),
    "4.1": Figure(
        "Iterative policy evaluation",
        "The random policy's values after k two-array sweeps, and the actions greedy for them; γ = 1",
        _policy_evaluation,
    ),
    "example-6.2": Figure(
        "TD(0) and Monte Carlo on the random walk",
        "{runs} runs",
        _td_against_monte_carlo,
        100,
    ),
    "6.2": Figure(
        "Batch TD(0) and batch Monte Carlo", "5-state random walk, {runs} runs", _batch_training, 1000
    ),
    "example-6.5": Figure("Sarsa in the windy gridworld", "{runs} runs", _windy, 100),
    "example-6.6": Figure("Cliff walking", "{runs} runs", _cliff, 1000),
    "6.3": Figure(
        "Step sizes on the cliff",
        "Interim: the first 100 episodes, {runs} runs. Asymptotic: 100,000 episodes",
        _cliff_step_sizes,
        1000,
    ),
    "6.5": Figure(
        "Maximization bias",
        "Two of the start's four actions lead to a casino that has four actions; {runs} runs",
        _maximization_bias,
        10_000,
    ),
    "7.2": Figure("n-step TD", _WALK, _random_walks("n-step-td", "n"), 100),
    "7.4": Figure(
        "How far back one reward reaches",
        "One episode, with a reward only at the goal; α = 0.5, γ = 0.95",
        _one_reward,
    ),
    "8.2": Figure("Planning in the Dyna maze", "Dyna-Q, {runs} runs", _dyna_maze, 30),
    "8.4": Figure(
        "The blocking maze",
        "{runs} runs",
        _changing_maze("blocking-maze", 3000, "The gap moves", planning_steps=10, kappa=1e-4),
        100,
    ),
    "8.5": Figure(
        "The shortcut maze",
        "{runs} runs",
        _changing_maze("shortcut-maze", 6000, "The shortcut opens", planning_steps=50, kappa=1e-3),
        100,
    ),
    "12.3": Figure(
        "The offline λ-return and n-step TD", _WALK, _random_walks(f"{_OFFLINE},n-step-td", "lam", "n"), 100
    ),
    "12.6": Figure(
        "TD(λ) and the offline λ-return", _WALK, _random_walks(f"td-lambda,{_OFFLINE}", "lam"), 100
    ),
    "12.8": Figure(
        "True online TD(λ) and the offline λ-return",
        _WALK,
        _random_walks(f"true-online-td-lambda,{_OFFLINE}", "lam"),
        100,
    ),
}


def find_figure(name: str) -> str:
    """The key in FIGURES of "7.2", "Figure 7.2" or "Example 6.6". A bare number is always a Figure."""
    number = "".join(letter for letter in name if letter in "0123456789.").strip(".")
    example = f"example-{number}"
    key = example if name.strip().lower().startswith("ex") else number
    if key in FIGURES:
        return key
    if example in FIGURES:
        raise SettingError(f"tdsim does not draw Figure {number}. For Example {number}, type {example}.")
    raise SettingError(f"Unknown figure {name!r}. Choose from: {', '.join(FIGURES)}.")


def make_figure(
    name: str, runs: int | None = None, seed: int = 0, run: Callable[[Sweep], object] = Sweep.run
) -> Page:
    """Work out a figure, at full size unless `runs` is given. `run` is called to run each of its sweeps."""
    key = find_figure(name)
    figure = FIGURES[key]
    runner = SweepRunner(figure.runs if runs is None else runs, seed, run)
    heading = key.replace("example-", "Example ") if key.startswith("example") else f"Figure {key}"
    panels = figure.panels(runner)
    notes = figure.note.format(runs=f"{runner.runs:,}"), sweep_settings(runner.sweeps)
    return Page(f"{heading}: {figure.title}", "; ".join(filter(None, notes)), panels)
