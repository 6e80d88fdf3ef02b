"""The forward view (§12.1-12.4): targets that average the n-step returns."""

from typing import NamedTuple

from tdsim.agents.agent import FEATURES, PREDICTION, Agent
from tdsim.agents.memory import Memory, Parameters, Transition, Values, ends, spend
from tdsim.agents.path import at, due, horizon, lambda_return, n_step_return, remember
from tdsim.agents.values import active, assign, gradient, move_toward, value
from tdsim.core.arrays import Array
from tdsim.core.kernel import kernel
from tdsim.core.record import NOTHING, Record
from tdsim.core.tape import Source, Tape, close_update, mark_source, room

FAMILY = "λ-return"


@kernel
def _update_oldest(memory: Memory, settings: Parameters, stop: int, t: Transition, tape: Tape | None) -> None:
    start = memory.now.first
    if settings.lam == 1.0:
        # All the weight is on the longest return, which costs nothing to find however long the episode.
        target = n_step_return(memory, settings, start, stop, t, tape)
    else:
        target = lambda_return(memory, settings, start, stop, t, False, tape)
    move_toward(memory.values, settings, at(memory.path, start).state, NOTHING, target, tape)
    memory.now.first += 1


@kernel
def offline(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """The offline λ-return (§12.1): at the episode's end, in time order, move each V(Sₜ) toward G(λ).

    Each target reads the weights as they then stand; only so does λ = 0 give TD(0).
    """
    remember(memory, settings, t)
    while ends(t) and memory.now.first < memory.now.last:
        _update_oldest(memory, settings, memory.now.last, t, tape)


@kernel
def truncated(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """The truncated λ-return (§12.3): n steps late, move V(Sₜ) toward (1−λ) Σ_{k<n} λᵏ⁻¹G(k) + λⁿ⁻¹G(n)."""
    remember(memory, settings, t)
    while due(memory, settings.n, t):
        _update_oldest(memory, settings, horizon(memory, settings.n), t, tape)


class Saved(Record):
    """A weight as an episode found it."""

    episode: int
    w: float
    count: int


class FirstWeights(NamedTuple):
    saved: Array


def none_saved(states: int, actions: int, values: Values) -> FirstWeights:
    return FirstWeights(Saved.many(len(values.w)))


@kernel
def online(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """The online λ-return (§12.4): after each step, redo the episode's updates from its first weights.

    The λ-returns are truncated at the present, and bootstrap on the value each state had when reached.
    """
    remember(memory, settings, t)
    present = memory.now.last
    target = 0.0 if t.terminated else value(memory.values, t.next_state, NOTHING)
    at(memory.path, present).value = target
    for time in range(present - 1, -1, -1):
        visit, reached = at(memory.path, time), at(memory.path, time + 1)
        target = visit.reward + settings.gamma * (
            (1.0 - settings.lam) * reached.value + settings.lam * target
        )
        visit.rewards = target

    _restore_first_weights(memory, tape)
    for time in range(present):
        visit = at(memory.path, time)
        if room(tape) > 0:
            # The recursion above never forms the n-step returns, so write out as many as the tape holds.
            lambda_return(memory, settings, time, min(present, time + room(tape)), t, True, tape)
        move_toward(memory.values, settings, visit.state, NOTHING, visit.rewards, tape)
    spend(memory.values, 4 * present)


@kernel
def _restore_first_weights(memory: Memory, tape: Tape | None) -> None:
    values, first_state = memory.values, at(memory.path, 0).state
    old = value(values, first_state, NOTHING)
    for time in range(memory.now.last):
        for k in range(active(values.features)):
            i, _ = gradient(values, at(memory.path, time).state, NOTHING, k)
            saved = memory.own.saved[i]
            if saved.episode != memory.now.episode:
                saved.episode, saved.w, saved.count = memory.now.episode, values.w[i], values.counts[i]
            values.counts[i] = saved.count
            if values.w[i] != saved.w:
                assign(values, i, saved.w, 0.0, 0.0, 0.0, tape)
    if memory.now.last > 1:
        close_update(tape, first_state, NOTHING, old, 0.0, 0.0, 0.0, value(values, first_state, NOTHING))
        mark_source(tape, Source.RESTORED)


OFFLINE = Agent(
    name="offline-lambda-return",
    title="Offline λ-return",
    family=FAMILY,
    section="12.1",
    summary="Averages all the n-step returns, once the episode is over.",
    learn=offline,
    learns="v",
    limit="policy",
    uses=(*PREDICTION, *FEATURES, "lam"),
    has_path=True,
    needs_episodes=True,
)
TRUNCATED = Agent(
    name="truncated-lambda-return",
    title="Truncated λ-return",
    family=FAMILY,
    section="12.3",
    summary="Averages the first n returns, so it waits only n steps.",
    learn=truncated,
    learns="v",
    limit="policy",
    uses=(*PREDICTION, *FEATURES, "lam", "n"),
    has_path=True,
)
ONLINE = Agent(
    name="online-lambda-return",
    title="Online λ-return",
    family=FAMILY,
    section="12.4",
    summary="Redoes the whole episode's updates after every step.",
    learn=online,
    learns="v",
    limit="policy",
    uses=(*PREDICTION, *FEATURES, "lam"),
    has_path=True,
    needs_episodes=True,
    remark="Each return bootstraps on the value that its last state had when it was reached.",
    own=none_saved,
)
