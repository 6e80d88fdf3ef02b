"""Each rule on a corridor short enough to work out on paper.

States are 0 1 2 and the goal 3. A move costs 1 and the goal pays 10. α = γ = ½, and every value starts at 2.
"""

import numpy as np
import pytest
from pytest import approx

from tdsim import Simulation
from tdsim.core.tape import Source
from tdsim.world.loading import level_from_text

LEFT, RIGHT = 0, 1
CORRIDOR = level_from_text(
    "moves = 'left-right'\nstep_reward = -1\nmap = 'S..G'\n[tiles.G]\nterminal = true\nreward = 10"
)


def driven(agent, moves, **settings):
    sim = Simulation(CORRIDOR, agent, compiled=False, **{"alpha": 0.5, "gamma": 0.5, "init": 2} | settings)
    for move in moves:
        sim.drive("left" if move == "<" else "right")
    return sim


def test_td0():
    # V0: 2 + ½(−1 + 1 − 2) = 1.  V1: 2 + ½(−1 + ½ − 2) = 0.75.  V0: 1 + ½(−1 + 0.375 − 1) = 0.1875.
    assert driven("td0", "><>").v.tolist() == [0.1875, 0.75, 2, 0]


def test_sarsa_bootstraps_on_the_action_taken():
    # Q(0,→) = 1.  Q(1,←) = 2 + ½(−1 + ½ Q(0,→) − 2) = 0.75, though Q(0,←) = 2 is larger.
    assert driven("sarsa", "><>").q[:2].tolist() == [[2, 1], [0.75, 2]]


def test_q_learning_bootstraps_on_the_best_action():
    assert driven("q-learning", "><").q[:2].tolist() == [[2, 1], [1, 2]]


def test_expected_sarsa_averages_under_its_policy():
    # In state 0, π = (0.9, 0.1) over Q = (2, 1): 1.9.  Q(1,←) = 2 + ½(−1 + 0.95 − 2).
    assert driven("expected-sarsa", "><", epsilon=0.2).q[1, LEFT] == approx(0.975)
    assert driven("expected-sarsa", "><", epsilon=0.2, target_epsilon=1).q[1, LEFT] == approx(0.875)


def test_softmax_expectation():
    left = np.e**2 / (np.e**2 + np.e)
    sim = driven("expected-sarsa", "><", exploration="softmax", temperature=1)
    assert sim.q[1, LEFT] == approx(2 + 0.5 * (-1 + 0.5 * (2 * left + 1 - left) - 2))


def test_double_q_moves_one_table_so_the_mean_moves_half_as_far():
    sim = driven("double-q", ">")
    (update,) = sim.last_step.updates
    assert (update.old, update.new, sim.q[0, RIGHT]) == (2, 1, 1.5)


def test_one_over_n_is_the_running_mean():
    # State 0's targets at γ = 0 are all −1; state 2's are −1 and then 10.
    assert driven("td0", ">><>>", alpha="1/n", gamma=0).v.tolist() == [-1, -1, 4.5, 0]


@pytest.mark.parametrize(("visits", "v0"), [("first", 0.375), ("every", 0.6875)])
def test_monte_carlo(visits, v0):
    # Returns in time order, from states 0 1 0 1 2: −1.25, −0.5, 1, 4, 10.
    assert driven("mc-prediction", "><>>>", visits=visits).v[0] == v0


def test_monte_carlo_control_counts_visits_by_pair():
    assert driven("mc-control", "><>>>").q[:3].tolist() == [[2, 0.375], [0.75, 3], [2, 6]]


def test_n_step_td_discounts_its_bootstrap_by_gamma_to_the_n():
    # G0 = −1 − ½ + ¼·2 = −1.  G1 = −1 + 5 = 4.  G2 = 10.
    assert driven("n-step-td", ">", n=2).v[0] == 2
    assert driven("n-step-td", ">>>", n=2).v.tolist() == [0.5, 3, 6, 0]


@pytest.mark.parametrize(("sigma", "target"), [(1, 1), (0, 0), (0.5, 0.375)])
def test_q_sigma(sigma, target):
    # All tied, so π = ½, and what follows counts for w = σ + (1 − σ)/2.
    # G2 = 10;  G1 = −1 + ½(10w + 2(1 − w));  G0 = −1 + ½(w G1 + 2(1 − w)).
    assert driven("q-sigma", ">>>", n=3, sigma=sigma).q[0, RIGHT] == approx(2 + 0.5 * (target - 2))


