"""Temperatures in other units. Each function takes a float or an array alike."""

from typing import Any

KELVIN = 273.15
_DEGREE_C = {"C": 1.0, "F": 1 / 1.8, "K": 1.0}
_FREEZING = {"C": 0.0, "F": 32.0, "K": KELVIN}


def to_celsius(value: Any, unit: str) -> Any:
    """Raises KeyError for a unit that is not C, F or K."""
    return (value - _FREEZING[unit]) * _DEGREE_C[unit]


def from_celsius(value_c: Any, unit: str) -> Any:
    return value_c / _DEGREE_C[unit] + _FREEZING[unit]
