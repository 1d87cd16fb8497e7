"""What follows from `serves`: the usual times of a source and of wax actuators, and the checks."""

from collections.abc import Collection, Sequence
from typing import Any

from msgspec import structs

from edge.errors import InputError
from edge.hardware.outputs import AnyOutput, Output, Switched, branches_of, sources_of

SOURCE_S = {"min_on_s": 300.0, "min_off_s": 300.0}
"""A boiler then starts at most six times an hour, as a room thermostat lets it."""
WAX_S = {"travel_s": 180.0, "min_on_s": 600.0, "min_off_s": 300.0, "window_s": 1800.0}
"""A wax actuator takes about three minutes each way, so a shorter pulse would not move it."""


def with_usual_times(
    outputs: Sequence[AnyOutput], given: Sequence[Collection[str]]
) -> tuple[AnyOutput, ...]:
    """`given` has the keys in each output's table, which stay as they are."""
    served = [branch for source in sources_of(outputs) for branch in branches_of(outputs, source)]

    def timed(output: Any, keys: Collection[str]) -> AnyOutput:
        if not isinstance(output, Switched) or not (output.is_source or output in served):
            return output
        if output.is_source and (idle := {"zone", "max_drive", "window_s", "travel_s"} & {*keys}):
            raise InputError(f"{output.name} serves zones, so it has no `{min(idle)}`. Remove it.")
        usual_s = SOURCE_S if output.is_source else WAX_S
        times_s = {k: max(s, getattr(output, k)) for k, s in usual_s.items() if k not in keys}
        return structs.replace(output, **times_s)  # type: ignore[return-value]

    return tuple(map(timed, outputs, given))


def check_sources(outputs: Sequence[Output], zones: Sequence[str]) -> None:
    servers: dict[tuple[str, str], str] = {}
    for source in sources_of(outputs):
        with_a_valve = [branch.zone for branch in branches_of(outputs, source)]
        for zone in source.serves:
            if zone not in zones:
                raise InputError(
                    f"{source.name} serves the zone {zone!r}, which the rig does not have. "
                    f"Its zones are: {', '.join(zones)}."
                )
            if zone not in with_a_valve:
                raise InputError(
                    f"{source.name} serves the zone {zone!r}, which has no valve to "
                    f"{source.action} with. Give it a valve, or a relay for a wax actuator."
                )
            if other := servers.get((zone, source.action)):
                raise InputError(
                    f"The zone {zone!r} is served twice, by {other} and by {source.name}. Name "
                    "it once, and wire a boiler and its pump to one output."
                )
            servers[zone, source.action] = source.name
