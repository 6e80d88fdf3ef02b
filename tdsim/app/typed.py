"""Reading the numbers that users type, and writing them back for editing."""

import re
from fractions import Fraction
from typing import Any

from tdsim.core.errors import LevelError, SettingError
from tdsim.world.rules import (
    Keys,
)


def as_text(value: Any) -> str:
    """A level key's value, for the user to edit."""
    if isinstance(value, tuple):
        return " ".join(map(str, value))
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def from_text(model: type[Keys], name: str, text: str) -> Any:
    """What the user typed for a key. Nothing at all means its default."""
    field = model.model_fields[name]
    if not text.strip():
        return field.default
    if field.annotation is str:
        return text.strip()
    if name == "wind":
        return [whole_number(word, "wind") for word in re.findall(r"[^\s,;\[\]]+", text)]
    if field.annotation == int | None:
        return whole_number(text, name)
    try:
        plain = text.strip().replace("−", "-")
        return float(Fraction(plain)) if "/" in plain else float(plain)
    except (ValueError, ArithmeticError):
        raise LevelError(f"{name} must be a number, such as -0.04 or 2/3, not {text!r}.") from None


def whole_number(text: str, name: str) -> int:
    """Thousands may be grouped, as the window shows them."""
    try:
        return int(re.sub(r"[, ](?=\d{3}\b)", "", text.replace("−", "-")))
    except ValueError:
        raise LevelError(f"{name} must be a whole number, not {text!r}.") from None


def count_within(name: str, given: object, least: int, most: int) -> int:
    """A whole number that is not negative, as typed or as given to a function."""
    digits = re.sub(r"[\s,_]", "", str(given))
    if not (digits.isdecimal() and len(digits) < 20 and least <= int(digits) <= most):
        span = f"from {least:,} to {most:,}" if most < 2**62 else f"of {least} or more"
        raise SettingError(f"{name} must be a whole number {span}, not {given!r}.")
    return int(digits)
