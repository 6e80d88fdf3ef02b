"""A user's class: loading it from its file, and pointing at its lines when something goes wrong."""

import ast
import dis
import hashlib
import inspect
import linecache
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib.util import decode_source
from itertools import pairwise
from pathlib import Path
from textwrap import dedent
from types import CodeType, FunctionType, ModuleType
from typing import Any

from tdsim.core.errors import AgentError, FileError, unknown
from tdsim.engine.own.watchdog import EndlessLoop

METHODS = {
    "__init__": ("states", "actions", "settings", "rng"),
    "act": ("state",),
    "learn": ("state", "action", "reward", "next_state", "terminated", "truncated"),
}
# What a user's code can raise without meaning to end the program that runs it.
FAULTS = (Exception, SystemExit, EndlessLoop)

_FRAMES_SHOWN = 3


class SeveralAgents(AgentError):
    def __init__(self, file: str, names: list[str]) -> None:
        super().__init__(f"{file} has several agents. Name one: {' or '.join(f'{file}:{n}' for n in names)}.")
        self.names = names


def split_name(name: str) -> tuple[Path, str | None] | None:
    """The file and the class in `my_agent.py` or `my_agent.py:Class`. None for any other name."""
    file, _, class_name = name.rpartition(":")
    if file.lower().endswith(".py"):
        return Path(file).expanduser(), class_name
    return (Path(name).expanduser(), None) if name.lower().endswith(".py") else None


class Code:
    """`path` and `source` are there if the class was loaded from a file, not handed over."""

    def __init__(self, cls: type, path: Path | None = None, source: str = "") -> None:
        self.cls, self.path, self.source = cls, path, source
        self.module = sys.modules.get(cls.__module__)
        for method, parameters in METHODS.items():
            wanted = f"{method}(self, {', '.join(parameters)})"
            if not isinstance(function := inspect.getattr_static(cls, method, None), FunctionType):
                if callable(getattr(cls, method, None)) and method != "__init__":
                    continue
                raise AgentError(f"{self.name} has no {method}. Give it {wanted}.")
            try:
                inspect.signature(function).bind("self", *parameters)
            except TypeError:
                raise self.fault_in(method, f"This must be {wanted}.") from None

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process gets the very text that was loaded, whatever the file holds by then.
        return (_run_once, (self.path, self.source, self.cls.__name__)) if self.path else (Code, (self.cls,))

    @property
    def name(self) -> str:
        return f"{self.path.name}:{self.cls.__name__}" if self.path else self.cls.__name__

    @property
    def _methods(self) -> list[FunctionType]:
        return [f for cls in self.cls.__mro__ for f in vars(cls).values() if isinstance(f, FunctionType)]

    @property
    def _functions(self) -> Iterator[FunctionType]:
        """The class's own, and those of what its methods name or, from a file, of all that is in it."""
        loose = [f.__globals__.get(name) for f in self._methods for name in f.__code__.co_names]
        loose += vars(self.module).values() if self.path else ()
        classes = [*self.cls.__mro__, *(cls for cls in loose if isinstance(cls, type))]
        for member in [*loose, *(member for cls in classes for member in vars(cls).values())]:
            if isinstance(function := member.fget if isinstance(member, property) else member, FunctionType):
                yield function

    @cached_property
    def words(self) -> frozenset[str]:
        """The code's strings and the attributes that it reads, among which are its settings."""
        parts: list[Any] = [compile(self.source, self.name, "exec")]
        parts += [inspect.unwrap(function).__code__ for function in self._functions]
        for part in parts:
            if isinstance(part, CodeType | tuple | frozenset):
                parts += [*self._attributes(part), *part.co_consts] if isinstance(part, CodeType) else part
        return frozenset(part for part in parts if isinstance(part, str))

    def _attributes(self, code: CodeType) -> Iterator[str]:
        """`self.n` and `self.policy()` are its own affair, unless it passes such names on."""
        for owner, read in pairwise(dis.get_instructions(code)):
            if read.opname == "LOAD_ATTR" and (owner.argval != "self" or hasattr(self.cls, "__getattr__")):
                yield read.argval

    @property
    def fingerprint(self) -> str:
        """Differs if the code has been changed."""
        codes = [function.__code__ for function in self._functions]
        parts = [(c.co_code, [k for k in c.co_consts if isinstance(k, int | float | str)]) for c in codes]
        return hashlib.sha256((self.source or repr(parts)).encode()).hexdigest()

    def blame(self, error: BaseException) -> AgentError:
        """An exception, told as the lines of the user's that raised it."""
        files = {function.__code__.co_filename for function in self._methods}
        return _told(error, files | {str(self.path)}, self.path, self.source)

    def fault_in(self, method: str, message: str, line: int | None = None) -> AgentError:
        """A complaint about a method: at `line`, or else at its first."""
        code = getattr(inspect.unwrap(getattr(self.cls, method)), "__code__", None)
        if code is None:
            return AgentError(f"{self.name}: {message}")
        place = _place(code.co_filename, line or code.co_firstlineno, method, self.path, self.source)
        return AgentError(f"{place}\n{message}")

    def fault_with(self, attribute: str, message: str, just_made: bool) -> AgentError:
        """A complaint about an attribute, at the line that most likely gave it its value."""
        found = []
        for function in self._methods:
            if function is getattr(self.cls, function.__name__, None):
                found += [(function.__name__, line) for line in self._assignments(function, attribute)]
        found.sort(key=lambda place: (place[0] == "__init__") == just_made)
        method, line = found[-1] if found else ("__init__" if just_made else "learn", None)
        return self.fault_in(method, message, line)

    def _assignments(self, function: FunctionType, attribute: str) -> list[int]:
        code = inspect.unwrap(function).__code__
        lines = _lines(code.co_filename, self.path, self.source)[code.co_firstlineno - 1 :]
        with suppress(SyntaxError, IndexError):  # its text may be missing, or changed since
            nodes = ast.walk(ast.parse(dedent("".join(inspect.getblock(lines)))))
            stores = (n for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store))
            return [code.co_firstlineno + node.lineno - 1 for node in stores if node.attr == attribute]
        return []


