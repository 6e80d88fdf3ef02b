"""A lesson and its pages, as read from a file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from tdsim.agents.support.agent import Agent
from tdsim.core.settings import Settings
from tdsim.engine.choices import resolve_settings
from tdsim.lab.combinations import describe
from tdsim.world.level import Level
from tdsim.world.rules import LINE, LINES, Keys

Title = Annotated[str, Field(min_length=1, max_length=100, pattern=LINE)]
Section = Annotated[str, Field(max_length=40, pattern=LINE)]  # of Sutton & Barto, such as "6.1"
Words = Annotated[str, Field(max_length=5000, pattern=LINES)]

ChartKind = Literal["", "return", "steps", "reward", "total", "error", "delta", "rate", "weights", "start"]


class Question(Keys):
    """The keys of a page's [pages.question]."""

    ask: Annotated[Words, Field(min_length=1)]
    reason: Annotated[Words, Field(min_length=1)]
    # What happens once the reader has made a prediction.
    settings: dict[str, Any] = Field(default_factory=dict)
    moves: Words = ""
    steps: int | None = Field(default=None, ge=0, le=10**8)
    episodes: int | None = Field(default=None, ge=0, le=10**7)
    update: int | None = Field(default=None, ge=1)
    # What is predicted. Exactly one of these is given.
    number: str = Field(default="", pattern=LINE)
    cell: str = Field(default="", pattern=LINE)
    trend: str = Field(default="", pattern=LINE)
    highest: str = Field(default="", pattern=LINE)
    lowest: str = Field(default="", pattern=LINE)
    answer: int | None = Field(default=None, ge=1)
    # How it is asked and marked.
    choices: tuple[Title, ...] = Field(default=(), strict=False, max_length=6)
    agent: int = Field(default=1, ge=1)
    within: float | None = Field(default=None, ge=0)

    @property
    def quantity(self) -> str:
        """The name of the number that is read from the run, if one is."""
        return self.number or self.trend or self.highest or self.lowest

    @property
    def runs_on(self) -> bool:
        return bool(self.moves or self.steps or self.episodes)


class PageKeys(Keys):
    """The keys of one of the [[pages]]."""

    title: Title
    section: Section = ""
    text: Words
    look: Words = ""
    try_: Words = Field(default="", alias="try")
    outcome: Words = ""  # of what the reader is asked to try
    question: Question | None = None
    controls: tuple[str, ...] = Field(default=(), strict=False)
    # The scene.
    scene: str = Field(default="", pattern=LINE)  # a saved run or comparison, in place of most keys below
    level: str = Field(default="", pattern=LINE)
    legend: str = ""  # for a bare map
    agents: tuple[Any, ...] = Field(default=(), strict=False)
    settings: dict[str, Any] = Field(default_factory=dict)
    same_experience: bool = False
    # Where it pauses.
    moves: Words = ""
    steps: int | None = Field(default=None, ge=0, le=10**8)
    episodes: int | None = Field(default=None, ge=0, le=10**7)
    update: int | None = Field(default=None, ge=1)
    play: bool = False
    speed: int = Field(default=8, ge=1, le=10**6)
    # What is on show.
    overlays: str = ""
    inspector: Literal[False, True, "backup"] = False
    chart: ChartKind = ""
    cell: tuple[int, ...] = Field(default=(), strict=False)
    difference: bool = False
    average: int = Field(default=0, ge=0, le=10_000)
    spread: int = Field(default=0, ge=0, le=10_000)
    map: Literal["", "methods", "updates"] = ""


class PageAgent(NamedTuple):
    """An agent on a page, with the settings that it has to itself."""

    agent: Agent
    own_settings: Mapping[str, Any]

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (self.agent.title, describe(self.own_settings))))


@dataclass(frozen=True, eq=False)
class Page:
    keys: PageKeys
    level: Level
    agents: tuple[PageAgent, ...]
    shared_settings: Mapping[str, Any]
    scene: Path | None = None

    def given_settings(self, entry: PageAgent, changes: Mapping[str, Any]) -> dict[str, Any]:
        """An agent's settings: its own, over what the reader changed, over the page's."""
        common = {
            name: value
            for name, value in {**self.shared_settings, **changes}.items()
            if entry.agent.accepts(name)
        }
        return {**common, **entry.own_settings}

    def settings(self, entry: PageAgent, changes: Mapping[str, Any]) -> Settings:
        """Those, over the level's and the agent's defaults. It raises if they do not suit each other."""
        return resolve_settings(self.level, entry.agent, self.given_settings(entry, changes))

    def controlled_agent(self, control: str) -> PageAgent | None:
        """The first agent that a control has an effect on."""
        return next(
            (p for p in self.agents if p.agent.accepts(control) and control not in p.own_settings), None
        )

    def update_shown(self, question: Question | None) -> int | None:
        """Which of the last step's updates is on show, from 1, after any question. None is the last."""
        if question and (question.update or question.runs_on):
            return question.update
        return self.keys.update


@dataclass(frozen=True, eq=False)
class Lesson:
    title: str
    summary: str
    section: str
    pages: tuple[Page, ...]
    path: Path
