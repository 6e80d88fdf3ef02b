"""Lists of names with a description beside each."""

import shutil
import textwrap


def print_entry(name: str, description: str) -> None:
    width = max(len(name) + 30, min(shutil.get_terminal_size((120, 24)).columns - 1, 140))
    print(textwrap.fill(description, width, initial_indent=name, subsequent_indent=" " * len(name)))
