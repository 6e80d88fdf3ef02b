import csv
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdsim import Simulation, TdsimError, load_level
from tdsim.app.compare.charts import write_chart
from tdsim.app.compare.comparison import Comparison
from tdsim.app.compare.examples import EXAMPLES
from tdsim.app.compare.spec import (
    AgentConfig,
    ComparisonSpec,
    names_of,
    needs_leader,
    off_policy_notice,
    start,
)
from tdsim.app.stop_condition import StopCondition
from tdsim.engine.truth import rms_error

T_975 = 2.776445  # Student's t for a 95% interval from five runs


def compare(level, *agents, **more):
    configs = [AgentConfig(*agent) if isinstance(agent, tuple) else AgentConfig(agent) for agent in agents]
    return Comparison(ComparisonSpec(level, configs, **more))


def settle(comparison, kind=None):
    """Do what frames would until nothing is left to do. Returns the chart of that kind."""
    playback, chart, deadline = comparison.playback, None, time.monotonic() + 60
    while time.monotonic() < deadline:
        playback.poll()
        busy = comparison.poll()
        with playback.reading() as free:
            if free and kind:
                chart = comparison.charted(kind)
        if free and playback.idle and not (busy or playback.playing or comparison.poll()):
            return chart
        time.sleep(0.001)
    raise AssertionError("it never came to rest")


def run_to(comparison, step):
    comparison.playback.run_until(StopCondition(step=step))
    settle(comparison)


def test_each_acts_as_it_would_alone_from_the_same_seed():
    comparison = compare("cliff", ("sarsa", {"seed": 7}), ("q-learning", {"alpha": 0.2}))
    run_to(comparison, 300)
    for sim, alone in zip(
        comparison.sims,
        (Simulation("cliff", "sarsa", seed=7), Simulation("cliff", "q-learning", alpha=0.2, seed=7)),
        strict=True,
    ):
        alone.run(300)
        assert sim.steps == 300 and np.array_equal(sim.q, alone.q)


def test_on_the_same_moves_true_online_equals_the_online_return_and_td_lambda_drifts():
    spec = next(each.spec for each in EXAMPLES if each.spec.difference)
    comparison = Comparison(replace(spec, level="random-walk-5"))
    run_to(comparison, 40)
    true_online, online, plain = comparison.sims
    assert online.episodes and np.abs(true_online.v - online.v).max() < 1e-14
    assert np.abs(plain.v - online.v).max() > 0.01


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.title)
def test_every_example_starts_with_its_chart_and_distinct_names(example):
    comparison = Comparison(example.spec)
    assert example.spec.chart in ("", *comparison.kinds())
    assert len(set(comparison.names())) == len(comparison.sims)
    assert not off_policy_notice(comparison.sims, comparison.names())


MOVES = st.one_of(
    st.tuples(st.just("run"), st.integers(1, 40)),
    st.tuples(st.just("seek"), st.integers(0, 60)),
    st.tuples(st.just("focus"), st.integers(0, 1)),
    st.tuples(st.just("epsilon"), st.sampled_from([0.0, 0.5])),
    st.tuples(st.just("max_steps"), st.sampled_from([3, 20])),
    st.tuples(st.just("drive"), st.sampled_from(["up", "right"])),
    st.tuples(st.sampled_from(["step", "back"]), st.none()),
)


@settings(max_examples=20)
@given(st.lists(MOVES, max_size=8))
def test_twins_on_the_same_moves_stay_equal_and_on_one_clock_whatever_is_done(moves):
    comparison = compare("russell-norvig", "q-learning", "q-learning", shared=True)
    playback = comparison.playback
    for name, value in moves:
        {
            "run": lambda n: playback.run_until(StopCondition(step=comparison.sim.steps + n)),
            "seek": playback.seek,
            "focus": comparison.focus_on,
            "drive": playback.drive,
            "step": lambda _: playback.step(),
            "back": lambda _: playback.back(),
        }.get(name, lambda value, name=name: comparison.change(name, value))(value)
        settle(comparison)
        leader, follower = comparison.sims
        assert (leader.steps, leader.state) == (follower.steps, follower.state)
        assert np.array_equal(leader.q, follower.q)


