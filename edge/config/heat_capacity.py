"""Work out `fastest_c_per_min` from an output's power and the lightest load that it heats."""

SPECIFIC_HEATS = {"water": 4186, "oil": 1900, "aluminium": 897, "steel": 470, "copper": 385}
"""In J/(kg·K), near room temperature."""


def fastest_c_per_min(watts: float, kg: float, material: str) -> float:
    """With no losses, and with nothing for the vessel or the element, so that it errs high."""
    return 60 * watts / (kg * SPECIFIC_HEATS[material])
