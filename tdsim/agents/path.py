"""The path: the visits of this episode whose updates are still to come, and the returns along it."""

from typing import Any

from tdsim.agents.memory import Memory, Parameters, Transition, Visit, ends, spend
from tdsim.agents.targets import sampled_next
from tdsim.agents.values import value
from tdsim.core.kernel import kernel, whole
from tdsim.core.tape import Role, Tape, room, term

# Once a return's remaining terms weigh less than this, they cannot change a float.
NEGLIGIBLE = 1e-18


@kernel
def at(path: Any, time: int) -> Visit:
    """The visit at a time in this episode."""
    visit: Visit = path[time & (len(path) - 1)]
    return visit


@kernel
def remember(memory: Memory, settings: Parameters, t: Transition) -> None:
    """Add a transition to the path."""
    now = memory.now
    path: Any = memory.path
    left, reached = at(path, now.last), at(path, now.last + 1)
    left.state, left.action, left.reward = t.state, t.action, t.reward
    reached.state, reached.action = t.next_state, t.next_action
    now.last += 1
    if now.last - now.first + 2 > len(path):
        memory.values.status.fuel = 0
    if ends(t):
        # One pass backward adds up the rewards for every update that is left.
        rewards, discount = 0.0, 1.0
        for time in range(now.last - 1, now.first - 1, -1):
            visit = at(path, time)
            rewards, discount = visit.reward + settings.gamma * rewards, settings.gamma * discount
            visit.rewards, visit.discount = rewards, discount
        spend(memory.values, now.last - now.first)


@kernel
def due(memory: Memory, n: int, t: Transition) -> bool:
    """Whether the oldest visit has waited its n steps, or has nothing more to wait for."""
    waited = memory.now.last - memory.now.first
    return waited >= n or (waited > 0 and ends(t))


@kernel
def horizon(memory: Memory, n: int) -> int:
    """The time at which the oldest visit's return stops."""
    return min(memory.now.first + n, memory.now.last)


@kernel
def n_step_return(
    memory: Memory, settings: Parameters, start: int, stop: int, t: Transition, tape: Tape | None
) -> float:
    """R₁ + γR₂ + … + γⁿ⁻¹Rₙ + γⁿ Q(Sₙ,Aₙ) from time `start` to `stop`; `t` is the latest transition."""
    present = stop == memory.now.last
    summed = present and ends(t)
    rewards, discount = 0.0, 1.0
    for time in range(start, min(stop, start + room(tape)) if summed else stop):
        visit = at(memory.path, time)
        rewards += term(
            tape, Role.REWARD, discount, visit.reward, visit.state, visit.action, time - start + 1, 1.0
        )
        discount *= settings.gamma
    if summed:
        rewards, discount = at(memory.path, start).rewards, at(memory.path, start).discount
    else:
        spend(memory.values, stop - start)
    end = at(memory.path, stop)
    arrival = Transition(
        t.state, t.action, t.reward, whole(end.state), whole(end.action), present and t.terminated, False
    )
    return rewards + sampled_next(memory.values, discount, arrival, stop - start, tape)


@kernel
def lambda_return(
    memory: Memory,
    settings: Parameters,
    start: int,
    stop: int,
    t: Transition,
    as_reached: bool,
    tape: Tape | None,
) -> float:
    """(1−λ) Σ λⁿ⁻¹ G(n), with the weight that is left on the return that reaches `stop`.

    Each G(n) bootstraps on the weights as they stand, or on the value its state had when reached.
    """
    total, rewards, discount, left, time = 0.0, 0.0, 1.0, 1.0, start
    while left > 0.0:
        visit, end, n = at(memory.path, time), at(memory.path, time + 1), time - start + 1
        time += 1
        term(tape, Role.REWARD, 0.0, visit.reward, visit.state, visit.action, n, 1.0)
        rewards += discount * visit.reward
        discount *= settings.gamma
        if time == memory.now.last and t.terminated:
            bootstrap = 0.0
        else:
            bootstrap = end.value if as_reached else value(memory.values, end.state, end.action)
        final = time == stop or left * settings.lam * discount < NEGLIGIBLE
        role, weight = (Role.LEFTOVER, left) if final else (Role.RETURN, left * (1.0 - settings.lam))
        total += term(tape, role, weight, rewards + discount * bootstrap, end.state, end.action, n, 1.0)
        left = 0.0 if final else left * settings.lam
    spend(memory.values, time - start)
    return total
