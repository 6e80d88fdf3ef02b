"""Checking the files that a command is going to write."""

from contextlib import suppress
from pathlib import Path

from tdsim.core.errors import FileError
from tdsim.core.files import replacing


class _OnlyTryingError(Exception):
    pass


def check_outputs(*paths: Path | None, source: Path | None = None) -> None:
    """Refuse, before any work is done, files that cannot be written or would write over each other."""
    taken = {source.resolve()} if source else set()
    for path in filter(None, paths):
        if path.resolve() in taken:
            raise FileError(f"{path} would write over another file of this command. Choose another name.")
        taken.add(path.resolve())
        with suppress(_OnlyTryingError), replacing(path):
            raise _OnlyTryingError  # leaves the file as it was
