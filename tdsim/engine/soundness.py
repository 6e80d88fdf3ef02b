"""Checking arrays from a file before the loop gets them: compiled code does not check its indexes."""

import numpy as np

from tdsim.core.arrays import Array
from tdsim.engine.run import Parts, Run, Snapshot
from tdsim.engine.state import arrays_in
from tdsim.engine.walk import CURVE, EXPLORED, TRAIL

_BUFFERS = (".memory.path", ".memory.traces.weight", ".memory.traces.z")  # these come in any size


def check_arrays(run: Run, snapshot: Snapshot, steps: int, episodes: int) -> None:
    """Raise ValueError unless `snapshot` could be a state of `run`, which is left in that state."""
    run.prepare(snapshot.level, snapshot.settings)
    states, actions = snapshot.level.cells.size, len(snapshot.level.actions)
    limits = {
        "states": states,
        "actions": actions - 1,
        "pairs": states * actions,
        "action sets": (1 << actions) - 1,
    }
    for name, model in arrays_in(Parts(run.walk, run.memory)):
        array = snapshot.arrays.get(name)
        _require(array is not None, f"{name[1:]} is missing")
        assert array is not None
        sized = array.ndim == 1 and (name in _BUFFERS or array.shape == model.shape)
        _require(sized and array.dtype.descr == model.dtype.descr, f"{name[1:]} has the wrong shape or type")
        for field, kind in getattr(model.dtype.type, "indexes", {}).items():
            _require(_within(array[field], -1, limits[kind]), f"{name[1:]}.{field} is out of range")
    run.restore(snapshot)

    clock, now, traces, path = run.clock, run.memory.now, run.memory.traces, run.memory.path
    _require(
        (clock.steps, clock.episodes) == (steps, episodes) and 0 <= clock.state < states, "its clock is wrong"
    )
    _require(0 <= clock.curve_shift < 62 and episodes <= CURVE << clock.curve_shift, "its curve is wrong")
    _require(bool(np.isfinite(run.memory.values.w).all()), "a value is not finite")
    moves = run.walk.trail[np.arange(max(clock.trail_from, steps - TRAIL, 0), steps) % TRAIL] % np.uint32(
        EXPLORED
    )
    _require(_within(moves, 0, len(run.world.probability) - 1), "its trail is out of range")
    _require(0 <= now.traced <= (0 if traces is None else len(traces.z)), "its traces are miscounted")
    if traces is not None:
        fits = len(traces.weight) == len(traces.z) and _within(traces.weight, 0, len(run.memory.values.w) - 1)
        _require(fits, "a trace is out of range")
    if path is not None:
        ring = len(path).bit_count() == 1 and 0 <= now.first <= now.last < now.first + len(path)
        _require(ring and _within(path["state"], 0, states - 1), "its pending updates are out of range")


def _within(array: Array, low: int, high: int) -> bool:
    return not array.size or (low <= int(array.min()) and int(array.max()) <= high)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
