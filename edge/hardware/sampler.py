"""Take samples without ever making a tick wait, and keep only those that can be believed."""

import math
import threading
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from edge.hardware.board import Board
from edge.hardware.humidity import dew_point_c
from edge.hardware.sensors.sensor import BadSample, Measurement, Sensor, WiredSensor
from edge.hardware.windows import PERIOD_S, Contact, Window, WiredWindow

MAX_WAITING = 1000
"""Samples kept between two polls. Past that, the oldest go."""


class Sample(NamedTuple):
    sensor: str
    time_s: float
    value_c: float
    humidity_percent: float | None = None

    @property
    def dew_point_c(self) -> float | None:
        if self.humidity_percent is None:
            return None
        return dew_point_c(self.value_c, self.humidity_percent)


class Channel:
    """One sensor's last good sample, and what has gone wrong since."""

    def __init__(self, sensor: Sensor) -> None:
        self.sensor = sensor
        self.last: Sample | None = None
        self.problem = ""
        self.failures = 0
        self._jump_c = 0.0
        """That of the reading before, if it jumped. A second jump the same way confirms it."""

    def age_s(self, time_s: float) -> float | None:
        return None if self.last is None else time_s - self.last.time_s

    def stale(self, time_s: float) -> bool:
        return self.last is None or time_s - self.last.time_s > self.sensor.stale_s

    def accept(self, time_s: float, reading_c: float, humidity: float | None) -> Sample | None:
        value_c = self.sensor.calibrated(reading_c)
        if self.sensor.is_thermometer and (doubt := self._doubt(reading_c, value_c)):
            self.reject(doubt)
            return None
        self.problem = ""
        self.last = Sample(self.sensor.name, time_s, value_c, humidity)
        return self.last

    def reject(self, problem: str) -> None:
        self.problem = problem
        self.failures += 1

    def _doubt(self, reading_c: float, value_c: float) -> str | None:
        low_c, high_c = self.sensor.range_c
        if not low_c <= reading_c <= high_c:
            return f"it gave {reading_c:.2f} °C, outside its range of {low_c:g} to {high_c:g}"
        jump_c = value_c - self.last.value_c if self.last else 0.0
        before_c, self._jump_c = self._jump_c, jump_c * (abs(jump_c) > self.sensor.max_jump_c)
        if self._jump_c and jump_c * before_c <= 0:
            return f"it jumped by {jump_c:+.1f} °C"
        return None


class _Job(NamedTuple):
    name: str
    period_s: float
    take: Callable[[], None]


class Sampler:
    """Collects samples. Wireless nodes push theirs; the subclasses read the wired sensors."""

    def __init__(
        self, sensors: Sequence[Sensor], board: Board, windows: Sequence[Window] = ()
    ) -> None:
        self.channels = {sensor.name: Channel(sensor) for sensor in sensors}
        self._board = board
        self.contacts = [Contact(window) for window in windows]
        self._jobs = [
            _Job(
                sensor.name,
                sensor.period_s,
                partial(self._take, sensor.name, sensor.connect(board)),
            )
            for sensor in sensors
            if isinstance(sensor, WiredSensor)
        ]
        self._jobs += [
            _Job(contact.window.name, PERIOD_S, partial(contact.read, board))
            for contact in self.contacts
            if isinstance(contact.window, WiredWindow)
        ]
        self._waiting: deque[Sample] = deque(maxlen=MAX_WAITING)

    def poll(self) -> list[Sample]:
        """The good samples since the last call, oldest first."""
        samples = [self._waiting.popleft() for _ in range(len(self._waiting))]
        return sorted(samples, key=lambda sample: sample.time_s) if samples[1:] else samples

    def push(self, name: str, value_c: float, humidity_percent: float | None = None) -> None:
        """Safe from any thread."""
        if sample := self.channels[name].accept(self._board.now(), value_c, humidity_percent):
            self._waiting.append(sample)

    def reject(self, name: str, problem: str) -> None:
        self.channels[name].reject(problem)

    def close(self) -> None:
        pass

    def _take(self, name: str, measure: Callable[[], Measurement]) -> None:
        try:
            self.push(name, *measure())
        except BadSample as error:
            self.reject(name, str(error))
        except OSError as error:
            self.reject(name, f"it cannot be read ({error.strerror or error})")


class InlineSampler(Sampler):
    """For the virtual clock, where a conversion takes no time: `poll` reads what is due."""

    def __init__(
        self, sensors: Sequence[Sensor], board: Board, windows: Sequence[Window] = ()
    ) -> None:
        super().__init__(sensors, board, windows)
        self._due_s = [-math.inf] * len(self._jobs)

    def poll(self) -> list[Sample]:
        time_s = self._board.now()
        for index, job in enumerate(self._jobs):
            if time_s >= self._due_s[index]:
                # A hair early, so that rounding never skips a poll that comes once a period.
                self._due_s[index] = time_s + job.period_s - 1e-6
                job.take()
        return super().poll()


class ThreadedSampler(Sampler):
    """A thread for each sensor, so that a slow or stuck one holds up nothing but itself."""

    def __init__(
        self, sensors: Sequence[Sensor], board: Board, windows: Sequence[Window] = ()
    ) -> None:
        super().__init__(sensors, board, windows)
        self._closed = threading.Event()
        for job in self._jobs:
            threading.Thread(target=self._run, args=(job,), name=job.name, daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _run(self, job: _Job) -> None:
        rest_s = 0.0
        while not self._closed.wait(rest_s):
            due_s = self._board.now() + job.period_s
            job.take()
            rest_s = max(due_s - self._board.now(), 0.0)
