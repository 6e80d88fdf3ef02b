"""The level editor, with no window."""
