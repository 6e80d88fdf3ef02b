"""Putting a user's agent into a scenario, and taking it out again."""

import json

import numpy as np

from tdsim.core.arrays import Array
from tdsim.engine.own.code import Code
from tdsim.engine.own.copying import Frozen, freeze, thaw
from tdsim.engine.own.host import Host
from tdsim.engine.own.plain import Reader, Writer
from tdsim.engine.own.surroundings import within


def saved_form(code: Code, frozen: Frozen) -> tuple[Array, bool]:
    """JSON as an array of bytes, and whether that holds the whole agent."""
    writer = Writer(code.cls.__module__)
    text = json.dumps(writer.plain(thaw(frozen)))
    return np.frombuffer(text.encode(), np.uint8), writer.whole


def revived(fresh: Host, saved: Array) -> Frozen:
    """A copy of `fresh`, filled with what was saved."""
    try:
        kept = Reader(fresh.code.module).kept(json.loads(saved.tobytes()), thaw(fresh.freeze()))
        with within(fresh.code, kept.surroundings):  # which shows that they are whole
            pass
        return freeze(kept)
    except (TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"what it holds does not fit {fresh.code.name} ({error})") from None
