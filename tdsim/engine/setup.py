"""Putting an agent, a level and settings together into what the loop needs."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from tdsim.agents.agent import Agent
from tdsim.agents.catalogue import DEFAULT_AGENT, find_agent
from tdsim.agents.memory import Memory, Now, Parameters, Status, Traces, Values, Visit
from tdsim.core.arrays import Integers, action_sets, frozen
from tdsim.core.errors import SettingError
from tdsim.core.outcomes import Outcomes, outcome_table
from tdsim.core.settings import Settings, make_settings
from tdsim.core.streams import Stream
from tdsim.engine.features import make_features
from tdsim.engine.loop import NEVER
from tdsim.engine.own.agent import own_agent
from tdsim.engine.own.code import split_name
from tdsim.world.level import Level

SMALLEST_BUFFER = 64
MOST_ACTIVE_FEATURES = 20_000_000  # over all cells

AgentLike = str | os.PathLike[str] | type | Agent


def choose_agent(level: Level, agent: AgentLike | None) -> Agent:
    """The agent named or, with none, the one that the level opens with, which is never a user's file."""
    if isinstance(agent, Agent):
        return agent
    if isinstance(agent, type) or (agent is not None and split_name(str(agent))):
        return own_agent(level, agent)
    if hasattr(agent, "learn"):
        raise SettingError(f"Give the class {type(agent).__name__} itself: each run makes its own object.")
    if agent is not None:
        return find_agent(str(agent))
    try:
        return find_agent(level.settings.get("agent", DEFAULT_AGENT))
    except SettingError as error:
        raise SettingError(f"{level.path or level.name}, [settings]: {error}") from None


def resolve_settings(level: Level, agent: Agent, given: Mapping[str, Any]) -> Settings:
    """The caller's settings, over those of the level that the agent uses, over the agent's defaults."""
    opening = {name: value for name, value in level.settings.items() if agent.accepts(name)}
    if opening.get("alpha") == "1/n" and not agent.can_average(given.get("features", "table")):
        del opening["alpha"]
    return revised(make_settings(agent.defaults, opening), level, agent, given)


def revised(settings: Settings, level: Level, agent: Agent, changes: Mapping[str, Any]) -> Settings:
    """`settings` with `changes`, if the agent can run on the level that way."""
    settings = make_settings(vars(settings), changes)
    for name in changes:
        if not agent.accepts(name):
            raise SettingError(f"{agent.name} does not use {name}. It uses {', '.join(agent.uses)} and seed.")
    if settings.alpha == "1/n" and not agent.can_average(settings.features):
        cause = f"{settings.features} features" if agent.averages else agent.name
        raise SettingError(f"alpha = 1/n cannot be used with {cause}. Give alpha a number.")
    if agent.needs_episodes:
        require_episodes(level, agent, settings, f"{agent.name} learns from whole episodes")
    if settings.features == "tiles" and level.cells.size * settings.tilings > MOST_ACTIVE_FEATURES:
        raise SettingError(
            f"{settings.tilings} tilings are too many for so large a level. Use fewer tilings."
        )
    return settings


def require_episodes(level: Level, agent: Agent, settings: Settings, why: str) -> None:
    if not (agent.sweeps or level.episodic or step_limit(level, agent, settings) < NEVER):
        raise SettingError(
            f"{why}, but {level.name} has no terminal, so none ends. Set max_steps to cut it into episodes."
        )


def step_limit(level: Level, agent: Agent, settings: Settings) -> int:
    limit = level.max_steps if settings.max_steps == "level" else settings.max_steps
    return NEVER if agent.sweeps or limit is None else limit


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
