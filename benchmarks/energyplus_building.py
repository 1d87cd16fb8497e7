"""One of the reference buildings that come with EnergyPlus, stepped from Python.

Its fabric, loads and thermostat schedules are kept. Its air systems give way to an ideal heater and
cooler in each zone, so that the thermostat and any other controller have the same plant.
"""

import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyenergyplus.api import EnergyPlusAPI
from pyenergyplus.dataset import ref_models, weather_files

from edge.arrays import Floats

STEP_S = 300
KEPT = re.compile(
    "Version|Building.*|Schedule.*|SurfaceConvection.*|.*HeatBalanceAlgorithm|ShadowCalculation|"
    "Site:.*|Construction.*|.*Material.*|Zone|Fenestration.*|Shading.*|GlobalGeometryRules|People|"
    "Lights|ElectricEquipment|GasEquipment|ZoneInfiltration.*|InternalMass|ZoneControl:Thermostat"
)
PLANT = """
Schedule:Constant, {zone} low, , 21;  Schedule:Constant, {zone} high, , 24;
ThermostatSetpoint:DualSetpoint, {setpoints}, {schedules};
ZoneHVAC:EquipmentConnections, {zone}, {zone} list, {zone} inlet, , {zone} air, {zone} return;
ZoneHVAC:EquipmentList, {zone} list, , ZoneHVAC:IdealLoadsAirSystem, {zone} ideal, 1, 1;
ZoneHVAC:IdealLoadsAirSystem, {zone} ideal, , {zone} inlet, , , 50, 13, , ,
    LimitCapacity, , {watts}, LimitCapacity, , {watts}, , , ConstantSensibleHeatRatio, 1, None;
Schedule:Constant, {zone} heat, , 0;
OtherEquipment, {zone} plant, None, {zone}, {zone} heat, EquipmentLevel, 1, , , 0, 0, 0;
"""
OWN_SCHEDULES = "HTGSETP_SCH, CLGSETP_SCH"
SITE = (
    ("Site Outdoor Air Drybulb Temperature", "Environment"),
    ("Site Diffuse Solar Radiation Rate per Area", "Environment"),
    ("Site Direct Solar Radiation Rate per Area", "Environment"),
    ("Site Solar Altitude Angle", "Environment"),
    ("Schedule Value", "BLDG_OCC_SCH"),
    ("Schedule Value", "HTGSETP_SCH"),
    ("Schedule Value", "CLGSETP_SCH"),
)


class Order(NamedTuple):
    """What the plant does for one step. The thermostat acts only outside its two setpoints."""

    low_c: float = -50.0
    high_c: float = 90.0
    heats_w: Floats | float = 0.0


class Log(NamedTuple):
    """A row for each step. Temperatures are at its end, with a column for each zone."""

    temperatures_c: Floats
    heats_w: Floats
    ambients_c: Floats
    suns_w_m2: Floats
    occupancy: Floats
    lows_c: Floats
    highs_c: Floats


class Building:
    def __init__(
        self, name: str, weather: str, month: int, days: int, zones: Sequence[str]
    ) -> None:
        """The `zones` take orders, or all if none is named. The others keep their thermostats."""
        text = re.sub("!.*", "", Path(ref_models[name]).read_text())
        objects = [[field.strip() for field in each.split(",")] for each in text.split(";")]
        self._setpoints = {o[2]: o[5] for o in objects if o[0] == "ZoneControl:Thermostat"}
        self.zones = list(zones or self._setpoints)
        self._weather = weather_files[weather]
        self._text = "".join(",".join(o) + ";\n" for o in objects if KEPT.fullmatch(o[0]))
        self._text += f"Timestep, {3600 // STEP_S};\nSimulationControl, No, No, No, No, Yes;\n"
        self._text += f"RunPeriod, trial, {month}, 1, , {month}, {days}, , Monday, No, No;\n"
        self.capacities_w = np.full(len(self.zones), 1e6)

    def _plants(self) -> str:
        watts = dict(zip(self.zones, self.capacities_w, strict=True))
        return "".join(
            PLANT.format(
                zone=zone,
                setpoints=setpoints,
                schedules=f"{zone} low, {zone} high" if zone in watts else OWN_SCHEDULES,
                watts=watts.get(zone, 1e6),
            )
            for zone, setpoints in self._setpoints.items()
        )

    def run(self, policy: Callable[[int, Floats], Order]) -> Log:
        """`policy` is given the step and the zones' temperatures."""
        api, rows, order = EnergyPlusAPI(), [], Order(21, 24)
        state, exchange = api.state_manager.new_state(), api.exchange
        variables = [
            *(("Zone Air Temperature", zone) for zone in self.zones),
            *(("Zone Air System Sensible Heating Rate", zone) for zone in self.zones),
            *(("Zone Air System Sensible Cooling Rate", zone) for zone in self.zones),
            *SITE,
        ]
        count = len(self.zones)

        def act(_: object) -> None:
            heats_w = np.broadcast_to(order.heats_w, count)
            for zone, heat_w in zip(self.zones, heats_w, strict=True):
                for name, value in ("low", order.low_c), ("high", order.high_c), ("heat", heat_w):
                    key = "Schedule:Constant", "Schedule Value", f"{zone} {name}"
                    exchange.set_actuator_value(
                        state, exchange.get_actuator_handle(state, *key), float(value)
                    )

        def observe(_: object) -> None:
            nonlocal order
            if not exchange.warmup_flag(state):
                handles = [exchange.get_variable_handle(state, *each) for each in variables]
                row = np.array([exchange.get_variable_value(state, each) for each in handles])
                row[count : 2 * count] += order.heats_w
                rows.append(row)
                order = policy(len(rows), row[:count])

        for variable in variables:
            exchange.request_variable(state, *variable)
        api.runtime.callback_begin_zone_timestep_before_init_heat_balance(state, act)
        api.runtime.callback_end_zone_timestep_after_zone_reporting(state, observe)
        api.runtime.set_console_output_status(state, False)
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "in.idf")).write_text(self._text + self._plants())
            if api.runtime.run_energyplus(state, ["-d", folder, "-w", self._weather, str(path)]):
                raise RuntimeError(Path(folder, "eplusout.err").read_text())
        api.state_manager.delete_state(state)
        zones_c, heating_w, cooling_w, site = np.split(rows, count * np.arange(1, 4), axis=1)
        ambients_c, diffuse, direct, altitude, *schedules = site.T
        suns_w_m2 = diffuse + direct * np.sin(np.radians(altitude.clip(0)))
        return Log(zones_c, heating_w - cooling_w, ambients_c, suns_w_m2, *schedules)
