"""Simulated smart plugs: a relay, a timer, a link, and each firmware's side of the exchange."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

from edge.hardware.network import Message
from edge.hardware.outputs import Plug

KEEPALIVES_S = 22.5
"""After this long a broker gives a client up: one and a half of ESPHome's keep-alives."""


class SimulatedPlug(ABC):
    def __init__(
        self, plug: Plug, struck: Callable[[str], object], send: Callable[[Message], object]
    ) -> None:
        """`struck` says whether it has a fault of the kind given."""
        self.plug, self._struck, self._send = plug, struck, send
        self.on = False
        self.timer_ends_s = math.inf
        """When the relay next toggles by itself."""
        self._time_s, self._will_s = 0.0, KEEPALIVES_S
        self._connected = False
        self._in_transit: list[Callable[[], object]] = []

    def hear(self, time_s: float, message: Message) -> None:
        self._time_s = time_s
        self._carry(partial(self._obey, message.topic, message.payload.decode()))

    def step(self, time_s: float) -> None:
        self._time_s = time_s
        if time_s >= self.timer_ends_s:
            self._switch(not self.on)
        if self.on and self._struck("button"):
            self._switch(False)
        self._follow_link()

    def announce(self) -> None:
        """What it sends as it connects."""
        self._report()

    def _follow_link(self) -> None:
        """TCP loses nothing within a session, so after any loss the plug connects anew."""
        if self._struck("link-lost") or self._struck("stall"):
            given_up = self._time_s >= self._will_s
            if given_up or self._struck("link-lost"):
                self._connected, self._in_transit = False, []
            if given_up:
                self._will_s = math.inf
                if self.will:
                    self._send(self.will)
            return
        self._will_s = self._time_s + KEEPALIVES_S
        while self._in_transit:
            self._in_transit.pop(0)()
        if not self._connected:
            self._connected = True
            self.announce()

    def _switch(self, on: bool, timer_s: float = math.inf) -> None:
        if self._struck("locked-on" if self.on else "ignores-on"):
            on = self.on
        was_on, self.on = self.on, on
        if not on or self._struck("no-timer"):
            self.timer_ends_s = math.inf
        elif not (was_on and self._struck("no-renewal")) or self.timer_ends_s <= self._time_s:
            self.timer_ends_s = self._time_s + timer_s
        if on != was_on:
            self._report()

    def _say(self, topic: str, body: Any, retained: bool = False) -> None:
        text = body if isinstance(body, str) else json.dumps(body)
        self._carry(partial(self._send, Message(topic, text.encode(), retained)))

    def _carry(self, deliver: Callable[[], object]) -> None:
        """A stalled link keeps what is sent either way, and later delivers it in order."""
        if self._struck("stall"):
            self._in_transit.append(deliver)
        elif not self._struck("link-lost"):
            deliver()

    @property
    def will(self) -> Message | None:
        """What the broker sends for it, where thermedge reads that."""
        return None

    @property
    def _word(self) -> str:
        return "ON" if self.on else "OFF"

    @property
    @abstractmethod
    def topics(self) -> tuple[str, ...]:
        """Where it takes commands."""

    @abstractmethod
    def _obey(self, topic: str, text: str) -> None: ...

    @abstractmethod
    def _report(self) -> None: ...


class TasmotaPlug(SimulatedPlug):
    """As in version 8, where any POWER command clears PulseTime, and only a switch restarts it."""

    power_on_state = 3
    other_relays = 0
    """Besides those up to its channel."""
    _pulse_s = math.inf

    @property
    def topics(self) -> tuple[str, ...]:
        channel = self.plug.channel
        names = f"POWER{channel}", f"PulseTime{channel}", "PowerOnState", "State"
        return tuple(f"cmnd/{self.plug.topic}/{name}" for name in names)

    def _obey(self, topic: str, text: str) -> None:
        match topic.rpartition("/")[2].rstrip("12345678"):
            case "PulseTime":
                count = int(text)
                self._pulse_s = (count / 10 if count <= 111 else count - 100) or math.inf
            case "PowerOnState":
                if text and not self._struck("boots-on"):
                    self.power_on_state = int(text)
                self._answer({"PowerOnState": self.power_on_state})
            case "State":
                relays = dict.fromkeys(self._names, "OFF") | {self._name: self._word}
                self._answer({"Uptime": "0T01:00:00", **relays})
            case "POWER":
                self._power(text)

    def _power(self, text: str) -> None:
        if text:
            self._switch(text == "ON", self._pulse_s)
        else:
            self.timer_ends_s = math.inf
        if text and self.power_on_state == 5:  # PulseTime then times the rest
            self.timer_ends_s = math.inf if self.on else self._time_s + self._pulse_s
        self._report()

    def _report(self) -> None:
        self._answer({self._name: self._word})
        self._say(f"stat/{self.plug.topic}/{self._name}", self._word)

    def _answer(self, body: dict[str, Any]) -> None:
        self._say(f"stat/{self.plug.topic}/RESULT", body)

    @property
    def _names(self) -> list[str]:
        count = self.plug.channel + self.other_relays
        return [f"POWER{index + 1}" for index in range(count)] if count > 1 else ["POWER"]

    @property
    def _name(self) -> str:
        return self._names[self.plug.channel - 1]


