"""What a rule is handed: the agent's memory, its settings as numbers, and one transition."""

from typing import Any, NamedTuple

from tdsim.core.arrays import Array, Floats, Integers
from tdsim.core.kernel import kernel
from tdsim.core.outcomes import Outcomes
from tdsim.core.record import Action, Record, State
from tdsim.core.streams import Stream


class Transition(NamedTuple):
    """S, A, R, S′ and, for a rule that looks ahead, A′."""

    state: int
    action: int
    reward: float
    next_state: int
    next_action: int
    terminated: bool
    truncated: bool


class Parameters(Record):
    """`Settings` in the form that kernels read."""

    alpha: float
    averaging: bool  # α = 1/N
    gamma: float
    lam: float
    replacing: bool
    n: int
    sigma: float
    first_visit: bool
    off_policy: bool  # the target policy has its own ε
    target_epsilon: float
    planning_steps: int
    kappa: float
    theta: float
    two_array: bool
    softmax: bool
    temperature: float
    epsilon_decay: float
    max_steps: int


class Status(Record):
    """How a rule tells the loop to hand control back after this step."""

    fuel: int  # work left; spent by rules that do much in a step, and emptied by a buffer that must grow
    diverged: bool


class Features(NamedTuple):
    """Each state's active features and their values, both (states, active)."""

    number: Integers
    x: Floats


class Values(NamedTuple):
    """V or Q, linear in the weights `w`. With no features it is a table, and `w` holds the values."""

    w: Floats  # (features × columns,)
    counts: Integers  # visits to each weight, for α = 1/N
    columns: tuple[int, ...]  # one per action for Q, one for V; a tuple's length is known when compiling
    features: Features | None
    status: Status


class Traces(NamedTuple):
    """The weights whose trace is alive; the first `now.traced` entries count."""

    weight: Integers
    z: Floats


class Visit(Record):
    """One time step of an episode, kept until its update is made."""

    state: State
    action: Action
    reward: float  # the one that followed
    value: float  # the state's, when it was reached (online λ-return)
    rewards: float  # discounted, from here to the episode's end
    discount: float  # γ to the power of the moves left


class Now(Record):
    epsilon: float
    episode: int  # a number that no earlier episode had
    traced: int
    first: int  # the oldest time in the path that is still needed
    last: int  # the present time in the episode
    v_old: float


class Memory(NamedTuple):
    """All that an agent knows. Parts that it does not use are None."""

    values: Values
    now: Now
    actions: tuple[int, ...]
    choice: Stream
    planning: Stream
    policy: Integers | None  # a prediction agent's fixed greedy actions, an ActionSet per state
    traces: Traces | None
    path: Array | None  # a ring of Visits
    model: Outcomes | None  # the true one, for dynamic programming
    own: Any  # whatever else the rule declares


@kernel
def ends(t: Transition) -> bool:
    return t.terminated or t.truncated


@kernel
def spend(values: Values, work: int) -> None:
    """Own up to a step that did much work, so that a slow method cannot hold the loop for long."""
    values.status.fuel -= work


@kernel
def forget_episode(memory: Memory) -> None:
    """Clear traces and the path: nothing of one episode reaches into the next."""
    now = memory.now
    now.traced, now.first, now.last, now.v_old = 0, 0, 0, 0.0
    now.episode += 1
