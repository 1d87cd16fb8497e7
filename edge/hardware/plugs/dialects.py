"""How each firmware words "on for so long", "off" and its state."""

import secrets
from abc import ABC, abstractmethod
from typing import Any

import msgspec

from edge.hardware.network import Message
from edge.hardware.outputs import Plug
from edge.hardware.payloads import field, parse

_STATES = {"ON": True, "OFF": False}
_INVERTED_PULSE = "has PowerOnState 5, with which PulseTime switches it on", "Set PowerOnState 0."


class Dialect(ABC):
    topics: tuple[str, ...]
    """Where the plug reports."""
    can_be_asked = True
    start_advice: str
    timer_advice: str
    boot_advice = "Set it to stay off."

    # What `read` has learned besides the state.
    offline = False
    """Whether its last will stands."""
    boots_off = False
    """Whether it has confirmed that it stays off after a power cut."""
    unfit: tuple[str, str] | None = None
    """What makes it unsafe to try, and what to check."""

    def __init__(self, plug: Plug) -> None:
        self.plug = plug

    def prepare(self) -> list[Message]:
        """Before a test: set it to stay off after a power cut, and read that back."""
        return []

    @abstractmethod
    def on(self) -> list[Message]:
        """Switch on, and start the timer afresh."""

    def renew(self) -> list[Message]:
        return self.on()

    @abstractmethod
    def off(self) -> list[Message]: ...

    @abstractmethod
    def ask(self) -> list[Message]:
        """Have it report its state. Empty if it reports only changes."""

    @abstractmethod
    def read(self, message: Message) -> bool | None:
        """Whether it is on, or None for a message that does not say."""


class Tasmota(Dialect):
    """PulseTime is a setting, so it also ends a pulse that a button or a restart began."""

    start_advice = "Check that no rule or PowerLock holds it off."
    timer_advice = "Check that no rule or PowerLock holds it on, and that it takes PulseTime."
    boot_advice = "Send it `PowerOnState 0` if that suits all its relays. PulseTime still ends it."

    def __init__(self, plug: Plug) -> None:
        super().__init__(plug)
        self._power = f"POWER{plug.channel}"
        self._names = [self._power, "POWER"] if plug.channel == 1 else [self._power]
        answers = "STATE", "POWERONSTATE", "RESULT"  # SetOption4 names the topic for the command
        self.topics = tuple(f"stat/{plug.topic}/{name}" for name in [*self._names, *answers])
        self._has_one_relay = False

    def prepare(self) -> list[Message]:
        """PowerOnState is the whole device's, so it is not ours to set if it has other relays."""
        return [self._command("PowerOnState", "0")] if self._has_one_relay else []

    def on(self) -> list[Message]:
        """PulseTime counts tenths of a second up to 111, and above that seconds plus 100."""
        expiry_s = self.plug.expiry_s
        pulse = 10 * expiry_s if expiry_s <= 11 else 100 + expiry_s
        timer = self._command(f"PulseTime{self.plug.channel}", str(pulse))
        return [timer, self._command(self._power, "ON")]

    def off(self) -> list[Message]:
        return [self._command(self._power, "OFF")]

    def ask(self) -> list[Message]:
        """Not by an empty POWER, which on older firmware cancels PulseTime and leaves it on."""
        return [self._command("PowerOnState", ""), self._command("State", "")]

    def read(self, message: Message) -> bool | None:
        """With SetOption90 it sends only JSON."""
        if message.retained:
            return None
        body = parse(message.payload)
        if field(body, "Uptime"):  # the answer to State, which has every relay
            self._has_one_relay = "POWER2" not in body
        if (mode := field(body, "PowerOnState")) is not None:
            self.boots_off = mode == 0
            self.unfit = _INVERTED_PULSE if mode == 5 else None
        said = (_STATES.get(str(each)) for each in [body, *(field(body, n) for n in self._names)])
        return next((state for state in said if state is not None), None)

    def _command(self, name: str, payload: str) -> Message:
        return Message(f"cmnd/{self.plug.topic}/{name}", payload.encode())


