"""The physics behind the simulated board. None of it is known to a controller."""

from collections.abc import Mapping
from typing import Any

from edge.errors import InputError
from edge.plugins import load_plugin
from firmware_sim.plants.heater import Heater
from firmware_sim.plants.plant import Plant
from firmware_sim.plants.room import Room
from firmware_sim.plants.tclab import Tclab, TwoHeaters
from firmware_sim.plants.tec import Tec

__all__ = ["PLANTS", "Heater", "Plant", "Room", "Tclab", "Tec", "TwoHeaters", "build_plant"]

PLANTS: dict[str, type[Plant]] = {
    "heater": Heater,
    "room": Room,
    "tec": Tec,
    "tclab": Tclab,
    "two-heaters": TwoHeaters,
}


def build_plant(name: str, parameters: Mapping[str, Any]) -> Plant:
    """`name` is one of `PLANTS`, or `file.py:Name` for a user's own subclass of `Plant`."""
    if ":" not in name and name not in PLANTS:
        raise InputError(f"There is no plant {name!r}. Use {', '.join(PLANTS)} or file.py:Name.")
    factory = PLANTS.get(name) or load_plugin(name)
    try:
        return factory(**parameters)
    except TypeError as error:
        raise InputError(f"The plant {name!r} cannot take these parameters: {error}.") from error
