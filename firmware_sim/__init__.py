"""A simulated board, the physics behind it, and scenarios to run on it."""
