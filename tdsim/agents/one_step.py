"""One-step temporal-difference learning (chapter 6). The rules differ only in what they bootstrap on."""

from tdsim.agents.agent import CONTROL, FEATURES, PREDICTION, Agent
from tdsim.agents.memory import Memory, Parameters, Transition
from tdsim.agents.policy import behaviour, epsilon_greedy
from tdsim.agents.targets import best_next, expectation, reward, sampled_next, terminal
from tdsim.agents.values import move_toward
from tdsim.core.kernel import kernel
from tdsim.core.record import NOTHING
from tdsim.core.tape import Tape

FAMILY = "One-step TD"


@kernel
def td(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """TD(0) (§6.1): move V(S) toward R + γV(S′).

    On pairs it is Sarsa (§6.4): move Q(S,A) toward R + γQ(S′,A′), A′ being the action then taken.
    """
    target = reward(t, tape) + sampled_next(memory.values, settings.gamma, t, 1, tape)
    move_toward(memory.values, settings, t.state, t.action, target, tape)


@kernel
def q_learning(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """Q-learning (§6.5): move Q(S,A) toward R + γ max Q(S′,·). The next action is chosen afterwards."""
    target = reward(t, tape) + best_next(memory.values, settings.gamma, t, tape)
    move_toward(memory.values, settings, t.state, t.action, target, tape)


@kernel
def expected_sarsa(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """Expected Sarsa (§6.6): move Q(S,A) toward R + γ Σ π(a|S′) Q(S′,a).

    π is the behaviour policy, unless it is given an ε of its own.
    """
    target = reward(t, tape)
    if t.terminated:
        target += terminal(settings.gamma, t.next_state, 1, tape)
    else:
        if settings.off_policy:
            pi = epsilon_greedy(memory, t.next_state, settings.target_epsilon)
        else:
            pi = behaviour(memory, settings, t.next_state)
        target += expectation(memory, pi, settings.gamma, NOTHING, 1, tape)
    move_toward(memory.values, settings, t.state, t.action, target, tape)


TD0 = Agent(
    name="td0",
    title="TD(0)",
    family=FAMILY,
    section="6.1",
    summary="Values a fixed policy from one reward and the next state's value.",
    learn=td,
    learns="v",
    limit="policy",
    uses=(*PREDICTION, *FEATURES),
)
SARSA = Agent(
    name="sarsa",
    title="Sarsa",
    family=FAMILY,
    section="6.4",
    summary="On-policy: bootstraps on the action it takes next.",
    learn=td,
    learns="q",
    limit="behaviour",
    uses=(*CONTROL, *FEATURES),
    looks_ahead=True,
)
Q_LEARNING = Agent(
    name="q-learning",
    title="Q-learning",
    family=FAMILY,
    section="6.5",
    summary="Off-policy: bootstraps on the best next action.",
    learn=q_learning,
    learns="q",
    limit="optimal",
    uses=CONTROL,
)
EXPECTED_SARSA = Agent(
    name="expected-sarsa",
    title="Expected Sarsa",
    family=FAMILY,
    section="6.6",
    summary="Bootstraps on the average over next actions.",
    learn=expected_sarsa,
    learns="q",
    limit="behaviour",
    uses=(*CONTROL, "target_epsilon"),
)
