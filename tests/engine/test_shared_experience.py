import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdsim import Simulation
from tdsim.engine.player import Player


def run_of(agent, leader=None):
    return Simulation("russell-norvig", agent, leader=leader, compiled=False, max_steps=7)


def test_followers_share_one_replay_of_their_leader(monkeypatch):
    leader, play, replayed = run_of("q-learning"), Player.play, []
    followers = [run_of(agent, leader) for agent in ("sarsa", "q-learning", "td0")]

    def counting(player, *arguments, **named):
        before, stop = player.run.clock.steps, play(player, *arguments, **named)
        replayed.append((player.run.clock.steps - before) * (not player.leads))
        return stop

    monkeypatch.setattr(Player, "play", counting)
    for follower in followers:
        follower.run(500)
    assert 500 < sum(replayed) < 600


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 300)), max_size=6))
def test_the_order_in_which_followers_go_back_and_forth_changes_nothing(visits):
    leader = run_of("q-learning")
    followers = [run_of("sarsa", leader), run_of("sarsa", leader)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tdsim.engine.shared_experience._MOST_KEPT", 16)
        for which, step in visits:
            follower = followers[which]
            follower.seek(min(step, follower.frontier))
            follower.run(step - follower.steps)
            alone = run_of("sarsa", run_of("q-learning"))
            alone.run(step)
            assert np.array_equal(follower.q, alone.q)


def test_a_leader_that_runs_first_need_not_be_replayed():
    leader = run_of("q-learning")
    follower = run_of("sarsa", leader)
    leader.run(500)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(follower._forcing._replayer, "play", None)
        follower.run(499)
    assert follower.move_table()["action"].tolist() == leader.move_table()["action"][:499].tolist()


CHANGES = {
    "run": lambda sim, amount: sim.run(amount),
    "seek": lambda sim, amount: sim.seek(min(amount, sim.frontier)),
    "set": lambda sim, amount: sim.set(epsilon=amount / 200),
    "drive": lambda sim, amount: sim.drive(amount % 4),
}


@settings(max_examples=25)
@given(
    st.sampled_from(["q-learning", "sarsa"]),
    st.lists(st.tuples(st.sampled_from(["run", *CHANGES]), st.integers(0, 200), st.booleans()), max_size=8),
)
def test_actions_that_the_leader_kept_are_those_that_a_replay_gives(agent, changes):
    leader, twin = run_of(agent), run_of(agent)
    follower = run_of("sarsa", leader)
    for change, amount, keeps_up in [*changes, ("run", 100, True)]:
        for sim in (leader, twin):
            CHANGES[change](sim, amount)
        if keeps_up:
            follower.seek(min(leader.steps, follower.frontier))
            follower.run(leader.steps - follower.steps)
    late = run_of("sarsa", twin)
    late.run(twin.steps)
    assert np.array_equal(follower.q, late.q)


@pytest.mark.parametrize("agent", ["sarsa", "q-learning"])
def test_after_a_move_by_hand_a_follower_waits_for_the_next_action_too(agent):
    leader, alone = run_of(agent), run_of("sarsa")
    follower = run_of("sarsa", leader)
    for action in ("up", "down", "left", "right", "up", "down", "left", "down", "up"):
        leader.drive(action)
        step, expected = follower.step(), alone.drive(action)
        assert (step.waiting, step.next_action) == (expected.waiting, expected.next_action) or step.truncated
        if step.truncated:
            break
        assert step.waiting and np.array_equal(follower.q, alone.q)
    late = run_of("sarsa", leader)
    late.run(follower.steps)
    assert np.array_equal(late.q, follower.q)
