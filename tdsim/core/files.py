"""Writing a file so that a crash leaves the old one whole, failing to read one, and the user's folder."""

import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_data_path

from tdsim.core.errors import FileError, TdsimError

_SCRATCH = ".tdsim-"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` if the block ends well.

    The scratch file has the same suffix and is made at once, so entering the block before the work
    starts reports an unwritable path early.
    """
    if Path(path).name.startswith(_SCRATCH):  # an outer block is in charge, and knows the name to report
        yield Path(path)
        return
    target = Path(os.path.realpath(path))  # unlike Path.resolve, this never raises over a loop of links
    scratch = target.parent / f"{_SCRATCH}{secrets.token_hex(6)}{Path(path).suffix}"
    try:
        if target.is_dir():
            raise FileError(f"Cannot write {path}: it is a folder. Give a file name.")
        if not target.parent.is_dir():
            raise FileError(f"Cannot write {path}: there is no folder {target.parent}. Create it first.")
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise FileError(
                f"Cannot write {path}: it is read-only or not an ordinary file. Choose another name."
            )
        scratch.touch()
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except (OSError, zlib.error) as error:  # the latter is how matplotlib ends a PDF on a full disk
        cause = error if isinstance(error, OSError) else error.__context__
        reason = getattr(cause, "strerror", None) or error
        raise FileError(f"Cannot write {path}: {reason}. Choose another place.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text atomically, with its line ends as given."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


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


def home() -> Path:
    """The folder for preferences, recent files and unsaved drafts. It may not exist or be writable."""
    return Path(os.environ.get("TDSIM_HOME") or user_data_path("tdsim"))


def place_in_home(name: str) -> Path:
    """Where to write a per-user file. Its folder is made if it can be; if not, writing says why."""
    path = home() / name
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
    return path
