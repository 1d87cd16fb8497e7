"""Put the rig file's values, as people type them, into the one spelling that its tables take."""

import datetime
import functools
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import inspect

from edge import quantities
from edge.config.rig import Rig
from edge.durations import DAY_S
from edge.errors import InputError
from edge.table import Celsius

MAX_DEPTH = 4


def respell(value: Any, place: str = "", shown: str = "") -> Any:
    """Take "10 min" for 600, "PWM" for "pwm", and 06:30:00 with no quotes.

    `place` is as in `choices`, and `shown` is the same for an error, with the entries' numbers.
    """
    if isinstance(value, dict):
        return {k: respell(inner, f"{place}.{k}", f"{shown}.{k}") for k, inner in value.items()}
    if isinstance(value, list):
        return [respell(inner, place, f"{shown} #{n}") for n, inner in enumerate(value, 1)]
    if isinstance(value, datetime.time):
        value = value.isoformat()
    if not isinstance(value, str):
        return value
    if read := _readers().get(place) or _readers().get(place.rpartition(".")[0] + ".*"):
        try:
            return read(value)
        except InputError as error:
            raise InputError(f"In {shown[1:]}: {error}.") from None
    if place.endswith((".name", ".zone", ".serves")):
        return unicodedata.normalize("NFC", value)  # macOS may save "ü" as two characters
    return next((c for c in choices().get(place, ()) if c.lower() == value.lower()), value)


@functools.cache
def choices() -> dict[str, set[str]]:
    """For the place of every key, such as ".outputs.active", the choices that it has, if any."""
    found: dict[str, set[str]] = {}
    for place, kind in _walk("", inspect.type_info(Rig)):
        found.setdefault(place, set()).update(map(str, getattr(kind, "values", ())))
        if tag := getattr(kind, "tag", None):
            found.setdefault(f"{place}.kind", set()).add(tag)
    return found


@functools.cache
def _readers() -> dict[str, Callable[[str], float]]:
    """A key's name ends in its unit. Of those in °C, only a `Celsius` counts from freezing."""
    readers: dict[str, Callable[[str], float]] = {".sensors.bands.*": quantities.celsius}
    for place, kind in _walk("", inspect.type_info(Rig)):
        if not isinstance(kind, inspect.FloatType | inspect.IntType):
            continue
        if kind == inspect.type_info(Celsius):
            readers[place] = quantities.celsius
        elif place.endswith(("_c", ".dtmax_k")):
            readers[place] = quantities.kelvins
        elif place.endswith("_c_per_min"):
            readers[place] = quantities.kelvins_per_minute
        elif place.endswith("_days"):
            readers[place] = functools.partial(quantities.seconds, bare_s=DAY_S)
        elif place.endswith("_s") and not place.endswith("_per_s"):
            whole = isinstance(kind, inspect.IntType)
            readers[place] = _whole_seconds if whole else quantities.seconds
    return readers


def _whole_seconds(text: str) -> float:
    length_s = float(quantities.seconds(text))
    return int(length_s) if length_s.is_integer() else length_s


def _walk(place: str, kind: Any) -> Iterator[tuple[str, Any]]:
    yield place, kind
    for field in getattr(kind, "fields", ()) if place.count(".") < MAX_DEPTH else ():
        yield from _walk(f"{place}.{field.encode_name}", field.type)
    for inner in [*getattr(kind, "types", ()), *filter(None, [getattr(kind, "item_type", None)])]:
        yield from _walk(place, inner)
