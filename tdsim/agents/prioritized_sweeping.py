"""Prioritized sweeping (§8.4): planning that works backward from where values have changed."""

from typing import NamedTuple

from tdsim.agents.agent import CONTROL, Agent
from tdsim.agents.dyna import FAMILY, LastSeen, imagine, store
from tdsim.agents.memory import Memory, Parameters, Transition, Values, spend
from tdsim.agents.one_step import q_learning
from tdsim.agents.pair_queue import PairQueue, empty_queue, pop, push
from tdsim.agents.targets import best_next, reward
from tdsim.agents.values import entry, value
from tdsim.core.arrays import Array
from tdsim.core.kernel import kernel
from tdsim.core.record import NOTHING, Pair, Record
from tdsim.core.tape import Source, Tape, close_update, mark_source


class Link(Record):
    """The pairs that lead to a state form a chain: row `state` has its first, row `pair` the next."""

    first: Pair
    following: Pair
    linked: bool


class Sweeper(NamedTuple):
    pairs: Array
    links: Array
    queue: PairQueue


def empty_sweeper(states: int, actions: int, values: Values) -> Sweeper:
    links = Link.many(states * actions + 1)
    links["first"] = NOTHING
    return Sweeper(LastSeen.many(states * actions), links, empty_queue(states * actions))


@kernel
def prioritized_sweeping(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    """Queue the real move by its |δ|; then update the most urgent pairs, queueing what leads to each.

    The real move itself changes no value.
    """
    own, actions = memory.own, len(memory.actions)
    _observe(own, entry(memory.values, t.state, t.action), t)
    _consider(memory, settings, t, tape)
    mark_source(tape, Source.QUEUED)
    for _ in range(settings.planning_steps):
        if own.queue.length.pairs == 0:
            break
        pair = pop(own.queue)
        q_learning(memory, settings, imagine(own.pairs[pair], pair // actions, pair % actions), tape)
        mark_source(tape, Source.PLANNED)
        before = own.links[pair // actions].first
        while before != NOTHING:
            _consider(memory, settings, imagine(own.pairs[before], before // actions, before % actions), None)
            before = own.links[before].following
        spend(memory.values, 20)


@kernel
def _consider(memory: Memory, settings: Parameters, t: Transition, tape: Tape | None) -> None:
    old = value(memory.values, t.state, t.action)
    target = reward(t, tape) + best_next(memory.values, settings.gamma, t, tape)
    if abs(target - old) > settings.theta:
        push(memory.own.queue, entry(memory.values, t.state, t.action), abs(target - old))
    close_update(tape, t.state, t.action, old, target, target - old, 0.0, old)


@kernel
def _observe(own: Sweeper, pair: int, t: Transition) -> None:
    """Put a move in the model, and its pair in the chain of the state that it now leads to."""
    links, link, led_to = own.links, own.links[pair], own.pairs[pair].next_state
    if link.linked and led_to != t.next_state:
        before = links[led_to].first
        if before == pair:
            links[led_to].first = link.following
        else:
            while links[before].following != pair:
                before = links[before].following
            links[before].following = link.following
        link.linked = False
    if not link.linked:
        link.following, link.linked = links[t.next_state].first, True
        links[t.next_state].first = pair
    store(own.pairs[pair], t)


PRIORITIZED_SWEEPING = Agent(
    name="prioritized-sweeping",
    title="Prioritized sweeping",
    family=FAMILY,
    section="8.4",
    summary="Replays first the remembered moves that would change most.",
    learn=prioritized_sweeping,
    learns="q",
    limit="optimal",
    uses=(*CONTROL, "planning_steps", "theta"),
    own=empty_sweeper,
)
