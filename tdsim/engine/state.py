"""Copying a run's state. All that changes is in writable arrays and records, inside named tuples."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from tdsim.agents.memory import Memory, Traces, Visit
from tdsim.core.arrays import Array
from tdsim.core.record import Record
from tdsim.engine.setup import SMALLEST_BUFFER

_T = TypeVar("_T")


def arrays_in(part: Any, name: str = "") -> Iterator[tuple[str, Array]]:
    """Every changing array, with a name such as `.memory.values.w`."""
    if isinstance(part, Record):
        yield name, part.base
    elif isinstance(part, np.ndarray):
        if part.flags.writeable:
            yield name, part
    else:
        for field in getattr(part, "_fields", ()):
            yield from arrays_in(getattr(part, field), f"{name}.{field}")


def filled(part: _T, saved: Mapping[str, Array], name: str = "") -> _T:
    """`part` with its arrays overwritten, or replaced where a buffer had another size."""
    it: Any = part
    if isinstance(it, Record):
        it.base[...] = saved[name]
    elif isinstance(it, np.ndarray):
        if it.flags.writeable and it.shape == saved[name].shape:
            it[...] = saved[name]
        elif it.flags.writeable:
            it = saved[name].astype(it.dtype)
    elif hasattr(it, "_fields"):
        it = it._make(filled(getattr(it, field), saved, f"{name}.{field}") for field in it._fields)
    result: _T = it
    return result


def with_room(memory: Memory, shrink: bool = False) -> Memory:
    """Resize the traces and the path to leave room for more steps. Their size never changes a result."""
    if memory.traces is not None:
        used = memory.now.traced
        if size := _new_size(len(memory.traces.z), used, shrink):
            traces = Traces._make(np.zeros(size, column.dtype) for column in memory.traces)
            for new, old in zip(traces, memory.traces, strict=True):
                new[:used] = old[:used]
            memory = memory._replace(traces=traces)
    if memory.path is not None:
        first, last = memory.now.first, memory.now.last
        if size := _new_size(len(memory.path), last - first, shrink):
            path, times = Visit.many(size), np.arange(first, last + 1)
            path[times % size] = memory.path[times % len(memory.path)]
            memory = memory._replace(path=path)
    return memory


def _new_size(size: int, used: int, shrink: bool) -> int | None:
    spare = SMALLEST_BUFFER // 2 + 2  # two steps of the largest set of features
    if used + spare <= size and not (shrink and size > 8 * (used + spare)):
        return None
    return 2 << (used + spare).bit_length()
