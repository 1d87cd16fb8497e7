"""Tell people what they must know of a rig that they have left alone."""
