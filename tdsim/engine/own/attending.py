"""Calling the one loop for a user's agent, which has no compiled code to make up for Python's pace."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from typing import Any

import numpy as np

from tdsim.core.record import Record
from tdsim.engine.own.host import Host, Hosted

_WORTH_UNBOXING = 50  # steps


def attended(loop: Callable[..., None]) -> Callable[..., None]:
    """The loop, with a user's agent made ready before each call and its tables read afterwards."""

    def attend(*arguments: Any) -> None:
        world, walk, ledger, memory, settings, last_step, last_episode, tape, probe = arguments
        if not isinstance(memory.own, Hosted):
            return loop(*arguments)
        parts, steps = (world, walk, ledger, memory, settings), last_step - walk.clock.steps
        long = tape is None and steps > _WORTH_UNBOXING and last_episode > walk.clock.episodes + 1
        with (
            memory.own.host.at_work(memory, tape, single=steps == 1),
            _unboxed(parts) if long else nullcontext(parts) as state,
        ):
            return loop(*state, last_step, last_episode, tape, probe)

    return attend


def attend_batch(batch: Callable[..., None], host: Host, *arguments: Any) -> None:
    """A batch calls the loop once an episode, so what can be made ready just once is."""
    with host.staying(), _unboxed(arguments[:-1]) as state, np.errstate(all="ignore"):
        batch(*state, arguments[-1])


@contextmanager
def _unboxed(parts: tuple[Any, ...]) -> Iterator[list[Any]]:
    """The same state in forms that Python reads several times sooner: memoryviews and plain objects."""
    records: list[tuple[Record, SimpleNamespace]] = []

    def unbox(part: Any) -> Any:
        if isinstance(part, Record):
            plain = SimpleNamespace(**dict(zip(part.layout.names or (), part.base[0].item(), strict=True)))
            records.append((part, plain))
            return plain
        if isinstance(part, np.ndarray):
            return part.data
        return part._make(map(unbox, part)) if hasattr(part, "_fields") else part

    yield [unbox(part) for part in parts]
    for record, plain in records:
        record.base[0] = tuple(vars(plain).values())
