"""A record array read as objects, each made only when it is asked for."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, overload

from tdsim.core.arrays import Array

T = TypeVar("T")


class Rows(Sequence[T]):
    """Like a tuple of `read(*row)`, but as quick to make, index and slice for 100,000 rows as for one."""

    def __init__(self, array: Array, read: Callable[..., T]) -> None:
        self.array, self._read = array, read

    def __len__(self) -> int:
        return len(self.array)

    @overload
    def __getitem__(self, at: int) -> T: ...

    @overload
    def __getitem__(self, at: slice | Array) -> "Rows[T]": ...

    def __getitem__(self, at: Any) -> "T | Rows[T]":
        found = self.array[at]
        return Rows(found, self._read) if found.ndim else self._read(*found.item())

    def __iter__(self) -> Iterator[T]:
        return (self._read(*row) for row in self.array.tolist())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(tuple(self))
