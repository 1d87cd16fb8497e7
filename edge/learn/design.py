"""From a trained network to what the laws and the guards need."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import structs

from edge.learn.network import Network
from edge.learn.record import Record
from edge.learn.sketch import Sketch, sketch
from edge.learn.tuning import Subject, tune_mpc, tune_pid
from edge.learn.windows import FOLDS, Windows
from edge.model.manifest import Dynamics, Response, ZoneEntry
from edge.model.state_space import StateSpace

SKETCHED_PERIODS = 60
ERROR_AS_NOISE = 0.25
"""A quiet sensor does not make it safe to chase what the model itself gets wrong."""


def reading_noise_c(records: Sequence[Record], network: Network, windows: Windows) -> float:
    """What a reading has that no model follows: scatter, or the rounding of a quiet sensor."""
    steps_c = np.diff(np.unique(np.concatenate([record.temperatures_c for record in records])))
    rounding_c = np.quantile(steps_c, 0.1) / math.sqrt(12)
    surprises_c = network.roll_out(windows).surprises_c[-5:]
    return float(max(rounding_c, np.diff(surprises_c, axis=0).std() / 2, 1e-4))


class Designer:
    def __init__(self, windows: Windows, zones: Sequence[ZoneEntry], noise_c: float) -> None:
        self._windows = windows.aimed_at(*range(FOLDS + 1), evenly=True)
        self._period_s = windows.period_s
        self._zones, self._noise_c = zones, noise_c

    def tuned(self, network: Network) -> Dynamics:
        windows = self._windows
        dynamics = network.dynamics(windows)
        system, subjects = self._linearised(dynamics)
        error_c = network.error_c(windows)
        doubt = error_c / windows.error_c(windows.readings_c[-1])
        slowest = max(subjects, key=lambda subject: subject.sketch.lag_s)
        noise_c = max(self._noise_c, ERROR_AS_NOISE * error_c)
        tuning = tune_mpc(system, slowest._replace(noise_c=noise_c), doubt)
        return structs.replace(dynamics, tuning=tuning)

    def described(self, dynamics: Dynamics) -> tuple[ZoneEntry, ...]:
        """The zones with their trained range, response and PID gains."""
        system, subjects = self._linearised(dynamics)
        by_ambient = np.array(dynamics.jacobian)[:, dynamics.layout.efforts.stop :].sum(axis=1)
        rests_c = np.linalg.solve(system.leak, dynamics.bias + by_ambient * dynamics.ambient_c)
        seen_c = np.concatenate([self._windows.readings_c, self._windows.targets_c])
        entries = []
        for index, (subject, curve) in enumerate(zip(subjects, dynamics.curves, strict=True)):
            zone, own = self._zones[index], subject.sketch
            steep = float(np.quantile(np.diff(curve.efforts) / np.diff(curve.drives), 0.8))
            coldest_c, hottest_c = float(seen_c[..., index].min()), float(seen_c[..., index].max())
            heats_only = zone.min_drive == 0
            response = Response(
                lag_s=own.lag_s + self._period_s / 2,
                delay_s=own.delay_s,
                time_constant_s=own.slow_s,
                gain_c=abs(own.gain_c),
                rest_c=float(min(rests_c[index], coldest_c) if heats_only else rests_c[index]),
                noise_c=self._noise_c,
                curve=curve,
            )
            pid = tune_pid(system, index, subject, steep)
            learned = {"trained_c": (coldest_c, hottest_c), "response": response, "pid": pid}
            entries.append(structs.replace(zone, **learned))
        return tuple(entries)

    def _linearised(self, dynamics: Dynamics) -> tuple[StateSpace, list[Subject]]:
        """Each sketch matches the model over the span in which control acts."""
        system = StateSpace(dynamics.layout, np.array(dynamics.jacobian))
        steps = system.step_response(system.layout.delay + SKETCHED_PERIODS)
        rest = np.zeros(SKETCHED_PERIODS // 2)
        drives = np.append(rest, np.ones(len(steps)))[:, None]
        subjects = []
        for zone, own in zip(self._zones, steps.diagonal(axis1=1, axis2=2).T, strict=True):
            record = Record(self._period_s, np.append(rest, own)[:, None], drives)
            sketched = Sketch(*map(float, sketch([record], 0)))
            subjects.append(Subject(sketched, self._period_s, self._noise_c, zone.probe_lag_s))
        return system, subjects
