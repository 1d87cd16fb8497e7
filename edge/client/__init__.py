"""Talk to a running service, on this machine or through a broker. Start at `edge.connect`."""
