"""A connection to the broker that never blocks its caller, stays small, and mends itself."""

import logging
import secrets
import socket
import ssl
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from edge.errors import InputError
from edge.hardware.network import Message
from edge.telemetry.settings import MqttSettings

KEEPALIVE_S = 10
LONGEST_RETRY_S = 5
GOODBYE_S = 1.0
MAX_MESSAGE_BYTES = 64 * 1024
MAX_UNSENT = 256
UNANSWERED = "has not answered yet"
_CAUSES: dict[type, str] = {
    ConnectionRefusedError: "nothing is listening at its address; is it running?",
    socket.gaierror: "no machine is known by its name",
    TimeoutError: "its machine does not answer",
}

log = logging.getLogger(__name__)


class Connection:
    """Subscribe, then `start`. Handlers run on the network thread.

    Everything is sent at most once and nothing is kept for later: a late command or reading is
    worse than none. Whoever publishes retained messages sends them again from `on_connect`.
    """

    def __init__(
        self,
        settings: MqttSettings,
        *,
        will: Message | None = None,
        on_connect: Callable[[], None] = lambda: None,
    ) -> None:
        self.problem: str | None = UNANSWERED
        """What is wrong, in words that follow "the broker"; None while connected."""
        self._settings = settings
        self._greet = on_connect
        self._handlers: dict[str, list[Callable[[Message], None]]] = defaultdict(list)
        self._room = threading.Semaphore(MAX_UNSENT)
        self._closing = False
        self._accepted = threading.Event()
        self._gone = threading.Event()
        self._client = client = _client(settings)
        if will:
            client.will_set(will.topic, will.payload, retain=will.retained)
        client.on_connect = self._on_connect
        client.on_connect_fail = self._on_connect_fail
        client.on_disconnect = self._on_disconnect
        client.on_message = self._on_message
        client.on_publish = lambda *_: self._room.release()

    def subscribe(self, pattern: str, handler: Callable[[Message], None]) -> None:
        self._handlers[pattern].append(handler)

    def start(self) -> None:
        limits = None
        if self._settings.version == "5":  # the broker then drops what is too large for us
            limits = Properties(PacketTypes.CONNECT)
            limits.MaximumPacketSize = 2 * MAX_MESSAGE_BYTES
        self._client.connect_async(*self._settings.address, KEEPALIVE_S, properties=limits)
        self._client.loop_start()

    def wait(self, timeout_s: float) -> bool:
        """Whether the broker has accepted the connection by then."""
        return self._accepted.wait(timeout_s)

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> bool:
        """False if the message was dropped, because the broker is away or behind."""
        if self.problem or not self._room.acquire(blocking=False):
            return False
        return self._client.publish(topic, payload, retain=retain).rc == paho.MQTT_ERR_SUCCESS

    def close(self) -> None:
        """Send what is waiting and leave. A frozen broker cannot hold this up for long."""
        self._closing = True
        if self._client.disconnect() == paho.MQTT_ERR_SUCCESS:
            self._gone.wait(GOODBYE_S)

    def _on_connect(
        self, client: paho.Client, _: Any, flags: Any, reason: ReasonCode, properties: Any
    ) -> None:
        if self._closing:
            client.disconnect()
        elif reason.is_failure:
            self._report(f"refused the connection ({reason})")
        else:
            if self._handlers:
                client.subscribe([(pattern, 0) for pattern in self._handlers])
            self._room = threading.Semaphore(MAX_UNSENT)
            self._report(None)
            self._accepted.set()
            self._greet()

    def _on_connect_fail(self, *_: Any) -> None:
        error = sys.exception()  # paho calls this while handling it
        self._report(f"cannot be reached ({_CAUSES.get(type(error)) or _words_of(error)})")

    def _on_disconnect(self, *_: Any) -> None:
        if self._closing:
            self.problem = "was left"
            self._gone.set()
        elif not (self.problem or "").startswith("refused"):
            self._report("dropped the connection")

    def _on_message(self, client: paho.Client, _: Any, received: paho.MQTTMessage) -> None:
        if len(received.payload) > MAX_MESSAGE_BYTES:
            return
        message = Message(received.topic, bytes(received.payload), received.retain)
        for pattern, handlers in self._handlers.items():
            if paho.topic_matches_sub(pattern, message.topic):
                for handler in handlers:
                    try:
                        handler(message)
                    except Exception:  # it would otherwise end the network thread
                        log.exception("A message on %r could not be handled.", message.topic)

    def _report(self, problem: str | None) -> None:
        """A broker that answers at the first try is no news."""
        if problem != self.problem and (problem or self.problem != UNANSWERED):
            level = logging.WARNING if problem else logging.INFO
            log.log(level, "The broker at %s:%d %s.", *self._settings.address, problem or "is up")
        self.problem = problem


class SimulatedConnection(Connection):
    """It keeps to `PREFIX/sim/`, so that a simulated rig can never switch a real plug."""

    def subscribe(self, pattern: str, handler: Callable[[Message], None]) -> None:
        def handle(message: Message) -> None:
            handler(message._replace(topic=message.topic.removeprefix(self._root)))

        super().subscribe(self._root + pattern, handle)

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> bool:
        return super().publish(self._root + topic, payload, retain=retain)

    @property
    def _root(self) -> str:
        return f"{self._settings.prefix}/sim/"


def read_secret(path: str) -> str:
    if not path:
        raise InputError("The name of the file with the secret is empty. Give its path.")
    try:
        return Path(path).read_text(encoding="utf-8-sig").rstrip("\r\n")
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}). Check path and owner.") from error
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def _words_of(error: BaseException | None) -> str:
    """Without its errno."""
    return getattr(error, "strerror", None) or str(error)


def _client(settings: MqttSettings) -> paho.Client:
    client = paho.Client(
        CallbackAPIVersion.VERSION2,
        client_id=f"thermedge{secrets.token_hex(6)}",  # clients with one id evict each other
        protocol=paho.MQTTv5 if settings.version == "5" else paho.MQTTv311,
    )
    client.reconnect_delay_set(1, LONGEST_RETRY_S)
    if settings.username:
        password = read_secret(settings.password_file) if settings.password_file else None
        client.username_pw_set(settings.username, password)
    if settings.tls:
        client.tls_set_context(_tls_context(settings))
    return client


def _tls_context(settings: MqttSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        raise InputError(
            f"Cannot load the TLS files ({error.strerror}). "
            "ca_file, cert_file and key_file must name readable, unencrypted PEM files."
        ) from error
    return context
