import errno

import pytest

from tdsim import TdsimError
from tdsim.core.files import replacing, write_text


def test_a_failed_write_leaves_the_old_file_and_no_scraps(tmp_path):
    path = tmp_path / "level.toml"
    write_text(path, "old")
    with pytest.raises(TdsimError, match="No space left"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("level.toml", "old")]


@pytest.mark.parametrize(
    ("name", "cause"), [("nowhere/a.csv", "no folder"), (".", "is a folder"), ("x" * 300, "long")]
)
def test_an_impossible_path_is_refused_before_the_work(tmp_path, name, cause):
    with pytest.raises(TdsimError, match=cause), replacing(tmp_path / name):
        pytest.fail("the work began")
