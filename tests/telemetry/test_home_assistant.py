"""Real services against a real Home Assistant, which `.ci/home-assistant` installs."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from edge.messages import Account, Bounds, Command, SensorReport
from tests.rigs import HEATER_PID, ROOT, tables_of, write_rig
from tests.telemetry.support import LinkedRig, settings_for, snapshot, until, zone

LEFT, RIGHT = "climate.two_simulated_left", "climate.two_simulated_right"
PROGRAMS = [
    {"name": "slow bake", "steps": [{"to_c": 40, "soak_s": 600}, {"to_c": 50, "soak_s": 600}]},
    {"name": "none", "steps": [{"to_c": 30}]},
]
CONFIGURATION = (
    f"""
automation: !include {ROOT / "deploy/home-assistant.yaml"}
"""
    + """
homeassistant: { unit_system: us_customary }
template:
  - weather:
      name: forecast home
      condition: sunny
      temperature: 50
      humidity: 50
      forecast_hourly: >-
        {{ [{'datetime': '2027-01-15T08:00:00+00:00', 'temperature': 50},
            {'datetime': '2027-01-15T10:00:00+01:00', 'temperature': 23}] }}
  - sensor:
      name: nordpool
      state: 0.25
      attributes:
        raw_today: "{{ [{'start': '2027-01-15T09:00:00+01:00', 'value': 0.25},
                        {'start': '2027-01-15T09:15:00+01:00', 'value': -0.01}] }}"
        raw_tomorrow: "{{ [{'start': '2027-01-16T00:00:00+01:00', 'value': None}] }}"
