"""The control service: rig file, tick, supervisor, guards, state and history."""
