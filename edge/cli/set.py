import math
from typing import Any

import click

from edge.cli.numbers import CELSIUS, DRIVE, KELVINS, SECONDS
from edge.cli.target import Target, broker_option, on_a_rig
from edge.client.rig import RunningRig
from edge.client.snapshots import under_way
from edge.errors import InputError
from edge.messages import Snapshot

_MODES = click.Choice(["on", "off"], case_sensitive=False)


@click.command()
@on_a_rig
@click.option("--setpoint", "setpoint_c", type=CELSIUS, metavar="C", help="Hold this, when on.")
@click.option("--zone", metavar="NAME", help="The zone to change. By default, all.")
@click.option("--mode", type=_MODES, help="Switch the whole rig.")
@click.option("--zone-mode", type=_MODES, help="Switch only the zone that --zone names.")
@click.option("--schedule", is_flag=True, help="Switch on and follow the schedule.")
@click.option("--away", is_flag=True, help="Keep only the schedule's bounds for being away.")
@click.option("--hold", is_flag=True, help="Leave the schedule, and hold the setpoint for good.")
@click.option("--drive", type=DRIVE, metavar="D", help="Drive by hand, then switch off.")
@click.option(
    "--for",
    "for_s",
    type=SECONDS,
    metavar="TIME",
    help="How long --drive (by default, respond_s), --away or an override lasts.",
)
@click.option("--until", metavar="WHEN", help='In place of --for: "sun 18:00", or a date.')
@click.option("--law", metavar="NAME", help="Hand over to this law.")
@click.option("--program", metavar="NAME", help="Switch on and run this program.")
@click.option("--at", metavar="WHEN", help='Start --program then: "03:00", a date or "in 2 h".')
@click.option("--join/--no-join", default=None, help="Start past the steps it is warmer than.")
@click.option("--offset", "offset_c", type=KELVINS, metavar="C", help="Shift the whole program.")
@click.option("--step", type=int, metavar="N", help="Go to this step of the program, from 1.")
@click.option("--pause", is_flag=True, help="Stop the program's clock, and hold its setpoint.")
@click.option("--resume", is_flag=True, help="Carry on after --pause.")
@click.option("--skip", is_flag=True, help="Go to the program's next step.")
@click.option("--end", is_flag=True, help="End the program, and hold its setpoint.")
@click.option("--rollback", is_flag=True, default=None, help="Drop the adapted model.")
@click.option("--wait", is_flag=True, help="Until it is stable, or a program or --drive is done.")
@click.option("--timeout", "timeout_s", type=SECONDS, metavar="TIME", help="For --wait.")
@broker_option
def command(
    target: Target, wait: bool, timeout_s: float | None, broker: bool, **options: Any
) -> None:
    """Command the running service. The changes are taken or refused together.

    A time or a temperature may have a unit: --for 5d, --setpoint 68F. With none, it is s or °C.
    A wait that ends in any other way than asked exits with 2, and the rig carries on as set.
    """
    options["program_action"] = _one_of(options, "pause", "resume", "skip", "end")
    options["preset"] = _one_of(options, "schedule", "away", "hold")
    if options["preset"] == "schedule" and not (options["mode"] or options["zone_mode"]):
        options["zone_mode" if options["zone"] else "mode"] = "on"
    changes = {key: value for key, value in options.items() if value is not None}
    changing = bool(changes.keys() - {"zone"})
    if timeout_s and not wait:
        raise InputError("--timeout needs --wait.")
    if not (changing or wait):
        raise InputError("Give --setpoint, --mode, --law, --program or another change; see --help.")
    with target.connect(broker, leave_on=True) as rig:
        starts = changes.keys() & {"mode", "zone_mode", "program", "drive"}
        if wait and not starts and rig.status().mode == "off":
            raise InputError("The rig is off, so nothing was changed or waited for. Add --mode on.")
        if wait and not starts and (zone := options["zone"]) and _off(rig.status(), zone):
            raise InputError(
                f"The zone {zone} is off, so nothing was changed or waited for. Add --zone-mode on."
            )
        if changing:
            rig.command(**changes)
        asked_off = "off" in (options["mode"], options["zone_mode"])
        click.echo("Done." if asked_off else _outcome(rig, wait, timeout_s, changes))


def _one_of(options: dict[str, Any], *flags: str) -> str | None:
    given = [flag for flag in flags if options.pop(flag)]
    if len(given) > 1:
        raise InputError(f"Give only one of --{', --'.join(flags[:-1])} and --{flags[-1]}.")
    return given[0] if given else None


def _outcome(rig: RunningRig, wait: bool, timeout_s: float | None, changes: dict[str, Any]) -> str:
    now, zone = rig.status(), changes.get("zone")
    timed = under_way(now, [zone])
    if wait and (timed or changes.keys() & {"drive", "program"}):
        rig.wait_until_done(timeout_s or math.inf, zone)
        now = rig.status()
        if zone and now.mode == "on":
            return f"Finished. The zone {zone} is {'off' if _off(now, zone) else 'on'}."
        return f"Finished. The rig is {now.mode}."
    if wait:
        return f"Stable at {rig.wait_until_stable(timeout_s, zone).temperature_c:.2f} °C."
    if now.mode == "off":
        return "Done. The rig is off; --mode on starts it."
    if now.program_starts_unix_s:
        return f"Done. {now.progress}."
    ends = [each.until_unix_s - now.unix_s for each in timed if each.until_unix_s]
    news = [f"The drive ends in {max(ends):.0f} s."] if ends else []
    news += [f"The zone {n} is off; --zone {n} --zone-mode on starts it." for n in _off(now, zone)]
    return " ".join(["Done.", *news])


def _off(now: Snapshot, zone: str | None) -> list[str]:
    """Those that `zone` names, and that are off while others are on."""
    return [each.name for each in now.zones if each.switched_off and zone in (None, each.name)]
