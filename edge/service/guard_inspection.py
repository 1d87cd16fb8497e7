"""What `thermedge check` says of each zone's guard against a loose probe."""

from collections.abc import Iterator

from edge.config.heat_capacity import SPECIFIC_HEATS, fastest_c_per_min
from edge.config.rig import Rig
from edge.config.zone import ZoneTable
from edge.safety.probe.facts import Policy, facts_of
from edge.service.findings import Finding

EXAMPLES = "water", "aluminium"


def inspect_guards(rig: Rig) -> Iterator[Finding]:
    if rig.symbolic:
        return
    for index, zone in enumerate(rig.law_zones()):
        for heating, drive in (True, zone.max_drive), (False, zone.min_drive):
            if drive:
                yield _guarantee(rig, index, heating)


def _guarantee(rig: Rig, index: int, heating: bool) -> Finding:
    table, facts = rig.zones[index], facts_of(rig, index, heating)
    subject = f"{table.name} {'heating' if heating else 'cooling'}"
    limit = f"{table.max_c if heating else table.min_c:g} °C"
    watts = rig.watts(table.name)[0] if heating else None
    if facts.policy is Policy.COVERED:
        cover = "its limit sensor" if rig.with_role("limit", table.name) else "full_drive_c"
        return Finding("ok", subject, f"If the probe comes loose, {cover} keeps it within {limit}.")
    if facts.policy is Policy.MILD:
        what = (
            "As a room, floor or tank, it keeps its heat until that has long been futile. A loose "
            f"probe then ends in a fault, but it may pass {limit} first."
        )
        return Finding("ok", subject, what)
    if not table.fastest_c_per_min:
        what = (
            f"With no fastest_c_per_min, the guard guesses {60 * facts.rate:.3g} °C a minute. A "
            f"faster rig may pass {limit} if its probe comes loose, and a slower one is held back."
        )
        return Finding("warning", subject, what, _how_to_state(watts))
    what = (
        f"If the probe comes loose, the drive is limited to keep it within {limit}, provided that "
        f"full drive never moves it by more than {table.fastest_c_per_min:g} °C a minute."
    )
    return Finding("ok", subject, what, _lightest_load(table, watts))


def _how_to_state(watts: float | None) -> str:
    if not watts:
        heats = ", ".join(f"{name} {heat}" for name, heat in SPECIFIC_HEATS.items())
        return f"State it: 60 × watts / (kg of the lightest load × its specific heat: {heats})."
    loads = " or ".join(f"{fastest_c_per_min(watts, 1, each):.3g} for {each}" for each in EXAMPLES)
    return f"State it. With {watts:g} W, divide {loads} by the lightest load in kg."


def _lightest_load(table: ZoneTable, watts: float | None) -> str:
    if not (watts and table.fastest_c_per_min):
        return ""
    loads = " or ".join(
        f"{fastest_c_per_min(watts, 1, each) / table.fastest_c_per_min:.2g} kg of {each}"
        for each in EXAMPLES
    )
    return f"With {watts:g} W, that needs a load of at least {loads}."
