"""Monte Carlo methods (chapter 5)."""

from typing import NamedTuple

import numpy as np

from tdsim.agents.agent import CONTROL, FEATURES, PREDICTION, Agent
from tdsim.agents.memory import Memory, Parameters, Transition, Values, ends
from tdsim.agents.path import at, n_step_return, remember
from tdsim.agents.values import entry, move_toward
from tdsim.core.arrays import Integers
from tdsim.core.kernel import kernel
from tdsim.core.tape import Tape

FAMILY = "Monte Carlo"


class Seen(NamedTuple):
    episode: Integers  # the last one in which each state or pair was updated


def nothing_seen(states: int, actions: int, values: Values) -> Seen:
    return Seen(np.zeros(states * len(values.columns), np.int64))


@kernel
def monte_carlo(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """At the episode's end, in time order, move each V(Sₜ) (§5.1) or Q(Sₜ,Aₜ) (§5.4) toward its return Gₜ.

    An episode cut short by the step limit bootstraps from its last state.
    """
    remember(memory, settings, t)
    if ends(t):
        for time in range(memory.now.last):
            visit = at(memory.path, time)
            i = entry(memory.values, visit.state, visit.action)
            if not (settings.first_visit and memory.own.episode[i] == memory.now.episode):
                memory.own.episode[i] = memory.now.episode
                target = n_step_return(memory, settings, time, memory.now.last, t, tape)
                move_toward(memory.values, settings, visit.state, visit.action, target, tape)


MC_PREDICTION = Agent(
    name="mc-prediction",
    title="Monte Carlo prediction",
    family=FAMILY,
    section="5.1",
    summary="Values a fixed policy from whole returns.",
    learn=monte_carlo,
    learns="v",
    limit="policy",
    uses=(*PREDICTION, *FEATURES, "visits"),
    has_path=True,
    needs_episodes=True,
    own=nothing_seen,
)
MC_CONTROL = Agent(
    name="mc-control",
    title="Monte Carlo control",
    family=FAMILY,
    section="5.4",
    summary="Improves an ε-greedy policy from whole returns.",
    learn=monte_carlo,
    learns="q",
    limit="behaviour",
    uses=(*CONTROL, "visits"),
    looks_ahead=True,
    has_path=True,
    needs_episodes=True,
    own=nothing_seen,
)
