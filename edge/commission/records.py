"""Turn rows of history into the records that fitting takes."""

import itertools
from collections.abc import Iterable, Sequence
from operator import attrgetter

import numpy as np

from edge.arrays import Floats, bridged
from edge.control.law import INNER, INPUT
from edge.learn.record import Record
from edge.storage.history_format import Row, sensor_name

LEAST_HEARD = 0.5
"""An input, inner sensor or meter that was lost for more of the time than this is left out."""


def records_of(rows: Iterable[Row], zones: Sequence[str]) -> list[Record]:
    """A missing row of any zone, a restart and a step of the clock each end a record."""
    at_once = (
        {row.zone: row for row in same} for _, same in itertools.groupby(rows, attrgetter("unix_s"))
    )
    table = [[found[zone] for zone in zones] for found in at_once if found.keys() >= {*zones}]
    if len(table) < 3:
        return []

    def column(field: str) -> Floats:
        return np.array([[getattr(row, field) for row in moment] for moment in table], dtype=float)

    steps_s = np.diff(column("unix_s")[:, 0])
    period_s = float(f"{np.median(steps_s):.3g}")
    breaks = np.flatnonzero(np.abs(steps_s / period_s - 1) > 0.6) + 1
    temperatures_c, drives = column("temperature_c"), column("drive")
    parts = np.split(np.arange(len(table)), breaks)
    parts = [part for part in parts if np.isfinite(temperatures_c[part]).any(0).all()]
    ambients_c = column("ambient_c")[:, 0]
    with_ambient = all(np.isfinite(ambients_c[part]).any() for part in parts)
    meters_w = [bridged(meter_w) for meter_w in column("power_w").T if _heard(meter_w)]
    powers_w = np.sum(meters_w, axis=0) if len(meters_w) == len(zones) else None
    inputs = _sensors(table, 0, INPUT)
    inners_c = {n: c for n in range(len(zones)) for c in _sensors(table, n, INNER).values()}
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


def _sensors(table: list[list[Row]], zone: int, role: str) -> dict[str, Floats]:
    keys = {key for moment in table for key in moment[zone].sensors if key.startswith(role)}
    columns = {
        key: np.array([m[zone].sensors.get(key) for m in table], float) for key in sorted(keys)
    }
    return {sensor_name(key): bridged(values) for key, values in columns.items() if _heard(values)}


def _heard(values: Floats) -> bool:
    return bool(np.isfinite(values).mean() >= LEAST_HEARD)
