"""Set control laws side by side: the plants, the rivals and the scores."""
