import pygame
import pytest

from tdsim import Simulation
from tdsim.app.user_data import Preferences
from tdsim.cli.main import main
from tdsim.ui import window
from tdsim.ui.watch.tab import WatchTab
from tdsim.views.palette import DARK


def launch(user, monkeypatch, *arguments):
    monkeypatch.setattr(window, "run_window", lambda prepare: prepare(user.shell))
    with pytest.raises(SystemExit, match="0"):
        main(list(arguments))
    tab = user.shell.tab(WatchTab)
    user.wait(lambda: tab.watch.playback.status.steps >= 3)
    return tab


def test_a_first_launch_names_the_parts_and_blocks_nothing(user, monkeypatch):
    tab = launch(user, monkeypatch, "first-steps", "--step", "3")
    user.resize((1366, 768))
    words = " ".join(pointer.text for pointer in tab.pointers.shown)
    assert all(name in words for name in ("task", "wedge", "arrow", "trace", "Step", "Lessons"))
    goal = pygame.Rect(tab.view.grid.camera.box(1, 7))
    assert user.pixel((goal.left + 1, goal.centery)) == DARK.accent  # its ring
    assert user.find("Close").bottom < user.find("Grid").top and not user.shell.dialogs
    user.click("Step")
    user.wait(lambda: tab.watch.playback.status.steps == 4)
    user.click("Lesson 1")
    assert (user.shell.active_name, tab.pointers) == ("Lessons", None)


def test_a_message_appears_below_the_notes(user, monkeypatch):
    launch(user, monkeypatch, "first-steps", "--step", "3")
    user.shell.notify("Hello")
    user.resize((1366, 768))
    assert user.find("Hello").top > user.find("Close").bottom


def test_they_come_once_and_again_on_request(user, monkeypatch):
    tab = launch(user, monkeypatch, "first-steps", "--step", "3")
    user.click("Close")
    user.shell.preferences.save()
    user.shell.preferences = Preferences.load()
    tab.welcome()
    assert tab.pointers is None
    user.press("F2")
    assert "Lesson 1" in user.labels()


@pytest.mark.parametrize(("level", "agent"), [("random-walk-5", "td0"), ("gridworld-5x5", "value-iteration")])
def test_they_name_only_what_the_run_has(user, level, agent):
    user.shell.tab(WatchTab).begin(Simulation(level, agent), play=False)
    user.press("F2")
    words = " ".join(pointer.text for pointer in user.shell.tab(WatchTab).pointers.shown)
    assert "number V" in words and "wedge" not in words and "trace" not in words
    assert ("goal" in words) == (level == "random-walk-5")
