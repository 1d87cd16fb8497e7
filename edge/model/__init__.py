"""What was learned about a rig: the bundle, its predictor and its gain ensemble."""
