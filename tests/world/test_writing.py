from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdsim.world.builtin import builtin_path
from tdsim.world.level import Level, Stage
from tdsim.world.loading import builtin_levels, level_from_text, load_level
from tdsim.world.rules import ACTIONS, MAX_REWARD, Rules, make_tiles

NUMBERS = st.floats(-MAX_REWARD, MAX_REWARD)
WORDS = st.text(st.characters(exclude_categories=["Cc", "Cs"]) | st.sampled_from("'\"\\#"), max_size=8)
TILE = st.fixed_dictionaries(
    {},
    optional={"reward": NUMBERS, "label": WORDS, "start": st.booleans(), "send_to": st.sampled_from("S'x")},
)


@st.composite
def levels(draw):
    rows, columns = draw(st.integers(1, 3)), draw(st.integers(1, 4))
    tiles = make_tiles(draw(st.dictionaries(st.sampled_from("SG#.'\"\\,;=[é水"), TILE, max_size=4)))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    steps = sorted({0} | draw(st.sets(st.integers(1, 4))))
    stages = tuple(
        Stage(step, rng.integers(len(tiles), size=(rows, columns), dtype=np.uint16)) for step in steps
    )
    rules = {
        "name": WORDS,
        "description": WORDS.map("{0}\n{0}".format),
        "moves": st.sampled_from(list(ACTIONS)),
        "bump_reward": NUMBERS,
        "slip": st.floats(0, 1),
        "wind": st.tuples(*[st.integers(-3, 3)] * columns),
        "max_steps": st.integers(1, 99),
    }
    settings = {"agent": st.just("sarsa"), "lam": st.floats(0, 1), "alpha": st.just("1/n")}
    rules, settings = (draw(st.fixed_dictionaries({}, optional=keys)) for keys in (rules, settings))
    return Level(stages, Rules(**rules), tiles, settings)


def meaning(level):
    maps = [(step, level.at(step).per_cell("character").tolist()) for step, _ in level.stages]
    return maps, level.rules, set(level.tiles), level.settings


COMMENTED = '''\
# Week 3: it's the "hard" one.
format = 1
slip = 0   # try 0.2
description = """
Two lines, with \'\'\' inside."""
map = \'\'\'
S.C
\'\'\'  # the map

# Falling hurts.
[tiles.C]
reward = -1e2  # a lot

[settings]
lambda = 0.5  # halfway

# Later on.
[[changes]]
step = 3
map = \'\'\'
SC.
\'\'\'
'''
INLINE = "tiles = { S = { reward = 1 }, x = {} }\nsettings.gamma = 1\n"
INLINE += "changes = [{ step = 2, map = 'Sx' }]\nmap = 'SG'"
SCATTERED = "map = 'SG'\n[tiles.S]\nreward = 1\n[settings]\nlambda = 1\n[tiles.G]\nlabel = 'end'"


@given(levels(), levels().map(Level.to_text) | st.sampled_from(["", COMMENTED, INLINE, SCATTERED]))
def test_save_then_load_is_the_identity_whatever_the_file_held(level, source):
    assert meaning(level_from_text(replace(level, source=source).to_text(), unfinished=True)) == meaning(
        level
    )


@pytest.mark.parametrize("name", builtin_levels())
def test_an_untouched_level_is_written_back_as_it_was(name):
    assert load_level(name).to_text() == builtin_path(name).read_text(encoding="utf-8")


def test_new_keys_do_not_come_between_a_table_and_its_comment():
    level = level_from_text("map = 'SG'\n\n# Goal.\n[tiles.G]\n\n# Ours.\n[settings]  # few\nn = 2\n")
    edited = replace(level, rules=Rules(slip=0.5), tiles=make_tiles({"G": {"reward": 3}, "x": {}}))
    assert edited.to_text().endswith(
        "slip = 0.5\n\n# Goal.\n[tiles.G]\nreward = 3\n\n[tiles.x]\n\n# Ours.\n[settings]  # few\nn = 2\n"
    )


def test_an_edit_changes_only_its_own_values():
    level = level_from_text(COMMENTED)
    stages = (Stage(0, level.cells[:, ::-1]), level.stages[1])
    edited = replace(
        level, stages=stages, rules=level.rules.model_copy(update={"slip": 0.25}), settings={"lam": 0.9}
    )
    expected = COMMENTED.replace("S.C", "C.S").replace("slip = 0 ", "slip = 0.25 ").replace("= 0.5", "= 0.9")
    assert edited.to_text() == expected
