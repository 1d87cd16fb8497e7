"""The files that thermedge writes. Their columns are known, so nothing is inferred from them."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from edge.errors import InputError
from edge.learn.logs.column import Column
from edge.learn.logs.options import LogOptions

_SOUND = "off", "on", "commissioning"


class Own:
    def __init__(self, named: dict[str, Column], temperature: str, drive: str) -> None:
        """With several zones, each zone's headers end in these two."""
        self._temperature, self._drive, self.columns = temperature, drive, [*named.values()]
        self.clocks = [named[name] for name in ("unix_s", "time_s", "time") if name in named][:1]
        self.keys = [c for c in self.columns if c.name == "zone" and c.labels.nunique() > 1]

    def options(self, columns: Sequence[Column], given: Sequence[LogOptions]) -> list[LogOptions]:
        """Those `given`, with whatever they leave open settled."""
        first, names = given[0], tuple(column.name for column in columns)
        drives = [name.removesuffix(self._drive) for name in names if name.endswith(self._drive)]
        zones = [(t, z + self._drive) for z in drives if (t := z + self._temperature) in names]
        if len(given) == 1 and (len(zones) == 1 or not (first.temperature or first.drive)):
            pairs = ((first.temperature or read, first.drive or drive) for read, drive in zones)
            given = [
                replace(first, temperature=read, drive=drive) for read, drive in pairs
            ] or given
        ignore = (*first.ignore, *(name for name in names if name != "ambient_c"))
        return [replace(zone, ignore=ignore) for zone in given]


def recognise(columns: Sequence[Column]) -> Own | None:
    named = {column.name: column for column in columns}
    if {"time_s", "true_c", "reading_c", "drive"} <= named.keys():  # simulate --csv
        return Own(named, "reading_c", "drive")
    if {"unix_s", "min_c", "max_c", "mean_drive"} <= named.keys():  # the dashboard's minutes
        return Own(named | {"temperature_c": _minutes_start(named)}, "temperature_c", "mean_drive")
    if not {"temperature_c", "drive"} <= named.keys():
        return None
    if "time" in named and "mode" in named:  # a history, from `export`, a client or the dashboard
        modes, read = named["mode"].labels, named["temperature_c"]
        named["temperature_c"] = replace(read, cells=read.cells.where(modes.isin(_SOUND)))
        is_own = modes.isin([*_SOUND, "fault", "paused"]).all()
    else:  # the simulator's truth
        is_own = [n for n in named if not n.endswith(("temperature_c", "drive"))] == ["time_s"]
    return Own(named, "temperature_c", "drive") if is_own else None


def _minutes_start(named: dict[str, Column]) -> Column:
    """A minute's extremes give its middle, and its start is halfway from the middle before."""
    if (rig := named.get("rig")) and rig.labels.nunique() > 1:
        where = f"--where rig={shlex.quote(rig.labels.iloc[0])}"
        raise InputError(f"It has the rigs {rig.describe_labels()}. Choose one, as in {where}.")
    middles_c = (named["min_c"].numbers + named["max_c"].numbers) / 2
    before_c = middles_c.shift().where(named["unix_s"].numbers.diff() == 60)
    return Column("temperature_c", (before_c + middles_c) / 2)
