"""Check what `Controller.step` is given as `ahead`, and put it on the law's clock."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from edge.arrays import Floats
from edge.control.law import AMBIENT, INPUT, PRICE, STEP_S, Comfort, Outlook, Series
from edge.errors import InputError

TARGET_KEYS = "low_c", "high_c", "setpoint_c"
MOST_TIMES = 100_000
LATEST_START_S = 31 * 86400
"""A first time beyond this is a date, not a time from now."""


class Ahead:
    """A wrong shape is refused. A value that is not a number is a gap, and is bridged."""

    def __init__(
        self, ahead: Mapping[str, Any], time_s: float, zones: int, inputs: Collection[str]
    ) -> None:
        channels = {PRICE: PRICE, AMBIENT: AMBIENT} | {name: INPUT + name for name in inputs}
        known = "time_s", *TARGET_KEYS, *channels
        if not hasattr(ahead, "items"):
            raise InputError(f"Give `ahead` as a dict of lists, with the keys {', '.join(known)}.")
        columns = {
            key: _numbers(key, values) for key, values in ahead.items() if values is not None
        }
        if unknown := [key for key in columns if key not in known]:
            raise InputError(f"`ahead` has no key {unknown[0]!r}. Use {', '.join(known)}.")
        if "setpoint_c" in columns and columns.keys() & {"low_c", "high_c"}:
            raise InputError("Give `ahead` either setpoint_c or bounds, not both.")
        from_now_s = _times(columns)
        for key, values in columns.items():
            shapes = (len(from_now_s),), (len(from_now_s), zones)
            if values.shape not in shapes[: 1 + (key in TARGET_KEYS)]:
                raise InputError(
                    f"ahead[{key!r}] needs a value for each of the {len(from_now_s)} times, "
                    f"but its shape is {values.shape}."
                )
        self.outlook: Outlook = {
            channel: Series(time_s + from_now_s, columns[key])
            for key, channel in channels.items()
            if key in columns and len(from_now_s)
        }
        coming = from_now_s > 0
        self._times_s = time_s + from_now_s[coming]
        self._targets_c = {
            key: np.broadcast_to(columns[key].T, (zones, len(coming)))[:, coming]
            for key in TARGET_KEYS
            if key in columns
        }

    @property
    def has_targets(self) -> bool:
        return bool(self._targets_c)

    @property
    def has_bounds(self) -> bool:
        return self.has_targets and "setpoint_c" not in self._targets_c

    def comfort(self, zone: int, now: Comfort) -> list[Comfort]:
        """The bounds now, and at each change. One that is not given gives way to one that is."""
        keys = ("low_c", "high_c") if self.has_bounds else ("setpoint_c",) * 2
        lows_c, highs_c = map(self._held, keys, (zone, zone), now[1:])
        if keys[1] not in self._targets_c:
            highs_c = np.maximum(highs_c, lows_c)
        elif keys[0] not in self._targets_c:
            lows_c = np.minimum(lows_c, highs_c)
        if (lows_c > highs_c).any():
            first = np.argmax(lows_c > highs_c)
            raise InputError(
                f"In `ahead`, low_c ({lows_c[first]:g}) is above high_c ({highs_c[first]:g})."
            )
        changes = (lows_c[1:] != lows_c[:-1]) | (highs_c[1:] != highs_c[:-1])
        rows = np.column_stack([self._times_s, lows_c[1:], highs_c[1:]])[changes]
        return [now, *map(Comfort._make, rows.tolist())]

    def corners(self, zone: int, now_c: float) -> list[tuple[float, float]]:
        """The coming setpoints, each held until the next."""
        setpoints_c = self._held("setpoint_c", zone, now_c).tolist()
        steps = zip(self._times_s.tolist(), setpoints_c, setpoints_c[1:], strict=False)
        return [
            corner
            for time_s, before_c, after_c in steps
            if after_c != before_c
            for corner in ((time_s - STEP_S, before_c), (time_s, after_c))
        ]

    def _held(self, key: str, zone: int, now_c: float) -> Floats:
        """The value now and at each coming time. A gap keeps the value before it."""
        if key not in self._targets_c:
            return np.full(len(self._times_s) + 1, now_c)
        values_c = np.append(now_c, self._targets_c[key][zone])
        open_c = {"low_c": -np.inf, "high_c": np.inf}.get(key, np.nan)
        given = np.isfinite(values_c) | (values_c == open_c)
        return values_c[np.maximum.accumulate(np.arange(len(values_c)) * given)]


def _numbers(key: str, values: Any) -> Floats:
    try:
        return np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"ahead[{key!r}] must be a list of numbers.") from None


def _times(columns: Mapping[str, Floats]) -> Floats:
    if "time_s" not in columns and columns:
        raise InputError("`ahead` needs time_s: the seconds from now at which its values apply.")
    times_s = columns.get("time_s", np.empty(0))
    if times_s.ndim != 1 or not (np.isfinite(times_s).all() and (np.diff(times_s) > 0).all()):
        raise InputError("ahead['time_s'] must be a list of rising numbers.")
    if len(times_s) > MOST_TIMES:
        raise InputError(f"`ahead` may have {MOST_TIMES} times, not {len(times_s)}.")
    if len(times_s) and times_s[0] > LATEST_START_S:
        raise InputError(f"ahead['time_s'] counts seconds from now, but starts at {times_s[0]:g}.")
    return times_s
