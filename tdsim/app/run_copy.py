"""A copy of a run that another thread can replay and run on, leaving the original alone."""

from collections import deque
from collections.abc import Callable
from typing import Any

from tdsim.engine.simulation import Simulation


def copy_later(sim: Simulation, steps: int) -> Callable[[], Simulation]:
    """Note the run's history, which is quick. The function returned replays it to `steps`, on any thread."""
    agent, leader = sim.agent, sim.leader and copy_later(sim.leader, min(steps, sim.leader.frontier))
    settings = {name: value for name, value in sim.history.settings if agent.accepts(name)}
    # Events and checkpoints never change, so only what holds them is copied.
    history: dict[str, Any] = {
        name: part.copy() if isinstance(part, list | dict | deque) else part
        for name, part in vars(sim.history).items()
    }

    def finish() -> Simulation:
        twin = Simulation(history["level"], agent, leader=leader() if leader else None, **settings)
        vars(twin.history).update(history)
        if not steps:  # seeking to where it already is would skip changes made before the first step
            twin.run(steps=0)
        twin.seek(steps)
        return twin

    return finish
