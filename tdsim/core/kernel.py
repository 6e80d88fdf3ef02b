"""Kernels: plain Python functions that numba can also compile.

A kernel stays an ordinary function, so it runs before anything is compiled and a debugger can step
through it. numba is imported only when `compiled` is first called.
"""

import ctypes
import gc
import hashlib
import shutil
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

from platformdirs import user_cache_path

_F = TypeVar("_F", bound=Callable[..., Any])
Signature = tuple[Any, ...]

# Without reference counts (`_nrt`, a semi-private option) and with every call inlined, the loop is
# several times faster. The price is that a kernel cannot allocate.
# A wrapper for calls from C, which nothing makes, would take a fifth of the time to compile.
_OPTIONS = {"_nrt": False, "forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}

_MOST_BUILDS, _UNUSED_SECONDS = 500, 30 * 24 * 3600

_kernels: set[Callable[..., Any]] = set()
_registered: set[Callable[..., Any]] = set()
_compiling = threading.Lock()


def kernel(function: _F) -> _F:
    """Mark a function as one that compiles along with whichever kernel calls it."""
    _kernels.add(function)
    return function


def as_int64(number: Any) -> int:
    """`int`, except that compiled it also widens to 64 bits, so that all indexes are of one type."""
    return int(number)


@kernel
def nonnegative(index: int) -> int:
    """An index from 0 to 2³¹. Told so, the compiler drops its code for counting from the end."""
    return index & 0x7FFF_FFFF


def as_uint64(number: Any) -> int:
    """The low 64 bits of a whole number: what compiled arithmetic keeps of its own accord."""
    return int(number) & 0xFFFF_FFFF_FFFF_FFFF


def prefetch(array: Any, index: int) -> None:
    """A hint that `array[index]` will be read soon. The index need not be in range."""


def copy_bytes(target: int, source: int, count: int) -> None:
    """Copy between two addresses. A table of addresses compiles much sooner than a tuple of arrays."""
    ctypes.memmove(int(target), int(source), int(count))


def _emit_copy(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    from numba.core import cgutils

    target, source = (builder.inttoptr(address, cgutils.voidptr_t) for address in arguments[:2])
    cgutils.raw_memcpy(builder, target, source, arguments[2], 1)
    return context.get_dummy_value()


def _emit_cast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.cast(builder, arguments[0], signature.args[0], signature.return_type)


def _emit_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    from llvmlite import ir

    data, word = context.make_array(signature.args[0])(context, builder, arguments[0]).data, ir.IntType(32)
    address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
    hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
    builder.call(hint, [address, word(0), word(3), word(1)])  # to read, keep in all caches, data
    return context.get_dummy_value()


def is_kernel(function: Callable[..., Any]) -> bool:
    return function in _kernels


def types_of(*examples: Any) -> Signature:
    """The signature of a call with these arguments."""
    import numba

    return tuple(numba.typeof(example) for example in examples)


def is_cached(function: Callable[..., Any], signature: Signature) -> bool:
    """Whether `compiled` will find this kernel on disk."""
    return _is_complete(_folder(function, signature))


def compiled(function: _F, signature: Signature) -> _F:
    """Compile a kernel, or load it from the disk cache. The result releases the GIL while it runs.

    This takes milliseconds even from the cache, so keep the result.
    """
    with _compiling:
        from numba.core.errors import TypingError

        _register(_reached_from(function))
        folder = _folder(function, signature)
        try:
            if not (complete := _is_complete(folder)):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir(parents=True, exist_ok=True)
            (folder / "used").touch()  # if it is read-only, numba would cache beside the source instead
            built = _build(function, signature, folder)
            if not complete:
                with suppress(OSError):
                    _checksum_file(folder).touch()
                    _prune(folder.parent)
            return built
        except TypingError:
            raise
        except Exception:
            # A cache that cannot be written, or that another process is clearing, can raise anything.
            shutil.rmtree(folder, ignore_errors=True)
            return _build(function, signature, None)


@cache
def unchecked(built: _F) -> _F:
    """A compiled kernel without the test of its arguments' types, which takes longer than a step."""
    overloads = getattr(built, "overloads", None)  # there are none if numba is switched off
    return next(iter(overloads.values())).entry_point if overloads else built


def _prune(builds: Path) -> None:
    """Delete the builds that have not been used for a month, and the oldest of too many."""
    used = sorted(((mark.stat().st_mtime, mark.parent) for mark in builds.glob("*/used")), reverse=True)
    for place, (when, folder) in enumerate(used):
        if place >= _MOST_BUILDS or when < time.time() - _UNUSED_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)


def _checksum_file(folder: Path) -> Path:
    """An empty file named after what the build holds. numba would run damaged machine code unchecked."""
    contents = b"".join(file.read_bytes() for file in sorted(folder.glob("*/*.nb[ci]")))
    return folder / hashlib.sha256(contents).hexdigest()


def _is_complete(folder: Path) -> bool:
    try:
        return _checksum_file(folder).exists()
    except OSError:
        return False


def _build(function: _F, signature: Signature, folder: Path | None) -> _F:
    import numba

    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder or "")
    collecting = gc.isenabled()
    gc.disable()  # searching the compiler's many objects for garbage takes a tenth of its time
    try:
        built: _F = numba.njit(signature, cache=bool(folder), nogil=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = usual
        if collecting:
            gc.enable()
    return built


def _register(kernels: list[Any]) -> None:
    from numba import extending, types

    if not _registered:
        extending.type_callable(as_int64)(lambda _: lambda number: types.int64)
        extending.type_callable(as_uint64)(lambda _: lambda number: types.uint64)
        extending.type_callable(prefetch)(lambda _: lambda array, index: types.void)
        extending.type_callable(copy_bytes)(lambda _: lambda target, source, count: types.void)
        extending.lower_builtin(copy_bytes, *[types.int64] * 3)(_emit_copy)
        extending.lower_builtin(as_int64, types.Any)(_emit_cast)
        extending.lower_builtin(as_uint64, types.Any)(_emit_cast)
        extending.lower_builtin(prefetch, types.Array, types.Integer)(_emit_prefetch)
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


def _folder(function: Callable[..., Any], signature: Signature) -> Path:
    """Name a build after all its sources: numba's own cache misses an edit to a kernel in another file.

    One folder per build also keeps two processes from racing over one index.
    """
    import numba
    from llvmlite.binding import get_host_cpu_name

    kernels = _reached_from(function)
    flags = [c.cell_contents for k in kernels for c in k.__closure__ or () if not callable(c.cell_contents)]
    names = [(k.__module__, k.__qualname__) for k in kernels]
    sources = sorted({__file__, *(k.__code__.co_filename for k in kernels)})
    # numba ignores an entry if the file's time has changed or, in a shared home folder, the processor.
    stamp = Path(function.__code__.co_filename).stat().st_mtime, get_host_cpu_name()
    digest = hashlib.sha256(
        repr([numba.__version__, sys.version, signature, names, flags, sources, stamp]).encode()
    )
    for source in sources:
        digest.update(Path(source).read_bytes())
    return user_cache_path("tdsim") / "loops" / digest.hexdigest()[:24]
