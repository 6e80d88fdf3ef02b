"""Names for the kinds of array that pass between layers."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Array = NDArray[Any]

_A = TypeVar("_A", bound=Array)


def frozen(array: _A) -> _A:
    """Mark an array as constant. Runs share constant arrays, and checkpoints leave them out."""
    array.flags.writeable = False
    return array
