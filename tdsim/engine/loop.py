"""The one loop. It serves a single inspected step and a hundred million, interpreted or compiled."""

from collections.abc import Callable
from functools import cache

from tdsim.agents.memory import Memory, Parameters, Transition
from tdsim.core.kernel import is_kernel, kernel, natural, whole
from tdsim.core.outcomes import Outcomes
from tdsim.core.record import NOTHING
from tdsim.core.tape import Tape
from tdsim.engine.own.attending import attended
from tdsim.engine.probe import WAIT, Probe, after_step, cued_action, cued_next_action
from tdsim.engine.walk import EXPLORED, TRAIL, Ledger, Walk, begin_episode, count_episode, fetch_ahead, sample

NEVER = 1 << 62  # a step or an episode that no run reaches
_OUTCOMES_IN_CACHE = 100_000

Loop = Callable[[Outcomes, Walk, Ledger, Memory, Parameters, int, int, Tape | None, Probe | None], None]


@cache
def loop_for(
    learn: Callable[[Memory, Parameters, Transition, Tape | None], None],
    act: Callable[[Memory, Parameters, int], tuple[int, bool]],
    looks_ahead: bool,
) -> Loop:
    """Close the loop over a rule; a rule passed as an argument would miss numba's disk cache."""

    @kernel
    def loop(
        world: Outcomes,
        walk: Walk,
        ledger: Ledger,
        memory: Memory,
        settings: Parameters,
        last_step: int,
        last_episode: int,
        tape: Tape | None,
        probe: Probe | None,
    ) -> None:
        """Act and learn until `last_step` or `last_episode`, or until the fuel runs out."""
        clock, status = walk.clock, memory.values.status
        steps, state, action, exploring = (
            clock.steps,
            whole(clock.state),
            whole(clock.action),
            clock.exploring,
        )
        length, earned = clock.episode_steps, clock.episode_return
        large = len(world.reward) > _OUTCOMES_IN_CACHE
        while steps < last_step and status.fuel > 0:
            state = natural(state)
            if probe is not None:
                action, exploring = cued_action(probe, memory, steps, state, action, exploring)
            if action == NOTHING:
                action, exploring = act(memory, settings, state)
            action = natural(action)
            row, reward = sample(world, walk.stream, state, action)
            next_state, terminated = whole(world.next_state[row]), bool(world.terminated[row])
            if large:
                fetch_ahead(world, walk, memory.values, state, next_state)
            walk.visits[state] += 1
            walk.trail[steps & (TRAIL - 1)] = row + EXPLORED * exploring
            length, earned = length + 1, earned + reward
            truncated = length >= settings.max_steps and not terminated

            next_action, next_exploring = NOTHING, False
            if looks_ahead and not terminated:
                if probe is not None:
                    next_action, next_exploring = cued_next_action(
                        probe, memory, steps, next_state, truncated
                    )
                if next_action == NOTHING:
                    next_action, next_exploring = act(memory, settings, next_state)
            t = Transition(state, action, reward, next_state, next_action, terminated, truncated)
            if probe is not None and next_action == WAIT:
                clock.waiting_state, clock.waiting_action, clock.waiting_reward = state, action, reward
                clock.waiting, next_action = True, NOTHING
            else:
                learn(memory, settings, t, tape)
            steps += 1
            if tape is not None and probe is not None:
                after_step(probe, tape, memory, settings, t, steps, clock.episodes, world, row, exploring)

            state, action, exploring = next_state, next_action, next_exploring
            if terminated or truncated:
                count_episode(walk, ledger, length, earned)
                memory.now.epsilon *= settings.epsilon_decay
                begin_episode(world.starts, walk, memory)
                state, action, exploring, length, earned = whole(clock.state), NOTHING, False, 0, 0.0
                if clock.episodes >= last_episode:
                    break
        clock.steps, clock.state, clock.action, clock.exploring = steps, state, action, exploring
        clock.episode_steps, clock.episode_return = length, earned

    return loop if is_kernel(learn) else attended(loop)
