"""Connect the simulated plugs and valves: in memory on the virtual clock, or by a real broker."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial

from edge.hardware.network import Message
from edge.telemetry.connection import SimulatedConnection
from firmware_sim.plugs import SimulatedPlug
from firmware_sim.valves import SimulatedHead
from firmware_sim.world import World


class VirtualNetwork:
    """Every message arrives at once."""

    problem: str | None = None

    def __init__(self, world: World) -> None:
        self._world = world
        self._handlers: dict[str, list[Callable[[Message], None]]] = defaultdict(list)

    def subscribe(self, pattern: str, handler: Callable[[Message], None]) -> None:
        self._handlers[pattern].append(handler)

    def start(self) -> None:
        self._world.listeners.append(self._deliver)
        for device in self._world.devices:
            device.announce()

    def publish(self, topic: str, payload: bytes) -> bool:
        for device in self._world.devices:
            if topic in device.topics:
                device.hear(self._world.time_s, Message(topic, payload))
        return True

    def close(self) -> None:
        self._handlers.clear()

    def _deliver(self, message: Message) -> None:
        for handle in self._handlers.get(message.topic, ()):
            handle(message._replace(retained=False))


@contextmanager
def plugs_on_the_broker(world: World, now: Callable[[], AbstractContextManager]) -> Iterator[None]:
    """Inside `now()`, the world is up to date and no other thread touches it."""
    if not (world.rig.mqtt and world.devices):
        yield
        return

    def hear(device: SimulatedPlug | SimulatedHead, message: Message) -> None:
        with now():
            device.hear(world.time_s, message)

    def announce() -> None:
        with now():
            for device in world.devices:
                device.announce()

    with closing(SimulatedConnection(world.rig.mqtt, on_connect=announce)) as connection:
        for device in world.devices:
            for topic in device.topics:
                connection.subscribe(topic, partial(hear, device))
        world.listeners.append(lambda m: connection.publish(m.topic, m.payload, retain=m.retained))
        connection.start()
        yield
