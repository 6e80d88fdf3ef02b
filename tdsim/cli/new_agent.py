"""`tdsim new-agent`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from tdsim.core.errors import FileError
from tdsim.core.files import write_text


def new_agent(file: Annotated[Path, typer.Argument(metavar="FILE.py", help="The file to write.")]) -> None:
    """Write a commented starting point for an agent of your own."""
    if file.suffix.lower() != ".py":
        raise FileError(f"An agent's file name ends in .py: use {file}.py.")
    if file.exists():
        raise FileError(f"{file} is already there. Choose another name.")
    template = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
    write_text(file, template)
    name = shlex.quote(str(file))
    print(
        f"Wrote {file}.\nWatch it:  tdsim cliff --agent {name}\nCheck it:  tdsim check {name} --as q-learning"
    )