class Shelly(Dialect):
    """Gen2 and later, by RPC. A request's `src` is where its answer goes."""

    start_advice = "Check that its overload protection has not tripped, and its scripts."
    timer_advice = "Check that no script, schedule or action switches it on."

    def __init__(self, plug: Plug) -> None:
        super().__init__(plug)
        self._id = plug.channel - 1
        self._source = f"{plug.topic}/thermedge-{secrets.token_hex(4)}"
        self.topics = f"{self._source}/rpc", f"{plug.topic}/events/rpc"

    def prepare(self) -> list[Message]:
        config = {"initial_state": "off", "auto_on": False}
        return self._call("SetConfig", config=config) + self._call("GetConfig")

    def on(self) -> list[Message]:
        return self._call("Set", on=True, toggle_after=self.plug.expiry_s)

    def off(self) -> list[Message]:
        """With `toggle_after`, it would switch on again."""
        return self._call("Set", on=False)

    def ask(self) -> list[Message]:
        return self._call("GetStatus")

    def read(self, message: Message) -> bool | None:
        body = parse(message.payload)
        if initial_state := field(body, "result.initial_state"):
            self.boots_off = initial_state == "off"
        said = field(body, "result.output"), field(body, f"params.switch:{self._id}.output")
        return None if message.retained else next((s for s in said if isinstance(s, bool)), None)

    def _call(self, method: str, **params: Any) -> list[Message]:
        call = {"id": 1, "src": self._source, "method": f"Switch.{method}"}
        return _json(f"{self.plug.topic}/rpc", call | {"params": {"id": self._id, **params}})


class Zigbee2Mqtt(Dialect):
    """The On/Off cluster's "on with timed off", or Tuya's `countdown` where the plug reports one.

    A countdown toggles the relay as it ends, and any plain ON or OFF cancels it.
    """

    start_advice = "It ignores on_time, or takes it as a later toggle. Use another model."
    timer_advice = "Many Zigbee plugs ignore on_time. Use another model."
    boot_advice = "It did not take power_on_behavior. Set that by hand, or use another model."

    def __init__(self, plug: Plug) -> None:
        super().__init__(plug)
        self.topics = (plug.topic,)
        self._counts_down = False

    def prepare(self) -> list[Message]:
        return self._set(power_on_behavior="off") + self._get("power_on_behavior", "countdown")

    def on(self) -> list[Message]:
        if self._counts_down:
            return self._set(state="ON", countdown=self.plug.expiry_s)
        return self._set(state="ON", on_time=self.plug.expiry_s, off_wait_time=0)

    def renew(self) -> list[Message]:
        """With an ON before each countdown, a link lost between the two would leave it on."""
        return self._set(countdown=self.plug.expiry_s) if self._counts_down else self.on()

    def off(self) -> list[Message]:
        return self._set(state="OFF")

    def ask(self) -> list[Message]:
        return self._get("state")

    def read(self, message: Message) -> bool | None:
        if message.retained:
            return None
        body = parse(message.payload)
        self._counts_down |= field(body, "countdown") is not None
        modes = field(body, "power_on_behavior"), field(body, "power_outage_memory")  # Tuya's name
        if any(modes):
            self.boots_off = "off" in modes
        return _STATES.get(str(field(body, "state")))

    def _set(self, **values: Any) -> list[Message]:
        return _json(f"{self.plug.topic}/set", values)

    def _get(self, *keys: str) -> list[Message]:
        return _json(f"{self.plug.topic}/get", dict.fromkeys(keys, ""))


class EspHome(Dialect):
    """It cannot be asked. Its retained state holds for as long as its last will is not sent."""

    can_be_asked = False
    boots_off = True  # by its firmware's restore_mode
    start_advice = "Check its firmware against docs/mqtt.md, and the broker's ACL."
    timer_advice = "Give its firmware the timer in docs/mqtt.md, with a delay of expiry_s."

    def __init__(self, plug: Plug) -> None:
        super().__init__(plug)
        self._status = f"{plug.topic.rpartition('/switch/')[0]}/status"
        self.topics = self._status, f"{plug.topic}/state"

    def on(self) -> list[Message]:
        return [Message(f"{self.plug.topic}/command", b"ON")]

    def off(self) -> list[Message]:
        return [Message(f"{self.plug.topic}/command", b"OFF")]

    def ask(self) -> list[Message]:
        return []

    def read(self, message: Message) -> bool | None:
        if message.topic == self._status:
            self.offline = message.payload == b"offline"
        return _STATES.get(str(parse(message.payload)))


_DIALECTS: dict[str, type[Dialect]] = {
    "tasmota": Tasmota,
    "shelly": Shelly,
    "zigbee2mqtt": Zigbee2Mqtt,
    "esphome": EspHome,
}


def dialect_of(plug: Plug) -> Dialect:
    return _DIALECTS[plug.format](plug)


def _json(topic: str, body: dict[str, Any]) -> list[Message]:
    return [Message(topic, msgspec.json.encode(body))]
