"""Filling the disk cache from another process. Compiling is mostly Python, and would take a window's GIL."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tdsim.core.kernel import Signature, compiled

_LINGER_SECONDS = 20  # loops share most of their kernels, so a second job there takes half the time


class CompileWorker:
    """A child process that runs this file, and compiles each kernel that is sent to it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._busy = threading.Lock()
        self._closing = threading.Timer(0, self._close)

    @property
    def is_busy(self) -> bool:
        return self._busy.locked()

    def compile(self, make: Callable[..., Any], parts: tuple[Any, ...], signature: Signature) -> None:
        """Wait until `make(*parts)` is in the cache. If it cannot be put there, just return."""
        with self._busy:
            self._closing.cancel()
            with suppress(OSError):
                if self._process is None or self._process.poll() is not None:
                    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
                    same_tdsim = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
                    self._process = subprocess.Popen(
                        command, 0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=same_tdsim
                    )
                assert self._process.stdin and self._process.stdout
                self._process.stdin.write(pickle.dumps((make, parts, signature)))
                self._process.stdout.readline()
            self._closing = threading.Timer(_LINGER_SECONDS, self._close)
            self._closing.daemon = True
            self._closing.start()

    def _close(self) -> None:
        with self._busy:
            if self._process:
                self._process.communicate()


if __name__ == "__main__":
    with suppress(EOFError):
        while True:
            make, parts, signature = pickle.load(sys.stdin.buffer)
            compiled(make(*parts), signature)
            print(flush=True)
