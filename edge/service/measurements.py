"""From the sensors' samples to what each zone knows at one tick."""

import math
from collections.abc import Collection, Iterator

from edge.config.rig import Rig
from edge.control.law import AMBIENT, Reading
from edge.hardware.sampler import Channel, Sampler
from edge.safety.sensor_loss import describe_loss
from edge.safety.view import View


class Measurements:
    def __init__(self, rig: Rig, sampler: Sampler) -> None:
        self.channels = sampler.channels
        self._sampler = sampler
        self._zones = {
            zone: [self.channels[sensor.name] for sensor in rig.controlled(zone)]
            for zone in rig.zone_names
        }
        channels = self.channels.values()
        self._ambient = [c for c in channels if c.sensor.role == "ambient"]
        self._guarding = [c for c in channels if c.sensor.role in ("limit", "sink")]
        self._others = {
            c.sensor.name: (c.sensor.channel or "", c)
            for c in channels
            if c.sensor.role in ("inner", "input", "power")
        }
        self._dew_points_c: dict[str, float] = {}

    def read(self, time_s: float, zones_off: Collection[str] = ()) -> View:
        """The rest of the rig can do without the sensors of `zones_off`."""
        samples = self._sampler.poll()
        probes_c = [_live_c(channels, time_s) for channels in self._zones.values()]
        means_c = dict(zip(self._zones, map(_mean_c, probes_c), strict=True))
        means_c[AMBIENT] = _mean_c(_live_c(self._ambient, time_s))
        readings = []
        for sample in samples:
            sensor = self.channels[sample.sensor].sensor
            if sensor.role == "ambient":
                readings.append(Reading(AMBIENT, sample.time_s, means_c[AMBIENT]))
            elif sensor.role == "controlled":
                alone = len(self._zones[sensor.zone]) == 1
                value_c = sample.value_c if alone else means_c[sensor.zone]
                readings.append(Reading(sensor.zone, sample.time_s, value_c))
            elif other := self._others.get(sample.sensor):
                readings.append(Reading(other[0], sample.time_s, sample.value_c))
                continue  # its air is not the zone's, so its dew point does not count
            if (dew_point_c := sample.dew_point_c) is not None:  # a lost sensor's last one stands
                self._dew_points_c[sample.sensor] = dew_point_c
        ambient_c = means_c.pop(AMBIENT)
        heard = {reading.channel for reading in readings}
        lost = [channel for channel in self._guarding if channel.stale(time_s)]
        for zone, mean_c in means_c.items():
            lost += self._zones[zone] if math.isnan(mean_c) else []
        return View(
            time_s,
            samples,
            readings,
            list(means_c.values()),
            probes_c,
            [zone in heard for zone in means_c],
            None if math.isnan(ambient_c) else ambient_c,
            max(self._dew_points_c.values(), default=-math.inf),
            [channel for channel in lost if channel.sensor.zone not in zones_off],
            {n: c.last.value_c for n, c in self._others.values() if c.last and not c.stale(time_s)},
        )

    def warnings(self, time_s: float, early: bool) -> Iterator[str]:
        """While it is `early`, a sensor may not have had time to report."""
        for channel in self.channels.values():
            if channel.stale(time_s) and (channel.problem or not early):
                inner = channel.sensor.role == "inner"
                yield describe_loss(channel) + " The drive that it bounds is withheld." * inner


def _live_c(channels: list[Channel], time_s: float) -> dict[str, float]:
    return {c.sensor.name: c.last.value_c for c in channels if c.last and not c.stale(time_s)}


def _mean_c(values_c: dict[str, float]) -> float:
    return sum(values_c.values()) / len(values_c) if values_c else math.nan
