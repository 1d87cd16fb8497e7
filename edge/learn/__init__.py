"""From logs to a bundle: reading, fitting, quantizing and tuning."""
