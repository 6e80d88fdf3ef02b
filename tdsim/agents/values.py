"""Reading and changing values. A table is the case of one feature per state, worth 1.

For V, the `action` passed to these is ignored, so one rule can learn V or Q.
"""

from tdsim.agents.memory import Features, Parameters, Values
from tdsim.core.kernel import kernel, whole
from tdsim.core.tape import Tape, close_update, note_change

# Far enough below the largest float that sums and differences of values stay finite.
LARGEST = 1e306


@kernel
def active(features: Features | None) -> int:
    """How many features each state turns on."""
    if features is None:
        return 1
    return whole(features.number.shape[1])


@kernel
def _feature(features: Features | None, state: int, k: int) -> tuple[int, float]:
    if features is None:
        return state, 1.0
    return whole(features.number[state, k]), features.x[state, k]


@kernel
def entry(values: Values, row: int, action: int) -> int:
    """Where a state's (or a feature's) entry for an action lies in a flat array."""
    return row if len(values.columns) == 1 else row * len(values.columns) + action


@kernel
def gradient(values: Values, state: int, action: int, k: int) -> tuple[int, float]:
    """The k-th weight that this value depends on, and its feature x: the gradient of w·x is x."""
    feature, x = _feature(values.features, state, k)
    return entry(values, feature, action), x


@kernel
def value(values: Values, state: int, action: int) -> float:
    """w·x."""
    total = -0.0  # adding to −0 changes nothing, so for a table this compiles to one load
    for k in range(active(values.features)):
        i, x = gradient(values, state, action, k)
        total += values.w[i] * x
    return total


@kernel
def best_value(values: Values, state: int) -> float:
    """max Q(S,·)."""
    best = value(values, state, 0)
    for action in range(1, len(values.columns)):
        best = max(best, value(values, state, action))
    return best


@kernel
def step_size(values: Values, settings: Parameters, i: int) -> float:
    return 1.0 / max(whole(values.counts[i]), 1) if settings.averaging else settings.alpha


@kernel
def assign(values: Values, i: int, new: float, alpha: float, z: float, x: float, tape: Tape | None) -> None:
    """Write a weight. One that would run off to infinity is left as it is, and the run stops."""
    if abs(new) <= LARGEST:
        note_change(tape, i, z, x, alpha, values.w[i], new)
        values.w[i] = new
    else:
        values.status.diverged, values.status.fuel = True, 0


@kernel
def move_toward(
    values: Values, settings: Parameters, state: int, action: int, target: float, tape: Tape | None
) -> None:
    """δ = target − w·x;  w += αδx."""
    old = value(values, state, action)
    delta, alpha = target - old, 0.0
    for k in range(active(values.features)):
        i, x = gradient(values, state, action, k)
        values.counts[i] += 1
        alpha = step_size(values, settings, i)
        assign(values, i, values.w[i] + alpha * delta * x, alpha, x, 0.0, tape)
    if tape is not None:
        close_update(tape, state, action, old, target, delta, alpha, value(values, state, action))
