"""No sequence of commands, faults and restarts drives an output while the rig is off or faulted."""

import math
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from edge.config.simulation import Fault
from edge.messages import Command
from edge.service import lease, resumption
from edge.service.machine import Event, Phase, StateMachine
from edge.storage.paths import RigPaths
from firmware_sim.scenario import open_scenario
from tests.rigs import HEATER_PID, make_rig, tables_of

WINDOW = {"name": "lid", "kind": "gpio", "pin": 5, "delay_s": 0}
RIG = make_rig(
    "heater", windows=[WINDOW], control={"resume_within_s": 3600, "adapt": False, "law": "pid"}
)
COMMANDS = st.builds(
    Command,
    mode=st.sampled_from([None, "on", "on", "off"]),
    setpoint_c=st.sampled_from([None, 90, 90, 500]),
    law=st.sampled_from([None, None, "pid", "linear-mpc"]),
    program=st.sampled_from([None, None, None, "bake"]),
    program_action=st.sampled_from([None] * 4 + ["pause", "resume", "skip", "end"]),
    reset=st.booleans(),
)


class Rig(RuleBasedStateMachine):
    """`wanted` and `latched` follow what the user was told, and never the service's own phase."""

    def __init__(self):
        super().__init__()
        self.stack, self.running = ExitStack(), ExitStack()
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.clock = self.stack.enter_context(mock.patch.object(resumption, "clock_is_set"))
        self.paths = RigPaths(folder / "rig.toml", simulated=True)
        self.wanted = self.latched = False
        self.rig = self.running.enter_context(open_scenario(RIG, self.paths))

    def teardown(self):
        self.running.close()
        self.stack.close()

    @rule(command=COMMANDS)
    def command(self, command):
        if self.rig.service.obey(command).accepted:
            self.latched &= not command.reset
            if command.mode or command.program:
                self.wanted = command.mode != "off"

    @rule()
    def commission(self):
        self.wanted |= self.rig.service.commission().accepted

    @rule()
    def force_off(self):
        self.rig.service.force_off()
        self.wanted = False

    @rule(for_s=st.sampled_from([10, 80]))
    def lose_the_probe(self, for_s):
        self.rig.world.inject(Fault(kind="unplug", at_s=self.rig.world.time_s, for_s=for_s))
        self.play(7)
        assert not any(moment.drive for moment in self.rig.play(2))
        self.play(for_s)

    @rule(for_s=st.sampled_from([8, 60]))
    def open_the_window(self, for_s):
        self.rig.world.inject(Fault(kind="window", at_s=self.rig.world.time_s, for_s=for_s))
        self.play(3)
        assert not any(moment.drive for moment in self.rig.play(2))

    @rule()
    def overheat(self):
        self.rig.world.inject(
            Fault(kind="offset", at_s=self.rig.world.time_s + 1, for_s=4, value=99)
        )
        self.play(8)
        assert self.latched

    @rule(clock_is_set=st.booleans(), told_off=st.booleans())
    def restart(self, clock_is_set, told_off):
        self.running.close()
        self.clock.return_value = clock_is_set
        if told_off:
            self.paths.off_mark.touch()
            self.wanted = False
        self.rig = self.running.enter_context(open_scenario(RIG, self.paths))

    @rule()
    def set_the_clock(self):
        self.clock.return_value = True

    @invariant()
    def outputs_follow_the_user(self):
        self.play(2)

    def play(self, duration_s):
        for moment in self.rig.play(duration_s):
            if self.rig.service.state.fault:
                self.wanted, self.latched = False, True
            assert bool(self.rig.service.state.fault) == self.latched
            if not self.wanted:
                assert moment.drive == 0
                assert self.rig.world.pins.high_shares[22] == 0  # the enable line


TestRig = Rig.TestCase
TestRig.settings = settings(max_examples=30, stateful_step_count=25)


class TwoZones(RuleBasedStateMachine):
    """Far below their setpoints, exactly the zones that the user left on and closed are driven."""

    NAMES = "left", "right"

    def __init__(self):
        super().__init__()
        self.stack, self.running = ExitStack(), ExitStack()
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.stack.enter_context(mock.patch.object(resumption, "clock_is_set", return_value=True))
        self.paths, self.wanted = RigPaths(folder / "rig.toml", simulated=True), set()
        self.table = make_rig(
            "two-zones",
            zones=[zone | {"pid": HEATER_PID} for zone in tables_of("two-zones")["zones"]],
            windows=[WINDOW | {"zone": "left"}],
            control={"resume_within_s": 3600},
        )
        self.rig = self.running.enter_context(open_scenario(self.table, self.paths))
        self.rig.command(Command(setpoint_c=55))

    def teardown(self):
        self.running.close()
        self.stack.close()

    @rule(zone=st.sampled_from(NAMES), mode=st.sampled_from(["on", "off"]))
    def switch_a_zone(self, zone, mode):
        self.rig.command(Command(zone=zone, zone_mode=mode))
        self.wanted = self.wanted | {zone} if mode == "on" else self.wanted - {zone}

    @rule(zone=st.sampled_from([None, *NAMES]), mode=st.sampled_from(["on", "off"]))
    def switch_the_rig(self, zone, mode):
        self.rig.command(Command(zone=zone, mode=mode))
        self.wanted = set(self.NAMES if mode == "on" else ())

    @rule()
    def open_the_left(self):
        self.rig.world.inject(Fault(kind="reads-open", at_s=self.rig.world.time_s, for_s=3))
        assert self.driven() == self.wanted - {"left"}

    @rule()
    def restart(self):
        self.running.close()
        self.rig = self.running.enter_context(open_scenario(self.table, self.paths))

    @invariant()
    def outputs_follow_the_user(self):
        assert self.driven() == self.wanted
        assert self.rig.service.machine.mode == ("on" if self.wanted else "off")

    def driven(self):
        """A test of a probe gives the drive in bursts, but never to a zone that asks for none."""
        given = {moment.zone for moment in list(self.rig.play(3))[-2:] if moment.drive}
        service = self.rig.service
        asked = {zone for zone, drive in zip(self.NAMES, service.asked, strict=True) if drive}
        assert given <= asked if service.guards.in_doubt else given == asked
        return asked


