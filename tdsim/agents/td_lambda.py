"""The backward view (§12.2, 12.5, 12.7, 12.10): one TD error, passed back along eligibility traces."""

from tdsim.agents.agent import CONTROL, FEATURES, PREDICTION, Agent
from tdsim.agents.memory import Memory, Parameters, Transition
from tdsim.agents.policy import greedy_set
from tdsim.agents.targets import best_next, reward, sampled_next
from tdsim.agents.traces import bump, decay, follow, overlap
from tdsim.agents.values import active, assign, gradient, step_size, value
from tdsim.core.kernel import kernel
from tdsim.core.tape import Tape, close_update, mark_correction, mark_traces_cut

FAMILY = "Eligibility traces"


@kernel
def _trace_back(
    memory: Memory, settings: Parameters, t: Transition, target: float, tape: Tape | None
) -> None:
    """δ = target − w·x;  z = γλz + x;  w += αδz."""
    values = memory.values
    old = value(values, t.state, t.action)
    delta = target - old
    decay(memory, settings.gamma * settings.lam)
    bump(memory, t.state, t.action, 1.0, settings.replacing)
    follow(memory, settings, delta, tape)
    if tape is not None:
        alpha = step_size(values, settings, gradient(values, t.state, t.action, 0)[0])
        close_update(tape, t.state, t.action, old, target, delta, alpha, value(values, t.state, t.action))


@kernel
def td_lambda(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """TD(λ) (§12.2) and, on pairs, Sarsa(λ) (§12.7): the one-step target, traced back.

    A replacing trace sets the taken pair to 1 and leaves the state's other actions to decay.
    """
    target = reward(t, tape) + sampled_next(memory.values, settings.gamma, t, 1, tape)
    _trace_back(memory, settings, t, target, tape)


@kernel
def watkins(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """Watkins's Q(λ) (§12.10): Q-learning's target, traced back; then traces are cut if A′ is not greedy.

    A′ is judged before the update, and a tie counts as greedy.
    """
    explores = not t.terminated and greedy_set(memory.values, t.next_state) >> t.next_action & 1 == 0
    _trace_back(
        memory, settings, t, reward(t, tape) + best_next(memory.values, settings.gamma, t, tape), tape
    )
    if explores:
        memory.now.traced = 0
        mark_traces_cut(tape)


@kernel
def true_online(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """True online TD(λ) (§12.5) and, on pairs, true online Sarsa(λ) (§12.7).

    z = γλz + (1 − αγλ z·x) x
    w += α(δ + V − V_old) z − α(V − V_old) x
    """
    values, alpha, fade = memory.values, settings.alpha, settings.gamma * settings.lam
    v = value(values, t.state, t.action)
    next_v = 0.0 if t.terminated else value(values, t.next_state, t.next_action)
    target = reward(t, tape) + sampled_next(values, settings.gamma, t, 1, tape)
    delta, correction = target - v, v - memory.now.v_old

    dutch = 1.0 - alpha * fade * overlap(memory, t.state, t.action)
    decay(memory, fade)
    bump(memory, t.state, t.action, dutch, False)
    follow(memory, settings, delta + correction, tape)
    for k in range(active(values.features)):
        i, x = gradient(values, t.state, t.action, k)
        assign(values, i, values.w[i] - alpha * correction * x, alpha, 0.0, x, tape)
    memory.now.v_old = next_v

    close_update(tape, t.state, t.action, v, target, delta, alpha, value(values, t.state, t.action))
    mark_correction(tape, correction)


TD_LAMBDA = Agent(
    name="td-lambda",
    title="TD(λ)",
    family=FAMILY,
    section="12.2",
    summary="Values a fixed policy, passing each error back along a trace.",
    learn=td_lambda,
    learns="v",
    limit="policy",
    uses=(*PREDICTION, *FEATURES, "lam", "trace"),
    has_traces=True,
)
TRUE_ONLINE_TD = Agent(
    name="true-online-td-lambda",
    title="True online TD(λ)",
    family=FAMILY,
    section="12.5",
    summary="Dutch traces that equal the online λ-return exactly.",
    learn=true_online,
    learns="v",
    limit="policy",
    uses=(*PREDICTION, *FEATURES, "lam"),
    has_traces=True,
    averages=False,
)
SARSA_LAMBDA = Agent(
    name="sarsa-lambda",
    title="Sarsa(λ)",
    family=FAMILY,
    section="12.7",
    summary="Sarsa, with each error passed back to recent moves.",
    learn=td_lambda,
    learns="q",
    limit="behaviour",
    uses=(*CONTROL, *FEATURES, "lam", "trace"),
    looks_ahead=True,
    has_traces=True,
)
TRUE_ONLINE_SARSA = Agent(
    name="true-online-sarsa-lambda",
    title="True online Sarsa(λ)",
    family=FAMILY,
    section="12.7",
    summary="Sarsa(λ) with dutch traces and the true online correction.",
    learn=true_online,
    learns="q",
    limit="behaviour",
    uses=(*CONTROL, *FEATURES, "lam"),
    looks_ahead=True,
    has_traces=True,
    averages=False,
)
WATKINS = Agent(
    name="watkins-q-lambda",
    title="Watkins's Q(λ)",
    family=FAMILY,
    section="12.10",
    summary="Q-learning with traces, cut whenever it explores.",
    learn=watkins,
    learns="q",
    limit="optimal",
    uses=(*CONTROL, "lam", "trace"),
    looks_ahead=True,
    has_traces=True,
)
