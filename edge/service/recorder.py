"""Turn ticks into the history's rows, and changes into its events."""

import functools
import math
import time
from collections import defaultdict
from collections.abc import Sequence

from msgspec import structs

from edge.config.rig import Rig
from edge.control.law import INNER, INPUT, POWER, Reference
from edge.messages import Event, EventKind
from edge.model.bundle import Bundle
from edge.safety.view import View
from edge.service.accounts import Accounts
from edge.service.local_time import LocalTime
from edge.service.schedules import sides_c
from edge.storage.history import History
from edge.storage.history_format import UNSOUND, Row
from edge.storage.state import account_of

ROWS_IN_A_RESPONSE = 90
MAX_EVENT_CHARACTERS = 500
_NO_FIGURES = str.maketrans("", "", "0123456789+-")


def row_interval_s(rig: Rig) -> float:
    return min(zone.respond_s for zone in rig.zones) / ROWS_IN_A_RESPONSE


class Recorder:
    def __init__(self, rig: Rig, history: History, clock: LocalTime, accounts: Accounts) -> None:
        self._history, self._clock, self._accounts = history, clock, accounts
        self._zones = rig.zone_names
        self._inners = {sensor.zone: INNER + sensor.name for sensor in rig.with_role("inner")}
        self._interval_s = row_interval_s(rig)
        self._open: list[Row] = []
        self._said: dict[EventKind, str | None] = {}
        self._warnings: dict[str, str] = {}
        self._bundle: Bundle | bool | None = False
        self._urgent = False
        """A fault goes to disk at once, with what led to it: the user may now cut the power."""
        self._begin()

    def _begin(self) -> None:
        self._ticks = 0
        self._given = [0.0] * len(self._zones)
        self._heard = [False] * len(self._zones)
        self._others: dict[str, list[float]] = defaultdict(list)

    def add(
        self,
        view: View,
        ticks_s: tuple[float, float],
        applied: Sequence[float],
        mode: str,
        references: Sequence[Reference | None],
    ) -> None:
        """`ticks_s` has the tick and the law's period, which a row's interval divides."""
        self._ticks += 1
        self._given = [given + drive for given, drive in zip(self._given, applied, strict=True)]
        self._heard = [was or now for was, now in zip(self._heard, view.fresh, strict=True)]
        for channel, value in view.others.items():
            self._others[channel].append(value)
        count = _ticks_in_a_row(self._interval_s, *ticks_s)
        if self._open and self._ticks < count and not self._urgent:
            return
        self._close(mode)
        self._open = [
            self._row(view, index, reference, mode, count * ticks_s[0])
            for index, reference in enumerate(references)
        ]
        self._begin()
        if self._urgent:
            self._urgent = False
            self._history.flush_soon()

    def note(self, kind: EventKind, text: str) -> None:
        self._history.note(Event(self._clock.unix_s, kind, text[:MAX_EVENT_CHARACTERS]))
        if kind == "fault":
            self._urgent = True
            self._warnings.pop(subject_of(text), None)  # it has become the fault, and not ended

    def note_change(self, kind: EventKind, text: str | None) -> None:
        if text != self._said.get(kind):
            self._said[kind] = text
            if kind == "mode":
                self._said.pop("command", None)  # the same command now does something again
            if text:
                self.note(kind, text)

    def note_warnings(self, warnings: Sequence[str]) -> None:
        """As each comes and goes."""
        if not (warnings or self._warnings):
            return
        standing = {subject_of(text): text for text in warnings}
        for key, text in (self._warnings | standing).items():
            if (key in standing) != (key in self._warnings):
                self.note("warning", text if key in standing else f"No longer: {text}")
        self._warnings = standing

    def note_model(self, bundle: Bundle | None, adapted: bool) -> None:
        """A model is named by the start of its checksum, which alone may look like a number."""
        if bundle is not self._bundle:
            self._bundle = bundle
            name = "gains only" if bundle else "none"
            name = f"model-{bundle.identity[:8]}" if bundle and bundle.manifest.model else name
            self.note_change("model", name + " (adapted)" * adapted)

    def _row(
        self, view: View, index: int, reference: Reference | None, mode: str, span_s: float
    ) -> Row:
        """As it opens. The means over its span are put in as it closes."""
        zone, value_c = self._zones[index], view.temperatures_c[index]
        inner_c = view.others.get(INNER + zone)
        low_c, high_c = (
            sides_c(reference.comfort[0]) if reference and reference.comfort else (None, None)
        )
        return Row(
            unix_s=self._clock.unix_s,
            zone=zone,
            temperature_c=value_c if self._heard[index] and not math.isnan(value_c) else None,
            setpoint_c=reference.setpoint_c if reference else None,
            drive=0.0,
            ambient_c=view.ambient_c,
            mode="fault" if math.isnan(value_c) else mode,
            span_s=span_s,
            low_c=low_c,
            high_c=high_c,
            price=self._accounts.price,
            sensors={} if inner_c is None else {self._inners[zone]: inner_c},
            **structs.asdict(account_of([self._accounts.totals[index]])),
        )

    def _close(self, mode: str) -> None:
        means = {channel: sum(values) / len(values) for channel, values in self._others.items()}
        inputs = {channel: mean for channel, mean in means.items() if channel.startswith(INPUT)}
        rows = [
            row._replace(
                drive=given / self._ticks,
                mode=mode if mode in UNSOUND else row.mode,
                power_w=means.get(POWER + row.zone),
                sensors={**row.sensors, **inputs},
            )
            for row, given in zip(self._open, self._given, strict=False)
        ]
        self._history.add(time.monotonic(), rows)


def subject_of(warning: str) -> str:
    """New figures, or a new cause after its colon, make no new warning."""
    return warning.partition(":")[0].translate(_NO_FIGURES)


@functools.cache
def _ticks_in_a_row(interval_s: float, tick_s: float, period_s: float) -> int:
    most, in_a_period = max(round(interval_s / tick_s), 1), round(period_s / tick_s)
    return max(n for n in range(1, most + 1) if in_a_period == 1 or in_a_period % n == 0)
