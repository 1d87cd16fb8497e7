"""The Apprise URLs of `[alerts]`. Each is a secret, so only its line and its service are named."""

import hashlib
import logging

import apprise

from edge.errors import InputError
from edge.telemetry.connection import read_secret

MAX_RECIPIENTS = 10
MAX_CHARACTERS = 3000

logging.getLogger("apprise").disabled = True  # its messages may quote a URL


class Recipient:
    def __init__(self, url: str, place: str) -> None:
        if (service := apprise.Apprise.instantiate(url)) is None:
            raise InputError(f"Apprise cannot use the URL on {place}. Compare it with its manual.")
        self.name = f"{service.service_name}, on {place}"
        self.key = hashlib.sha256(url.encode()).hexdigest()[:8]
        """It stays the same when lines are moved, and is too short to give the URL away."""
        self._limit: int = min(service.body_maxlen, MAX_CHARACTERS)
        self._titled = bool(service.title_maxlen)
        self._apprise = apprise.Apprise(service)

    def room(self, title: str) -> int:
        """For a message's body. A service that has no titles gets the title as a first line."""
        return self._limit - (0 if self._titled else len(title) + 2)

    def send(self, title: str, body: str, urgent: bool = False) -> bool:
        """Whether the service took it. It waits for the network."""
        kind = apprise.NotifyType.FAILURE if urgent else apprise.NotifyType.INFO
        body = body[: self.room(title)]
        return bool(self._apprise.notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT))


def read_recipients(path: str) -> list[Recipient]:
    lines = enumerate(map(str.strip, read_secret(path).splitlines()), 1)
    numbers = {url: number for number, url in lines if url and not url.startswith("#")}
    if not 0 < len(numbers) <= MAX_RECIPIENTS:
        raise InputError(f"{path} must have 1 to {MAX_RECIPIENTS} Apprise URLs, one to a line.")
    return [Recipient(url, f"line {number} of {path}") for url, number in numbers.items()]
