"""The verdict on one recording's updates, with the evidence for it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tdsim.agents.support.agent import Agent
from tdsim.core.arrays import Floats
from tdsim.user_code.check.equation import worked_update
from tdsim.user_code.check.identify import Identity, identify
from tdsim.user_code.check.reading import compared_tables
from tdsim.user_code.check.report import Difference, Finding, Report, Verdict
from tdsim.user_code.check.search import uses_epsilon
from tdsim.user_code.check.stated import stated_values
from tdsim.user_code.check.wording import SYMBOLS, in_words, listed
from tdsim.user_code.recording.recording import Recording
from tdsim.user_code.recording.tables import UNLIKELY_NAME, has_likely_name
from tdsim.views.numbers import counted, general

_ENDING_NOTES = {
    "truncation-as-termination": "A time limit is treated as an ending, so earlier states are misjudged. "
    "Where an episode is only cut short, add the value of its last state.",
    "updates-lost": "When an episode is cut short, the updates that are still waiting are never made.",
}
_MOST_DIFFERENCES = 1000
_RATIO = re.compile(r"W|(?i:rho|ρ|.*importance.*|is_?(ratio|weight))")


def judge_updates(
    recording: Recording,
    agent: Agent | None,
    stated: Mapping[str, Sequence[Any]] | None,
    fixed: Mapping[str, Any],
    chances: Floats | None = None,
) -> tuple[Report, Identity | None]:
    """The report has no name yet, and its summary gives no settings."""

    def report(verdict: Verdict, summary: str, *findings: Finding) -> Report:
        return Report("", agent.name if agent else None, verdict, summary, findings=list(findings))

    if recording.problem:
        return report("unchecked", recording.problem), None
    if not recording.table_name:
        text = "No table was found that changes with the moves. Name it: tdsim.record(env, table=...)."
        return report("unchecked", "", Finding("no-table", text)), None
    if agent and agent.learns != recording.learns:
        wanted, kept = (
            f"a value for each state{' and action' * (x.learns == 'q')}" for x in (agent, recording)
        )
        text = f"{agent.title} keeps {wanted}, but {recording.table_name} holds {kept}."
        return report("unchecked", "", Finding("no-table", text)), None
    if agent and len(compared_tables(agent)) > 1 and not recording.second:
        text = f"{agent.title} learns in two tables, but only {recording.table_name} was found."
        return report("unchecked", "", Finding("no-table", text)), None
    if symptom := _table_symptom(recording):
        return report("wrong", "Its table cannot hold what it learns.", symptom), None
    identity = identify(recording, agent, stated, fixed, chances)
    if not identity.agent:
        unrewarded = "" if recording.moves["reward"].any() else " It never saw a reward."
        made = f"made too few updates in {counted(recording.steps, 'move')} to tell one rule from another"
        return report("unchecked", f"It {made}.{unrewarded}"), identity
    found = Report("", identity.agent.name, "right", "", _steps(identity), settings=identity.settings)
    if identity.exact:
        return replace(found, advice=list(_notes(identity))), identity
    findings = list(_findings(identity))
    if not identity.suspects:
        if agent and (other := identify(recording, None, stated, fixed, chances)).exact and other.agent:
            text = f"Its updates are those of {other.agent.title}, with {in_words(other.settings)}."
            findings = [replace(findings[0], mistake="other-rule", text=text)]
        elif doubt := _doubt(identity, named=agent is not None):
            unsure = [replace(findings[0], text="")] if "nearest" in doubt else []
            found = found if agent or unsure else replace(found, rule=None)
            return replace(found, verdict="unchecked", summary=doubt, findings=unsure, settings={}), identity
        elif identity.share < 0.3:  # the settings that come nearest mean little
            found = replace(found, settings={})
    return replace(found, verdict="wrong", findings=findings), identity


def _table_symptom(recording: Recording) -> Finding | None:
    """What is wrong with the table itself, whatever the rule."""
    name, changes, moves = recording.table_name, recording.changes, recording.moves
    last, rewarded = recording.table_at(recording.steps), np.count_nonzero(moves["reward"][:-1])
    is_values = has_likely_name(name) and np.ptp(recording.initial) == 0
    exact = all(stated_values(recording.variables, setting) == [1] for setting in ("alpha", "gamma"))
    if recording.whole_numbers and not exact and rewarded >= 5 and (is_values or len(changes)):
        return Finding("whole-numbers", f"{name} holds whole numbers, so updates are cut off. Use floats.")
    if not len(changes) and is_values and rewarded >= 5 and len(np.unique(moves["action"])) > 1:
        return Finding("never-learns", f"{name} never changes. Store each new value in it.")
    varied = len(changes) > 20 and last.shape[1] > 1 and len(np.unique(moves["state"])) > 2
    if varied and np.bincount(changes["step"]).max() >= len(last) and (last == last[0]).all():
        return Finding("shared-rows", f"All the rows of {name} are one list, as [[0] * 4] * n makes them.")
    return None


def _steps(identity: Identity) -> int:
    """A linear fit looks at every move. If all that it could not give were replayed, all were checked."""
    replay, search = identity.in_order, identity.search
    if identity.exact and replay.reading.memory == "none" and not replay.reading.free:
        replayed = [window.start for window in search.windows(replay.reading)]
        if np.isin(search.fitter.suspects, replayed).all():
            return int(search.evidence.training.sum())
    return replay.agreed


def _doubt(identity: Identity, named: bool) -> str:
    """Why updates that no known mistake explains may still be right."""
    evidence = identity.search.evidence
    recording, changes = evidence.recording, evidence.clear_changes
    assert identity.agent
    early, late = recording.variables, recording.later_variables
    if evidence.chances is None and any(map(_RATIO.fullmatch, late)):
        advice = (
            "Give its --policy and its --behaviour."
            if recording.learns == "v"
            else "tdsim has no such rule for Q."
        )
        return f"It seems to weight its updates by importance ratios. {advice}"
    changing = [
        stated_values(early, x)[:1] != stated_values(late, x)[:1] for x in ("alpha", "epsilon", "temperature")
    ]
    if (uses_epsilon(identity.agent) or not named) and (all(changing[:2]) or changing[2]):
        return "Its temperature, or both its α and its ε, change as it learns. tdsim cannot follow that here."
    visits = recording.episodes * np.int64(evidence.size) + evidence.pairs
    outside = ~np.isin(
        recording.episodes[changes["step"] - 1] * np.int64(evidence.size) + changes["index"], visits
    )
    plans = evidence.shape == "many" and outside.mean() > 0.1
    if plans and not (named and identity.agent.has_traces):
        return "It also updates moves of earlier episodes, as planning does. tdsim cannot follow that."
    if identity.share < 0.9 and UNLIKELY_NAME.search(recording.table_name.rpartition(".")[2]):
        return f"The only table that changes is {recording.table_name}, which may not hold its values."
    # One change a move, under the usual names, is meant as a one-step rule. All else may be another rule.
    meant = evidence.shape == "latest" and {"alpha", "gamma"} <= identity.search.stated.keys()
    if not (named or meant) and (identity.share < 0.3 or evidence.shape == "at ends"):
        return f"Its updates fit no rule that tdsim knows. The nearest is {identity.agent.title}."
    return ""


def _findings(identity: Identity) -> Iterator[Finding]:
    departure, evidence = identity.departure, identity.search.evidence
    recording, suspects = evidence.recording, identity.suspects
    assert identity.agent
    if len(suspects) == 1:
        which, count = "it" if len(suspects[0].mistakes) == 1 else "both", suspects[0].replay.agreed
        proof = f"\ntdsim tried {which} on {count:,} of your steps, and got your numbers every time."
        last = suspects[0].mistakes[-1]
        found = [
            Finding(x.name, f"Likely mistake: {x.text}" + proof * (x is last)) for x in suspects[0].mistakes
        ]
    elif suspects:
        texts = ["- " + " Also: ".join(x.text for x in suspect.mistakes) for suspect in suspects[:4]]
        found = [
            Finding(
                None, "\n".join(["Each of these gives your numbers, so the moves do not tell which:", *texts])
            )
        ]
    else:
        found = [Finding(None, "This is none of the usual mistakes. Compare your update with the equation.")]
    if departure:
        step, made = departure.move + 1, recording.moves[departure.move]
        where = f"step {step:,} on {recording.world.name!r}"
        where += (
            ", which ends its episode"
            if made["terminated"]
            else ", at the step limit" * bool(made["truncated"])
        )
        line = recording.line_at(step)
        where += f" (the move is made in {line.short})" if line else ""
        differences = [
            _difference(recording, i, step, x)
            for i, x in sorted(departure.expected.items())[:_MOST_DIFFERENCES]
        ]
        found[0] = replace(
            found[0],
            evidence=f"The first update that differs is for {where}. {identity.agent.title} does this:",
            level=recording.world.name,
            step=step,
            equation=worked_update(identity, step, departure.expected.keys()),
            differences=differences,
        )
    yield from found


def _difference(recording: Recording, index: int, step: int, expected: float) -> Difference:
    symbol = recording.table_name if recording.second else recording.learns.upper()
    if recording.second and index >= recording.initial.size:
        index, recording, symbol = index - recording.initial.size, recording.second, recording.second_table
    world, columns = recording.world, recording.initial.shape[1]
    state, action = index // columns, index % columns if columns > 1 else None
    name = f"{symbol} {world.state_name(state)}"
    name += "" if action is None else f" {world.action_name(action)}"
    before, found = recording.values_at(np.array(index), np.array([step - 1, step])).tolist()
    return Difference(name, state, action, before, float(expected), found)


def _notes(identity: Identity) -> Iterator[Finding]:
    assert identity.replay and identity.agent
    level, reading = identity.search.evidence.recording.world.name, identity.replay.reading
    for name, move in identity.replay.notes.items():
        yield Finding(name, _ENDING_NOTES[name], f"See step {move + 1:,}.", level, move + 1)
    if identity.alike:
        others = listed([agent.title for agent in identity.alike], "or")
        yield Finding(
            "rules-alike",
            f"These moves cannot tell {identity.agent.title} from {others}: each gives the same updates.",
        )
    changed = {(old, ended, new) for (_, _, old, _, ended), new in reading.rewards.items() if new != old}
    if changed:
        parts = [
            f"{general(new)} for {general(old)}" + " at an ending" * ended
            for old, ended, new in sorted(changed)
        ]
        parts = parts if len(parts) <= 4 else [*parts[:3], f"{len(parts) - 3} more"]
        yield Finding("rewards-changed", f"It learns from rewards of its own: {listed(parts)}.")


def ignored_settings(found: Mapping[str, Any], given: Mapping[str, Any]) -> Finding | None:
    others = [
        f"{SYMBOLS.get(name, name)} = {value}"
        for name, value in given.items()
        if name in found and (found[name] != value or f"{name}_final" in found)
    ]
    used = in_words({name: x for name, x in found.items() if given.get(name.removesuffix("_final"), x) != x})
    return Finding("setting-ignored", f"It was given {listed(others)}, but uses {used}.") if others else None
