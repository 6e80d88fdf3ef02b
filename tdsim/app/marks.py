"""The marks on a timeline that several runs share."""

from collections.abc import Collection, Sequence

from tdsim.engine.reports import Mark
from tdsim.engine.simulation import Simulation


def shared_marks(sims: Sequence[Simulation], left_out: Collection[Mark]) -> list[Mark]:
    """In order. What befell them all is there once; anything else says whose it is."""
    each = [[mark for mark in sim.marks if mark not in left_out] for sim in sims]
    titles = [sim.agent.title for sim in sims]
    common = set(each[0]).intersection(*each[1:])
    marks = [mark for mark in each[0] if mark in common]
    for number, (own, title) in enumerate(zip(each, titles, strict=True), 1):
        name = f"{title} ({number})" if titles.count(title) > 1 else title
        marks += [mark._replace(text=f"{name}: {mark.text}") for mark in own if mark not in common]
    return sorted(marks, key=lambda mark: mark.step)
