"""Control laws and the estimator: numbers in, drive out. No I/O and no clock."""
