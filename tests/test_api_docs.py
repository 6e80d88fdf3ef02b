"""The examples in the pages on the API and on users' own agents, run as a reader would run them."""

import re
import shlex
from pathlib import Path

import pytest

import tdsim
from tdsim.cli.main import main
from tdsim.user_code.check.mistakes import MISTAKES

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "agents.md",
        "api.md",
        "exports.md",
        "inspector.md",
        "notebooks.md",
        "your-agent.md",
        "your-program.md",
        "maps.md",
        "tables.md",
        "items.md",
        "gymnasium-levels.md",
        "sweeps.md",
    ],
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    if page == "notebooks.md":
        pytest.importorskip("pandas")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tdsim.ui.window.Window.run", lambda window: window.frame())
    monkeypatch.setattr("tdsim.ui.window.compile_in_background", lambda on=True: None)
    monkeypatch.setattr("sys.setswitchinterval", lambda seconds: None)
    names = {}
    for language, text in blocks(page):
        if file := re.match(r"# (\w+\.py)\n", text):
            Path(file[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, page, "exec"), names)
        for line in text.splitlines() if language == "sh" else ():
            with pytest.raises(SystemExit) as stop:
                main(shlex.split(line)[1:])
            assert stop.value.code == 0, line
    assert "tdsim" in names
    for name, function in names.items():
        if name.startswith("test_"):
            function()


def test_the_report_shown_is_the_one_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = dict(reversed(blocks("your-program.md")))
    Path("train.py").write_text(found["python"], encoding="utf-8")
    assert str(tdsim.check("train.py")) == found["text"].strip()


def test_every_mistake_is_listed():
    page = (DOCS / "verdicts.md").read_text(encoding="utf-8")
    assert [mistake.name for mistake in MISTAKES if f"`{mistake.name}`" not in page] == []
