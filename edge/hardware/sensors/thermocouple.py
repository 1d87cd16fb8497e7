"""What thermocouple converters share: ranges, false flags, and type K's reference function."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from edge.hardware.sensors.sensor import BadSample

ThermocoupleType = Literal["B", "E", "J", "K", "N", "R", "S", "T"]

RANGES_C: dict[ThermocoupleType, tuple[float, float]] = {
    "B": (250.0, 1800.0),
    "E": (-200.0, 1000.0),
    "J": (-150.0, 1200.0),
    "K": (-200.0, 1372.0),
    "N": (-150.0, 1300.0),
    "R": (-50.0, 1768.0),
    "S": (-50.0, 1768.0),
    "T": (-200.0, 400.0),
}
"""The widest that the converters linearise."""

OPEN = "its thermocouple is open"
SHORTED_TO_A_RAIL = "its thermocouple is shorted to ground or to the supply"
OUT_OF_RANGE = "its thermocouple's voltage is out of range, as when the leads are reversed"

# NIST ITS-90, type K: mV as a power series in °C, with a Gaussian term above 0 °C.
_BELOW_ZERO = (
    0.0, 3.94501280250e-2, 2.36223735980e-5, -3.28589067840e-7, -4.99048287770e-9,
    -6.75090591730e-11, -5.74103274280e-13, -3.10888728940e-15, -1.04516093650e-17,
    -1.98892668780e-20, -1.63226974860e-23,
)  # fmt: skip
_ABOVE_ZERO = (
    -1.76004136860e-2, 3.89212049750e-2, 1.85587700320e-5, -9.94575928740e-8, 3.18409457190e-10,
    -5.60728448890e-13, 5.60750590590e-16, -3.20207200030e-19, 9.71511471520e-23,
    -1.21047212750e-26,
)  # fmt: skip
_GAUSSIAN_MV, _GAUSSIAN_PER_K2, _GAUSSIAN_CENTRE_C = 0.1185976, -1.183432e-4, 126.9686

TYPE_K_MV_PER_K = 0.041276
"""The mean slope from 0 to 1000 °C."""


def first_good(convert: Callable[[], float], tries: int) -> float:
    """The first conversion that raises no BadSample, or else the last one's error.

    Hot firebrick conducts, so a kiln leaks mains into its probe, and a share of the conversions is
    flagged as shorted. Their values cannot be trusted, but a true short flags every one.
    """
    for _ in range(tries - 1):
        with suppress(BadSample):
            return convert()
    return convert()


def type_k_mv(junction_c: float) -> float:
    """The voltage against a reference junction at 0 °C."""
    total_mv = 0.0
    for coefficient in reversed(_BELOW_ZERO if junction_c < 0 else _ABOVE_ZERO):
        total_mv = total_mv * junction_c + coefficient
    if junction_c >= 0:
        total_mv += _GAUSSIAN_MV * math.exp(
            _GAUSSIAN_PER_K2 * (junction_c - _GAUSSIAN_CENTRE_C) ** 2
        )
    return total_mv


_LEAST_MV, _MOST_MV = map(type_k_mv, RANGES_C["K"])


def type_k_c(voltage_mv: float) -> float | None:
    """The inverse of `type_k_mv`, by Newton's method. None outside the type's range."""
    if not _LEAST_MV <= voltage_mv <= _MOST_MV:
        return None
    junction_c = voltage_mv / TYPE_K_MV_PER_K
    for _ in range(5):  # the slowest, at -200 °C, is then within 0.001 K
        here_mv = type_k_mv(junction_c)
        slope = (type_k_mv(junction_c + 0.01) - here_mv) / 0.01
        junction_c += (voltage_mv - here_mv) / slope
    return junction_c
