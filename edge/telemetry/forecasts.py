"""Forecasts and prices on their way from the network's thread to the tick."""

import codecs
import itertools
import threading
from collections.abc import Callable

from edge.hardware.network import Message
from edge.messages import Answer, Forecast, decode

MAX_TIMES = 1000
"""Ten days of quarter-hours."""
MAX_SERIES = 16
MAX_TOPICS = 16


def read_forecast(payload: bytes) -> Forecast:
    """From JSON such as `{"unix_s": [...], "price": [...]}`. Raises ValueError."""
    series = decode(payload.removeprefix(codecs.BOM_UTF8), dict[str, tuple[float, ...]])
    unix_s = series.pop("unix_s", ())
    if not 0 < len(unix_s) <= MAX_TIMES:
        raise ValueError(f"it needs unix_s, a list of 1 to {MAX_TIMES} times")
    if any(later <= earlier for earlier, later in itertools.pairwise(unix_s)):
        raise ValueError("each of its times must be later than the one before")
    if not 0 < len(series) <= MAX_SERIES:
        raise ValueError(f"it needs 1 to {MAX_SERIES} series, such as price or ambient")
    for name, values in series.items():
        if len(values) != len(unix_s):
            raise ValueError(f"{name[:64]} has {len(values)} values for {len(unix_s)} times")
    return Forecast(unix_s, series)


class ForecastInbox:
    """It keeps the latest of each topic. Retained ones count, as their times are absolute.

    A sender is usually an automation that reads no answer, so a refusal is a warning, which stands
    until that topic has a good forecast or is cleared.
    """

    def __init__(self) -> None:
        self._waiting: dict[str, Forecast] = {}
        self._refusals: dict[str, str] = {}
        self._lock = threading.Lock()

    @property
    def warning(self) -> str | None:
        with self._lock:
            return next(iter(self._refusals.values()), None)

    def on_message(self, message: Message) -> None:
        if not message.payload:
            self._note(message.topic, Answer(True))
            return
        try:
            forecast = read_forecast(message.payload)
        except ValueError as error:
            self._note(message.topic, Answer(False, f"Not a forecast: {error}."))
            return
        with self._lock:
            if message.topic in self._waiting or len(self._waiting) < MAX_TOPICS:
                self._waiting[message.topic] = forecast

    def serve(self, foresee: Callable[[Forecast], Answer]) -> None:
        with self._lock:
            waiting, self._waiting = self._waiting, {}
        for where, forecast in waiting.items():
            self._note(where, foresee(forecast))

    def _note(self, where: str, answer: Answer) -> None:
        with self._lock:
            self._refusals.pop(where, None)
            if not answer.accepted and len(self._refusals) < MAX_TOPICS:
                self._refusals[where] = f"{where[:200]} was ignored. {answer.reason[:300]}"
