"""What a user's code did at each step: its action, and the values that it changed.

A built-in rule is rewound by running it again from a checkpoint. A user's objects cannot be copied into a
checkpoint, so their steps are replayed from this log instead.
"""

import math
import struct
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, NamedTuple

import numpy as np

from tdsim.core.arrays import Array
from tdsim.core.record import Action, Record

LOG_BYTES = 256_000_000  # beyond this, the blocks that were made first are dropped
_BLOCK_STEPS = 4096


class LoggedStep(Record):
    changes_end: Annotated[int, np.int32, None]  # in its block
    action: Action
    explored: bool


class LoggedChange(Record):
    value: float
    index: Annotated[int, np.int32, None]
    table: Annotated[int, np.int8, None]
    source: Annotated[int, np.int8, None]  # a Source if this change heads an update, and otherwise 0


_STEP, _CHANGE = struct.Struct("=ib?2x"), struct.Struct("=dibb2x")  # the same two layouts


class Block(NamedTuple):
    """Steps that follow one another, as the bytes of their records."""

    first: int
    steps: bytearray
    changes: bytearray

    @property
    def end(self) -> int:
        return self.first + len(self.steps) // _STEP.size

    def changes_before(self, step: int) -> int:
        return (
            _STEP.unpack_from(self.steps, (step - self.first - 1) * _STEP.size)[0] if step > self.first else 0
        )


class StepLog:
    """Entry n is the move that is made once n steps are done. There may be gaps."""

    def __init__(self, repeats: "StepLog | None" = None) -> None:
        self.repeats = repeats  # the log of an earlier run, whose actions this one is to take
        self._blocks: dict[int, Block] = {}  # by first step, in the order in which they were made
        self._firsts: list[int] = []
        self._open = Block(-1, bytearray(), bytearray())
        self.objects: dict[int, Any] = {}  # a user's living objects, by the step at which each stands

    def _block_of(self, step: int) -> Block | None:
        place = bisect_right(self._firsts, step)
        block = self._blocks[self._firsts[place - 1]] if place else None
        return block if block and step < block.end else None

    def has(self, step: int) -> bool:
        return self._block_of(step) is not None

    def next_held(self, step: int, otherwise: int) -> int:
        """Where the gap at this step ends, if that is before `otherwise`."""
        return min([otherwise, *self._firsts[bisect_right(self._firsts, step) :][:1]])

    def append(self, step: int, action: int, explored: bool, changes: Iterable[tuple[Any, ...]]) -> None:
        """Add a step that it does not have. Each change has the fields of a LoggedChange."""
        first, steps, written = self._open
        if step - first != len(steps) // _STEP.size or step - first == _BLOCK_STEPS:
            first, steps, written = self._open = Block(step, bytearray(), bytearray())
            self._keep([*self._blocks.values(), self._open])
        for change in changes:
            written += _CHANGE.pack(*change)
        steps += _STEP.pack(len(written) // _CHANGE.size, action, explored)

    def _keep(self, blocks: list[Block]) -> None:
        size = sum(len(block.steps) + len(block.changes) for block in blocks)
        while size > LOG_BYTES and len(blocks) > 2:
            size -= sum(map(len, blocks.pop(0)[1:]))
        self._blocks = {block.first: block for block in blocks}
        self._firsts = sorted(self._blocks)

    def read(self, first: int, last: int) -> tuple[Array, Array]:
        """Copies of the steps from `first`, up to `last` or the end of its block, and of their changes."""
        block = self._block_of(first)
        assert block
        last = min(last, block.end)
        begin, end = block.changes_before(first), block.changes_before(last)
        steps = block.steps[(first - block.first) * _STEP.size : (last - block.first) * _STEP.size]
        records = np.frombuffer(steps, LoggedStep.layout)
        records["changes_end"] -= begin
        return records, np.frombuffer(
            block.changes[begin * _CHANGE.size : end * _CHANGE.size], LoggedChange.layout
        )

    def action_at(self, step: int, otherwise: int) -> int:
        block = self._block_of(step)
        return _STEP.unpack_from(block.steps, (step - block.first) * _STEP.size)[1] if block else otherwise

    def forget(self, step: int, end: float = math.inf) -> None:
        """Drop the entries from `step` on, to `end` or the end of its block."""
        if block := self._block_of(step):
            del block.changes[block.changes_before(step) * _CHANGE.size :]
            del block.steps[(step - block.first) * _STEP.size :]
        self._keep([block for block in self._blocks.values() if not step <= block.first < end])
        self._open = Block(-1, bytearray(), bytearray())
        self.objects = {at: living for at, living in self.objects.items() if at <= step or at >= end}

    def fill_from(self, other: "StepLog") -> None:
        """Take those blocks of another log of the same run that lie in gaps of this one."""
        new = [
            b
            for b in other._blocks.values()
            if not self.has(b.first) and self.next_held(b.first, b.end) == b.end
        ]
        self._keep([*self._blocks.values(), *new])

    def __copy__(self) -> "StepLog":
        """Another thread may read the copy, so it shares no bytes and no living objects."""
        twin = StepLog()
        twin._keep(
            [Block(first, steps.copy(), changes.copy()) for first, steps, changes in self._blocks.values()]
        )
        return twin

    def to_arrays(self) -> dict[str, Array]:
        return {
            f"{block.first}/{name}": array
            for block in self._blocks.values()
            for name, array in zip(("steps", "changes"), self.read(block.first, block.end), strict=True)
        }

    def load(self, arrays: Mapping[str, Array]) -> None:
        """The reverse of `to_arrays`. Indexes are checked as they are replayed, since a grid can change."""
        blocks = []
        for first in dict.fromkeys(name.partition("/")[0] for name in arrays):
            steps = np.asarray(arrays[f"{first}/steps"], LoggedStep.layout)
            changes = np.asarray(arrays[f"{first}/changes"], LoggedChange.layout)
            if (np.diff(steps["changes_end"], prepend=0, append=len(changes)) < 0).any():
                raise ValueError("its log of changes is out of order")
            blocks.append(Block(int(first), bytearray(steps.tobytes()), bytearray(changes.tobytes())))
        self._keep(blocks)
