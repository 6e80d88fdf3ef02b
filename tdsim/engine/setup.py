"""Putting an agent, a level and settings together into what the loop needs."""

import numpy as np

from tdsim.agents.agent import Agent
from tdsim.agents.memory import Memory, Now, Parameters, Status, Traces, Values, Visit
from tdsim.core.arrays import Integers, action_sets, frozen
from tdsim.core.outcomes import Outcomes, outcome_table
from tdsim.core.settings import Settings
from tdsim.core.streams import Stream
from tdsim.engine.choices import step_limit
from tdsim.engine.features import make_features
from tdsim.world.level import Level

SMALLEST_BUFFER = 64


def make_parameters(level: Level, agent: Agent, settings: Settings) -> Parameters:
    plain = ("gamma", "lam", "n", "sigma", "planning_steps", "kappa", "theta", "temperature", "epsilon_decay")
    return Parameters.one(
        **{name: getattr(settings, name) for name in plain},
        alpha=0.0 if settings.alpha == "1/n" else settings.alpha,
        averaging=settings.alpha == "1/n",
        replacing=settings.trace == "replacing",
        first_visit=settings.visits == "first",
        off_policy=settings.target_epsilon != "same",
        target_epsilon=0.0 if settings.target_epsilon == "same" else settings.target_epsilon,
        two_array=settings.sweep == "two-array",
        softmax=settings.exploration == "softmax",
        max_steps=step_limit(level, agent, settings),
    )


def opening_epsilon(agent: Agent, settings: Settings) -> float:
    return settings.epsilon if agent.limit != "policy" or settings.policy == "epsilon-greedy" else 0.0


def make_memory(level: Level, agent: Agent, settings: Settings) -> Memory:
    """An agent that knows nothing yet. `fit_to_world` adds what it is told of the world."""
    states, actions = level.cells.size, len(level.actions)
    columns = actions if agent.learns == "q" else 1
    features, unit = make_features(level.shape, settings)
    w = np.repeat(unit * settings.init, columns) if settings.init else np.zeros(len(unit) * columns)
    values = Values(w, np.zeros(len(w), np.int64), tuple(range(columns)), features, Status.one())
    memory = Memory(
        values=values,
        now=Now.one(epsilon=opening_epsilon(agent, settings)),
        actions=tuple(range(actions)),
        choice=Stream.one(),
        planning=Stream.one(),
        policy=None,
        traces=Traces(np.zeros(SMALLEST_BUFFER, np.uint32), np.zeros(SMALLEST_BUFFER))
        if agent.has_traces
        else None,
        path=Visit.many(SMALLEST_BUFFER) if agent.has_path else None,
        model=None,
        own=agent.own(states, actions, values) if agent.own else None,
    )
    return agent.host(memory, settings) if agent.host else memory


def fit_to_world(memory: Memory, level: Level, agent: Agent, settings: Settings) -> Memory:
    policy = _fixed_policy(level, settings) if agent.limit == "policy" else None
    return memory._replace(policy=policy, model=level.outcomes if agent.sweeps else None)


def _fixed_policy(level: Level, settings: Settings) -> Integers:
    if settings.policy == "random":
        return frozen(np.full(level.cells.size, (1 << len(level.actions)) - 1, np.uint16))
    from tdsim.world.solver import solve

    return frozen(action_sets(solve(level, settings.gamma).greedy))


def sweep_order(model: Outcomes) -> Outcomes:
    """A world of one action that leads through the live states in reading order, ending with the last."""
    states, live = len(model.live), np.flatnonzero(model.live)
    following = np.searchsorted(live, np.arange(states), side="right")
    next_state = live[following % len(live)]
    return outcome_table(
        1,
        first=np.arange(states + 1),
        probability=np.ones(states),
        next_state=next_state,
        reward=np.zeros(states),
        terminated=following == len(live),
        reward_sd=[],
        landed=np.arange(states),
        direction=np.zeros(states),
        gust=np.zeros(states),
        starts=live[:1],
        live=model.live,
    )
