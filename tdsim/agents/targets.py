"""The pieces that targets are made of. Each returns its worth and notes itself on the tape."""

from tdsim.agents.memory import Memory, Transition, Values
from tdsim.agents.policy import Policy, chance
from tdsim.agents.values import best_value, value
from tdsim.core.kernel import kernel
from tdsim.core.record import NOTHING
from tdsim.core.tape import Role, Tape, term


@kernel
def reward(t: Transition, tape: Tape | None) -> float:
    """R."""
    return term(tape, Role.REWARD, 1.0, t.reward, t.state, t.action, 1, 1.0)


@kernel
def terminal(weight: float, state: int, depth: int, tape: Tape | None) -> float:
    """A terminal state is worth 0. A truncated episode's last state is not terminal."""
    return term(tape, Role.TERMINAL, weight, 0.0, state, NOTHING, depth, 1.0)


@kernel
def sampled_next(values: Values, weight: float, t: Transition, depth: int, tape: Tape | None) -> float:
    """weight × Q(S′,A′), or V(S′)."""
    if t.terminated:
        return terminal(weight, t.next_state, depth, tape)
    estimate = value(values, t.next_state, t.next_action)
    return term(tape, Role.VALUE, weight, estimate, t.next_state, t.next_action, depth, 1.0)


@kernel
def show_candidates(values: Values, state: int, tape: Tape | None) -> None:
    if tape is not None:
        for action in range(len(values.columns)):
            term(tape, Role.CANDIDATE, 0.0, value(values, state, action), state, action, 1, 1.0)


@kernel
def best_next(values: Values, weight: float, t: Transition, tape: Tape | None) -> float:
    """weight × max Q(S′,·)."""
    if t.terminated:
        return terminal(weight, t.next_state, 1, tape)
    show_candidates(values, t.next_state, tape)
    return term(tape, Role.BEST, weight, best_value(values, t.next_state), t.next_state, NOTHING, 1, 1.0)


@kernel
def expectation(memory: Memory, pi: Policy, weight: float, but: int, depth: int, tape: Tape | None) -> float:
    """weight × Σ π(a|S) Q(S,a), over every action except `but`."""
    total = 0.0
    for action in range(len(memory.actions)):
        if action != but:
            p, estimate = chance(memory, pi, action), value(memory.values, pi.state, action)
            total += term(tape, Role.EXPECTED, weight * p, estimate, pi.state, action, depth, p)
    return total
