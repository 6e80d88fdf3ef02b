"""Learning curves against the figures of an independent implementation of the book's examples."""

import numpy as np
import pytest
from pytest import approx

from tdsim import Simulation


def runs(level, agent, count, **settings):
    return (Simulation(level, agent, seed=seed, compiled=True, **settings) for seed in range(count))


@pytest.mark.parametrize(
    ("agent", "expected"), [("sarsa", -26.9), ("q-learning", -50.3), ("expected-sarsa", -20.7)]
)
def test_cliff_returns_in_episodes_401_to_500(agent, expected):
    means = []
    for sim in runs("cliff", agent, 100, alpha=0.5, epsilon=0.1, gamma=1):
        sim.run(episodes=500)
        means.append(sim.returns[400:].mean())
    assert np.mean(means) == approx(expected, abs=3 * np.std(means) / 10)


def test_q_learning_finds_the_path_along_the_edge():
    (sim,) = runs("cliff", "q-learning", 1)
    sim.run(episodes=500)
    assert sim.greedy_return() == approx(-13)


def test_sarsa_on_the_windy_grid():
    episodes = []
    for sim in runs("windy", "sarsa", 200, alpha=0.5, epsilon=0.1, gamma=1):
        sim.run(steps=8000)
        episodes.append(sim.episodes)
    assert np.percentile(episodes, [5, 50, 95]) == approx([143, 161, 174], abs=4)


def test_two_array_sweeps_of_the_4x4_gridworld():
    sim = Simulation("gridworld-4x4", "policy-evaluation", gamma=1, sweep="two-array")
    sim.run(episodes=2)
    assert sim.v[:4].tolist() == [0, -1.75, -2, -2]
    sim.run(episodes=8)
    assert sim.v[:4].round(1).tolist() == [0, -6.1, -8.4, -9.0]


def test_q_learning_overrates_a_noisy_loss_and_double_q_does_not():
    def mean_estimate(agent):
        values = []
        for sim in runs("maximization-bias", agent, 200):
            start = sim.state
            sim.run(episodes=30)
            values.append(sim.q[start, sim.level.actions.index("left")])
        return np.mean(values)

    # Going left is truly worth −0.1.
    assert mean_estimate("double-q") < 0.005 < 0.03 < mean_estimate("q-learning")
