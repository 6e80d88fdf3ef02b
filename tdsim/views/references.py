"""The exact values that results are measured against, and words that say which they are."""

import math
from collections.abc import Sequence
from functools import lru_cache

from tdsim.agents.support.agent import Agent
from tdsim.agents.support.shaping import is_shaped
from tdsim.core.errors import TdsimError
from tdsim.core.setting_table import UNNAMED
from tdsim.core.settings import Settings, format_setting
from tdsim.engine.truth import limit_of
from tdsim.world.level import Level

LARGE_LEVEL = 250_000  # cells: beyond this, nothing is solved or kept unless the user asks for it
_NAMES = {
    "optimal": "optimal {letter}",
    "random": "random-policy {letter}",
    "epsilon-greedy": "ε-greedy {letter} (ε = {amount})",
    "best-epsilon-greedy": "best ε-greedy {letter} (ε = {amount})",
    "own policy": "{letter} of its own present policy",
    "softmax": "softmax {letter} (temperature {amount})",
}
_MOST_LISTED = 4


@lru_cache(maxsize=2)
def best_return(level: Level) -> float:
    """The optimal undiscounted return, or NaN. Returns are charted undiscounted, whatever the agent's γ."""
    from tdsim.world.solver import solve

    try:
        return solve(level, 1.0).start_value if level.episodic and level.states <= LARGE_LEVEL else math.nan
    except TdsimError:
        return math.nan


def discounting(gamma: float) -> str:
    """What to say beside a return, so that one kind is not compared with the other."""
    return "undiscounted" if gamma == 1 else f"discounted by γ = {format_setting(gamma)}"


def reference_name(agent: Agent, settings: Settings) -> str:
    """Such as "optimal q" or "best ε-greedy q (ε = 0.1)"."""
    policy, amount = limit_of(agent, settings)
    if not isinstance(policy, str):
        return f"given-policy {agent.learns}" + (f" ({policy})" if policy.label != UNNAMED else "")
    return _NAMES[policy].format(letter=agent.learns, amount=format_setting(amount)) + " − Φ" * is_shaped(
        settings
    )


def reference_names(learners: Sequence[tuple[Agent, Settings]]) -> list[str]:
    """A name for each learner's reference, with its γ if they do not all share one."""
    several = len({settings.gamma for _, settings in learners}) > 1
    return [
        reference_name(agent, settings) + (f" at γ = {format_setting(settings.gamma)}" if several else "")
        for agent, settings in learners
    ]


def reference_note(names: Sequence[str], references: Sequence[str]) -> str:
    """A line for an error chart. If the named curves have different references, it says which has which."""
    users: dict[str, dict[str, None]] = {}
    for name, reference in zip(names, references, strict=True):
        users.setdefault(reference, {})[name] = None
    if len(users) == 1:
        return f"Measured against the exact {references[0]}"
    if len(users) > _MOST_LISTED or sum(map(len, users.values())) > len(set(names)):
        return "Each is measured against the exact values for its own settings"
    parts = (f"{' and '.join(group)} against the {reference}" for reference, group in users.items())
    return f"Measured differently: {'; '.join(parts)}"