def load_code(agent: type | str | os.PathLike[str]) -> Code:
    """A class as it is, or the one in `my_agent.py` or `my_agent.py:Class`. This runs the file."""
    if isinstance(agent, type):
        return Code(agent)
    named = split_name(str(agent))
    if named is None:
        raise FileError(f"{agent} is not a Python file. Name one such as my_agent.py or my_agent.py:Class.")
    path, class_name = named
    try:
        source = decode_source(path.read_bytes())
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (SyntaxError, UnicodeDecodeError):
        raise AgentError(f"{path} is not UTF-8 text. Save it as that.") from None
    return _run(path.absolute(), source, class_name)


def _run(path: Path, source: str, class_name: str | None) -> Code:
    """Run a file as a script's import would, but afresh, and leaving no compiled copy beside it."""
    module = ModuleType(f"own_agent_{path.stem}")
    module.__file__, known = str(path), set(sys.modules)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.parent))
    try:
        exec(compile(source, path, "exec"), vars(module))
    except FAULTS as error:
        raise _told(error, {str(path)}, path, source) from error
    finally:
        sys.path.remove(str(path.parent))
        # The next agent's folder may hold other modules of the same names.
        for name in sys.modules.keys() - known - {module.__name__}:
            if Path(getattr(sys.modules[name], "__file__", None) or "").parent == path.parent:
                del sys.modules[name]
    return Code(_class_in(module, path, class_name), path, source)


_run_once = lru_cache(maxsize=8)(_run)
_run_once.__qualname__ = "_run_once"


def _class_in(module: ModuleType, path: Path, name: str | None) -> type:
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    own = {key: cls for key, cls in classes.items() if cls.__module__ == module.__name__}
    if name and own:
        if name not in classes:
            raise AgentError(f"{path.name}: {unknown('class', name, own)}")
        return classes[name]
    agents = [cls for cls in own.values() if hasattr(cls, "act") and hasattr(cls, "learn")]
    agents = agents or [cls for cls in own.values() if hasattr(cls, "act") or hasattr(cls, "learn")]
    # A class that others build on is only their base.
    agents = [cls for cls in dict.fromkeys(agents) if not any(cls in other.__mro__[1:] for other in agents)]
    if not agents:
        raise AgentError(f"{path.name} has no class with act and learn. `tdsim new-agent FILE` writes one.")
    if len(agents) > 1:
        raise SeveralAgents(path.name, [cls.__name__ for cls in agents])
    return agents[0]


def _told(error: BaseException, files: set[str], path: Path | None, source: str) -> AgentError:
    frames = [(f.f_code.co_filename, n, f.f_code.co_name) for f, n in traceback.walk_tb(error.__traceback__)]
    beside = {file for file, _, _ in frames if path and Path(file).parent == path.parent}
    places, message = [frame for frame in frames if frame[0] in files | beside], str(error)
    if isinstance(error, SyntaxError) and error.filename:
        places, message = [(str(error.filename), error.lineno or 1, "<module>")], error.msg
    lines = [_place(*place, path, source) for place in places[-_FRAMES_SHOWN:]] or [path.name if path else ""]
    return AgentError("\n".join([*lines, f"{type(error).__name__}: {message}".rstrip(": ")]).strip())


def _place(file: str, line: int, function: str, path: Path | None, source: str) -> str:
    text = "".join(_lines(file, path, source)[line - 1 : line]).strip()
    within = "" if function == "<module>" else f", in {function}"
    return f"{Path(file).name}, line {line}{within}:\n    {text}".rstrip()


def _lines(file: str, path: Path | None, source: str) -> list[str]:
    if file == str(path):
        return [f"{line}\n" for line in source.split("\n")]
    linecache.checkcache(file)
    return linecache.getlines(file)
