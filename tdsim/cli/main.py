"""The `tdsim` command: pick the subcommand, load only that one, and turn errors into short messages."""

import os
import sys
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path

import tdsim
from tdsim.core.errors import OUT_OF_MEMORY, TdsimError

# name -> what it does. Each is the function of that name in the module of that name.
COMMANDS = {
    "watch": "Open the window on a level or a scenario (the default).",
    "learn": "Take a lesson, with live scenes.",
    "edit": "Draw a level in the window.",
    "train": "Learn with no window, and print what was learned.",
    "render": "Write a picture, a film or a table of a run, with no display.",
    "solve": "Print a level's exact values.",
    "check": "Check your own agent against a built-in rule.",
    "new-agent": "Write a starting point for an agent of your own.",
    "sweep": "Average many runs of many settings, as a table and a plot.",
    "figure": "Reproduce a figure of Sutton & Barto.",
    "levels": "List the built-in levels.",
    "agents": "List the agents.",
}


def main(arguments: list[str] | None = None) -> None:
    words = sys.argv[1:] if arguments is None else arguments
    try:
        _dispatch(words)
        sys.stdout.flush()
    except (TdsimError, MemoryError) as error:
        print(f"tdsim: {error if isinstance(error, TdsimError) else OUT_OF_MEMORY}", file=sys.stderr)
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    except BrokenPipeError:
        # The reader has gone, as `head` does; keep Python from failing to flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _dispatch(words: list[str]) -> None:
    first = words[0] if words else ""
    if first == "--version":
        print(f"tdsim {tdsim.__version__}")
    elif first in ("--help", "-h", "help"):
        print(_overview())
    elif first in COMMANDS:
        _run(first, words[1:])
    else:
        near = get_close_matches(first, COMMANDS, n=1, cutoff=0.75)
        if near and not first.startswith("-") and not Path(first).exists():
            raise TdsimError(f"Unknown command {first!r}. Did you mean {near[0]}?")
        _run("watch", words)


def _run(name: str, words: list[str]) -> None:
    import typer

    # A Windows pipe or an ASCII locale cannot take arrows and Greek letters as they are.
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(encoding="utf-8")
    module = name.replace("-", "_")
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    command = getattr(import_module(f"tdsim.cli.{module}"), module)
    app.command(name, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})(
        command
    )
    app(words, prog_name=f"tdsim {name}")


def _overview() -> str:
    lines = [
        "Usage: tdsim [LEVEL | SCENARIO] [--agent NAME] [settings]",
        "       tdsim COMMAND [options]",
        "",
        f"{tdsim.__doc__} With no command it opens the window.",
        "",
        "Commands:",
        *(f"  {name:<11}{summary}" for name, summary in COMMANDS.items()),
        "",
        "tdsim COMMAND --help lists a command's options and the settings; tdsim --version gives the version.",
    ]
    return "\n".join(lines)
