"""The window and the painters. No other package imports pygame."""

import os

from tdsim.core.errors import TdsimError

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame

if not getattr(pygame, "IS_CE", False):
    raise TdsimError(
        "Plain pygame has been installed over pygame-ce, which tdsim needs. "
        "Run: pip uninstall -y pygame pygame-ce && pip install pygame-ce"
    )
