"""Read a time, a temperature or a rate as people write it: "1 h 30 min", "140 F", "540 °F/h".

The rig file, the options and the page all come here. Each function gives the unit of its name, and
takes a bare number to be in it already. What could mean two things raises InputError.
"""

import re
import unicodedata

from edge.durations import DAY_S, HOUR_S, WEEK_S
from edge.errors import InputError
from edge.units import to_celsius

DECIMALS = 10
"""So that 140 F is 60, and not a hair beyond a limit of 60."""
MAX_CHARACTERS = 60

_TIMES_S = {
    name: length_s
    for length_s, names in {
        1e-3: "ms millisecond milliseconds",
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        HOUR_S: "h hr hrs hour hours",
        DAY_S: "d day days",
        WEEK_S: "w wk week weeks",
    }.items()
    for name in names.split()
}
_NUMBER = r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?"
_SCALE = r"(?:°|o|deg(?:rees?|\.)?)? ?(c(?:elsius|entigrade)?|f(?:ahrenheit)?|k(?:elvins?)?|mk)"
_PART = rf"({_NUMBER}) ?([a-z]+)\.?(?:,? (?:and )?)?"


def seconds(text: str, bare_s: float = 1.0) -> float:
    """`bare_s` is the unit of a bare number, and of the result."""
    tidy = _tidy(text)
    if re.fullmatch(_NUMBER, tidy):
        return _number(tidy)
    if clock := re.fullmatch(r"(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)", tidy):
        tidy = "{}h{}m{}s".format(*clock.groups())
    parts = [] if re.sub(_PART, "", tidy) else re.findall(_PART, tidy)
    units_s = [_TIMES_S.get(unit, 0) for _, unit in parts]
    falling = units_s == sorted({*units_s}, reverse=True)
    if not (parts and all(units_s) and falling) or re.search("(?<!e)[+-]", tidy):
        raise InputError(f'{text!r} is not a length of time. Write "90 s" or "1 h 30 min"')
    total_s = sum(_number(count) * _TIMES_S[unit] for count, unit in parts)
    return round(total_s / bare_s, DECIMALS)


def celsius(text: str) -> float:
    found = re.fullmatch(rf"({_NUMBER})(?: ?{_SCALE})?", _tidy(text))
    if not found or found[2] == "mk":
        raise InputError(f'{text!r} is not a temperature. Write "60 C" or "140 F"')
    return round(to_celsius(_number(found[1]), (found[2] or "c")[0].upper()), DECIMALS)


def kelvins(text: str) -> float:
    """A difference between temperatures, so 9 F is 5."""
    if not (found := re.fullmatch(rf"({_NUMBER})(?: ?{_SCALE})?", _tidy(text))):
        raise InputError(f'{text!r} is not a difference in temperature. Write "0.5 C" or "1 F"')
    return round(_number(found[1]) * _degree_k(found[2] or "k"), DECIMALS)


def kelvins_per_minute(text: str) -> float:
    pattern = rf"({_NUMBER})(?: ?{_SCALE} ?(?:/|per ) ?([a-z]+)\.?)?"
    found = re.fullmatch(pattern, _tidy(text))
    if not found or (per := found[3] or "min") not in _TIMES_S:
        raise InputError(f'{text!r} is not a rate. Write "3 C/min" or "540 F/h"')
    return round(_number(found[1]) * _degree_k(found[2] or "k") * 60 / _TIMES_S[per], DECIMALS)


def _degree_k(scale: str) -> float:
    return 1e-3 if scale == "mk" else 1 / 1.8 if scale[0] == "f" else 1.0


def _tidy(text: str) -> str:
    """NFKC spells out ℉, and turns the º that some keyboards offer for ° into an o."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A value has at most {MAX_CHARACTERS} characters")
    plain = unicodedata.normalize("NFKC", re.sub("[−–]", "-", text).replace("˚", "°"))
    return " ".join(plain.lower().split())


def _number(text: str) -> float:
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise InputError(
            f"{text} could be {text.replace(',', '')} or {text.replace(',', '.')}. "
            "Write the one that you mean"
        )
    return float(text.replace(",", "."))
