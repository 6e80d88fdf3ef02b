"""Eligibility traces, kept as a list of the live ones so that a step costs the same on any grid."""

from typing import Any

from tdsim.agents.memory import Memory, Parameters
from tdsim.agents.values import active, assign, gradient, step_size
from tdsim.core.kernel import kernel
from tdsim.core.tape import Tape

FADED = 1e-8  # a trace smaller than this is dropped


@kernel
def _slot(memory: Memory, weight: int) -> int:
    """Where a weight's trace is in the list; one that is not there is added, at 0."""
    traces: Any = memory.traces
    count, found = memory.now.traced, 0
    for slot in range(count):
        found += slot + 1 if traces.weight[slot] == weight else 0  # with no early exit, this vectorises
    if found:
        return found - 1
    traces.weight[count], traces.z[count] = weight, 0.0
    memory.now.traced = count + 1
    return count


@kernel
def decay(memory: Memory, factor: float) -> None:
    """z = factor × z."""
    traces: Any = memory.traces
    for slot in range(memory.now.traced):
        traces.z[slot] *= factor


@kernel
def overlap(memory: Memory, state: int, action: int) -> float:
    """z·x."""
    traces: Any = memory.traces
    total = 0.0
    for k in range(active(memory.values.features)):
        i, x = gradient(memory.values, state, action, k)
        total += traces.z[_slot(memory, i)] * x
    return total


@kernel
def bump(memory: Memory, state: int, action: int, amount: float, replacing: bool) -> None:
    """z += amount × x. A replacing trace is set to that instead, wherever x is not 0."""
    traces: Any = memory.traces
    for k in range(active(memory.values.features)):
        i, x = gradient(memory.values, state, action, k)
        slot = _slot(memory, i)
        traces.z[slot] = amount * x + (0.0 if replacing and x != 0.0 else traces.z[slot])
        memory.values.counts[i] += 1
    if memory.now.traced + active(memory.values.features) > len(traces.z):
        memory.values.status.fuel = 0


@kernel
def follow(memory: Memory, settings: Parameters, error: float, tape: Tape | None) -> None:
    """w += α × error × z: one error is shared by every traced weight."""
    traces: Any = memory.traces
    values, slot, count = memory.values, 0, memory.now.traced
    alpha, averaging = settings.alpha, settings.averaging  # read once: this is the hottest loop of all
    while slot < count:
        i, z = traces.weight[slot], traces.z[slot]
        if abs(z) < FADED:
            count -= 1
            traces.weight[slot], traces.z[slot] = traces.weight[count], traces.z[count]
        else:
            if averaging:
                alpha = step_size(values, settings, i)
            assign(values, i, values.w[i] + alpha * error * z, alpha, z, 0.0, tape)
            slot += 1
    memory.now.traced = count
    values.status.fuel -= count
