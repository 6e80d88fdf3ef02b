"""Where the agent is in its world, and what has happened to it there."""

from typing import NamedTuple

import numpy as np

from tdsim.agents.support.shaping import POTENTIAL
from tdsim.agents.support.tables import Table
from tdsim.agents.support.values import Values
from tdsim.core.arrays import Floats, Integers
from tdsim.core.kernel import as_int64, kernel, nonnegative, prefetch
from tdsim.core.outcomes import Outcomes
from tdsim.core.record import NOTHING, Action, Record, State
from tdsim.core.streams import Stream, below, normal, two_draws, uniform

TRAIL = 512  # moves kept; a power of two
EXPLORED = 1 << 31  # set in a trail entry, beside the outcome's row
CURVE = 512  # the most buckets in the summary of a run


class Clock(Record):
    steps: int
    episodes: int
    state: State
    action: Action  # A′, if it has been chosen
    exploring: bool  # whether that A′ is
    episode_steps: int
    episode_return: float
    last_steps: int  # of the latest finished episode
    last_return: float
    finished_return: float  # of all the finished episodes
    curve_shift: int  # a bucket of the curve holds 2 to this power of episodes
    trail_from: int  # earlier entries are rows of another outcome table
    resized_at: int  # the step at which the states or the actions last changed
    # The latest move, while its update waits for an A′ from the user's hand.
    waiting: bool
    waiting_state: State
    waiting_action: Action
    waiting_reward: float


class EnvState(NamedTuple):
    clock: Clock
    stream: Stream
    visits: Integers  # moves made from each state
    trail: Integers
    mean_returns: Floats  # per bucket of episodes
    mean_steps: Floats
    potential: Floats | None  # Φ, if the rewards that are learned from are shaped


# The fields of an EnvState, declared as an agent's tables are.
ENV_TABLES = (
    Table("clock", "clock", dtype=Clock, on_resize="keep"),
    Table("world_stream", "stream", dtype=Stream, on_resize="keep"),
    Table("visits", "visits", ("states",), np.int64, on_resize="move"),
    Table("trail", "trail", (TRAIL,), np.uint32, on_resize="keep"),
    Table("mean_returns", "mean_returns", (CURVE,), on_resize="keep"),
    Table("mean_steps", "mean_steps", (CURVE,), on_resize="keep"),
    POTENTIAL,
)


class EpisodeBuffer(NamedTuple):
    """Rings with an entry per episode. They are too large to checkpoint, and are replayed when needed."""

    returns: Floats
    steps: Integers


def new_episode_buffer(size: int = 1) -> EpisodeBuffer:
    """Room for `size` episodes, a power of two. Clearing it would take longer than a short run."""
    return EpisodeBuffer(np.empty(size), np.empty(size, np.int64))


@kernel
def begin_episode(starts: Integers, env: EnvState) -> None:
    begin_episode_at(env, starts[below(two_draws(env.stream)[0], len(starts)) if len(starts) > 1 else 0])


@kernel
def begin_episode_at(env: EnvState, state: int) -> None:
    clock = env.clock
    clock.state = state
    clock.action, clock.waiting, clock.episode_steps, clock.episode_return = NOTHING, False, 0, 0.0


@kernel
def sample(world: Outcomes, stream: Stream, state: int, action: int) -> tuple[int, float]:
    """Draw what follows an action: the row of the outcome table, and the reward."""
    row = nonnegative(state * world.actions) + action
    if len(world.probability) >= len(world.first):  # some pair has more than one outcome
        row, last = as_int64(world.first[row]), as_int64(world.first[row + 1]) - 1
        left = uniform(stream) - world.probability[row]
        while left >= 0.0 and row < last:
            row += 1
            left -= world.probability[row]
        row = nonnegative(row)
    reward = float(world.reward[row])
    if len(world.reward_sd) > 0 and world.reward_sd[row] > 0.0:
        reward += float(world.reward_sd[row]) * normal(stream)
    return row, reward


@kernel
def fetch_ahead(world: Outcomes, env: EnvState, values: Values, state: int, next_state: int) -> None:
    """On a large grid a step mostly waits for memory, so ask at once for all that the next will read."""
    row, columns = next_state * world.actions, len(values.columns)
    prefetch(world.next_state, row)
    prefetch(world.reward, row)
    prefetch(world.terminated, row)
    prefetch(values.counts, next_state * columns)
    prefetch(env.visits, next_state)
    straight_on = 2 * next_state - state  # a guess at the step after
    prefetch(values.w, straight_on * columns)
    prefetch(world.next_state, straight_on * world.actions)


@kernel
def count_episode(env: EnvState, episodes: EpisodeBuffer, steps: int, earned: float) -> None:
    """Enter a finished episode in the buffer and the curve, whose buckets merge in pairs when it is full."""
    clock = env.clock
    episode = clock.episodes
    episodes.returns[episode & (len(episodes.returns) - 1)] = earned
    episodes.steps[episode & (len(episodes.steps) - 1)] = steps
    if episode >> clock.curve_shift >= CURVE:
        _merge_pairs(env.mean_returns)
        _merge_pairs(env.mean_steps)
        clock.curve_shift += 1
    share = 1.0 / (1 << clock.curve_shift)
    env.mean_returns[episode >> clock.curve_shift] += share * earned
    env.mean_steps[episode >> clock.curve_shift] += share * steps
    clock.episodes, clock.last_steps, clock.last_return = episode + 1, steps, earned
    clock.finished_return += earned


@kernel
def _merge_pairs(means: Floats) -> None:
    for i in range(CURVE):
        means[i] = (means[2 * i] + means[2 * i + 1]) / 2 if 2 * i < CURVE else 0.0
