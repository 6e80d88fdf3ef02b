import numpy as np
import pytest

from tdsim import Simulation, TdsimError
from tdsim.app.charts.curves import KINDS
from tdsim.app.compare.comparison import Comparison
from tdsim.app.compare.spec import AgentConfig, ComparisonSpec
from tdsim.app.lessons.files import builtin_lessons
from tdsim.app.lessons.lesson import PageKeys
from tdsim.app.lessons.loading import load_lesson
from tdsim.app.lessons.player import LessonPlayer
from tdsim.app.lessons.writing import check_page, page_writer
from tdsim.app.watch import Watch
from tdsim.cli.main import main

WORDS = {"title": 'The "edge" \\ α', "text": "Look down.", "try": ""}


def add(workspace, path):
    return page_writer(workspace, WORDS, inspector=True, chart=True)(path)


def watching(level="cliff", agent="sarsa", steps=40, **settings):
    sim = Simulation(level, agent, compiled=False, **settings)
    sim.run(steps)
    return Watch(sim)


def comparing(**more):
    configs = [AgentConfig("sarsa"), AgentConfig("sarsa-lambda", {"lam": 0.3})]
    comparison = Comparison(ComparisonSpec("russell-norvig", configs, **more))
    comparison.playback.runs.seek(30)
    return comparison


def planning():
    watch = watching("dyna-maze", "dyna-q", planning_steps=3, alpha=0.25, seed=5)
    watch.playback.update, watch.view.colouring = 2, "visits"
    watch.view.toggle("numbers")
    watch.watch_cell(int(watch.sim.state))
    return watch


def driven():
    watch = watching()
    watch.sim.set(alpha=0.1)
    watch.sim.drive("up")
    return watch


def zoomed():
    watch = watching()
    watch.zoom = (2.0, 3.0, 2.0, 4.0)
    return watch


def lined_up():
    comparison = comparing()
    comparison.playback.runs.by_episode = True
    comparison.playback.runs.realign()
    return comparison


def watching_a_compared_cell():
    comparison = comparing()
    comparison.watch_cell(0)
    return comparison


@pytest.mark.parametrize(
    ("make", "files"),
    [
        (planning, 1),
        (lambda: watching(["S.#", "..G"], "td0", steps=0), 1),
        (lambda: watching("blocking-maze", "q-learning", steps=1100), 1),
        (lambda: comparing(shared=True, difference=True), 1),
        (lambda: comparing(runs=3, length=20), 1),
        (driven, 2),
        (zoomed, 2),
        (lined_up, 2),
        (watching_a_compared_cell, 2),
    ],
)
def test_the_page_shows_the_very_scene_and_needs_a_second_file_only_if_keys_cannot(
    make, files, settle, tmp_path
):
    workspace, folder = make(), tmp_path / "course"
    folder.mkdir()
    assert add(workspace, folder / "lecture.toml") == 1
    folder = folder.rename(tmp_path / "moved")
    player = LessonPlayer(load_lesson(folder / "lecture.toml"))
    while player.busy:
        player.poll()
    shown = player.workspace
    settle(shown)
    assert (player.page.keys.title, len(list(folder.iterdir()))) == (WORDS["title"], files)
    assert shown.saved_view().model_dump(exclude={"chart"}) == workspace.saved_view().model_dump(
        exclude={"chart"}
    )
    for one, other in zip(workspace.sims, shown.sims, strict=True):
        assert (one.agent, one.settings, one.steps) == (other.agent, other.settings, other.steps)
        assert np.array_equal(one.v, other.v) and bool(one.leader) == bool(other.leader)


@pytest.mark.parametrize("kind", KINDS)
def test_a_page_can_name_every_chart_of_the_window(kind):
    assert PageKeys(title="A", text="", chart=kind).chart == kind


def test_a_scene_with_the_chart_of_weights_keeps_it(tmp_path):
    watch = watching("deadly-triad", None, steps=5)
    watch.chart = "weights"
    add(watch, tmp_path / "lecture.toml")
    assert load_lesson(tmp_path / "lecture.toml").pages[0].keys.chart == "weights"


def test_pages_are_added_to_a_lesson_without_disturbing_it_or_a_file_beside_it(tmp_path):
    path, taken = tmp_path / "mine.toml", tmp_path / "mine-4.tdsim"
    written = (
        '# My notes\ntitle = "Mine"\n\n[[pages]]\ntitle = "One"  # first\ntext = "Hello"\nlevel = "cliff"'
    )
    path.write_text(written)
    taken.write_text("something else")
    own = watching(["S.#", "..G"])
    assert [add(each, path) for each in (own, own, driven())] == [2, 3, 4]
    assert path.read_text().startswith(written) and path.read_text().count("S.#") == 1
    assert (load_lesson(path).pages[3].scene.name, taken.read_text()) == ("mine-5.tdsim", "something else")


def test_a_file_that_is_no_lesson_or_is_built_in_is_left_alone(tmp_path):
    level = tmp_path / "maze.toml"
    level.write_text('map = "SG"')
    for path, complaint in ((level, "not a lesson"), (builtin_lessons()["cliff"], "built-in")):
        before = path.read_bytes()
        with pytest.raises(TdsimError, match=complaint):
            add(driven(), path)
        assert path.read_bytes() == before
    assert not list(tmp_path.glob("*.tdsim"))


def test_a_lesson_takes_no_code_of_a_users(tmp_path):
    with pytest.raises(SystemExit):
        main(["new-agent", str(tmp_path / "mine.py")])
    watch = watching(agent=str(tmp_path / "mine.py"))
    with pytest.raises(TdsimError, match="never runs code"):
        check_page(watch, WORDS)
    with pytest.raises(TdsimError, match="not built in"):
        add(watch, tmp_path / "lecture.toml")
    assert not list(tmp_path.glob("lecture*"))


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ('scene = "gone.tdsim"', "line 5: Cannot read"),
        ('scene = "run.tdsim"\nsteps = 3', "line 6: steps cannot be used with scene"),
        ("", "needs a level, or else a scene"),
    ],
)
def test_a_fault_in_a_scene_page_names_its_line(tmp_path, keys, complaint):
    Simulation("cliff").save(tmp_path / "run.tdsim")
    (tmp_path / "a.toml").write_text(f'title = "A"\n[[pages]]\ntitle = "B"\ntext = ""\n{keys}')
    with pytest.raises(TdsimError, match=complaint):
        load_lesson(tmp_path / "a.toml")
