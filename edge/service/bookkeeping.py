"""The end of a tick: count it in the accounts, and write it and its events to the history."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from edge.control.law import Reference
from edge.safety.view import View
from edge.service.alerts import warnings_of
from edge.service.machine import Phase

if TYPE_CHECKING:
    from edge.service.service import Service


def record_tick(
    service: "Service", view: View, elapsed_s: float, in_force: Sequence[Reference | None]
) -> None:
    service.accounts.add(view, elapsed_s, service.applied, in_force, service.forecasts.price)
    service.ambient_watch.update(view, elapsed_s, service.applied)
    recorder, mode = service.recorder, service.machine.mode
    recorder.note_change("mode", mode)
    recorder.note_change("law", service.law_in_charge if mode == "on" else None)
    recorder.note_change("note", service.note)
    recorder.note_warnings(warnings_of(service))
    recorder.note_model(service.models.bundle, service.models.adapted)
    recorder.add(view, service.periods_s, service.applied, _mode_to_record(service), in_force)


def _mode_to_record(service: "Service") -> str:
    machine = service.machine
    if machine.phase is Phase.FAULT or service.guards.blind or not service.supervisor.knows_drive:
        return "fault"
    return "paused" if service.pauses.any_open and machine.mode != "off" else machine.mode
