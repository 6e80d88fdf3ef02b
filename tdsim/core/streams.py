"""Random streams (SplitMix64). A stream is one word, so seeding or checkpointing it costs nothing."""

import math

from tdsim.core.kernel import kernel, whole, wrap
from tdsim.core.record import Record, Word

WORLD, CHOICE, PLANNING = range(3)


class Stream(Record):
    state: Word


@kernel
def _mix(z: int) -> int:
    z = wrap((z ^ (z >> 30)) * wrap(0xBF58_476D_1CE4_E5B9))
    z = wrap((z ^ (z >> 27)) * wrap(0x94D0_49BB_1331_11EB))
    return z ^ (z >> 31)


@kernel
def sow(stream: Stream, seed: int, purpose: int) -> None:
    """Start the stream that `seed` gives for WORLD, CHOICE or PLANNING."""
    stream.state = _mix(wrap(_mix(wrap(seed)) + wrap(purpose + 1)))


@kernel
def _next(stream: Stream) -> int:
    state = wrap(stream.state + wrap(0x9E37_79B9_7F4A_7C15))
    stream.state = state
    return _mix(state)


@kernel
def two_draws(stream: Stream) -> tuple[int, int]:
    """Two independent whole numbers below 2³², for the price of one."""
    word = _next(stream)
    return whole(word >> 32), whole(word & 0xFFFF_FFFF)


@kernel
def scaled(draw: int, count: int) -> int:
    """Turn one of `two_draws` into a whole number below `count`."""
    return (draw * count) >> 32


@kernel
def uniform(stream: Stream) -> float:
    """A number from [0, 1)."""
    return whole(_next(stream) >> 11) * 2.0**-53


@kernel
def normal(stream: Stream) -> float:
    """A standard Gaussian number (Box-Muller)."""
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(stream)))
    return radius * math.cos(2.0 * math.pi * uniform(stream))
