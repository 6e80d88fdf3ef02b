"""The commands. Each loads the heavy libraries only when it needs them."""
