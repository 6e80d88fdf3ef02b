"""Records: named numbers, kept in an array, that plain Python and compiled code both read and write."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, get_args

import numpy as np

from tdsim.core.arrays import Array

# Fields that index an array say so, so that a loaded scenario can be checked before the loop trusts it.
State = Annotated[int, np.int32, "states"]
Action = Annotated[int, np.int8, "actions"]
Pair = Annotated[int, np.int32, "pairs"]
ActionSet = Annotated[int, np.uint16, "action sets"]  # bit a is set if action a is in
Word = Annotated[int, np.uint64, None]

NOTHING = -1  # in place of a state, an action or a pair

_STORED = {int: np.int64, float: np.float64, bool: np.bool_}

if TYPE_CHECKING:
    _Scalar = object
else:
    _Scalar = np.void


class Record(_Scalar):
    """Declare fields as in a dataclass. To numba an instance is one pointer, however many it has."""

    layout: ClassVar[np.dtype[Any]]
    indexes: ClassVar[dict[str, str]]  # field -> what it counts or points into
    base: Array  # the array that holds this record

    def __init_subclass__(cls) -> None:
        fields, cls.indexes = [], {}
        for name, annotation in cls.__annotations__.items():
            plain, stored, into = get_args(annotation) or (annotation, _STORED[annotation], None)
            fields.append((name, stored))
            setattr(cls, name, _field(name, plain))
            if into:
                cls.indexes[name] = into
        cls.layout = np.dtype((cls, np.dtype(fields, align=True)))

    @classmethod
    def one(cls, **values: float) -> Self:
        """One record. Fields that are not given start at zero."""
        record: Self = cls.many(1)[0]
        for name, value in values.items():
            setattr(record, name, value)
        return record

    @classmethod
    def many(cls, count: int) -> Array:
        """An array of records, all zero."""
        return np.zeros(count, cls.layout)


def _field(name: str, plain: type) -> property:
    # Python's own numbers are quicker than numpy's scalars, and never overflow a narrow type.
    return property(lambda self: plain(self[name]), lambda self, value: self.__setitem__(name, value))
