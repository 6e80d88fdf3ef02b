from unittest.mock import Mock

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal

import tdsim
from tdsim.core.outcomes import action_values
from tdsim.world.loading import level_from_text
from tdsim.world.solver import evaluate, greedy_return, linear, solve

TILES = """
[tiles.u]
reward = 1
[tiles.d]
reward = -1
[tiles.U]
reward = 2
[tiles.o]
reward = 0
[tiles.t]
send_to = "x"
[tiles.x]
"""


def level(rows, tiles=TILES, **keys):
    head = "".join(f"{key} = {value!r}\n" for key, value in keys.items())
    if "x" not in rows:
        tiles = tiles.replace('send_to = "x"', "")
    return level_from_text(f"{head}map = '''\n" + rows.replace("/", "\n") + f"\n'''\n{tiles}", "test")


def field(side, **keys):
    return level(
        "/".join(["S" + "." * (side - 1), *["." * side] * (side - 2), "." * (side - 1) + "G"]), **keys
    )


def numbers(text):
    return np.array(text.split(), float)


@pytest.mark.parametrize(
    ("name", "policy", "printed"),
    [
        (
            "gridworld-5x5",
            "random",
            """3.3090  8.7893  4.4276  5.3224  1.4922   1.5216  2.9923  2.2501  1.9076  0.5474
               0.0508  0.7382  0.6731  0.3582 -0.4031  -0.9736 -0.4355 -0.3549 -0.5856 -1.1831
              -1.8577 -1.3452 -1.2293 -1.4229 -1.9752""",
        ),
        (
            "gridworld-5x5",
            "optimal",
            """21.9775 24.4194 21.9775 19.4194 17.4775  19.7797 21.9775 19.7797 17.8018 16.0216
               17.8018 19.7797 17.8018 16.0216 14.4194  16.0216 17.8018 16.0216 14.4194 12.9775
               14.4194 16.0216 14.4194 12.9775 11.6797""",
        ),
        ("gridworld-4x4", "random", "0 -14 -20 -22  -14 -18 -20 -20  -20 -20 -18 -14  -22 -20 -14 0"),
        ("russell-norvig", "optimal", ".8516 .9078 .9578 0  .8016 0 .7003 0  .7453 .6953 .6514 .4279"),
    ],
)
def test_published_tables(name, policy, printed):
    assert_allclose(tdsim.solve(tdsim.load_level(name), policy=policy).v, numbers(printed), atol=5e-5)


def test_random_walks():
    assert_allclose(solve(tdsim.load_level("random-walk-5"), 1, "random").v, [*np.arange(6) / 6, 0])
    v = solve(tdsim.load_level("random-walk-19"), 1, "random").v
    assert_allclose(v[1:-1], np.arange(-9, 10) / 10, atol=1e-14)


@pytest.mark.parametrize(
    ("name", "policy", "value", "within"),
    [
        ("windy", "optimal", -15, 1e-12),
        ("windy-kings", "optimal", -7, 1e-12),
        ("windy-gusts", "optimal", -10.9646, 5e-5),
        ("cliff", "optimal", -13, 1e-12),
        ("cliff", "epsilon-greedy", -50.80, 5e-3),
        ("cliff", "best-epsilon-greedy", -20.71, 5e-3),
    ],
)
def test_published_returns(name, policy, value, within):
    assert solve(tdsim.load_level(name), 1, policy).start_value == pytest.approx(value, abs=within)


@pytest.mark.parametrize(
    ("name", "step", "moves"),
    [
        ("dyna-maze", 0, 14),
        ("blocking-maze", 0, 10),
        ("blocking-maze", 1000, 16),
        ("shortcut-maze", 0, 16),
        ("shortcut-maze", 3000, 10),
    ],
)
def test_shortest_paths_of_the_mazes(name, step, moves):
    assert solve(tdsim.load_level(name).at(step)).start_value == pytest.approx(0.95 ** (moves - 1))


def test_a_random_walk_through_the_dyna_maze_takes_868_7_steps():
    maze = level(
        ".......#G/..#....#./S.#....#./..#....../.....#.../.........",
        "[tiles.G]\nterminal = true",
        step_reward=-1,
    )
    assert solve(maze, 1, "random").start_value == pytest.approx(-868.7, abs=0.05)


