"""What there is to say about an agent: its rule, what it needs, and how to present it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from tdsim.agents.memory import Memory, Parameters, Transition, Values
from tdsim.agents.policy import choose
from tdsim.core.settings import SPECS, Settings
from tdsim.core.tape import Tape

PREDICTION = ("alpha", "gamma", "policy", "epsilon", "init", "max_steps")
CONTROL = ("alpha", "gamma", "exploration", "epsilon", "epsilon_decay", "temperature", "init", "max_steps")
FEATURES = ("features", "feature_size", "tilings")


@dataclass(frozen=True, eq=False)
class Agent:
    name: str
    title: str
    family: str
    section: str  # of Sutton & Barto, 2nd edition
    summary: str
    learn: Callable[[Memory, Parameters, Transition, Tape | None], None]
    learns: Literal["q", "v"]
    # Whose values it converges to: the fixed policy's, its own exploring policy's, or the optimal one's.
    limit: Literal["policy", "behaviour", "optimal"]
    uses: tuple[str, ...]
    defaults: Mapping[str, Any] = field(default_factory=dict)  # also for settings that it fixes
    looks_ahead: bool = False  # A′ is chosen before the update
    has_traces: bool = False
    has_path: bool = False  # it keeps the episode's visits until it has updated them
    needs_episodes: bool = False
    averages: bool = True  # α may be 1/N
    sweeps: bool = False  # it backs up state after state from the true model, and does not act
    remark: str = ""  # what the inspector should add to explain its terms, if their roles do not
    # Builds `memory.own` from the number of states, the number of actions and the initial values.
    own: Callable[[int, int, Values], Any] | None = None
    own_policy: Callable[[Memory], Any] | None = None  # ActionSets, if its arrows are not just greedy
    act: Callable[[Memory, Parameters, int], tuple[int, bool]] = choose
    host: Callable[[Memory, Settings], Memory] | None = None  # puts a new object of a user's class in `own`

    def accepts(self, setting: str) -> bool:
        return setting in self.uses or setting == "seed"

    def can_average(self, features: str) -> bool:
        """Whether α may be 1/N with these features."""
        return self.averages and features == "table"

    def shown(self, settings: Settings) -> tuple[str, ...]:
        """The settings that matter, given the others."""
        softmax = settings.exploration == "softmax"
        matters = {
            "epsilon": settings.policy == "epsilon-greedy" if self.limit == "policy" else not softmax,
            "epsilon_decay": not softmax,
            "temperature": softmax,
            "feature_size": settings.features in ("aggregation", "tiles"),
            "tilings": settings.features == "tiles",
            "seed": not self.sweeps,
        }
        return tuple(name for name in SPECS if self.accepts(name) and matters.get(name, True))
