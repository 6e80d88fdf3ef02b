"""The built-in levels do what their descriptions say."""

import numpy as np
import pytest

import tdsim
from tdsim.world.loading import builtin_levels


@pytest.mark.parametrize("name", builtin_levels())
def test_the_opening_agent_uses_every_opening_setting(name):
    sim = tdsim.Simulation(name, compiled=False)
    given = dict(sim.level.settings)
    assert given.pop("agent") == sim.agent.name
    assert all(sim.agent.accepts(setting) for setting in given)


def test_the_casino_draws_in_q_learning_but_not_double_q():
    def share_in_casino(agent):
        runs = [tdsim.Simulation("maximization-bias", agent, seed=seed, compiled=False) for seed in range(40)]
        for run in runs:
            run.run(episodes=40)
        return np.mean([run.returns[10:] % 1 != 0 for run in runs])  # only the casino pays fractions

    # The casino is the worse choice, so even a coin would go there only half the time.
    assert share_in_casino("q-learning") > 0.5
    assert share_in_casino("double-q") < 1 / 3
