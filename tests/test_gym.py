from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tdsim.core.errors import TdsimError
from tdsim.world.loading import builtin_levels, level_from_text


def make(level, **options):
    return gymnasium.make("tdsim.gym:tdsim/Gridworld-v0", level=level, **options)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("level", builtin_levels())
def test_every_level_passes_gymnasiums_checks(level, monkeypatch):
    env = make(level).unwrapped
    monkeypatch.setitem(env.metadata, "render_fps", 1000)
    check_env(env, skip_render_check=level != "windy")


def test_the_cliff_moves_and_pays_as_gymnasiums_does():
    ours, theirs = make("cliff"), gymnasium.make("CliffWalking-v1")
    assert ours.reset(seed=0) == theirs.reset(seed=0)
    for action in [*np.random.default_rng(0).integers(4, size=300), *[0] * 3, *[1] * 11, *[2] * 3]:
        result = ours.step(action)
        assert result == theirs.step(action)
        if result[2]:
            break
    assert result[2]
    assert all(ours.unwrapped.P[state] == theirs.unwrapped.P[state] for state in range(37))


def test_steps_are_drawn_from_the_table_and_rewards_are_noisy():
    text = "slip = 0.4\nmap = '''\n.*.\n.SG\n'''\n[tiles.G]\nreward = 3\nreward_sd = 2\nterminal = true"
    env = make(level_from_text(text, "test"))
    env.reset(seed=1)
    results = []
    for _ in range(3000):
        results.append(env.step(1)[:2])
        env.reset()
    shares = {state: count / 3000 for state, count in Counter(state for state, _ in results).items()}
    assert shares == pytest.approx({5: 0.6, 1: 0.2, 4: 0.2}, abs=0.03)
    assert shares == pytest.approx({state: p for p, state, _, _ in env.unwrapped.P[4][1]}, abs=0.03)
    paid = [reward for state, reward in results if state == 5]
    assert (np.mean(paid), np.std(paid)) == pytest.approx((3, 2), abs=0.15)


def test_the_step_limit_truncates_and_scheduled_changes_happen():
    env = make(level_from_text("max_steps = 2\nmap = 'S#G'\n[[changes]]\nstep = 2\nmap = 'S.G'", "test"))
    for _ in range(2):
        env.reset(seed=0)
        assert env.unwrapped.P[0][1] == [(1, 0, 0, False)]
        assert [env.step(1)[:4] for _ in range(2)] == [(0, 0, False, False), (0, 0, False, True)]
        env.reset()
        assert [env.step(1)[:4] for _ in range(2)] == [(1, 0, False, False), (2, 1, True, False)]


def test_renderings_show_where_the_agent_is():
    text, pixels = (make(["S.G"], render_mode=mode) for mode in ("ansi", "rgb_array"))
    for env in (text, pixels):
        env.reset()
        env.step(1)
    assert text.render() == "S@G\n"
    white = (pixels.render() == 255).all(axis=2).reshape(64, 3, 64).sum(axis=(0, 2))
    assert white.argmax() == 1


def test_an_illegal_action_is_refused():
    env = make("cliff")
    env.reset()
    with pytest.raises(TdsimError, match="no action 4"):
        env.unwrapped.step(4)