class ShellyPlug(SimulatedPlug):
    _initial_state = "restore_last"

    @property
    def topics(self) -> tuple[str, ...]:
        return (f"{self.plug.topic}/rpc",)

    def _obey(self, topic: str, text: str) -> None:
        call = json.loads(text)
        params, was_on = call["params"], self.on
        if params["id"] != self.plug.channel - 1:
            return
        if call["method"] == "Switch.Set":
            self._switch(params["on"], params.get("toggle_after", math.inf))
        elif call["method"] == "Switch.SetConfig" and not self._struck("boots-on"):
            self._initial_state = params["config"]["initial_state"]
        results = {
            "Switch.Set": {"was_on": was_on},
            "Switch.GetStatus": {"id": params["id"], "output": self.on},
            "Switch.SetConfig": {"restart_required": False},
            "Switch.GetConfig": {"id": params["id"], "initial_state": self._initial_state},
        }
        self._say(f"{call['src']}/rpc", {"id": call["id"], "result": results[call["method"]]})

    def _report(self) -> None:
        params = {f"switch:{self.plug.channel - 1}": {"output": self.on}}
        self._say(f"{self.plug.topic}/events/rpc", {"method": "NotifyStatus", "params": params})


class ZigbeePlug(SimulatedPlug):
    """With its gateway, which echoes what was set, and adds all that it has cached to each message.

    Tuya's firmware takes "on with timed off" as "toggle after", in seconds instead of tenths. Its
    own converter calls that `countdown`, and drops `on_time`. The standard one does not know it.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._cache: dict[str, Any] = {"linkquality": 120}

    @property
    def topics(self) -> tuple[str, ...]:
        return f"{self.plug.topic}/set", f"{self.plug.topic}/get"

    def _obey(self, topic: str, text: str) -> None:
        body = json.loads(text)
        if topic.endswith("/get"):
            if "state" in body:
                self._report()
        elif "power_on_behavior" in body:
            if not self._struck("boots-on"):
                self._publish(**body)
        elif self._struck("countdown"):
            self._count_down(body)
        elif "on_time" in body and self._struck("toggles-later"):
            self.timer_ends_s = self._time_s + 10 * body["on_time"]
        elif "on_time" in body:
            self._switch(True, body["on_time"])
        elif "state" in body:
            self._switch(body["state"] == "ON")
            self._publish(state=body["state"])

    def _count_down(self, body: dict[str, Any]) -> None:
        if "state" in body:
            self._switch(body["state"] == "ON")
            self._publish(state=body["state"], countdown=body.get("countdown", 0))
        if body.get("countdown") and not self._struck("no-timer"):
            self.timer_ends_s = self._time_s + body["countdown"]

    def _report(self) -> None:
        self._publish(state=self._word)

    def _publish(self, **news: Any) -> None:
        self._cache |= news
        self._say(self.plug.topic, self._cache)


class EspHomePlug(SimulatedPlug):
    """With the firmware of docs/mqtt.md. It reports only changes."""

    @property
    def topics(self) -> tuple[str, ...]:
        return (f"{self.plug.topic}/command",)

    def announce(self) -> None:
        self._say(self._status, "online", retained=True)
        self._report()

    @property
    def will(self) -> Message:
        return Message(self._status, b"offline", True)

    def _obey(self, topic: str, text: str) -> None:
        self._switch(text == "ON", self.plug.expiry_s)

    def _report(self) -> None:
        self._say(f"{self.plug.topic}/state", self._word, retained=True)

    @property
    def _status(self) -> str:
        return f"{self.plug.topic.partition('/switch/')[0]}/status"


FIRMWARES: dict[str, type[SimulatedPlug]] = {
    "tasmota": TasmotaPlug,
    "shelly": ShellyPlug,
    "zigbee2mqtt": ZigbeePlug,
    "esphome": EspHomePlug,
}
