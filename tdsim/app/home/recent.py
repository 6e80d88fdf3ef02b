"""The level files opened or saved lately. The list is a convenience, so its failures are silent."""

import json
import os
from contextlib import suppress
from pathlib import Path

from tdsim.core.errors import FileError
from tdsim.core.files import home, place_in_home, write_text
from tdsim.world.builtin import is_builtin

_FILE = "recent.json"
_MOST = 12


def recent() -> list[Path]:
    """Those that still exist, the latest first."""
    try:
        paths = [Path(name) for name in json.loads((home() / _FILE).read_bytes())]
    except (OSError, ValueError, TypeError):
        return []
    return [path for path in paths[:_MOST] if os.path.isfile(path)]  # noqa: PTH113 (it never raises)


def remember(path: Path | None) -> None:
    if path is None or is_builtin(path):
        return
    paths = list(dict.fromkeys([path.resolve(), *recent()]))[:_MOST]
    with suppress(OSError, FileError):
        write_text(place_in_home(_FILE), json.dumps([str(path) for path in paths]))
