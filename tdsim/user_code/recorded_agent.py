"""Opening a recording as a Simulation, which can be stepped, rewound, inspected and saved as any run is."""

import os
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from tdsim.agents.support.agent import Family
from tdsim.agents.support.policy import FIXED_POLICY
from tdsim.agents.support.values import ACTION_VALUES, LARGEST, STATE_VALUES
from tdsim.core.arrays import Array, Flags, row_max
from tdsim.core.errors import AgentError, SettingError
from tdsim.core.tape import Source
from tdsim.engine.recorded import RecordedAgent, RecordedMove, RecordedRun, RuleComparison
from tdsim.engine.replay import replay_changes
from tdsim.engine.simulation import Simulation
from tdsim.engine.step_log import LoggedChange, LoggedStep, StepLog
from tdsim.user_code.check.equation import rules_step
from tdsim.user_code.check.identify import Identity, identify
from tdsim.user_code.check.stated import stated_values
from tdsim.user_code.recorded_level import level_of
from tdsim.user_code.recording.recording import Recording
from tdsim.user_code.running.process import run_program
from tdsim.world.tables import read_table


def simulation_of(recording: Recording) -> Simulation:
    """It stands at the first update that departs from the rule, or else at the start."""
    agent = recorded_agent(recording)
    sim = Simulation(agent.level, agent, **agent.defaults)
    sim.seek(agent.first_difference or 0)
    return sim


def record_program(
    path: str | os.PathLike[str], number: int | None = None, cancelled: Callable[[], bool] = lambda: False
) -> tuple[Simulation, list[str]]:
    """Run a script or a notebook. Return one of its recordings (from 1, or the last), and any remarks."""
    outcome, name = run_program(path, echo=True, cancelled=cancelled), Path(path).name
    count = len(outcome.recordings)
    if not count:
        advice = "Use gymnasium.make, or wrap your own world with env = tdsim.record(env)."
        raise AgentError(outcome.error or f"{name} made no moves that could be recorded. {advice}")
    if number is not None and not 1 <= number <= count:
        raise SettingError(
            f"{name} made {count} recording{'s' * (count > 1)}, so there is no number {number}."
        )
    news = [f"{name} did not reach its end. {outcome.error}"] * bool(outcome.error)
    if count > 1:
        news.append(f"This is training {number or count} of {count}. Choose another with --recording N.")
    return simulation_of(outcome.recordings[(number or count) - 1]), news


def saved_agent(arrays: Mapping[str, Array]) -> RecordedAgent:
    return recorded_agent(Recording.from_arrays(arrays))


def recorded_agent(recording: Recording) -> RecordedAgent:
    if not recording.steps:
        raise SettingError(recording.problem or "The recording holds no moves.")
    (level, rows), identity = level_of(recording), identify(recording)
    learned = ACTION_VALUES if recording.learns == "q" else STATE_VALUES
    initial = np.zeros((level.states, recording.initial.shape[1]))
    initial[: len(recording.initial)] = np.nan_to_num(recording.initial).clip(-LARGEST, LARGEST)
    stated = stated_values(recording.variables, "gamma")
    gamma = identity.settings.get("gamma", stated[0] if stated else None)
    settings: dict[str, Any] = {"gamma": 1.0 if gamma is None else min(max(gamma, 0), 1)}
    summary = (
        _verdict(identity) if recording.table_name else recording.problem or "No table of values was found."
    )
    if gamma is None and recording.table_name:
        summary += " Its γ is not known, so exact values are given for γ = 1."
    if learned is STATE_VALUES and (pi := _policy_shown(recording, level.states)) is not None:
        settings["policy"] = read_table("policy", pi, level, "policy")
    return RecordedAgent(
        name="recording",
        title=recording.program or "Your program",
        family=Family.USER,
        section="",
        summary=summary,
        learn=replay_changes,
        tables=(learned,),
        policy=learned if learned is ACTION_VALUES else FIXED_POLICY,
        converges_to="optimal" if learned is ACTION_VALUES else "policy",
        uses=("gamma", "policy"),
        defaults=settings,
        shows_values=bool(recording.table_name),
        run_class=RecordedRun,
        level=level,
        initial=initial.ravel(),
        moves=_moves(recording, rows),
        first_state=int(recording.moves["state"][0]),
        log=_log(recording),
        first_difference=identity.first_difference,
        compare=lru_cache(maxsize=4)(partial(_compare, recording, identity)),
        to_arrays=recording.to_arrays,
    )


