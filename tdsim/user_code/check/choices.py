"""A program's choices of action, beside the values by which each was made."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tdsim.core.arrays import Flags, Floats, Integers
from tdsim.user_code.check.evidence import RULED_OUT, Evidence
from tdsim.user_code.check.stated import stated_values

CHANCE = 1e-5
_MOST_CHOICES = 60_000
_ROUND = (1, 0.5, 0.1, 0.2, 0.3, 0.05, 0.01, 0, 0.15, 0.25, 0.4, 0.02, 0.6, 0.7, 0.8, 0.9, 0.03, 0.005, 0.001)


class PolicyFinding(NamedTuple):
    name: str
    text: str
    evidence: str
    wrong: bool  # if not, it is legal but harmful
    step: int  # that shows it


class Choices:
    """The moves of one training, beside the values by which each may have been chosen."""

    def __init__(self, evidence: Evidence, epsilon: float | None = None) -> None:
        """`epsilon` is the one that a class was given, if it read it."""
        self.recording = recording = evidence.recording
        moves = np.flatnonzero(evidence.training)
        if len(moves) > _MOST_CHOICES:
            moves = np.concatenate([moves[: _MOST_CHOICES // 2], moves[-_MOST_CHOICES // 2 :]])
        self.moves, made = moves, recording.moves[moves]
        self.states, self.actions, self.first = made["state"], made["action"], made["first"]
        index = self.states[:, None] * np.int64(evidence.columns) + np.arange(evidence.columns)
        # Sarsa chooses before the update of the move before, and some programs just after it.
        rows = [evidence.rows(self.states, np.maximum(moves - back, 0)) for back in (0, 1)]
        self.allowed: Flags = ~np.isin(index, recording.masked) & (rows[0] > RULED_OUT)
        self.allowed[self.taken] = True
        self.rows, before = (np.where(self.allowed, x, RULED_OUT) for x in rows)
        self.greedy: Flags = self.rows == self.rows.max(axis=1, keepdims=True)
        self.clear: Flags = (self.greedy == (before == before.max(axis=1, keepdims=True))).all(axis=1)
        self.clear &= np.isfinite(self.rows).all(axis=1) & ~np.isin(
            self.states, recording.assumed // evidence.columns
        )
        self.strayed: Flags = ~self.greedy[self.taken]
        self.others: Floats = 1 - self.greedy.sum(axis=1) / self.allowed.sum(axis=1)
        early, late = (stated_values(x, "epsilon") for x in (recording.variables, recording.later_variables))
        self.stated = late[:1] + [x for x in [epsilon] if x is not None and not late]
        self.steady = bool(self.stated) and early[:1] == late[:1]
        self.is_tested = (~evidence.training).sum() > 5
        self.learns_at_ends = bool(len(evidence.changes)) and evidence.shape == "at ends"
        self.softmax = bool(stated_values(recording.later_variables, "temperature"))

    @property
    def taken(self) -> tuple[Integers, Integers]:
        return np.arange(len(self.actions)), self.actions

    @cached_property
    def late(self) -> Flags:
        return np.asarray(self.clear & (self.others > 0) & (self.moves >= self.moves[-1:].sum() / 2))

    @cached_property
    def fixed_ties(self) -> PolicyFinding | None:
        ties = self.clear & (self.greedy.sum(axis=1) > 1) & ~self.strayed
        greedy, actions = self.greedy[ties], self.actions[ties]
        chance = 1 / greedy.sum(axis=1)
        for which, picked in (
            ("first", greedy.argmax(axis=1)),
            ("last", greedy.shape[1] - 1 - greedy[:, ::-1].argmax(axis=1)),
        ):
            same = int((actions == picked).sum())
            if surprise(same, chance.sum(), len(actions)) > -math.log(CHANCE) and same > chance.sum():
                return PolicyFinding(
                    "fixed-ties",
                    "Ties are always broken the same way, as np.argmax and max do. "
                    "Choose among the best at random.",
                    f"Of {len(actions):,} choices between equally good actions, {same:,} took the {which}. "
                    f"Chance would give about {chance.sum():,.0f}. Exploring moves are counted too.",
                    False,
                    int(self.moves[ties][0]) + 1,
                )
        return None

    def exploring(self) -> tuple[Flags, Floats]:
        """Which clear choices were surely exploratory, and each one's chance of that at ε = 1."""
        strayed, others = self.strayed, self.others
        if self.fixed_ties and "first" in self.fixed_ties.evidence:
            strayed, others = self.actions != self.greedy.argmax(axis=1), 1 - 1 / self.allowed.sum(axis=1)
        usable = self.clear & (others > 0)
        return strayed[usable], others[usable]

    def epsilon(self) -> dict[str, float]:
        """An estimate, with `epsilon_final` if it changes. It is empty if the choices say too little."""
        strayed, others = self.exploring()
        if len(others) < 150 or self.softmax or not self._explores_blindly():
            return {}
        named = [x for variables in (self.recording.variables, self.recording.later_variables)
                 for x in stated_values(variables, "epsilon", bounds=True) if x == round(x, 3)]  # fmt: skip

        def estimate(part: slice) -> tuple[float, float]:
            count, chances = strayed[part].sum(), others[part].sum()
            return count / chances, math.sqrt((count + 1) * (1 - count / (len(others[part]) + 1))) / chances

        def rounded(value: float, error: float) -> float:
            near = [
                x
                for x in (*named, *self.stated, *_ROUND)
                if abs(x - value) <= 2.5 * error and x == round(x, 3)
            ]
            return float(near[0]) if near else min(1.0, float(f"{value:.2g}"))

        count = len(others)
        last, opening = estimate(slice(-max(count // 12, 100), None)), estimate(slice(100))
        halves = estimate(slice(count // 3)), estimate(slice(-count // 3, None))
        if all(abs(a[0] - b[0]) < 4.5 * math.hypot(a[1], b[1]) for a, b in (halves, (opening, halves[1]))):
            return {"epsilon": rounded(*estimate(slice(None)))}
        first, final = rounded(*opening), rounded(*last)
        # Its first choices may all have been between equal actions, which tell nothing.
        named_first = stated_values(self.recording.variables, "epsilon")[:1]
        if named_first and not self.steady and named_first[0] > first:
            first = named_first[0]
        return (
            {"epsilon": first, "epsilon_final": final}
            if final < first
            else {"epsilon": final}
            if final == first
            else {}
        )

    def _explores_blindly(self) -> bool:
        """Whether better actions are explored no more than worse ones, as with ε and unlike with softmax."""
        strays = self.clear & self.strayed
        rivals, rows, chosen = (
            (self.allowed & ~self.greedy)[strays],
            self.rows[strays],
            self.rows[self.taken][strays],
        )
        leads = (np.sign(chosen[:, None] - rows) * rivals).sum(axis=1)
        return bool(leads.sum() <= 4 * np.sqrt(np.square(leads).sum()))


def surprise(count: float, expected: float, trials: int) -> float:
    """−log of Chernoff's bound on the chance of a count so far from the expected one."""
    pairs = ((count, expected), (trials - count, trials - expected))
    return sum(seen * math.log(seen / max(due, 1e-300)) for seen, due in pairs if seen > 0)


def too_many(flags: Flags, chances: Floats) -> bool:
    count, expected = flags.sum(), chances.sum()
    return bool(count > expected and surprise(count, expected, len(flags)) > -math.log(CHANCE))
