"""Logs of rigs whose truth is known, simulated by SciPy."""

import numpy as np
from scipy import integrate, signal

from edge.learn.fit import fit
from edge.learn.record import Record
from edge.model.manifest import Origin, ZoneEntry

ZONES = [ZoneEntry(name="main", min_drive=0, max_drive=1)]


def logged(count=1200, power=1.0, delay=5, gain=50, seed=0):
    """Lags of 60 and 8 s."""
    random = np.random.default_rng(seed)
    drives = random.random(count // 25).repeat(25)
    late = np.append(np.zeros(delay), drives**power)[:count]
    rise = signal.lsim(([gain], [480, 68, 1]), late, np.arange(count), interp=False)[1]
    return Record(1.0, (20 + rise + random.normal(0, 0.02, count))[:, None], drives[:, None])


def valved(seed=0):
    """Heat is valve × (supply - zone), so the gain halves from 25 to 50 °C."""
    random, state_c, readings_c = np.random.default_rng(seed), [20.0, 20.0], []
    levels, holds = random.random(24) ** 2, random.choice([15, 30, 60], 24)

    def rates(state_c, _, level):
        zone_c, probe_c = state_c
        return (2 * level * (75 - zone_c) - (zone_c - 20)) / 60, (zone_c - probe_c) / 6

    for level, hold in zip(levels, holds, strict=True):
        *path_c, state_c = integrate.odeint(rates, state_c, np.arange(hold + 1), (level,))
        readings_c += [probe_c + random.normal(0, 0.02) for _, probe_c in path_c]
    return Record(1.0, np.c_[readings_c], np.c_[levels.repeat(holds)])


def fitted(record, kind="log", **options):
    return fit([record], ZONES, Origin(kind), **options).bundle
