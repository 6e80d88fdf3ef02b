"""The one loop. It serves a single inspected step and a hundred million, interpreted or compiled."""

from collections.abc import Callable
from functools import cache

from tdsim.agents.support.agent import Choose, Learn
from tdsim.agents.support.shaping import shaped
from tdsim.agents.support.state import AgentState, Move, RuleSettings
from tdsim.agents.support.ucb import count_action
from tdsim.core.kernel import as_int64, kernel, nonnegative
from tdsim.core.outcomes import Outcomes
from tdsim.core.record import NOTHING
from tdsim.core.streams import CHOICE, PLANNING, WORLD, seed_stream
from tdsim.core.tape import Tape
from tdsim.engine.env_state import (
    EXPLORED,
    TRAIL,
    EnvState,
    EpisodeBuffer,
    begin_episode,
    count_episode,
    fetch_ahead,
    sample,
)
from tdsim.engine.probe import WAIT, Probe, after_step, forced_action, forced_next_action, note_actions

NEVER = 1 << 62  # a step or an episode that no run reaches
_OUTCOMES_IN_CACHE = 100_000


@kernel
def begin_run(world: Outcomes, env: EnvState, agent: AgentState, seed: int) -> None:
    seed_stream(env.stream, seed, WORLD)
    seed_stream(agent.policy.stream, seed, CHOICE)
    seed_stream(agent.planning, seed, PLANNING)
    begin_episode(world.starts, env)


@kernel
def _drawn_outcome(
    world: Outcomes, env: EnvState, agent: AgentState, settings: RuleSettings, state: int, action: int, t: int
) -> tuple[int, float, bool, bool]:
    """The outcome's row, the reward, and whether the episode is terminated or truncated."""
    row, reward = sample(world, env.stream, state, action)
    terminated = bool(world.terminated[row])
    return row, reward, terminated, t + 1 >= settings.max_steps and not terminated


@kernel
def _drawn_start(world: Outcomes, env: EnvState, agent: AgentState) -> None:
    begin_episode(world.starts, env)


@cache
def loop_for(
    learn: Learn,
    choose: Choose,
    needs_next_action: bool,
    outcome: Callable[..., tuple[int, float, bool, bool]] = _drawn_outcome,
    start: Callable[..., None] = _drawn_start,
) -> Callable[..., None]:
    """Close the loop over a rule; a rule passed as an argument would miss numba's disk cache."""

    @kernel
    def loop(
        world: Outcomes,
        env: EnvState,
        episodes: EpisodeBuffer,
        agent: AgentState,
        settings: RuleSettings,
        last_step: int,
        last_episode: int,
        tape: Tape | None,
        probe: Probe | None,
    ) -> None:
        """Act and learn until `last_step` or `last_episode`, or until the budget of work runs out."""
        clock, status = env.clock, agent.status
        state, action, exploring = nonnegative(as_int64(clock.state)), as_int64(clock.action), clock.exploring
        steps, t, earned = clock.steps, clock.episode_steps, clock.episode_return
        large = len(world.reward) > _OUTCOMES_IN_CACHE
        while steps < last_step and status.budget > 0:
            if probe is not None:
                action, exploring = forced_action(probe, agent, steps, state, action, exploring)
            if action == NOTHING:
                action, exploring = choose(agent, settings, state)
            else:
                action = nonnegative(action)
            row, reward, terminated, truncated = outcome(world, env, agent, settings, state, action, t)
            next_state = as_int64(world.next_state[row])
            if large:
                fetch_ahead(world, env, agent.policy.values, state, next_state)
            env.visits[state] += 1
            count_action(agent.policy.tries, len(agent.policy.actions), state, action)
            env.trail[steps & (TRAIL - 1)] = row + EXPLORED * exploring

            next_action, next_exploring = NOTHING, False
            if needs_next_action and not terminated:
                if probe is not None:
                    next_action, next_exploring = forced_next_action(
                        probe, agent, steps, next_state, truncated
                    )
                if next_action == NOTHING:
                    next_action, next_exploring = choose(agent, settings, next_state)
            move = Move(state, action, reward, next_state, next_action, terminated, truncated, t)
            if probe is not None and next_action == WAIT:
                clock.waiting_state, clock.waiting_action, clock.waiting_reward = state, action, reward
                clock.waiting, next_action, status.budget = True, NOTHING, 0
            else:
                learn(agent, settings, shaped(env.potential, settings.gamma, move), tape)
            if probe is not None:
                note_actions(probe, steps, action, next_action, truncated)
            steps, t, earned = steps + 1, t + 1, earned + reward
            if tape is not None and probe is not None:
                after_step(probe, tape, settings, move, steps, clock.episodes, world, row, exploring)

            state, action, exploring = next_state, next_action, next_exploring
            if terminated or truncated:
                count_episode(env, episodes, t, earned)
                agent.policy.exploration.epsilon *= settings.epsilon_decay
                start(world, env, agent)
                state = nonnegative(as_int64(clock.state))
                action, exploring, t, earned = NOTHING, False, 0, 0.0
                if clock.episodes >= last_episode:
                    break
        clock.steps, clock.state, clock.action, clock.exploring = steps, state, action, exploring
        clock.episode_steps, clock.episode_return = t, earned

    return loop
