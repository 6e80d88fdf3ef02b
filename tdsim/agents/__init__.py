"""The learning rules. They know states and actions, not grids."""
