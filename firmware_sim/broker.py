"""An MQTT broker inside this process, on loopback, so that the demo needs none installed."""

import asyncio
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from amqtt.broker import Broker

from edge.telemetry.settings import MqttSettings
from firmware_sim.mosquitto import free_port

PATIENCE_S = 30


@contextmanager
def embedded_broker() -> Iterator[MqttSettings]:
    for name in "amqtt", "transitions", "asyncio":  # they report each client that leaves
        logging.getLogger(name).setLevel(logging.CRITICAL)
    port, loop = free_port(), asyncio.new_event_loop()
    config = {
        "listeners": {"default": {"type": "tcp", "bind": f"127.0.0.1:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }

    async def start() -> Broker:
        await (broker := Broker(config)).start()
        return broker

    threading.Thread(target=loop.run_forever, daemon=True).start()
    broker = asyncio.run_coroutine_threadsafe(start(), loop).result(PATIENCE_S)
    try:
        yield MqttSettings(
            host="127.0.0.1", port=port, version="3.1.1", interval_s=0.05, commands=True
        )
    finally:
        asyncio.run_coroutine_threadsafe(broker.shutdown(), loop).result(PATIENCE_S)
        loop.call_soon_threadsafe(loop.stop)
