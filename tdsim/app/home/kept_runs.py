"""Runs that were changed by hand and not saved when their window closed. No seed would give them again."""

import time
from contextlib import suppress
from pathlib import Path

from tdsim.core.files import home, place_in_home
from tdsim.engine.scenario import SUFFIX
from tdsim.engine.simulation import Simulation

_MOST = 5


def kept_runs() -> list[Path]:
    """The latest first."""
    try:
        return sorted((home() / "runs").glob(f"[0-9]*{SUFFIX}"), reverse=True)
    except OSError:
        return []


def keep_run(sim: Simulation) -> Path:
    path = place_in_home(f"runs/{time.time_ns()}{SUFFIX}")
    sim.save(path)
    for old in kept_runs()[_MOST:]:
        with suppress(OSError):
            old.unlink()
    return path