TestTwoZones = TwoZones.TestCase
TestTwoZones.settings = settings(max_examples=15, stateful_step_count=15)


class Promises(RuleBasedStateMachine):
    """Whatever was promised to end, ends, and a command for one zone ends no other.

    `ends_s` has the latest time until which each zone may be driven, by its own last command.
    """

    NAMES, SOAK_S, DRIVE_S, LEASE_S = ("left", "right"), 30, 20, 25
    WHERE = st.sampled_from([None, *NAMES])

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        steps = [{"to_c": 55, "soak_s": self.SOAK_S}]
        table = make_rig(
            "two-zones",
            zones=[zone | {"pid": HEATER_PID} for zone in tables_of("two-zones")["zones"]],
            programs=[{"name": "p", "by_the_clock": True, "steps": steps}],
        )
        paths = RigPaths(folder / "rig.toml", simulated=True)
        self.rig = self.stack.enter_context(open_scenario(table, paths))
        clock = self.stack.enter_context(mock.patch.object(lease, "time"))
        clock.monotonic = lambda: self.rig.world.time_s
        self.ends_s = dict.fromkeys(self.NAMES, -math.inf)

    def teardown(self):
        self.stack.close()

    def order(self, zone, lasts_s, **changes):
        if self.rig.service.obey(Command(zone=zone, **changes)).accepted:
            names = [zone] if zone else self.NAMES
            self.ends_s |= dict.fromkeys(names, self.rig.world.time_s + lasts_s)

    @initialize(begin=st.sampled_from(["hold_for_good", "run_the_program"]), zone=WHERE)
    def begin(self, begin, zone):
        getattr(self, begin)(zone)

    @rule(zone=WHERE)
    def hold_for_good(self, zone):
        self.order(zone, math.inf, setpoint_c=55, **{"zone_mode" if zone else "mode": "on"})

    @rule(zone=WHERE, holder=st.sampled_from("ab"))
    def hold_by_a_script_that_dies(self, zone, holder):
        switch = {"zone_mode" if zone else "mode": "on"}
        holder += str(self.rig.world.time_s)
        self.order(zone, self.LEASE_S, setpoint_c=55, holder=holder, lease_s=self.LEASE_S, **switch)

    @rule(zone=WHERE)
    def run_the_program(self, zone):
        self.order(zone, self.SOAK_S, program="p", **{"zone_mode" if zone else "mode": "on"})

    @rule(zone=WHERE)
    def drive_by_hand(self, zone):
        self.order(zone, self.DRIVE_S, drive=0.5, for_s=self.DRIVE_S)

    @rule(zone=st.sampled_from(NAMES), action=st.sampled_from(["pause", "skip"]))
    def meddle_with_the_other_zones_program(self, zone, action):
        if {*self.rig.service.setpoints.in_program} - {zone}:
            command = Command(zone=zone, program_action=action)
            assert "keep to one step" in self.rig.service.obey(command).reason

    @rule(zone=WHERE)
    def end_a_program_that_does_not_run(self, zone):
        if not self.rig.service.setpoints.run:
            self.rig.command(Command(zone=zone, program_action="end"))

    @rule(zone=st.sampled_from(NAMES))
    def switch_a_zone_off(self, zone):
        self.order(zone, -math.inf, zone_mode="off")

    @rule(for_s=st.sampled_from([1, 10, 35]))
    def wait(self, for_s):
        list(self.rig.play(for_s))

    @invariant()
    def each_zone_is_on_until_its_end(self):
        list(self.rig.play(1))
        now = self.rig.service.snapshot()
        for zone in now.zones:
            left_s = self.ends_s[zone.name] - self.rig.world.time_s
            on = now.mode == "on" and not zone.switched_off
            if left_s < -3:
                assert not (on or zone.asked)
            elif left_s > 3:
                assert on


TestPromises = Promises.TestCase
TestPromises.settings = settings(max_examples=40, stateful_step_count=10)


@pytest.mark.parametrize(
    "event", [Event.PAUSE, Event.PAUSE_OVER, Event.SENSOR_LOST, Event.SENSOR_BACK]
)
def test_a_window_or_a_sensor_never_changes_the_users_mode(event):
    for phase in Phase:
        machine = StateMachine(phase)
        machine.fire(event)
        assert machine.mode == StateMachine(phase).mode


@pytest.mark.parametrize("event", [event for event in Event if event is not Event.RESET])
def test_only_a_reset_leaves_a_fault(event):
    machine = StateMachine(Phase.FAULT)
    assert not machine.fire(event)
    assert machine.phase is Phase.FAULT


@pytest.mark.parametrize("phase", [phase for phase in Phase if phase is not Phase.FAULT])
def test_off_and_a_trip_apply_in_every_other_phase(phase):
    for event, following in (Event.SWITCH_OFF, Phase.OFF), (Event.TRIP, Phase.FAULT):
        machine = StateMachine(phase)
        assert machine.fire(event)
        assert (machine.phase, machine.mode) == (following, "off")
