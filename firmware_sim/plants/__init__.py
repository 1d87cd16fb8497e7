"""The physics behind the simulated board. None of it is known to a controller."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from edge.errors import InputError
from edge.plugins import build_plugin
from firmware_sim.plants.coil import Coil
from firmware_sim.plants.fan import FanCooled
from firmware_sim.plants.fermenter import Fermenter
from firmware_sim.plants.fmu import Fmu
from firmware_sim.plants.heater import Heater
from firmware_sim.plants.house import House
from firmware_sim.plants.kiln import Kiln
from firmware_sim.plants.network import Network
from firmware_sim.plants.plant import Plant
from firmware_sim.plants.radiators import Radiators
from firmware_sim.plants.room import Room
from firmware_sim.plants.tclab import Tclab, TwoHeaters
from firmware_sim.plants.tec import Tec

__all__ = [
    "PLANTS",
    "Coil",
    "FanCooled",
    "Fermenter",
    "Heater",
    "House",
    "Kiln",
    "Network",
    "Plant",
    "Radiators",
    "Room",
    "Tclab",
    "Tec",
    "TwoHeaters",
    "build_plant",
]

SHORTEST_STEP_S, TRIAL_STEPS = 1e-3, 30
PLANTS: dict[str, type[Plant]] = {
    "coil": Coil,
    "fan-cooled": FanCooled,
    "fermenter": Fermenter,
    "heater": Heater,
    "house": House,
    "kiln": Kiln,
    "network": Network,
    "radiators": Radiators,
    "room": Room,
    "tec": Tec,
    "tclab": Tclab,
    "two-heaters": TwoHeaters,
}


def build_plant(name: str, parameters: Mapping[str, Any]) -> Plant:
    """`name` is one of `PLANTS`, an FMU, or `file.py:Name` for a user's own subclass of `Plant`."""
    if name.lower().endswith(".fmu"):
        return Fmu(name, parameters)
    if ":" in name:
        return build_plugin(name, **parameters)
    if name not in PLANTS:
        raise InputError(
            f"There is no plant {name!r}. Use {', '.join(PLANTS)}, file.fmu or file.py:Name."
        )
    known = [field.name for field in fields(PLANTS[name])]
    if unknown := [key for key in parameters if key not in known]:
        raise InputError(f"The plant {name!r} has no {unknown[0]!r}. It has {', '.join(known)}.")
    try:
        trial = PLANTS[name](**parameters)
        if not trial.max_step_s >= SHORTEST_STEP_S:
            raise ValueError(f"max_step_s is under {SHORTEST_STEP_S}")
        trial.advance(TRIAL_STEPS * trial.max_step_s, [1.0] * trial.zones)
        if not abs(sum(trial.probes_c)) < 1e4:
            raise ValueError("its temperature runs away; lower max_step_s for so small a mass")
    except (TypeError, ValueError, ArithmeticError) as error:
        raise InputError(f"The plant {name!r} cannot take these parameters: {error}.") from error
    return PLANTS[name](**parameters)
