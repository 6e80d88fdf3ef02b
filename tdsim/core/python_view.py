"""A kernel's arguments in the forms that plain Python reads soonest. They share the originals' memory."""

import ctypes
from functools import cache
from typing import Any, TypeVar

import numpy as np

from tdsim.core.record import Record

_T = TypeVar("_T")


def python_view(part: _T) -> _T:
    """Arrays become memoryviews and records become C structures, which are several times quicker to use."""
    view: Any = part
    if isinstance(part, Record):
        view = python_view(part.base)[0]
    elif isinstance(part, np.ndarray) and not part.dtype.names:
        view = part.data
    elif isinstance(part, np.ndarray) and part.ndim == 1 and part.flags.writeable:
        view = (_structure(part.dtype) * len(part)).from_buffer(part.view(np.uint8))
    elif isinstance(part, tuple):
        view = getattr(part, "_make", tuple)(map(python_view, part))
    return view  # type: ignore[no-any-return]


@cache
def _structure(layout: np.dtype[Any]) -> Any:
    """A record's fields are aligned as C aligns them."""
    fields = [(name, np.ctypeslib.as_ctypes_type(layout[name])) for name in layout.names or ()]
    structure = type("Record", (ctypes.Structure,), {"_fields_": fields})
    assert ctypes.sizeof(structure) == layout.itemsize
    return structure
