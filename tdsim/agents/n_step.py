"""n-step methods (chapter 7). Updates come n steps late, and those left follow the episode's end."""

from tdsim.agents.agent import CONTROL, FEATURES, PREDICTION, Agent
from tdsim.agents.memory import Memory, Parameters, Transition, spend
from tdsim.agents.path import NEGLIGIBLE, at, due, horizon, n_step_return, remember
from tdsim.agents.policy import behaviour, chance
from tdsim.agents.targets import expectation, terminal
from tdsim.agents.values import move_toward, value
from tdsim.core.kernel import kernel
from tdsim.core.tape import Role, Tape, term

FAMILY = "n-step"


@kernel
def n_step(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """n-step TD (§7.1) and, on pairs, n-step Sarsa (§7.2): target R₁ + γR₂ + … + γⁿ⁻¹Rₙ + γⁿV(Sₙ)."""
    remember(memory, settings, t)
    while due(memory, settings.n, t):
        visit = at(memory.path, memory.now.first)
        target = n_step_return(memory, settings, memory.now.first, horizon(memory, settings.n), t, tape)
        move_toward(memory.values, settings, visit.state, visit.action, target, tape)
        memory.now.first += 1


@kernel
def q_sigma(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """On-policy Q(σ) (§7.6), without the book's control variate. σ = 0 is tree backup (§7.5)."""
    remember(memory, settings, t)
    while due(memory, settings.n, t):
        visit = at(memory.path, memory.now.first)
        move_toward(
            memory.values, settings, visit.state, visit.action, sigma_return(memory, settings, t, tape), tape
        )
        memory.now.first += 1


@kernel
def sigma_return(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> float:
    """G = R + γ[σG′ + (1−σ)(π(A′)G′ + Σ_{a≠A′} π(a)Q(S′,a))], ending in G′ = Q(S′,A′).

    The recursion is unrolled forward, `weight` being what G′ counts for. Q and π are read now.
    """
    start, stop, sigma = memory.now.first, horizon(memory, settings.n), settings.sigma
    total, weight = 0.0, 1.0
    for time in range(start, stop):
        visit, after, depth = at(memory.path, time), at(memory.path, time + 1), time - start + 1
        spend(memory.values, len(memory.actions))
        total += term(tape, Role.REWARD, weight, visit.reward, visit.state, visit.action, depth, 1.0)
        weight *= settings.gamma
        if time + 1 == memory.now.last and t.terminated:
            return total + terminal(weight, after.state, depth, tape)
        pi = behaviour(memory, settings, after.state)
        total += expectation(memory, pi, weight * (1.0 - sigma), after.action, depth, tape)
        taken = chance(memory, pi, after.action)
        weight *= sigma + (1.0 - sigma) * taken
        estimate = value(memory.values, after.state, after.action)
        if time + 1 == stop or weight < NEGLIGIBLE:
            return total + term(tape, Role.VALUE, weight, estimate, after.state, after.action, depth, taken)
        term(tape, Role.CANDIDATE, 0.0, estimate, after.state, after.action, depth, taken)
    return total


N_STEP_TD = Agent(
    name="n-step-td",
    title="n-step TD",
    family=FAMILY,
    section="7.1",
    summary="Values a fixed policy from n rewards, then bootstraps.",
    learn=n_step,
    learns="v",
    limit="policy",
    uses=(*PREDICTION, *FEATURES, "n"),
    has_path=True,
)
N_STEP_SARSA = Agent(
    name="n-step-sarsa",
    title="n-step Sarsa",
    family=FAMILY,
    section="7.2",
    summary="Sarsa that waits for n rewards before it bootstraps.",
    learn=n_step,
    learns="q",
    limit="behaviour",
    uses=(*CONTROL, "n"),
    looks_ahead=True,
    has_path=True,
)
TREE_BACKUP = Agent(
    name="tree-backup",
    title="Tree backup",
    family=FAMILY,
    section="7.5",
    summary="Averages over the actions not taken, at each of n steps.",
    learn=q_sigma,
    learns="q",
    limit="behaviour",
    uses=(*CONTROL, "n"),
    defaults={"sigma": 0},
    remark="The weights come from G = R + γ[π(A′)G′ + Σπ(a)Q(S′,a)], where a ≠ A′.",
    looks_ahead=True,
    has_path=True,
)
Q_SIGMA = Agent(
    name="q-sigma",
    title="Q(σ)",
    family=FAMILY,
    section="7.6",
    summary="Slides between tree backup (σ = 0) and n-step Sarsa (σ = 1).",
    learn=q_sigma,
    learns="q",
    limit="behaviour",
    uses=(*CONTROL, "n", "sigma"),
    remark="The weights come from G = R + γ[σG′ + (1−σ)(π(A′)G′ + Σπ(a)Q(S′,a))], where a ≠ A′.",
    looks_ahead=True,
    has_path=True,
)
