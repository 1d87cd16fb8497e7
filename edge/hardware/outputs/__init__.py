"""Each kind of output is a table in the rig file, and a small class that works its pins."""

from collections.abc import Sequence

from edge.hardware.outputs.bridge import Bridge, DualBridge
from edge.hardware.outputs.enable import Enable
from edge.hardware.outputs.fan import Fan
from edge.hardware.outputs.output import Actuator, DriveLimits, Output
from edge.hardware.outputs.peltier import Peltier
from edge.hardware.outputs.plug import Plug
from edge.hardware.outputs.pwm import Pwm
from edge.hardware.outputs.relay import Compressor, Relay, Ssr, Switched
from edge.hardware.outputs.stages import Stages
from edge.hardware.outputs.valve import Valve

__all__ = [
    "Actuator",
    "AnyOutput",
    "Bridge",
    "Compressor",
    "DualBridge",
    "Enable",
    "Fan",
    "Output",
    "Peltier",
    "Plug",
    "Pwm",
    "Relay",
    "Ssr",
    "Stages",
    "Switched",
    "Valve",
    "actuators_of",
    "branches_of",
    "drive_limits",
    "sources_of",
    "stated_power_w",
    "valves_with_no_source",
]

AnyOutput = (
    Pwm | Ssr | Relay | Compressor | Plug | Valve | Stages | Bridge | DualBridge | Fan | Enable
)


def actuators_of(outputs: Sequence[Output], zone: str) -> list[Actuator]:
    """A zone's own, without any source that serves it."""
    return [o for o in outputs if isinstance(o, Actuator) and o.zone == zone and not o.is_source]


def sources_of(outputs: Sequence[Output]) -> list[Switched]:
    return [output for output in outputs if isinstance(output, Switched) and output.is_source]


def branches_of(outputs: Sequence[Output], source: Switched) -> list[Switched | Valve]:
    """The valves through which a source heats, or cools, its zones."""
    own = [actuator for zone in source.serves for actuator in actuators_of(outputs, zone)]
    return [a for a in own if isinstance(a, Switched | Valve) and a.action == source.action]


def valves_with_no_source(outputs: Sequence[Output]) -> list[Valve]:
    served = [branch for source in sources_of(outputs) for branch in branches_of(outputs, source)]
    return [output for output in outputs if isinstance(output, Valve) and output not in served]


def drive_limits(outputs: Sequence[Output], zone: str) -> DriveLimits:
    """What a zone's outputs allow together, current caps included."""
    lows, highs, slews = zip(*(each.limits for each in actuators_of(outputs, zone)), strict=True)
    return DriveLimits(min(lows), max(highs), min(slews))


def stated_power_w(actuators: Sequence[Actuator], drive: float) -> float | None:
    """By the `watts` of the one of a zone's outputs that gives this drive, if it has any."""
    for each in actuators:
        if each.watts and (each.limits.max_drive if drive > 0 else each.limits.min_drive):
            return each.power_w(drive)
    return None
