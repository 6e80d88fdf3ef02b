"""Users' own agents: plain classes, run through the same loop as the built-in rules."""
