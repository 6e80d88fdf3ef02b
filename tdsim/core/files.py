"""Writing a file so that a crash leaves the old one whole, failing to read one, and the user's folder."""

import json
import os
import re
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from platformdirs import user_data_path

from tdsim.core.arguments import as_path
from tdsim.core.errors import FileError, TdsimError

_SCRATCH = ".tdsim-{}.part"
_LONGEST_NAME = 255
_ABANDONED = 600  # seconds, after which a scratch file cannot belong to a save that is under way


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield an open file that takes the place of `path` if the block ends well.

    It has no name while it is written, so a process that is killed meanwhile leaves nothing behind.
    """
    with writing(path), unnamed_file(path) as file:
        target = _target(path)
        yield file
        file.flush()
        os.fsync(file.fileno())
        scratch = target.with_name(_SCRATCH.format(secrets.token_hex(6)))
        try:
            _give_name(file, scratch)
            with suppress(OSError):  # it may be new, or on a disk that has no permissions
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            with suppress(OSError):
                scratch.unlink()
    _remove_abandoned(target.parent)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now what `replacing` would raise later. Nothing is changed."""
    with writing(path), unnamed_file(path):
        if sys.platform == "win32" and (target := _target(path)).exists():
            target.rename(target)  # Windows refuses this while another program has the file open


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text atomically, with its line ends as given."""
    with replacing(path) as file:
        file.write(text.encode())


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn a failure to write `path` into a FileError that says why."""
    try:
        yield
    except OSError as error:
        may_be_open = sys.platform == "win32" and isinstance(error, PermissionError)
        advice = "If another program has it open, close it there." if may_be_open else "Choose another place."
        reason = str(error.strerror or error).rstrip(".")
        raise FileError(f"Cannot write {path}: {reason}. {advice}") from error


def unnamed_file(path: str | os.PathLike[str]) -> BinaryIO:
    """An empty file in the folder of `path`, which the system deletes when it is closed."""
    target = _target(path)
    if len(target.name) > _LONGEST_NAME:  # Windows would only say that it cannot find the file
        raise FileError(f"Cannot write {path}: its name is too long. Choose a shorter one.")
    if target.is_dir():
        raise FileError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not target.parent.is_dir():
        raise FileError(f"Cannot write {path}: there is no folder {target.parent}. Create it first.")
    with suppress(FileNotFoundError):
        target.stat()  # unlike `exists`, this raises for a loop of links or a name that is not allowed
        if not (target.is_file() and os.access(target, os.W_OK)):
            raise FileError(
                f"Cannot write {path}: it is read-only or not an ordinary file. Choose another name."
            )
    if sys.platform == "linux":
        with suppress(OSError):  # not every file system can do this
            return os.fdopen(os.open(target.parent, os.O_TMPFILE | os.O_RDWR, 0o666), "rb+")
    if sys.platform == "win32":  # tempfile would try for ever in a folder that the user may not write to
        name = target.with_name(_SCRATCH.format(secrets.token_hex(6)))
        return os.fdopen(os.open(name, os.O_CREAT | os.O_RDWR | os.O_BINARY | os.O_TEMPORARY), "rb+")
    return cast(BinaryIO, tempfile.TemporaryFile(dir=target.parent))


def _target(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(as_path(path)))  # Path.resolve would raise over a loop of links


def _give_name(file: BinaryIO, path: Path) -> None:
    """Linux can name the file itself. Elsewhere it is copied."""
    if sys.platform == "linux":
        with suppress(OSError):
            # Only when it is given some src_dir_fd does Python follow the link in /proc.
            return os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())
    file.seek(0)
    with path.open("wb") as copy:
        shutil.copyfileobj(file, copy)
        copy.flush()
        os.fsync(copy.fileno())


def _remove_abandoned(folder: Path) -> None:
    """A scratch file is left only by a kill or a power cut in the moment before it is renamed."""
    with suppress(OSError):
        for scratch in folder.glob(_SCRATCH.format("?" * 12)):
            if time.time() - scratch.stat().st_mtime > _ABANDONED:
                scratch.unlink()


@contextmanager
def reading(name: str, refusal: type[TdsimError]) -> Iterator[None]:
    """Turn a failure to read or decode the file `name` into a `refusal` that says why."""
    try:
        yield
    except OSError as error:
        raise refusal(f"Cannot read {name}: {error.strerror or error}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise refusal(f"{name}, line {line}: This is not UTF-8 text. Save the file as UTF-8.") from None


def decoded(data: bytes) -> str:
    """A text file's bytes as UTF-8, or as the UTF-16 or UTF-32 that a byte-order mark names."""
    return data.decode(json.detect_encoding(data))


def home() -> Path:
    """The folder for preferences, recent files and unsaved drafts. It may not exist or be writable."""
    return Path(os.environ.get("TDSIM_HOME") or user_data_path("tdsim"))


def place_in_home(name: str) -> Path:
    """Where to write a per-user file. Its folder is made if it can be; if not, writing says why."""
    path = home() / name
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
    return path


def with_plain_line_ends(text: str) -> str:
    """Also mends the doubled carriage returns that Python's `csv` module can write on Windows."""
    return re.sub(r"\r(\r?\n)?", "\n", text)