def test_a_setting_changes_only_the_agent_in_focus_but_the_seed_changes_all():
    comparison = compare("cliff", "sarsa", "sarsa")
    assert comparison.names() == ["Sarsa (1)", "Sarsa (2)"]
    run_to(comparison, 20)
    comparison.focus_on(1)
    comparison.change("alpha", "0.25")
    settle(comparison)
    assert comparison.names() == ["Sarsa, α = 0.5", "Sarsa, α = 0.25"] and comparison.sim.steps == 20
    comparison.change("seed", 3)
    settle(comparison)
    assert [(sim.steps, sim.settings.seed, sim.settings.alpha) for sim in comparison.sims] == [
        (0, 3, 0.5),
        (0, 3, 0.25),
    ]
    comparison.undo()
    settle(comparison)
    assert [(sim.steps, sim.settings.seed) for sim in comparison.sims] == [(20, 0), (20, 0)]


def test_a_change_for_all_reaches_each_agent_that_has_the_setting_or_none_of_them():
    comparison = compare("cliff", "sarsa", "sarsa-lambda", "true-online-td-lambda")
    comparison.changes_all = True
    run_to(comparison, 20)
    comparison.change("alpha", 0.2)
    comparison.change("lam", 0.3)
    settle(comparison)
    assert [(sim.steps, sim.settings.alpha) for sim in comparison.sims] == [(20, 0.2)] * 3
    assert [sim.settings.lam == 0.3 for sim in comparison.sims] == [False, True, True]
    comparison.change("alpha", "1/n")  # which the last refuses
    with pytest.raises(TdsimError, match="1/n"):
        settle(comparison)
    assert comparison.sims[0].settings.alpha == 0.2
    comparison.change("init", 2)
    settle(comparison)
    assert [(sim.steps, sim.settings.init, sim.settings.alpha) for sim in comparison.sims] == [
        (0, 2, 0.2)
    ] * 3


def test_another_level_keeps_what_sets_the_agents_apart():
    comparison = compare("dyna-maze", ("dyna-q", {"planning_steps": 0}), "dyna-q")
    comparison.open_level(load_level("cliff"))
    settle(comparison)
    assert [(sim.settings.planning_steps, sim.settings.gamma) for sim in comparison.sims] == [(0, 1), (5, 1)]


@pytest.mark.parametrize(
    ("ask", "complaint"),
    [
        (lambda comparison: comparison.remove(0), "2 to 4 agents"),
        (lambda comparison: comparison.share(True), "makes no moves"),
        (lambda comparison: comparison.change("alpha", "7"), "from 0 to 1"),
        (lambda comparison: comparison.add("sarza"), "sarsa"),
        (lambda comparison: comparison.set_runs("2.5"), "whole number"),
        (lambda comparison: comparison.set_length("0"), "whole number"),
    ],
)
def test_a_refused_change_keeps_the_runs(ask, complaint):
    comparison = compare("cliff", "sarsa", "value-iteration")
    sims = list(comparison.sims)
    with pytest.raises(TdsimError, match=complaint):
        ask(comparison)
        settle(comparison)
    assert comparison.sims == sims and comparison.kinds() == ["error"]


@pytest.mark.parametrize(
    ("leader", "follower", "told"),
    [
        ("q-learning", "sarsa", True),
        ("q-learning", "mc-control", True),
        ("q-learning", "td0", True),
        ("sarsa", "q-learning", False),
        ("sarsa", "expected-sarsa", False),
        ("sarsa", "tree-backup", False),
        ("td0", "td-lambda", False),
    ],
)
def test_an_on_policy_agent_fed_other_moves_is_pointed_out(leader, follower, told):
    for shared in (False, True):
        sims = start("cliff", [AgentConfig(leader), AgentConfig(follower)], shared)
        notice = off_policy_notice(sims, names_of(sims))
        assert (f"{sims[1].agent.title} is on-policy" in notice) == bool(notice) == (told and shared)


@pytest.mark.parametrize("policy", ["random", "epsilon-greedy"])
def test_a_follower_said_not_to_need_its_leader_learns_the_same_without_it(policy):
    configs = [AgentConfig(name, {"policy": policy}) for name in ("mc-prediction", "td-lambda", "n-step-td")]
    for fed, alone in zip(
        *(start("russell-norvig", configs, shared) for shared in (True, False)), strict=True
    ):
        fed.run(200), alone.run(200)
        assert not needs_leader(fed) and np.array_equal(fed.v, alone.v)


def returns_of(runs, episodes, **settings):
    sims = [Simulation("russell-norvig", "q-learning", seed=seed, **settings) for seed in range(runs)]
    for sim in sims:
        sim.run(episodes=episodes)
    return np.array([sim.returns for sim in sims])


