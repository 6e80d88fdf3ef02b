"""Programs that are easy to misjudge. Each file's docstring says what it is."""

from pathlib import Path

import pytest

import tdsim
from tdsim.user_code.check.checker import check_all, make_request
from tdsim.user_code.running.outcome import Limits

CASES = Path(__file__).with_name("cases")


@pytest.mark.parametrize(
    ("name", "rule", "mistakes", "notes", "settings"),
    [
        ("zero_terminal_rows", "q-learning", [], [], {}),
        ("table_name", "q-learning", [], [], {}),
        ("quick_decay", "q-learning", [], ["fixed-ties", "epsilon-gone"], {}),
        ("best_starts_at_zero", "q-learning", ["not-greedy"], [], {}),
        ("expected_own_epsilon", "expected-sarsa", [], [], {"epsilon": 0.005}),
        ("mc_first_visit_by_state", "mc-control", ["first-visit-by-state"], [], {}),
        ("cliff_dict_sarsa", "sarsa", ["next-action-not-taken"], [], {"alpha": 0.4, "gamma": 0.9}),
        ("own_world", None, [], [], {"alpha": 0.3, "gamma": 0.9, "epsilon": 0.2}),
        ("lake_loop", None, [], ["fixed-ties"], {"gamma": 0.97, "epsilon": 1, "epsilon_final": 0.05}),
    ],
)
def test_a_case_is_judged_fairly(name, rule, mistakes, notes, settings):
    report = tdsim.check(CASES / f"{name}.py", rule)
    assert (report.passed, report.mistakes, report.notes) == (not mistakes, mistakes, notes), str(report)
    assert settings.items() <= report.settings.items()


def test_a_comment_that_names_tdsim_does_not_hide_the_programs_own_world(tmp_path):
    comment = "# For the course: check it with tdsim, and do not use gym.make(...).\n"
    (tmp_path / "mine.py").write_text(comment + (CASES / "own_world.py").read_text("utf-8"), "utf-8")
    assert tdsim.check(tmp_path / "mine.py").passed


def test_a_file_that_never_loads_is_stopped_at_its_line():
    (report,) = check_all(
        CASES / "endless_import.py", make_request("q-learning", False, {}), Limits(seconds=24)
    )
    assert report.verdict == "unchecked"
    assert "endless_import.py, line" in str(report)
    assert " is not " not in str(report)
