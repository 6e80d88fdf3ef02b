"""A user's class as an `Agent`. Its `act` and `learn` are not kernels, so its loop is never compiled."""

import os
from dataclasses import dataclass
from functools import partial

import numpy as np

from tdsim.agents.agent import FEATURES, Agent
from tdsim.agents.catalogue import AGENTS
from tdsim.agents.memory import Memory
from tdsim.core.settings import SPECS, Settings, make_settings
from tdsim.engine.own.code import Code, load_code
from tdsim.engine.own.host import Host, Hosted, act, learn
from tdsim.world.level import Level

FAMILY = "Your own"
_ALWAYS_TAKEN = ("alpha", "gamma", "epsilon", "init", "max_steps")  # others only if its code names them


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnAgent(Agent):
    code: Code
    tables: tuple[str, ...]  # which of q, v and traces it keeps

    def shown(self, settings: Settings) -> tuple[str, ...]:
        wanted = {*self.code.words, "gamma", "max_steps", "seed"}
        return tuple(name for name in SPECS if name in wanted and self.accepts(name))


def own_agent(level: Level, agent: type | str | os.PathLike[str]) -> OwnAgent:
    """Load a class, and make one object of it to see which tables it keeps."""
    code = load_code(agent)
    trial = Host(code, level.cells.size, len(level.actions), make_settings())
    uses = (code.words | {*_ALWAYS_TAKEN}) - {*FEATURES, "seed"}
    title = code.cls.__name__
    return OwnAgent(
        code=code,
        tables=tuple(trial.tables),
        name=code.name,
        title=f"Your {title}" if any(title == known.title for known in AGENTS.values()) else title,
        family=FAMILY,
        section="",
        summary=(code.cls.__doc__ or "").strip().partition("\n")[0] or f"Your own agent, {code.name}.",
        learn=learn,
        act=act,
        learns="v" if trial.learns_v else "q",
        limit="policy" if trial.learns_v else "optimal",
        uses=tuple(name for name in SPECS if name in uses),
        has_traces="traces" in trial.tables,
        averages=False,
        host=partial(_with_host, code, "traces" in trial.tables, trial.learns_v),
    )


def _with_host(code: Code, traces: bool, learns_v: bool, memory: Memory, settings: Settings) -> Memory:
    values = memory.values
    states = len(values.w) // len(values.columns)
    host = Host(code, states, len(memory.actions), settings)
    host.learns_v = learns_v
    v = np.zeros(states if "v" in host.tables and not learns_v else 0)
    memory = memory._replace(own=Hosted(host, np.zeros(len(values.w) if traces else 0), v))
    host.show(memory)
    return memory
