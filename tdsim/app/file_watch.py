"""Noticing that another program has saved a file."""

import time
from pathlib import Path

_EVERY = 0.2  # seconds between looks


class FileWatch:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._known = self._latest = self._stamp()
        self._looked = time.monotonic()

    def changed(self) -> bool:
        """True once for each save, when the file has come to rest. Cheap enough to call every frame."""
        if time.monotonic() - self._looked < _EVERY:
            return False
        before, self._latest, self._looked = self._latest, self._stamp(), time.monotonic()
        if self._latest in (None, self._known) or self._latest != before:
            return False
        self._known = self._latest
        return True

    def _stamp(self) -> tuple[int, int, int] | None:
        try:
            status = self.path.stat()
        except OSError:  # some editors remove a file for a moment as they save it
            return None
        return status.st_mtime_ns, status.st_size, status.st_ino
