import os
import signal
import threading

import numpy as np
import pytest

from tdsim import Simulation, TdsimError, solve
from tdsim.engine.player import Stop
from tdsim.engine.truth import rms_error


def test_the_caller_beats_the_level_which_beats_the_defaults():
    settings = Simulation("first-steps", gamma=0.5).settings
    assert (settings.gamma, settings.alpha, settings.init) == (0.5, 0.2, 0)


def test_shapes_and_budgets():
    sim = Simulation("cliff", "sarsa-lambda")
    sim.run(steps=7)
    sim.run(steps=3)
    assert (sim.steps, sim.q.shape, sim.v.shape, sim.traces.shape) == (10, (48, 4), (48,), (48, 4))
    sim.run(episodes=2)
    assert (sim.episodes, sim.lengths.sum(), sim.returns.sum()) == (2, sim.steps, sim.total_reward)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Simulation("cliff", "sarssa"), "Did you mean sarsa"),
        (lambda: Simulation("cliff", "sarsa", alpa=1), "Did you mean alpha"),
        (lambda: Simulation("cliff", "sarsa", gamma=1.5), "from 0 to 1, not 1.5"),
        (lambda: Simulation("cliff", "sarsa", alpha=float("nan")), "alpha must be"),
        (lambda: Simulation("cliff", "sarsa", lam=0.5), "sarsa does not use lam"),
        (lambda: Simulation("cliff", "true-online-td-lambda", alpha="1/n"), "1/n cannot be used"),
        (lambda: Simulation("cliff", "td0", alpha="1/n", features="tiles"), "with tiles features"),
        (lambda: Simulation("gridworld-5x5", "mc-control"), "Set max_steps"),
        (lambda: Simulation("gridworld-5x5", "sarsa").run(episodes=1), "Set max_steps"),
        (lambda: Simulation("cliff").run(), "how long"),
        (lambda: Simulation("cliff").run(steps=-1), "whole number"),
        (lambda: Simulation("cliff").set(seed=4), "Start a new one"),
        (lambda: Simulation("cliff").drive("rihgt"), "Did you mean right"),
        (lambda: Simulation("cliff").drive(4), "actions 0 to 3"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(TdsimError, match=message):
        attempt()


def test_numpy_numbers_are_numbers():
    sim = Simulation("cliff", "n-step-sarsa", alpha=np.float32(0.5), n=np.int64(3), seed=np.uint8(2))
    sim.run(steps=np.int32(4))
    assert (sim.steps, sim.settings.n, sim.settings.seed) == (4, 3, 2)


def test_divergence_stops_the_run_with_finite_values_and_can_be_rewound():
    sim = Simulation("random-walk-19", "td-lambda", alpha=1, lam=1, trace="accumulating", compiled=False)
    with pytest.warns(RuntimeWarning, match="Lower alpha"):
        assert sim.run(episodes=1000) is Stop.DIVERGED
    assert f"step {sim.steps:,}" in sim.divergence
    assert np.isfinite([*sim.v, *sim.q.ravel(), rms_error(sim, sim.truth())]).all()
    with pytest.raises(TdsimError, match="Diverged"):
        sim.step()
    sim.seek(10)
    assert sim.divergence is None


@pytest.mark.parametrize(
    ("agent", "settings", "start_value"),
    [
        ("q-learning", {}, -13),
        ("sarsa", {}, -20.71),
        ("sarsa", {"epsilon_decay": 0.99}, -13),
        ("expected-sarsa", {"target_epsilon": 0}, -13),
        ("td0", {"policy": "epsilon-greedy"}, -50.80),
    ],
)
def test_each_agent_is_compared_with_its_own_limit(agent, settings, start_value):
    assert Simulation("cliff", agent, **settings).truth().start_value == pytest.approx(start_value, abs=0.005)


def test_the_softmax_limit_is_a_fixed_point():
    sim = Simulation(["S.G"], "expected-sarsa", exploration="softmax", temperature=0.3, gamma=0.9)
    q = sim.truth().q
    pi = np.exp(q[1] / 0.3) / np.exp(q[1] / 0.3).sum()
    assert q[0, 1] == pytest.approx(0.9 * pi @ q[1], abs=1e-8)


def test_rms_error_counts_live_states_only():
    sim = Simulation("random-walk-5", "td0")
    assert rms_error(sim, solve(sim.level, policy="random")) == pytest.approx(np.sqrt(10 / 36 / 5))


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.parametrize("compiled", [False, True])
def test_ctrl_c_leaves_the_run_at_a_whole_step(compiled):
    sim, straight = (Simulation("cliff", "sarsa-lambda", compiled=fast) for fast in (compiled, True))
    sim.run(steps=1)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        sim.run(steps=10**15)
    straight.run(steps=sim.steps)
    assert (sim.q == straight.q).all()
    assert (sim.returns == straight.returns).all()