@pytest.mark.parametrize(
    ("rows", "keys", "policy", "v"),
    [
        ("S.G", {}, "optimal", [1, 1, 0]),
        ("S.*", {}, "optimal", [0, 0, 0]),  # better to wander for ever
        ("S.*", {}, "random", [-1, -1, 0]),
        ("S#.G", {}, "optimal", [0, 0, 1, 0]),
        ("S#.G", {"step_reward": -1}, "optimal", [-inf, 0, 1, 0]),
        ("S#.G", {"step_reward": -1}, "random", [-inf, 0, -2, 0]),
        ("SuG", {}, "optimal", [inf, inf, 0]),
        ("SuG", {"moves": "left-right"}, "random", [3, 2, 0]),  # v0 = 1 + v1, v1 = (v0 + 1) / 2
        ("SuG", {"step_reward": -2}, "optimal", [2, 1, 0]),  # the loop loses
        ("SuG", {"step_reward": -1}, "optimal", [2, 1, 0]),  # the loop cancels, and there is a way out
        ("SUG", {"step_reward": -1}, "optimal", [inf, inf, 0]),
        ("Su", {"step_reward": -1}, "optimal", [nan, nan]),
        ("Su", {"step_reward": -1, "bump_reward": 0}, "optimal", [1, 0]),
        ("Su", {"step_reward": -1, "bump_reward": 0}, "random", [nan, nan]),
        ("SU", {"step_reward": -1, "bump_reward": 0}, "random", [inf, inf]),
        ("Su", {"step_reward": -2}, "optimal", [-inf, -inf]),
        ("St#x", {"step_reward": -1}, "optimal", [-inf, 0, 0, -inf]),
        ("GSt#x", {"step_reward": -1}, "optimal", [0, 1, 0, 0, -inf]),
        ("GSt#x", {"step_reward": -1, "slip": 0.1, "slip_to": "any"}, "optimal", [0, -inf, 0, 0, -inf]),
        ("St#x#xU", {"step_reward": -1}, "optimal", [nan, 0, 0, -inf, 0, inf, inf]),
        ("GSt#x#xU", {"step_reward": -1}, "optimal", [0, 1, 0, 0, -inf, 0, inf, inf]),
        ("S", {}, "optimal", [0]),
    ],
)
def test_undiscounted_returns(rows, keys, policy, v):
    assert_allclose(solve(level(rows, **keys), 1, policy).v, v, atol=1e-12)


def test_a_paying_loop_that_cannot_be_held_is_finite():
    solution = solve(level("SuG", moves="left-right", slip=0.2, slip_to="any"), 1)
    # Each visit to u pays 1 and leads to the goal one time in ten.
    assert_allclose(solution.v, [11, 10, 0])


def test_an_action_that_risks_a_trap_is_minus_infinity():
    solution = solve(level("GSt#x", step_reward=-1, moves="left-right"), 1)
    assert_array_equal(solution.q[1], [1, -inf])
    assert_array_equal(solution.greedy[1], [True, False])


def test_no_discount_at_all_gives_the_next_reward():
    assert_array_equal(solve(level("S.G", step_reward=-1), 0).v, [-1, 1, 0])


@pytest.mark.parametrize("gamma", [0.999, 1 - 1e-9, 1 - 1e-12])
def test_a_discount_near_one(gamma):
    # The best loop from A takes five moves and pays 10.
    v = solve(tdsim.load_level("gridworld-5x5"), gamma).v
    assert v[1] == pytest.approx(10 / ((1 - gamma) * sum(gamma**k for k in range(5))), rel=1e-9)
    assert_allclose(solve(level("S../...", step_reward=-1), gamma, "random").v, -1 / (1 - gamma), rtol=1e-9)


@pytest.mark.parametrize("policy", ["optimal", "random", "best-epsilon-greedy"])
@pytest.mark.parametrize("gamma", [0.9, 1])
def test_huge_rewards_scale_the_values(gamma, policy):
    def values(reward):
        return solve(
            field(6, tiles="[tiles.G]\nterminal = true", step_reward=reward, slip=0.2), gamma, policy
        ).v

    assert_allclose(values(-1e300), values(-1) * 1e300, rtol=1e-12)


def test_a_huge_pit_does_not_drown_small_rewards():
    pit = level("PS..G", "[tiles.P]\nterminal = true\nreward = -1e300", step_reward=-0.25)
    assert_allclose(solve(pit, 1).v, [0, 0.5, 0.75, 1, 0])


def test_ties_are_all_greedy_and_tiny_values_are_not_ties():
    assert_array_equal(solve(field(5, step_reward=-0.1), 0.9).greedy[0], [False, True, True, False])
    assert_array_equal(solve(field(70), 0.5).greedy[0], [False, True, True, False])


