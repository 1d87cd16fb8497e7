"""Gather the warnings that stand, for the snapshot and the history."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from edge.control.law import Status
from edge.safety.sensor_loss import describe_loss

if TYPE_CHECKING:
    from edge.service.service import Service

FIRST_SAMPLE_S = 3.0
_LAW_WARNINGS = {
    Status.FALLBACK: "PID is in charge: the model predicts badly, or the setpoint is far from "
    "what it was trained on. Commission again.",
    Status.SOLVE_FAILED: "The law gave no answer that is a number, so the drive is zero.",
}


def warnings_of(service: "Service") -> list[str]:
    """Without the one that has become the fault."""
    latched = service.state.fault and service.state.fault.what
    return [warning for warning in _warnings(service) if warning and warning != latched]


def _warnings(service: "Service") -> Iterator[str | None]:
    yield from (service.saver.problem, service.history.problem, service.history.loss)
    if service.models.stored.done() and (error := service.models.stored.exception()):
        yield str(error)
    yield from (service.setpoints.warning, service.editor.warning)
    yield from service.ambient_watch.warnings()
    if service.scheduler:
        yield _LAW_WARNINGS.get(service.scheduler.status)
    if view := service.view:
        early = view.time_s - service.started_s < FIRST_SAMPLE_S
        channels = [c for c in service.measurements.channels.values() if c.problem or not early]
        for channel in (channel for channel in channels if channel.stale(view.time_s)):
            inner = channel.sensor.role == "inner"
            yield describe_loss(channel) + " The drive that it bounds is withheld." * inner
        for plug in service.supervisor.keeper.plugs:
            if plug.silence and not early:
                yield f"The plug {plug.name} cannot be switched: {plug.silence}."
            yield plug.caution
        for valve in service.supervisor.keeper.valves:
            if valve.problem and not early:
                yield f"The valve {valve.name} cannot be moved: {valve.problem}."
    if service.machine.mode != "off":
        yield service.setpoints.schedules.warning
        yield from service.manual.warnings()
        yield from service.pauses.warnings()
        yield from service.guards.warnings()
        yield from service.advisories.warnings()
