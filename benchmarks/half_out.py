"""A probe that is partly out reads only a share of the rise, and still answers every test."""

import logging

from benchmarks.rigs import scenario_of, tables_of
from edge.config.rig_file import parse_rig
from edge.messages import Command

CASES = ("heater", 60), ("heater", 100), ("tec", 45), ("room", 21)
SHARES = 0.9, 0.75, 0.5


def run(name: str, setpoint_c: float, share: float) -> str:
    rig = parse_rig(tables_of(name) | {"control": {"adapt": False}, "schedules": []})
    respond_s = rig.zones[0].respond_s
    with scenario_of(rig) as scenario:
        scenario.command(Command(mode="on", setpoint_c=setpoint_c))
        list(scenario.play(8 * respond_s))
        plant = scenario.world.plant

        class PartlyOut(type(plant)):
            def evolve(self, dt_s, drives):
                """The probe is pulled to the room, in step with its pull to the zone."""
                super().evolve(dt_s, drives)
                pull = dt_s / self.sensor_lag_s * (1 - share)
                self.probes_c[0] += pull * (self.ambient_c - self.temperatures_c[0])

        plant.__class__ = PartlyOut
        hottest_c = max(moment.true_c for moment in scenario.play(20 * respond_s))
        snapshot = scenario.service.snapshot()
    said = snapshot.fault.code if snapshot.fault else " ".join(snapshot.warnings) or "nothing"
    limit_c = rig.zones[0].max_c
    return f"{name} at {setpoint_c}, limit {limit_c:g}, share {share}: {hottest_c:.1f} °C. {said}"


if __name__ == "__main__":
    logging.disable(logging.ERROR)
    for case in CASES:
        for share in SHARES:
            print(run(*case, share))