@pytest.mark.parametrize("step_reward", [0, -1])
@pytest.mark.parametrize("gamma", [0.9, 0.999, 1])
def test_a_large_slippery_level_satisfies_the_bellman_equation(gamma, step_reward):
    lake = field(70, slip=0.2, step_reward=step_reward)
    solution = solve(lake, gamma)
    assert_allclose(action_values(lake.outcomes, solution.v.take, gamma).max(axis=1), solution.v, atol=1e-10)
    even = solution.greedy / solution.greedy.sum(axis=1, keepdims=True)
    assert_allclose(evaluate(lake.outcomes, even, gamma).v, solution.v, atol=1e-8)


@pytest.mark.parametrize("length", [30, 250])
def test_a_goal_reached_only_by_a_long_run_of_slips(length):
    # Heading left, the agent goes right one move in four. Cell k to k + 1 takes 6·3ᵏ − 2 moves.
    corridor = level(
        "S" + "." * (length - 1) + "G", moves="left-right", slip=0.5, slip_to="any", step_reward=-1
    )
    left = np.tile([1.0, 0.0], (length + 1, 1))
    moves = sum(6 * 3**k - 2 for k in range(length))
    assert greedy_return(corridor, left, 1) == pytest.approx(float(2 - moves), rel=1e-10)


@pytest.mark.parametrize("slip", [0, 0.2])
def test_a_reward_at_the_end_of_a_very_long_corridor(slip):
    assert_allclose(solve(level("*S" + "." * 50_000 + "G", slip=slip), 1).v[1:-1], 1)


def test_two_grids_agree_with_factoring(monkeypatch):
    factored = solve(field(40, step_reward=-1), 1, "random").v
    monkeypatch.setattr("tdsim.world.solver.linear._MOST_FACTORED", 0)
    assert_allclose(solve(field(40, step_reward=-1), 1, "random").v, factored, rtol=1e-10)


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_factoring_layer_by_layer_agrees_with_factoring_all_at_once(monkeypatch, gamma):
    def coins():
        return level_from_text(
            'slip = 0.2\nmap = """\nSc.c\n.c.c\nc.cG\n"""\ntiles.c = {reward = 2, once = true}'
        )

    together = solve(coins(), gamma, "random").v
    monkeypatch.setattr("tdsim.world.solver.linear._MOST_FACTORED", 0)
    monkeypatch.setattr(linear, "_factor", factor := Mock(wraps=linear._factor))
    assert_allclose(solve(coins(), gamma, "random").v, together, rtol=1e-12)
    assert any(call.args[1:] == (True,) for call in factor.call_args_list)  # in the order of its layers


def test_greedy_return_averages_over_ties_and_starts():
    walk = level("*SS.G", moves="left-right")
    assert greedy_return(walk, np.zeros((5, 2)), 1) == pytest.approx((-0.5 + 0) / 2)
    assert greedy_return(walk, np.tile([0.0, 1.0], (5, 1)), 0.5) == pytest.approx((0.25 + 0.5) / 2)


def test_greedy_return_of_a_policy_that_never_ends():
    cliff = tdsim.load_level("cliff")
    up = np.tile([1.0, 0, 0, 0], (48, 1))
    assert greedy_return(cliff, up, 1) is None
    assert greedy_return(cliff, up, 0.9) == pytest.approx(-10)
    assert greedy_return(cliff, up * nan, 0.9) is None


def test_solutions_are_kept_and_cannot_be_changed():
    cliff = tdsim.load_level("cliff")
    assert solve(cliff) is solve(cliff, 1.0, epsilon=0.3)
    assert not solve(cliff).v.flags.writeable


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"gamma": 1.5}, "gamma must be a number from 0 to 1"),
        ({"gamma": nan}, "gamma must be"),
        ({"policy": "optimul"}, "Did you mean optimal"),
        ({"epsilon": -1}, "epsilon must be"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(tdsim.TdsimError, match=message):
        solve(tdsim.load_level("cliff"), **arguments)


def test_bad_policies():
    with pytest.raises(tdsim.TdsimError, match="shape"):
        evaluate(level("SG").outcomes, np.ones((2, 2)), 1)
    with pytest.raises(tdsim.TdsimError, match="add up to 1"):
        evaluate(level("SG").outcomes, np.ones((2, 4)), 1)
