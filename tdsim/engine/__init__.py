"""Running an agent in a world: the one loop, its history, and saved scenarios."""
