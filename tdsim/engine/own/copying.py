"""Exact copies of a user's objects, for checkpoints. They stay in memory and never reach a file.

`copy.deepcopy` would do, except that it is slow on nested lists, leaves a lambda bound to the old
`self`, and parts a view from its array.
"""

import io
import pickle
import random
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

# Behind `random.choice` and `np.random.choice`. The host keeps their states itself.
GLOBAL_STREAMS = [getattr(method, "__self__", None) for method in (random.getstate, np.random.get_state)]


class Frozen(NamedTuple):
    data: bytes
    shared: list[Any]  # classes, modules, open files and so on: the same objects in every copy


def freeze(value: Any) -> Frozen:
    file = io.BytesIO()
    freezer = _Freezer(file)
    freezer.dump(value)
    return Frozen(file.getvalue(), freezer.shared)


def thaw(frozen: Frozen) -> Any:
    return _Thawer(frozen).load()


def _shared(index: int) -> None:
    """Stands for a look-up in `Frozen.shared`."""


def _function(code: list[FunctionType], cells: tuple[CellType, ...]) -> FunctionType:
    like = code[0]
    made = FunctionType(like.__code__, like.__globals__, like.__name__, like.__defaults__, cells)
    made.__kwdefaults__ = like.__kwdefaults__
    return made


def _fill(cell: CellType, contents: tuple[Any]) -> None:
    cell.cell_contents = contents[0]


class _Freezer(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=4)
        self.shared: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if value is _shared:
            return NotImplemented
        if isinstance(value, np.ndarray):
            base = value.base
            if not (isinstance(base, np.ndarray) and base.flags.c_contiguous and base.dtype != object):
                return NotImplemented
            offset = value.ctypes.data - base.ctypes.data
            return np.ndarray, (value.shape, value.dtype, base, offset, value.strides)
        if isinstance(value, CellType):
            return CellType, (), (value.cell_contents,), None, None, _fill
        if isinstance(value, FunctionType) and value.__closure__:
            return _function, (_Same([value]), value.__closure__)
        kept = (
            isinstance(value, _Same | type | FunctionType | ModuleType | io.IOBase) or type(value) is object
        )
        if kept or any(value is stream for stream in GLOBAL_STREAMS):
            self.shared.append(value)
            return _shared, (len(self.shared) - 1,)
        return NotImplemented


class _Same(list[Any]):
    """Holds what is not to be copied."""


class _Thawer(pickle.Unpickler):
    def __init__(self, frozen: Frozen) -> None:
        super().__init__(io.BytesIO(frozen.data))
        self._shared = frozen.shared

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self._shared.__getitem__ if found is _shared else found
