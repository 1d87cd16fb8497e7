"""One plug and its stage, with no service: the firmwares' quirks, and links that stall or fail."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.hardware.network import Message
from edge.hardware.outputs import Plug
from edge.hardware.plugs.stage import PlugStage
from firmware_sim.plugs import FIRMWARES

FORMATS = list(FIRMWARES)
MODELS = [*((format,) for format in FORMATS), ("zigbee2mqtt", "countdown")]
BEGINS_S, LAST_RENEWAL_S, DEADLINE_S = 60, 100, 135
"""Of the first pulse, at full demand."""


class Socket:
    """It is also the network. Each step delivers one of the plug's messages, as a slow one may."""

    problem = None

    def __init__(self, format, *faults, step_s=0.125):
        table = Plug(name="heater", format=format, topic="den/switch/heater")
        self.faults, self.time_s, self._step_s = {*faults}, 0.0, step_s
        self._handlers, self._reports, self.sent = {}, [], []
        self.plug = FIRMWARES[format](table, self.faults.__contains__, self._reports.append)
        self._stage = PlugStage(table, self, 0.0)

    def subscribe(self, topic, handler):
        self._handlers[topic] = handler

    def publish(self, topic, payload):
        self.sent.append(payload)
        if topic in self.plug.topics and not self.problem:
            self.plug.hear(self.time_s, Message(topic, payload))
        return not self.problem

    def run(self, duration_s, *faults, demand=1.0):
        """Return for how long the relay was on."""
        self.faults |= {*faults}
        on_s = 0.0
        for _ in range(round(duration_s / self._step_s)):
            self.plug.step(self.time_s)
            if self._reports and not self.problem:
                message = self._reports.pop(0)
                self._handlers[message.topic](message._replace(retained=False))
            self._stage.follow(self.time_s, demand)
            self.time_s += self._step_s
            on_s += self._step_s * self.plug.on
        self.faults -= {*faults}
        return on_s

    @property
    def state(self):
        return self._stage.state(self.time_s)


@pytest.mark.parametrize("model", MODELS)
def test_once_proven_it_stays_on_and_a_lost_link_ends_it_for_good(model):
    socket = Socket(*model)
    socket.run(210)
    assert socket.state.proven
    assert socket.run(100) == 100
    assert socket.run(400, "link-lost") <= 30


@pytest.mark.parametrize("model", MODELS)
def test_a_stall_anywhere_in_a_test_refuses_no_healthy_plug(model):
    starts_s = [BEGINS_S - 1, LAST_RENEWAL_S - 1, *range(DEADLINE_S - 8, DEADLINE_S + 1, 2)]
    for start_s, stall_s in itertools.product(starts_s, [8, 14]):
        socket = Socket(*model)
        socket.run(start_s)
        socket.run(stall_s, "stall")
        socket.run(290 - socket.time_s)
        assert (socket.state.failure, socket.state.proven) == (None, True), (start_s, stall_s)


SPELLS = st.tuples(st.sampled_from(["stall", "link-lost"]), st.integers(1, 60), st.integers(1, 90))


@given(st.sampled_from(MODELS), st.lists(SPELLS, min_size=1, max_size=2), st.integers(0, 250))
def test_after_any_trouble_with_the_link_it_works_again_and_then_stops(model, spells, start_s):
    socket = Socket(*model)
    socket.run(start_s)
    for kind, bad_s, good_s in spells:
        assert socket.run(bad_s, kind) <= 30
        socket.run(good_s)
    socket.run(240)
    assert (socket.state.failure, socket.state.proven) == (None, True)
    socket.run(61, demand=0)
    assert socket.run(40, demand=0) == 0


@pytest.mark.parametrize("format", ["tasmota", "shelly", "zigbee2mqtt"])
@pytest.mark.parametrize(
    ("fault", "by_s"), [("ignores-on", BEGINS_S + 5), ("no-timer", DEADLINE_S)]
)
def test_a_prompt_wrong_answer_refuses_it_at_once(format, fault, by_s):
    socket = Socket(format, fault)
    socket.run(by_s + 2)
    assert "refused" in socket.state.failure[0]
    assert socket.run(100) == 0


def test_a_plug_that_would_toggle_later_is_refused_and_disarmed():
    socket = Socket("zigbee2mqtt", "toggles-later")
    socket.run(BEGINS_S + 6)
    assert "later toggle" in socket.state.failure[1]
    assert socket.run(400, "link-lost") == 0


def test_a_toggle_that_a_lost_link_left_armed_is_cancelled_when_it_returns():
    socket = Socket("zigbee2mqtt", "toggles-later")
    socket.run(BEGINS_S + 1)
    socket.run(100, "link-lost", demand=0)
    assert socket.run(400, demand=0) == 0


def test_a_countdown_is_renewed_without_the_on_that_cancels_it():
    socket = Socket("zigbee2mqtt", "countdown")
    socket.run(210)
    socket.sent.clear()
    socket.run(30)
    assert {*socket.sent} == {b'{"countdown":30}', b'{"state":""}'}


@pytest.mark.parametrize("format", FORMATS)
def test_a_lock_that_is_set_after_the_test_is_found(format):
    socket = Socket(format)
    socket.run(DEADLINE_S + 2)
    socket.run(330, "ignores-on")
    assert "stays off" in socket.state.failure[0]


def test_a_gateways_echo_does_not_hide_a_plug_that_stays_on():
    socket = Socket("zigbee2mqtt")
    socket.run(270)
    socket.run(40, "locked-on", demand=0)
    assert "stays on" in socket.state.failure[0]


@pytest.mark.parametrize("format", FORMATS)
def test_no_report_from_before_a_broker_was_lost_counts(format):
    socket = Socket(format)
    socket.run(20)
    socket.problem = "dropped the connection"
    socket.run(2, "link-lost")
    socket.problem = None
    socket.run(1, "link-lost")
    assert socket.state.silence


@pytest.mark.parametrize(("other_relays", "power_on_state"), [(0, 0), (1, 3)])
def test_tasmotas_power_on_state_is_set_only_if_it_has_no_other_relay(other_relays, power_on_state):
    socket = Socket("tasmota")
    socket.plug.other_relays = other_relays
    socket.run(DEADLINE_S + 2)
    assert socket.plug.power_on_state == power_on_state
    assert bool(socket.state.caution) == bool(other_relays)


def test_a_tasmota_whose_pulse_is_inverted_is_never_given_one():
    socket = Socket("tasmota")
    socket.plug.other_relays, socket.plug.power_on_state = 1, 5
    assert socket.run(200) == 0
    assert "PowerOnState 5" in socket.state.failure[0]
