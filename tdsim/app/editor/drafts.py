"""Copies of unsaved levels, kept in the user's folder so that a crash loses nothing."""

import json
import secrets
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tdsim.app.editor.editor import Editor
from tdsim.core.errors import LevelError
from tdsim.core.files import home, write_text
from tdsim.world.loading import level_from_text

_EVERY = 0.5  # seconds between copies


class Draft:
    """One window's copy. Each has a file of its own, so two windows never overwrite each other's."""

    def __init__(self) -> None:
        self.file = home() / "drafts" / f"{secrets.token_hex(6)}.json"
        self._holds: tuple[Editor, int] | None = None
        self._written = False
        self._checked = -_EVERY

    def keep(self, editor: Editor, at_once: bool = False) -> None:
        """Bring the copy up to date. Cheap enough to call every frame. A failure is reported once an edit."""
        if not editor.unsaved:
            self.discard()
        elif at_once or (not editor.busy and time.monotonic() - self._checked > _EVERY):
            self._checked, wanted = time.monotonic(), (editor, editor.history.number)
            # Another window may have taken the file for one that a crash left behind.
            if self._holds != wanted or (self._written and not self.file.exists()):
                self._holds, self._written = wanted, False
                self._write(editor)
                self._written = True

    def discard(self) -> None:
        if self._holds:
            self._holds = None
            forget(self.file)

    def _write(self, editor: Editor) -> None:
        with suppress(OSError):  # writing then says what is wrong
            self.file.parent.mkdir(parents=True, exist_ok=True)
        draft = {"path": editor.path and str(editor.path), "text": editor.text(), "source": editor.source}
        write_text(self.file, json.dumps(draft))


def left_behind() -> list[Path]:
    """The drafts on disk, the newest first."""
    try:
        files = (home() / "drafts").glob("[!.]*.json")
        return sorted(files, key=lambda file: file.stat().st_mtime, reverse=True)
    except OSError:
        return []


def recover(file: Path) -> Editor:
    try:
        draft = json.loads(file.read_bytes())
        level = level_from_text(draft["text"], str(file), unfinished=True)
        path = Path(draft["path"]) if draft["path"] else None
        return Editor(replace(level, path=path, source=draft["source"]), unsaved=True)
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        raise LevelError(f"The unsaved level in {file} is damaged.") from None


def recoverable() -> Iterator[tuple[Path, Editor]]:
    """The drafts that can be restored, the newest first. A damaged one is left for the user to salvage."""
    for file in left_behind():
        try:
            yield file, recover(file)
        except LevelError:
            continue


def forget(file: Path) -> None:
    with suppress(OSError):
        file.unlink()
