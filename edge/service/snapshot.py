"""Describe the service at this tick, for `status`, MQTT and the dashboard."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edge.commission.sequence import Commissioning
from edge.config.rig import Rig
from edge.control.law import Zone
from edge.durations import in_words
from edge.laws import ADAPTIVE
from edge.messages import (
    Bounds,
    Ending,
    LearningReport,
    PlugReport,
    SensorReport,
    Snapshot,
    ValveReport,
    WindowReport,
    ZoneReport,
)
from edge.service.accounts import Accounts
from edge.service.bills import Bills
from edge.service.duties import Duties
from edge.service.editor import Editor
from edge.service.forecasts import Forecasts
from edge.service.law_scheduler import LawScheduler
from edge.service.local_time import LocalTime
from edge.service.measurements import Measurements
from edge.service.model_store import ModelStore
from edge.service.run_log import RunLog
from edge.service.schedules import sides_c
from edge.service.supervisor import Supervisor
from edge.storage.state import account_of

SHOWN_AHEAD_S = 86_400


class Doing(NamedTuple):
    """What the last tick came to, beside what the service's parts keep for themselves."""

    simulated: bool
    time_s: float
    unix_s: float
    tick_ms: float
    period_s: float
    law: str
    scheduler: LawScheduler | None
    commissioning: Commissioning | None
    readings_c: Sequence[float]
    blind: bool
    asked: Sequence[float]
    allowed: Sequence[float]
    applied: Sequence[float]
    note: str | None
    ended: Ending | None
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Reporter:
    zones: Sequence[Zone]
    editor: Editor
    runs: RunLog
    duties: Duties
    models: ModelStore
    clock: LocalTime
    measurements: Measurements
    supervisor: Supervisor
    forecasts: Forecasts
    accounts: Accounts
    bills: Bills

    def snapshot(self, rig: Rig, doing: Doing) -> Snapshot:
        duties, scheduler, time_s = self.duties, doing.scheduler, doing.time_s
        state, run, keeper = duties.state, duties.setpoints.run, self.supervisor.keeper
        return Snapshot(
            rig=rig.name,
            simulated=doing.simulated,
            unix_s=doing.unix_s,
            host_unix_s=time.time(),
            time_s=time_s,
            mode=duties.machine.mode,
            law=doing.law,
            laws=tuple(law for law in self.models.laws if ":" not in law),
            law_status=scheduler.status if scheduler else "idle",
            adapted=self.models.adapted,
            period_s=doing.period_s,
            zones=tuple(self._zones(rig, doing)),
            sensors=tuple(
                SensorReport(
                    name=name,
                    role=channel.sensor.role,
                    value_c=channel.last and channel.last.value_c,
                    age_s=channel.age_s(time_s),
                    stale=channel.stale(time_s),
                    unit=channel.sensor.shown_unit,
                    zone=channel.sensor.zone if channel.sensor.in_a_zone else None,
                    min_c=channel.sensor.min_c,
                    max_c=channel.sensor.max_c if channel.sensor.role == "inner" else None,
                )
                for name, channel in self.measurements.channels.items()
            ),
            plugs=tuple(
                PlugReport(
                    name=plug.name,
                    on=None if plug.silence else plug.on,
                    timer_tested=plug.proven,
                    off_within_s=table.longest_on_s,
                )
                for table, plug in zip(rig.plugs, keeper.plugs, strict=False)
            ),
            valves=tuple(
                ValveReport(name=name, zone=table.zone, opening=None if problem else opening)
                for table, (name, opening, problem) in zip(rig.valves, keeper.valves, strict=False)
            ),
            sources=self.supervisor.sources,
            windows=tuple(
                WindowReport(name=watch.window.name, zone=watch.window.zone, open=watch.open)
                for watch in duties.pauses.windows
            ),
            blind=doing.blind,
            fault=state.fault,
            warnings=doing.warnings,
            program=run.program.name if run else None,
            program_paused=bool(run and run.place.paused),
            program_left_s=run.left_s if run else None,
            program_step=min(run.place.step + 1, len(run.steps)) if run else None,
            program_offset_c=run.place.offset_c if run else 0.0,
            program_starts_unix_s=run.place.starts_unix_s if run else None,
            programs=rig.program_names,
            plans_stamp=self.editor.standing.stamp,
            edited=self.editor.standing.edited,
            runs_stamp=self.runs.stamp,
            progress=self._progress(doing),
            ended=doing.ended,
            holder=next(iter(duties.leases.holders.values()), None),
            learning=self._learning(doing),
            account=account_of(self.accounts.totals),
            today=self.bills.report("day"),
            this_month=self.bills.report("month"),
            account_since_unix_s=state.accounts_since_unix_s,
            price=self.forecasts.price,
            currency=rig.tariff.currency,
            forecasts=self.forecasts.sources,
            tick_ms=round(doing.tick_ms, 3),
        )

    def _progress(self, doing: Doing) -> str | None:
        run = self.duties.setpoints.run
        task = doing.commissioning or run
        progress = task.progress if task else None
        if run and run.place.starts_unix_s:
            wait = in_words(max(run.place.starts_unix_s - self.clock.unix_s, 0))
            progress = f"It starts in {wait}, and gives no drive until then. {progress}"
        if run and (
            self.duties.machine.mode == "off" or {*run.place.zones} <= {*self.duties.zones_off}
        ):
            progress = f"Switch on to carry on with the program {run.program.name}. {progress}."
        return " ".join(filter(None, [doing.note, progress])) or None

    def _learning(self, doing: Doing) -> LearningReport:
        if task := doing.commissioning:
            if task.fitting:
                return LearningReport(stage="fitting", words=task.progress)
            return LearningReport(stage="exciting", share=task.share, words=task.progress)
        if doing.scheduler and (reason := doing.scheduler.verdict.reason):
            words = f"It has a model of the rig. The adaptive law is in charge, as {reason}."
            return LearningReport(stage="learned", share=1.0, words=words)
        if self.models.adapted:
            return LearningReport(stage="adapted", share=1.0, words="The model has adapted in use.")
        if self.models.commissioned:
            return LearningReport(stage="learned", share=1.0, words="It has a model of the rig.")
        if (experience := self.models.learner.experience) and experience.fitting:
            return LearningReport(stage="fitting", words="It is fitting a model to its use so far.")
        if doing.scheduler and doing.law == ADAPTIVE:
            words = "It is learning the rig as it controls."
            return LearningReport(
                stage="identifying", share=experience.share if experience else None, words=words
            )
        if self.models.bundle:
            return LearningReport(words="It runs on gains, which need no model.")
        return LearningReport(words="It has no model of the rig yet.")

    def _zones(self, rig: Rig, doing: Doing) -> Iterator[ZoneReport]:
        scheduler, duties, mode = doing.scheduler, self.duties, self.duties.machine.mode
        forecasts_c = scheduler.forecasts_c() if scheduler else [()] * len(rig.zones)
        setpoints_c = duties.setpoints.setpoints_c
        for index, (table, zone) in enumerate(zip(rig.zones, self.zones, strict=True)):
            value_c = doing.readings_c[index]
            pattern = duties.manual.patterns.get(zone.name)
            fixed = duties.setpoints.fixed_drives.get(zone.name) if mode == "on" else None
            unseen = doing.blind or math.isnan(value_c)
            yield ZoneReport(
                name=zone.name,
                temperature_c=None if math.isnan(value_c) else value_c,
                setpoint_c=setpoints_c[index],
                min_c=table.min_c,
                max_c=table.max_c,
                min_setpoint_c=table.setpoints_c[0],
                max_setpoint_c=table.setpoints_c[1],
                can_heat=zone.max_drive > 0,
                can_cool=zone.min_drive < 0,
                asked=doing.asked[index] if scheduler else 0.0,
                applied=doing.applied[index],
                stable=duties.setpoints.stable(index) and not (pattern or unseen),
                switched_off=mode == "on" and zone.name in duties.state.zones_off,
                paused=mode != "off" and zone.name in duties.pauses.zones,
                forecast_c=forecasts_c[index],
                following="manual" if pattern else duties.setpoints.following(zone.name),
                until_unix_s=self._until_unix_s(zone.name),
                held_back=doing.allowed[index] != doing.asked[index],
                manual_drive=pattern.at(doing.time_s) if pattern else fixed,
                holder=duties.leases.holders.get(zone.name),
                respond_s=table.respond_s,
                stable_c=table.stable_c,
                comfort_c=table.comfort_c,
                has_schedule=zone.name in duties.setpoints.schedules,
                bounds=tuple(self._bounds(zone.name)),
                power_w=self.accounts.powers_w[index],
                account=account_of([self.accounts.totals[index]]),
            )

    def _until_unix_s(self, zone: str) -> float | None:
        if pattern := self.duties.manual.patterns.get(zone):
            return self.clock.unix_at(pattern.end_s)
        overridden = self.duties.setpoints.following(zone) in ("override", "away")
        return self.duties.state.overrides[zone].until_unix_s if overridden else None

    def _bounds(self, zone: str) -> Iterator[Bounds]:
        if self.duties.setpoints.following(zone) not in ("setpoint", "program"):
            for comfort in self.duties.setpoints.schedules.comfort(zone):
                if comfort.time_s <= self.clock.time_s + SHOWN_AHEAD_S:
                    yield Bounds(round(self.clock.unix_at(comfort.time_s), 3), *sides_c(comfort))
