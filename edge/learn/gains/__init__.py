"""Search PID gains for thousands of scenarios, and train the ensemble that looks them up."""
