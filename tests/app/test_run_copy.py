import numpy as np

import tdsim
from tdsim.app.run_copy import copy_later


def test_a_copy_has_the_same_past_and_a_future_of_its_own():
    sim = tdsim.Simulation("cliff", "sarsa-lambda", compiled=False)
    sim.run(steps=50)
    sim.set(alpha=0.9)
    sim.drive("up")
    sim.run(steps=50)
    finish, q = copy_later(sim, sim.steps), sim.q
    sim.seek(20)
    sim.set(alpha=0.01)
    twin = finish()
    assert np.array_equal(twin.q, q)
    twin.run(steps=30)
    assert (sim.steps, sim.frontier, twin.settings.alpha) == (20, 20, 0.9)


def test_a_change_before_the_first_step_is_copied():
    sim = tdsim.Simulation("cliff", "sarsa")
    sim.set(alpha=0.9)
    assert copy_later(sim, 0)().settings.alpha == 0.9


def test_a_follower_is_copied_with_its_leader():
    leader = tdsim.Simulation("cliff", "sarsa", compiled=False)
    follower = tdsim.Simulation("cliff", "q-learning", leader=leader, compiled=False)
    leader.run(steps=80)
    follower.run(steps=80)
    assert np.array_equal(copy_later(follower, 80)().q, follower.q)
