"""Where the built-in lessons are, and telling a lesson from a level without reading it as either."""

import re
from functools import cache
from pathlib import Path

MAX_BYTES = 2**20
_FOLDER = Path(__file__).resolve().with_name("builtin")
_PAGES = re.compile(rb"(?:^|\r)[ \t]*\[\[[ \t]*pages[ \t]*\]\]", re.MULTILINE)


@cache
def builtin_lessons() -> dict[str, Path]:
    """Their files by name, in the order in which they are taken."""
    return {path.stem.partition("-")[2]: path for path in sorted(_FOLDER.glob("*.toml"))}


def is_lesson(path: Path) -> bool:
    """Whether a file has [[pages]], which no level or scenario has."""
    try:
        return path.is_file() and path.stat().st_size <= MAX_BYTES and bool(_PAGES.search(path.read_bytes()))
    except OSError:
        return False
