"""Learning from another run's experience: its actions, replayed into the same world with the same seed."""

from contextlib import suppress

import numpy as np

from tdsim.core.arrays import Array
from tdsim.core.errors import AgentError
from tdsim.engine.player import Player
from tdsim.engine.probe import Cue
from tdsim.engine.recorder import Recorder

_READ_AHEAD = 64


class Script:
    """Cues for a follower, from a private replay of its leader."""

    def __init__(self, leader: Player) -> None:
        self._leader = leader
        self._moves = Recorder().moves
        self._first = self._rewrites = 0

    def __call__(self, first: int, count: int) -> Array:
        """Cues for `count` steps from `first`; fewer if the leader diverges on the way."""
        rewrites = len(self._leader.history.rewrites)
        held = rewrites == self._rewrites and self._first <= first <= self._first + len(self._moves)
        self._moves = self._moves[first - self._first :] if held else self._moves[:0]
        self._first, self._rewrites = first, rewrites
        # One move more than asked for, since the last one's A′ is the action of the next.
        if len(self._moves) <= count:
            recorder = Recorder(moves=count + _READ_AHEAD - len(self._moves))
            with suppress(AgentError):  # the leader reports its own fault, when it gets there
                self._leader.go(first + len(self._moves))
                self._leader.play(first + count + _READ_AHEAD, recorder=recorder)
            self._moves = np.concatenate([self._moves, recorder.moves], dtype=self._moves.dtype)
        moves, following = self._moves[:count], self._moves["action"][1 : count + 1]
        cues = Cue.many(len(moves))
        cues["action"], cues["next_action"] = moves["action"], np.maximum(moves["next_action"], -1)
        open_ended = np.flatnonzero(
            (moves["next_action"] < 0)[: len(following)] & ~moves["truncated"][: len(following)]
        )
        cues["next_action"][open_ended] = following[open_ended]
        return cues
