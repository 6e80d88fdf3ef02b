"""Kernels: plain Python functions that numba can also compile.

A kernel stays an ordinary function, so it runs before anything is compiled and a debugger can step
through it. numba is imported only when `compiled` is first called.
"""

import hashlib
import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

from platformdirs import user_cache_path

_F = TypeVar("_F", bound=Callable[..., Any])

# Without reference counts (`_nrt`, a semi-private option) and with every call inlined, the loop is
# several times faster. The price is that a kernel cannot allocate.
_OPTIONS = {"_nrt": False, "forceinline": True, "error_model": "numpy"}

_kernels: set[Callable[..., Any]] = set()
_registered: set[Callable[..., Any]] = set()
_compiling = threading.Lock()


def kernel(function: _F) -> _F:
    """Mark a function as one that compiles along with whichever kernel calls it."""
    _kernels.add(function)
    return function


def wrap(number: Any) -> int:
    """The low 64 bits of a whole number: what compiled arithmetic keeps of its own accord."""
    return int(number) & 0xFFFF_FFFF_FFFF_FFFF


def compiled(function: _F, *examples: Any) -> _F:
    """Compile a kernel for arguments of the same types as `examples`, or load it from the disk cache.

    This takes milliseconds even from the cache, so keep the result. It releases the GIL while it runs.
    """
    with _compiling:
        import numba

        reached = _reached_from(function)
        _register(reached)
        signature = tuple(numba.typeof(example) for example in examples)
        folder = user_cache_path("tdsim") / "loops" / _fingerprint(reached, signature)
        try:
            return _build(function, signature, folder)
        except numba.core.errors.TypingError:
            raise
        except Exception:
            # A damaged cache can raise anything, and so can one that cannot be written.
            shutil.rmtree(folder, ignore_errors=True)
            return _build(function, signature, None)


def _build(function: _F, signature: tuple[Any, ...], folder: Path | None) -> _F:
    import numba

    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder or "")
    try:
        built: _F = numba.njit(signature, cache=bool(folder), nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(
            function
        )
    finally:
        numba.config.CACHE_DIR = usual
    return built


def _register(kernels: list[Any]) -> None:
    from numba import extending, uint64

    if not _registered:
        extending.overload(wrap, jit_options=_OPTIONS, strict=False)(
            lambda number: lambda number: uint64(number)
        )
    for function in kernels:
        if function not in _registered:
            extending.register_jitable(**_OPTIONS)(function)
            _registered.add(function)


def _reached_from(function: Callable[..., Any]) -> list[Any]:
    """The kernel and every kernel that it can call."""
    reached: list[Any] = [function]
    for caller in reached:
        named = [caller.__globals__.get(name) for name in caller.__code__.co_names]
        for callee in [*named, *(cell.cell_contents for cell in caller.__closure__ or ())]:
            if isinstance(callee, FunctionType) and callee in _kernels and callee not in reached:
                reached.append(callee)
    return reached


def _fingerprint(kernels: list[Any], signature: tuple[Any, ...]) -> str:
    """Name a build after all its sources: numba's own cache misses an edit to a kernel in another file.

    One folder per build also keeps two processes from racing over one index.
    """
    digest = hashlib.sha256(repr([signature, [(k.__module__, k.__qualname__) for k in kernels]]).encode())
    for source in sorted({__file__, *(k.__code__.co_filename for k in kernels)}):
        digest.update(Path(source).read_bytes())
    return digest.hexdigest()[:24]
