"""Make a bundle of a network that was trained elsewhere. `adoption.py` is the way in."""