def test_the_average_is_that_of_single_runs_and_follows_a_setting(tmp_path):
    comparison = compare(
        "russell-norvig", *[("q-learning", {"epsilon": e}) for e in (0.1, 0.5)], runs=5, length=6
    )
    before = settle(comparison, "return")
    comparison.change("epsilon", 0.9)
    after = settle(comparison, "return")
    for line, epsilon in zip([*before.lines, *after.lines], (0.1, 0.5, 0.9, 0.5), strict=True):
        returns = returns_of(5, 6, epsilon=epsilon)
        assert line.y == pytest.approx(returns.mean(axis=0))
        assert line.band[1] - line.y == pytest.approx(T_975 * returns.std(axis=0, ddof=1) / 5**0.5)
    assert after.caption == "mean of 5 runs, 95% bands"
    write_chart(after, "Title", "Return", "", tmp_path / "chart.csv")
    rows = list(csv.DictReader((tmp_path / "chart.csv").open(encoding="utf-8-sig")))
    assert len(rows) == 12 and list(rows[0]) == ["line", "episode", "mean", "low", "high"]
    assert (rows[6]["line"], float(rows[6]["mean"])) == ("Q-learning, ε = 0.5", after.lines[1].y[0])


def test_the_average_of_a_follower_is_over_runs_fed_by_the_leader():
    leading = {"epsilon": 1.0}
    comparison = compare(
        "russell-norvig", ("q-learning", leading), "q-learning", shared=True, runs=3, length=4
    )
    leader, follower = settle(comparison, "error").lines
    errors = []
    for seed in range(3):
        sim = Simulation("russell-norvig", "q-learning", seed=seed, **leading)
        sim.run(episodes=4)
        errors.append(rms_error(sim, sim.truth()))
    # Q-learning's own ε plays no part in what it learns from another's moves.
    assert follower.y[-1] == pytest.approx(np.mean(errors)) and follower.y == pytest.approx(leader.y)
    assert len(settle(comparison, "return").lines) == 1


class Explosive:
    """Its values overflow in about half of all runs."""

    def __init__(self, states, actions, settings, rng):
        self.q, self.doomed = np.zeros((states, actions)), rng.random() < 0.5

    def act(self, state):
        return 1

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.q[state, action] = np.inf if self.doomed else reward


def test_diverged_runs_are_counted_on_the_chart():
    level = load_level(["S.G"])
    doomed = 0
    for seed in range(10):
        sim = Simulation(level, Explosive, seed=seed)
        sim.step()
        doomed += bool(sim.divergence)
    chart = settle(compare(level, Explosive, Explosive, runs=10, length=3), "steps")
    assert 0 < doomed < 10 and f"({doomed} of 10 diverged)" in chart.lines[0].label
    assert chart.caption.startswith(f"{2 * doomed} diverged") and list(chart.lines[0].y) == [2, 2, 2]


@pytest.mark.parametrize("runs", [0, 3])
def test_the_optimal_return_is_on_show_though_no_agent_comes_near_it(runs):
    level = load_level(Path(__file__).parents[2] / "lab" / "near-and-far.toml")
    comparison = compare(level, "sarsa", "q-learning", runs=runs)
    run_to(comparison, 0 if runs else 500)
    settle(comparison, "return")
    while comparison.curves.poll():
        settle(comparison, "return")
    chart = settle(comparison, "return")
    assert [guide.label for guide in chart.guides] == ["optimal (undiscounted) 9.009"]
    assert chart.y_ticks(5)[-1] > 9.009


def test_an_error_chart_says_which_agent_has_which_reference():
    chart = settle(compare("cliff", "sarsa", "q-learning"), "error")
    assert chart.remark == (
        "Measured differently: Sarsa against the best ε-greedy q (ε = 0.1); Q-learning against the optimal q"
    )


def test_an_off_policy_follower_needs_a_leader_that_acts_by_its_behaviour():
    follower = {"policy": "optimal", "behaviour": "random"}
    for policy, notice in (
        ("random", ""),
        ("optimal", "The ratios ρ of B are wrong, since A acts by another"),
    ):
        leader = Simulation("russell-norvig", "td0", policy=policy)
        sims = leader, Simulation("russell-norvig", "td0", leader=leader, **follower)
        assert needs_leader(sims[1]) == bool(notice)
        assert off_policy_notice(sims, "AB").removesuffix(" behaviour.") == notice
