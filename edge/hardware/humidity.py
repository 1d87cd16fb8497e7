"""Water vapour, by the Magnus formula with Sonntag's (1990) constants for -45 to 60 °C."""

import math

SLOPE = 17.62
OFFSET_C = 243.12


def log_saturation(temperature_c: float) -> float:
    """The logarithm of the saturation pressure, over that at 0 °C."""
    return SLOPE * temperature_c / (OFFSET_C + temperature_c)


def dew_point_c(temperature_c: float, humidity_percent: float) -> float:
    log_pressure = log_saturation(temperature_c) + math.log(max(humidity_percent, 0.01) / 100)
    return OFFSET_C * log_pressure / (SLOPE - log_pressure)
