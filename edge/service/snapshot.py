"""Describe the service at this tick, for `status`, MQTT and the dashboard."""

import math
import time
from collections.abc import Iterable, Iterator

from edge.durations import in_words
from edge.laws import ADAPTIVE
from edge.messages import (
    Bounds,
    LearningReport,
    PlugReport,
    SensorReport,
    Snapshot,
    ValveReport,
    WindowReport,
    ZoneReport,
)
from edge.service.schedules import sides_c
from edge.service.service import Service
from edge.storage.state import account_of

SHOWN_AHEAD_S = 86_400


def take_snapshot(
    service: Service, tick_ms: float = 0.0, more_warnings: Iterable[str | None] = ()
) -> Snapshot:
    rig, state, scheduler, run = (
        service.rig,
        service.state,
        service.scheduler,
        service.setpoints.run,
    )
    time_s, keeper = service.board.now(), service.supervisor.keeper
    return Snapshot(
        rig=rig.name,
        simulated=service.paths.simulated,
        unix_s=service.wall(),
        host_unix_s=time.time(),
        time_s=time_s,
        mode=service.machine.mode,
        law=service.law_in_charge,
        laws=tuple(law for law in service.models.laws if ":" not in law),
        law_status=scheduler.status if scheduler else "idle",
        adapted=service.models.adapted,
        period_s=service.periods_s[1],
        zones=tuple(_zones(service)),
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
            for name, channel in service.measurements.channels.items()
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
        sources=service.supervisor.sources,
        windows=tuple(
            WindowReport(name=watch.window.name, zone=watch.window.zone, open=watch.open)
            for watch in service.pauses.windows
        ),
        blind=service.guards.blind,
        fault=state.fault,
        warnings=(*service.warnings, *filter(None, more_warnings)),
        program=run.program.name if run else None,
        program_paused=bool(run and run.place.paused),
        program_left_s=run.left_s if run else None,
        program_step=min(run.place.step + 1, len(run.steps)) if run else None,
        program_offset_c=run.place.offset_c if run else 0.0,
        program_starts_unix_s=run.place.starts_unix_s if run else None,
        programs=rig.program_names,
        plans_stamp=service.editor.standing.stamp,
        edited=service.editor.standing.edited,
        runs_stamp=service.runs.stamp,
        progress=_progress(service),
        ended=service.ended,
        holder=next(iter(service.leases.holders.values()), None),
        learning=_learning(service),
        account=account_of(service.accounts.totals),
        today=service.bills.report("day"),
        this_month=service.bills.report("month"),
        account_since_unix_s=state.accounts_since_unix_s,
        price=service.forecasts.price,
        currency=rig.tariff.currency,
        forecasts=service.forecasts.sources,
        tick_ms=round(tick_ms, 3),
    )


def _progress(service: Service) -> str | None:
    run = service.setpoints.run
    doing = service.commissioning or run
    progress = doing.progress if doing else None
    if run and run.place.starts_unix_s:
        wait = in_words(max(run.place.starts_unix_s - service.clock.unix_s, 0))
        progress = f"It starts in {wait}, and gives no drive until then. {progress}"
    if run and (service.machine.mode == "off" or {*run.place.zones} <= {*service.zones_off}):
        progress = f"Switch on to carry on with the program {run.program.name}. {progress}."
    return " ".join(filter(None, [service.note, progress])) or None


def _learning(service: Service) -> LearningReport:
    if doing := service.commissioning:
        if doing.fitting:
            return LearningReport(stage="fitting", words=doing.progress)
        return LearningReport(stage="exciting", share=doing.share, words=doing.progress)
    if service.scheduler and (reason := service.scheduler.verdict.reason):
        words = f"It has a model of the rig. The adaptive law is in charge, as {reason}."
        return LearningReport(stage="learned", share=1.0, words=words)
    if service.models.adapted:
        return LearningReport(stage="adapted", share=1.0, words="The model has adapted in use.")
    if service.models.commissioned:
        return LearningReport(stage="learned", share=1.0, words="It has a model of the rig.")
    if (experience := service.models.learner.experience) and experience.fitting:
        return LearningReport(stage="fitting", words="It is fitting a model to its use so far.")
    if service.scheduler and service.law_in_charge == ADAPTIVE:
        words = "It is learning the rig as it controls."
        return LearningReport(
            stage="identifying", share=experience.share if experience else None, words=words
        )
    if service.models.bundle:
        return LearningReport(words="It runs on gains, which need no model.")
    return LearningReport(words="It has no model of the rig yet.")


def _zones(service: Service) -> Iterator[ZoneReport]:
    scheduler, view, mode = service.scheduler, service.view, service.machine.mode
    forecasts_c = scheduler.forecasts_c() if scheduler else [()] * len(service.zones)
    setpoints_c = service.setpoints.setpoints_c
    for index, (table, zone) in enumerate(zip(service.rig.zones, service.zones, strict=True)):
        value_c = view.temperatures_c[index] if view else math.nan
        pattern = service.manual.patterns.get(zone.name)
        fixed = service.setpoints.fixed_drives.get(zone.name) if mode == "on" else None
        unseen = service.guards.blind or math.isnan(value_c)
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
            asked=service.asked[index] if scheduler else 0.0,
            applied=service.applied[index],
            stable=service.setpoints.stable(index) and not (pattern or unseen),
            switched_off=mode == "on" and zone.name in service.state.zones_off,
            paused=mode != "off" and zone.name in service.pauses.zones,
            forecast_c=forecasts_c[index],
            following="manual" if pattern else service.setpoints.following(zone.name),
            until_unix_s=_until_unix_s(service, zone.name),
            held_back=service.allowed[index] != service.asked[index],
            manual_drive=pattern.at(service.board.now()) if pattern else fixed,
            holder=service.leases.holders.get(zone.name),
            respond_s=table.respond_s,
            stable_c=table.stable_c,
            comfort_c=table.comfort_c,
            has_schedule=zone.name in service.setpoints.schedules,
            bounds=tuple(_bounds(service, zone.name)),
            power_w=service.accounts.powers_w[index],
            account=account_of([service.accounts.totals[index]]),
        )


def _until_unix_s(service: Service, zone: str) -> float | None:
    if pattern := service.manual.patterns.get(zone):
        return service.clock.unix_at(pattern.end_s)
    overridden = service.setpoints.following(zone) in ("override", "away")
    return service.state.overrides[zone].until_unix_s if overridden else None


def _bounds(service: Service, zone: str) -> Iterator[Bounds]:
    if service.setpoints.following(zone) not in ("setpoint", "program"):
        for comfort in service.setpoints.schedules.comfort(zone):
            if comfort.time_s <= service.clock.time_s + SHOWN_AHEAD_S:
                yield Bounds(round(service.clock.unix_at(comfort.time_s), 3), *sides_c(comfort))
