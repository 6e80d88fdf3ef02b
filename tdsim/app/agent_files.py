"""Users' agent files in the window: which have been opened, and when one has been saved again."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from tdsim.agents.agent import Agent
from tdsim.app.file_watch import FileWatch
from tdsim.engine.own.agent import OwnAgent

# For the agent menu: "path:Class" -> the agent, for those that have run since the window opened.
OPENED: dict[str, Agent] = {}


def file_of(agent: Agent) -> Path | None:
    return agent.code.path if isinstance(agent, OwnAgent) else None


def full_name(agent: Agent) -> str:
    """What loads the agent afresh."""
    if isinstance(agent, OwnAgent) and agent.code.path:
        return f"{agent.code.path}:{agent.code.cls.__name__}"
    return agent.name


class Attempt(NamedTuple):
    """A file that the user has asked for, and that is tried again at each save until it loads."""

    watch: FileWatch
    choose: Callable[[str], object]


class AgentFiles:
    def __init__(self) -> None:
        self.attempt: Attempt | None = None
        self._watches: dict[Path, FileWatch] = {}

    def saved(self, agents: Iterable[Agent]) -> list[Path]:
        """Call each frame, with the agents that are running. Gives each of their files once for each save."""
        running = {full_name(agent): agent for agent in agents if file_of(agent)}
        OPENED.update(running)
        paths = {path for agent in running.values() if (path := file_of(agent))}
        self._watches = {path: self._watches.get(path) or FileWatch(path) for path in paths}
        if (attempt := self.attempt) and attempt.watch.changed() and attempt.watch.path not in paths:
            attempt.choose(str(attempt.watch.path))
        return [path for path, watch in self._watches.items() if watch.changed()]
