import os

import pytest
from hypothesis import settings

os.environ["SDL_VIDEODRIVER"] = "dummy"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Keep preferences, recent files and drafts out of the developer's own folder."""
    monkeypatch.setenv("TDSIM_HOME", str(tmp_path_factory.mktemp("home")))
