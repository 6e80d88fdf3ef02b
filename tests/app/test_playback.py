import math
import time
from threading import Event, get_ident
from types import SimpleNamespace

import numpy as np
import pytest

from tdsim import Simulation, TdsimError
from tdsim.app.playback import Playback
from tdsim.app.stop_condition import StopCondition
from tdsim.engine.breakpoints import Breakpoint


def sim(agent="q-learning", level="first-steps", **settings):
    return Simulation(level, agent, compiled=False, **settings)


def frame(playback):
    news = playback.poll()
    with playback.reading():
        return news


def rest(playback):
    """Run frames until the playback has nothing left to do."""
    deadline = time.monotonic() + 30
    while True:
        frame(playback)
        if playback.idle and not playback.playing:
            return frame(playback)
        assert time.monotonic() < deadline


def test_step_and_back_walk_through_each_planned_update():
    playback, seen = Playback([sim("dyna-q", planning_steps=2)]), []
    for move in [playback.step] * 5 + [playback.back] * 6:
        move()
        rest(playback)
        seen.append((playback.status.steps, playback.status.update))
    forward = [(1, 0), (1, 1), (1, 2), (2, 0), (2, 1)]
    assert seen == [*forward, *reversed(forward[:-1]), (0, None), (0, None)]


def test_a_whole_move_finishes_the_one_begun():
    playback = Playback([sim("dyna-q", planning_steps=2)])
    playback.step()
    playback.step(by_move=True)
    rest(playback)
    assert (playback.status.steps, playback.status.update) == (1, 2)


def test_playing_in_slices_is_a_straight_run():
    playback, straight = Playback([sim("sarsa-lambda")]), sim("sarsa-lambda")
    playback.run_until(StopCondition(step=700))
    rest(playback)
    straight.run(700)
    assert np.array_equal(playback.sim.q, straight.q)


def test_a_slow_speed_never_runs_ahead_of_the_clock():
    playback, began = Playback([sim()]), time.perf_counter()
    playback.speed = 100
    playback.play()
    while playback.status.steps < 10:
        frame(playback)
    assert playback.status.steps <= 1 + 100 * (time.perf_counter() - began)


def test_several_runs_keep_to_one_clock():
    playback = Playback([sim(), sim("sarsa"), sim("dyna-q")])
    playback.run_until(StopCondition(episode=2))
    rest(playback)
    assert playback.sim.last_step.terminated
    assert playback.sim.episodes == 2
    assert len({each.steps for each in playback.sims}) == 1
    playback.seek(7)
    playback.drive("up")
    rest(playback)
    assert [(each.steps, each.frontier, each.last_step.action) for each in playback.sims] == [(8, 8, 0)] * 3


def test_an_episode_gone_by_is_gone_back_to_and_the_future_kept():
    run = sim()
    run.run(episodes=3)
    playback, frontier, first = Playback([run]), run.steps, run.lengths[0]
    playback.run_until(StopCondition(episode=1))
    rest(playback)
    assert (playback.status.steps, playback.status.frontier) == (first, frontier)


def test_a_breakpoint_shows_the_very_update_that_met_it():
    playback = Playback([sim("mc-control", ["S..G"], alpha=0.5)])
    playback.run_until(StopCondition(Breakpoint(value=(2, 1))))
    rest(playback)
    update = playback.status.step.updates[playback.status.update]
    assert (update.state, update.action, update.new) == (2, 1, 0.5)
    assert playback.messages[0].endswith("A value of (0,2) changed.")


def test_a_busy_worker_holds_up_commands_but_not_frames():
    playback, gate = Playback([sim()]), Event()
    playback.do(gate.wait)
    for step in (3, 9, 5):
        playback.seek(step)
    for _ in range(3):
        assert playback.poll()
        with playback.reading() as free:
            assert not free
    gate.set()
    rest(playback)
    assert playback.status.steps == playback.status.frontier == 5  # the first two seeks were never made


def test_a_stream_of_slow_commands_leaves_the_picture_a_turn():
    playback, looks = Playback([sim()]), 0
    for _ in range(10):
        playback.do(lambda: time.sleep(0.012), "scrub")
        playback.poll()
        with playback.reading() as free:
            looks += free
        time.sleep(0.03)
    assert looks


def test_an_error_is_raised_once_and_later_commands_still_run():
    playback = Playback([sim()])
    playback.do(lambda: playback.sim.set(alpha=7))
    playback.step()
    with pytest.raises(TdsimError, match="alpha"):
        rest(playback)
    rest(playback)
    assert playback.status.steps == 1


def test_episodes_are_refused_where_there_are_none():
    playback = Playback([sim(level="gridworld-5x5"), sim(level="gridworld-5x5")])
    playback.finish_episode()
    with pytest.raises(TdsimError, match="no terminal"):
        rest(playback)
    assert not playback.playing


def test_divergence_pauses_and_going_back_recovers():
    playback = Playback([sim("td-lambda", "random-walk-19", alpha=1, lam=1, trace="accumulating")])
    playback.speed = math.inf
    playback.play()
    rest(playback)
    assert playback.status.divergence.startswith(f"Diverged at step {playback.status.steps:,}")
    playback.back(by_move=True)
    rest(playback)
    assert playback.status.divergence is None


def test_a_result_reaches_its_callback_on_this_thread_and_what_that_queues_comes_next():
    playback, log = Playback([sim()]), []

    def then(worker):
        log.append((worker != get_ident(), get_ident()))
        playback.in_turn(lambda: log.append("nested"))

    playback.do(get_ident, then=then)
    playback.in_turn(lambda: log.append("later"))
    rest(playback)
    assert log == [(True, get_ident()), "nested", "later"]


def test_between_slow_steps_there_is_nothing_to_paint(monkeypatch):
    playback, clock = Playback([sim()]), [100.0]
    monkeypatch.setattr("tdsim.app.playback.time", SimpleNamespace(perf_counter=lambda: clock[0]))
    playback.speed = 1
    playback.play()
    while not (playback.status.steps and playback.idle):
        frame(playback)
    frame(playback)
    painted = []
    for number in range(1, 62):
        clock[0] = 100 + number / 60 + 1e-6
        if playback.poll():
            painted.append(number)
            with playback.reading():
                pass
    assert painted[:7] == [2, 4, 6, 8, 10, 12, 60]  # the glide, and then the next step


@pytest.mark.parametrize(("reading", "learning"), [(0.001, 1 / 60 - 0.002), (0.005, 2 / 60 - 0.006)])
def test_flat_out_a_slow_copy_is_made_in_every_other_frame(monkeypatch, reading, learning):
    playback, clock, asked = Playback([sim()]), [100.0], []
    monkeypatch.setattr("tdsim.app.playback.time", SimpleNamespace(perf_counter=lambda: clock[0]))
    monkeypatch.setattr(playback.runs, "advance", lambda steps, condition, seconds: asked.append(seconds))
    playback.speed = math.inf
    playback.play()
    playback.poll()
    with playback.reading():
        clock[0] += reading
    while playback.working:
        playback.poll()
    assert asked == [pytest.approx(learning)]  # the rest of one or two frames, less a millisecond