def test_lambda_returns():
    # From state 0, G(1) = 0, G(2) = −1, G(3) = 1. At λ = ½ their weights are ½ ¼ ¼, or ½ ½ if cut at 2.
    assert driven("offline-lambda-return", ">>>", lam=0.5).v[0] == 1
    assert driven("truncated-lambda-return", ">>>", lam=0.5, n=2).v[0] == 0.75
    assert driven("online-lambda-return", ">>", lam=0.5).v.tolist() == [0.75, 1, 2, 0]


@pytest.mark.parametrize(("trace", "z0"), [("accumulating", 1.0625), ("replacing", 1)])
def test_td_lambda(trace, z0):
    # γλ = ¼.  δ = −2: V0 = 1.  δ = −2.5: V1 = 0.75, V0 = 0.6875.  δ = −1 + 0.375 − 0.6875.
    sim = driven("td-lambda", "><>", lam=0.5, trace=trace)
    assert sim.traces.tolist() == [z0, 0.25, 0, 0]
    assert sim.v[:2].tolist() == [0.6875 - 0.65625 * z0, 0.75 - 0.65625 * 0.25]


def test_sarsa_lambda_shares_one_error_among_all_traced_pairs():
    # The second δ = −1 + ½·1 − 2 = −2.5 reaches Q(0,→) with z = ¼.
    assert driven("sarsa-lambda", "><>", lam=0.5).q[:2].tolist() == [[2, 0.6875], [0.75, 2]]


def test_a_replacing_trace_leaves_the_states_other_actions_to_decay():
    assert driven("sarsa-lambda", "<>>", lam=0.5, trace="replacing").traces[0].tolist() == [0.25, 1]


def test_the_dutch_trace():
    # Before the third move z = (¼, 1), so z0 = ¼·¼ + 1 − ½·¼·¼.
    assert driven("true-online-td-lambda", "><>", lam=0.5).traces[0] == 1.03125


def test_watkins_cuts_after_the_update_that_precedes_an_exploratory_action():
    # A′ = ← in state 1 is tied, so greedy. A′ = → in state 0 is not, but its update still used the traces.
    assert driven("watkins-q-lambda", "><", lam=0.5).traces[0, RIGHT] == 1
    sim = driven("watkins-q-lambda", "><>", lam=0.5)
    assert sim.q[0, RIGHT] == 1 + 0.5 * -2 * 0.25
    assert not sim.traces.any()
    assert driven("watkins-q-lambda", "><<", lam=0.5).traces.any()


def test_dyna_replays_the_only_move_it_knows():
    # The target stays 0, so the real update and three imagined ones halve 2 four times.
    sim = driven("dyna-q", ">", planning_steps=3)
    assert sim.q[0].tolist() == [2, 0.125]
    assert [update.source for update in sim.last_step.updates] == [Source.REAL, *[Source.PLANNED] * 3]


def test_dyna_plus_models_an_untried_action_as_staying_put_with_a_bonus():
    # τ = 1 for ←, so Q = κ + ½Q; the move just made has τ = 0.
    assert driven("dyna-q-plus", ">", planning_steps=400, kappa=3).q[0] == approx([6, 0])


def test_prioritized_sweeping_works_backward_from_the_goal():
    sim = driven("prioritized-sweeping", ">>>", alpha=1, init=0, planning_steps=10)
    assert sim.q[:3, RIGHT].tolist() == [1, 4, 10]
    assert [update.state for update in sim.last_step.updates[1:]] == [2, 1, 0]
    assert not driven("prioritized-sweeping", ">>>", init=0, planning_steps=0).q.any()


@pytest.mark.parametrize(
    ("agent", "sweep", "v"),
    [
        ("policy-evaluation", "two-array", [0, 0, 5]),
        ("policy-evaluation", "in-place", [0, -0.5, 4.375]),
        ("value-iteration", "in-place", [0, 0, 10]),
        ("q-value-iteration", "two-array", [0, 0, 10]),
        ("q-policy-evaluation", "two-array", [0, 0, 5]),
    ],
)
def test_one_sweep(agent, sweep, v):
    sim = Simulation(CORRIDOR, agent, gamma=0.5, init=2, sweep=sweep, compiled=False)
    sim.run(episodes=1)
    assert (sim.steps, sim.v[:3].tolist()) == (3, v)


def test_aggregated_states_move_together():
    assert driven("td0", ">", features="aggregation", feature_size=2).v.tolist() == [1, 1, 2, 0]


@pytest.mark.parametrize("features", ["aggregation", "tiles", "coordinates"])
def test_features_start_at_the_initial_value(features):
    assert driven("td0", "", features=features).v[:3] == approx(2)


def test_tiles_move_the_visited_value_by_alpha_delta_and_its_neighbour_by_the_overlap():
    assert driven("td0", ">", features="tiles", feature_size=2, tilings=2).v[:3] == approx([1, 1.5, 2])
