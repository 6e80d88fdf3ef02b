"""A copy of a run that another thread can replay and run on, leaving the original alone."""

from collections.abc import Callable

from tdsim.engine.simulation import Simulation


def copy_later(sim: Simulation, steps: int) -> Callable[[], Simulation]:
    """Note the run's history, which is quick. The function returned replays it to `steps`, on any thread."""
    agent, leader = sim.agent, sim.leader and copy_later(sim.leader, min(steps, sim.leader.frontier))
    history = sim.history.copy()

    def finish() -> Simulation:
        twin = Simulation.on(history, agent, leader=leader() if leader else None)
        twin.seek(steps)
        return twin

    return finish
