"""A priority queue of pairs, in arrays: a binary heap that knows where each pair is."""

from typing import NamedTuple

from tdsim.core.arrays import Array
from tdsim.core.kernel import kernel
from tdsim.core.record import Pair, Record


class Slot(Record):
    """Row i holds the heap's i-th entry (from 1), and the place of pair i (0: not queued)."""

    priority: float
    pair: Pair
    place: Pair


class Length(Record):
    pairs: Pair


class PairQueue(NamedTuple):
    slots: Array
    length: Length


def empty_queue(pairs: int) -> PairQueue:
    return PairQueue(Slot.many(pairs + 2), Length.one())


@kernel
def _put(slots: Array, place: int, pair: int, priority: float) -> None:
    slots[place].pair, slots[place].priority, slots[pair].place = pair, priority, place


@kernel
def push(queue: PairQueue, pair: int, priority: float) -> None:
    """Queue a pair. One that is already queued keeps the higher of its two priorities."""
    slots = queue.slots
    place = slots[pair].place
    if place == 0:
        queue.length.pairs += 1
        place = queue.length.pairs
    elif slots[place].priority >= priority:
        return
    while place > 1 and slots[place >> 1].priority < priority:
        _put(slots, place, slots[place >> 1].pair, slots[place >> 1].priority)
        place >>= 1
    _put(slots, place, pair, priority)


@kernel
def pop(queue: PairQueue) -> int:
    """Remove and return the pair of highest priority."""
    slots, length = queue.slots, queue.length.pairs - 1
    top: int = slots[1].pair
    pair, priority, place = slots[length + 1].pair, slots[length + 1].priority, 1
    while 2 * place <= length:
        child = 2 * place
        if child < length and slots[child + 1].priority > slots[child].priority:
            child += 1
        if slots[child].priority <= priority:
            break
        _put(slots, place, slots[child].pair, slots[child].priority)
        place = child
    _put(slots, place, pair, priority)
    slots[top].place, queue.length.pairs = 0, length
    return top