def _verdict(identity: Identity) -> str:
    """The rule and, if the program departs from it, the mistake that the checker would name."""
    if identity.exact or not identity.agent:
        return identity.sentence
    if len(identity.suspects) == 1:
        cause = " ".join(f"Likely mistake: {each.text}" for each in identity.suspects[0].mistakes)
        cause = cause.replace("`", "")  # the window has no font for code
    elif identity.suspects:
        cause = "More than one mistake would give its numbers, and tdsim check lists them."
    else:
        cause = "None of the usual mistakes gives its numbers."
    step = identity.first_difference
    return f"{identity.sentence} {f'It first differs at step {step:,}. ' if step else ''}{cause}"


def _policy_shown(recording: Recording, states: int) -> Array | None:
    """How often it took each action in each state, unless that is just what the random policy would give."""
    actions = len(recording.world.actions)
    taken = np.zeros((states, actions))
    np.add.at(taken, (recording.moves["state"], recording.moves["action"]), 1)
    even = taken.mean(axis=1, keepdims=True)
    freedom = np.count_nonzero(even) * (actions - 1)
    if ((taken - even) ** 2 / even.clip(1e-9)).sum() <= freedom + 5 * np.sqrt(2 * freedom):  # a χ² test
        return None
    return np.where(even > 0, taken / actions / even.clip(1e-9), 1 / actions)


def _moves(recording: Recording, rows: Array) -> Array:
    made, moves = recording.moves, RecordedMove.many(recording.steps)
    moves["reward"], moves["row"], moves["terminated"] = made["reward"], rows, made["terminated"]
    moves["following"] = np.append(made["state"][1:], made["state"][0])
    # A program may also give up an episode, or put the agent somewhere else, without being told to.
    left_off = np.append((made["first"] | (made["state"] != np.roll(made["next_state"], 1)))[1:], False)
    moves["truncated"] = (made["truncated"] | left_off) & ~made["terminated"]
    return moves


def _log(recording: Recording) -> StepLog:
    """Each step's changes make one update, headed by the move's own value or else by the largest change."""
    moves, made, columns = recording.moves, recording.changes, recording.initial.shape[1]
    own = (moves["state"] * np.int64(columns) + moves["action"] % columns)[made["step"] - 1]
    if len(made) > np.count_nonzero(np.diff(recording.first_change)):
        made = made[np.lexsort((-np.abs(made["new"] - made["old"]), made["index"] != own, made["step"]))]
    steps, changes = LoggedStep.many(recording.steps), LoggedChange.many(len(made))
    changes["value"], changes["index"] = made["new"], made["index"]
    changes["source"] = Source.USER_LEARN * (np.diff(made["step"], prepend=0) > 0)
    steps["changes_end"], steps["action"] = recording.first_change[2:], moves["action"]
    steps["explored"] = columns > 1 and _explored(recording)
    log = StepLog()
    log.load({"0/steps": steps, "0/changes": changes})
    return log


def _explored(recording: Recording) -> Flags:
    """Sarsa chooses its action before the latest update, so one that was greedy by either table counts."""
    moves, columns, now = recording.moves, recording.initial.shape[1], np.arange(recording.steps)
    pairs = moves["state"][:, None] * np.int64(columns) + np.arange(columns)
    again = np.flatnonzero(moves["state"] == np.roll(moves["state"], 1))
    explored = np.ones(recording.steps, bool)
    for which, step in ((now, now), (again, (again - 1).clip(0))):
        q = recording.values_at(pairs[which], step[:, None])
        explored[which] &= q[np.arange(len(q)), moves["action"][which]] < row_max(q)
    return explored


def _compare(recording: Recording, identity: Identity, step: int) -> RuleComparison:
    line = recording.line_at(step)
    where = f"{line._replace(file=Path(line.file).name)}: {line.text.strip()}" if line else ""
    evidence = identity.search.evidence
    if not (identity.agent and evidence.training[step - 1]):
        return RuleComparison(where)
    expected, found = identity.redo(step), evidence.observed(step - 1)
    values = {}
    for index in dict.fromkeys([*expected, *found]):
        if index < recording.initial.size:
            before = evidence.value(index, step - 1)
            values[index] = before, expected.get(index, before), found.get(index, before)
    differing = [i for i, (_, want, got) in values.items() if not abs(want - got) <= evidence.tolerance(want)]
    return RuleComparison(where, identity.agent, rules_step(identity, step), values, tuple(differing))
