"""Checking the names of files to be written, before the work that fills them."""

from pathlib import Path

from tdsim.core.errors import FileError


def picture_format(path: Path) -> str:
    form = path.suffix.lower().removeprefix(".")
    if form not in ("png", "svg", "pdf"):
        raise FileError(f"Cannot draw {path}: its name must end in .png, .svg or .pdf.")
    return form