"""
)


class HomeAssistant:
    def __init__(self, python, folder, broker, configuration):
        script = Path(__file__).with_name("home_assistant_core.py")
        (folder / "configuration.yaml").write_text(configuration)
        self.log = folder / "home-assistant.log"
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                [python, "-I", script, folder, broker.host, str(broker.port)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def states(self, call=None):
        print(json.dumps(call), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        assert line, self.log.read_text()
        return json.loads(line)

    def call(self, service, entity, **data):
        self.states([entity.partition(".")[0], service, {"entity_id": entity, **data}])

    def shows(self, entity, **wanted):
        return until(
            lambda: wanted.items() <= (state := self.states().get(entity, {})).items() and state
        )

    def says(self, entity, words):
        until(lambda: words in self.states().get(entity, {}).get("state", ""))

    def close(self):
        self._process.kill()
        self._process.communicate()


@pytest.fixture
def hass(request, tmp_path_factory, mosquitto, closed_later):
    python = os.environ.get("HOME_ASSISTANT_PYTHON") or pytest.skip("no HOME_ASSISTANT_PYTHON")
    folder, configuration = tmp_path_factory.mktemp("hass"), getattr(request, "param", "")
    return closed_later(HomeAssistant(python, folder, mosquitto, configuration))


def test_home_assistant_runs_a_rig(hass, mosquitto, spawn, tmp_path):
    def run(name, kind, commands=True, **changes):
        (tmp_path / name).mkdir(exist_ok=True)
        mqtt = {"host": mosquitto.host, "port": mosquitto.port, "home_assistant": True}
        mqtt["commands"] = commands
        rig = write_rig(tmp_path / name, kind, name=name, mqtt=mqtt, **changes)
        return spawn("run", rig, "--sim", "--allow-uncommissioned")

    zones = [zone | {"pid": HEATER_PID} for zone in tables_of("two-zones")["zones"]]
    two = run("two", "two-zones", zones=zones, programs=PROGRAMS)

    # On a rig that has never had a setpoint, Heat holds the present temperature.
    hass.shows(LEFT, state="off", temperature=None, preset_modes=["none", "slow bake"])
    hass.call("set_hvac_mode", LEFT, hvac_mode="heat")
    left = hass.shows(LEFT, state="heat")
    assert left["temperature"] == pytest.approx(left["current_temperature"], abs=0.5)
    hass.shows(RIGHT, state="off")

    hass.call("set_temperature", RIGHT, temperature=45, hvac_mode="heat")
    hass.shows(RIGHT, state="heat", temperature=45)
    hass.call("turn_off", LEFT)
    hass.shows(LEFT, state="off", hvac_action="off")
    hass.shows(RIGHT, state="heat", hvac_action="heating")

    hass.call("press", "button.two_simulated_skip_step")
    hass.says("sensor.two_simulated_last_command", "No program is running")
    hass.call("set_preset_mode", RIGHT, preset_mode="slow bake")
    hass.shows(RIGHT, preset_mode="slow bake", temperature=40)
    hass.shows(LEFT, state="off")
    hass.call("press", "button.two_simulated_skip_step")
    hass.call("press", "button.two_simulated_pause_program")
    hass.says("sensor.two_simulated_status", "Step 2 of 2, paused")
    hass.call("set_preset_mode", RIGHT, preset_mode="none")
    hass.shows(RIGHT, preset_mode="none", state="heat", temperature=50)
    hass.call("set_hvac_mode", RIGHT, hvac_mode="off")
    hass.says("sensor.two_simulated_status", "off")

    two.kill()
    hass.shows(RIGHT, state="unavailable")
    run("two", "two-zones", commands=False, zones=zones, programs=PROGRAMS)
    until(lambda: not any(name.startswith(("climate", "button")) for name in hass.states()))
    hass.shows("sensor.two_simulated_right_setpoint", state="50.0")
    assert "mqtt" not in hass.log.read_text().lower()


@pytest.mark.parametrize("hass", [CONFIGURATION], indirect=True, ids=["in Fahrenheit"])
def test_a_scheduled_room_gets_forecasts_and_gives_accounts(hass, mosquitto, closed_later):
    settings = settings_for(mosquitto, home_assistant=True, commands=True)
    rig, name = closed_later(LinkedRig(settings, "room")), 'a "{{ 1 }}" 🙂'
    room = zone(name=name, has_schedule=True, following="schedule", bounds=(Bounds(0, 20, None),))
    sun = SensorReport(name="sun", role="input", value_c=140, age_s=1, stale=False, unit="W/m²")
    state = {"rig": "room", "zones": (room,), "sensors": (sun,), "currency": "EUR"}
    rig.snapshot = snapshot(**state, account=Account(energy_kwh=1.5, starts=3))
    climate = "climate.room_a_1"
    rig.until(lambda: hass.states().get(climate, {}).get("preset_mode") == "schedule")
    energy = {"device_class": "energy", "unit_of_measurement": "kWh"}
    hass.shows("sensor.room_energy", state="1.5", state_class="total_increasing", **energy)
    hass.shows("sensor.room_starts", state="3")
    hass.shows("sensor.room_sun", state="140", unit_of_measurement="W/m²")
    hass.says("sensor.room_a_1_low_bound", "68")
    hass.call("set_preset_mode", climate, preset_mode="away")
    assert rig.until(lambda: rig.obeyed) == [Command(zone=name, preset="away")]

    hass.call("trigger", "automation.thermedge_weather")
    hass.call("trigger", "automation.thermedge_prices")
    rig.until(lambda: len(rig.foreseen) == 2)
    weather, prices = rig.foreseen
    assert weather.unix_s == (1_800_000_000, 1_800_003_600)
    assert weather.series["ambient"] == pytest.approx((10, -5))
    assert (prices.unix_s[1], prices.series) == (1_800_000_900, {"price": (0.25, -0.01)})

    rig.snapshot = snapshot(**state, mode="off", account=Account(energy_kwh=2, cost=0.5))
    rig.until(lambda: hass.states().get("sensor.room_cost", {}).get("state") == "0.5")
    hass.shows("sensor.room_cost", device_class="monetary", unit_of_measurement="EUR")
    assert "mqtt" not in hass.log.read_text().lower()


def test_a_house_shows_its_rooms_its_valves_and_its_boiler(hass, mosquitto, spawn, tmp_path):
    mqtt = {
        "host": mosquitto.host,
        "port": mosquitto.port,
        "home_assistant": True,
        "commands": True,
    }
    outputs = tables_of("radiators")["outputs"]
    outputs = [outputs[0] | {"min_on_s": 1, "min_off_s": 1}] + [
        valve | {"travel_s": 0.5, "dwell_s": 1} for valve in outputs[1:]
    ]
    sim = {"radio": {"interval_s": 0.3}, "parameters": {"start_c": 22}}
    rig = write_rig(tmp_path, "radiators", name="house", mqtt=mqtt, outputs=outputs, sim=sim)
    spawn("run", rig, "--sim")
    office, boiler = "climate.house_simulated_office", "binary_sensor.house_simulated_boiler"
    hass.shows(boiler, state="off")
    hass.shows(office, state="off")
    hass.call("set_temperature", office, temperature=30, hvac_mode="heat")
    hass.shows(boiler, state="on", device_class="running")
    hass.shows(office, hvac_action="heating")
    assert float(hass.states()["sensor.house_simulated_office_radiator_opening"]["state"]) >= 10
    hass.shows("sensor.house_simulated_bed_radiator_opening", state="0")
    hass.call("set_preset_mode", office, preset_mode="schedule")
    hass.says("sensor.house_simulated_used_today", "0.")
    hass.shows("sensor.house_simulated_a_thermostat_today", state="unknown")  # it has no model yet
    hass.call("turn_off", office)
    hass.shows(boiler, state="off")
    assert "mqtt" not in hass.log.read_text().lower()
