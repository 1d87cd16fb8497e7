"""Turn rows of history into the records that fitting takes."""

import itertools
from collections import deque
from collections.abc import Iterable, Sequence
from operator import attrgetter

import numpy as np

from edge.arrays import Floats, bridged
from edge.control.law import INNER, INPUT
from edge.learn.record import Record
from edge.storage.history_format import Row, sensor_name

MOST_MOMENTS = 90_000
"""The latest thousand times respond_s under control."""
LEAST_HEARD = 0.5
"""An input, inner sensor or meter that was lost for more of the time than this is left out."""
_FIELDS = "unix_s", "temperature_c", "drive", "ambient_c", "power_w"
_PICK = attrgetter(*_FIELDS)


def records_of(rows: Iterable[Row], zones: Sequence[str]) -> list[Record]:
    """A missing row of any zone, a restart and a step of the clock each end a record."""
    at_once = (
        {row.zone: row for row in same} for _, same in itertools.groupby(rows, attrgetter("unix_s"))
    )
    whole = ([found[zone] for zone in zones] for found in at_once if found.keys() >= {*zones})
    moments = deque(map(_packed, whole), MOST_MOMENTS)
    if (count := len(moments)) < 3:
        return []
    table = np.reshape([values for values, _ in moments], (count, len(zones), len(_FIELDS)))
    sensors = {key for _, others in moments for key in others}

    def column(field: str) -> Floats:
        return table[..., _FIELDS.index(field)]

    def heard(zone: int, role: str) -> dict[str, Floats]:
        keys = sorted(key for index, key in sensors if index == zone and key.startswith(role))
        columns = {k: np.array([m[1].get((zone, k)) for m in moments], float) for k in keys}
        return {sensor_name(key): bridged(each) for key, each in columns.items() if _heard(each)}

    steps_s = np.diff(column("unix_s")[:, 0])
    period_s = float(f"{np.median(steps_s):.3g}")
    breaks = np.flatnonzero(np.abs(steps_s / period_s - 1) > 0.6) + 1
    temperatures_c, drives = column("temperature_c"), column("drive")
    parts = np.split(np.arange(count), breaks)
    parts = [part for part in parts if np.isfinite(temperatures_c[part]).any(0).all()]
    ambients_c = column("ambient_c")[:, 0]
    with_ambient = all(np.isfinite(ambients_c[part]).any() for part in parts)
    meters_w = [bridged(meter_w) for meter_w in column("power_w").T if _heard(meter_w)]
    powers_w = np.sum(meters_w, axis=0) if len(meters_w) == len(zones) else None
    inputs = heard(0, INPUT)
    inners_c = {n: c for n in range(len(zones)) for c in heard(n, INNER).values()}
    return [
        Record(
            period_s,
            np.apply_along_axis(bridged, 0, temperatures_c[part]),
            drives[part],
            bridged(ambients_c[part]) if with_ambient else None,
            {name: values[part] for name, values in inputs.items()},
            None if powers_w is None else powers_w[part],
            {zone: values_c[part] for zone, values_c in inners_c.items()},
        )
        for part in parts
    ]


def _packed(rows: Sequence[Row]) -> tuple[Floats, dict[tuple[int, str], float]]:
    """Each zone's `_FIELDS`, and the other sensors by zone. Days of rows are too large to keep."""
    others = {
        (zone, key): value
        for zone, row in enumerate(rows)
        for key, value in row.sensors.items()
        if zone == 0 or key.startswith(INNER)
    }
    return np.array([*map(_PICK, rows)], float), others


def _heard(values: Floats) -> bool:
    return bool(np.isfinite(values).mean() >= LEAST_HEARD)
