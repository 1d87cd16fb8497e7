import time
from collections.abc import Iterator

import click
import msgspec

from edge.cli.report import echo_json, json_option
from edge.cli.target import Stopped, Target, on_a_rig
from edge.durations import in_words
from edge.messages import Bounds, FaultReport, SensorReport, Snapshot, ZoneReport


def headline(snapshot: Snapshot) -> str:
    zones = [
        f"{zone.name} {_degrees(zone.temperature_c)}, {_aim(zone)}, drive {zone.applied:.0%}"
        + (", stable" if zone.stable else "")
        + ", switched off" * zone.switched_off
        + ", paused" * zone.paused
        for zone in snapshot.zones
    ]
    mode = "in a fault" if snapshot.fault else snapshot.mode
    law = f" under {snapshot.law}" + " (adapted)" * snapshot.adapted if mode == "on" else ""
    return (
        f"{snapshot.rig}{' (simulated)' * snapshot.simulated} is {mode}{law}: {'; '.join(zones)}."
    )


@click.command()
@on_a_rig
@json_option
def command(target: Target, as_json: bool) -> None:
    """Show what the service is doing, or how it was left."""
    try:
        answer = target.ask("status")
    except Stopped as stopped:
        from edge.storage.state import account_of, load_state

        state = load_state(target.paths.state, time.time())
        account = account_of([*state.accounts.values()])
        if as_json:
            echo_json(
                {"running": False, "mode": state.mode, "fault": state.fault, "account": account}
            )
        else:
            click.echo(stopped)
            if target.paths.state.exists():
                held = [f"{zone} at {_degrees(c)}" for zone, c in state.setpoints_c.items()]
                aims = [f"in the program {state.place.program}"] if state.place else held
                click.echo(f"It was left {', '.join([state.mode, *aims])}.")
            if account.energy_kwh is not None:
                click.echo(f"{_since(state.accounts_since_unix_s)}: {account.words('', False)}.")
            echo_fault(state.fault)
        return
    if as_json:
        echo_json({"running": True} | answer)
        return
    snapshot = msgspec.convert(answer, Snapshot)
    click.echo("\n".join(describe(snapshot)))
    echo_fault(snapshot.fault)


def describe(snapshot: Snapshot) -> Iterator[str]:
    yield headline(snapshot)
    for sensor in snapshot.sensors:
        age = "never heard" if sensor.age_s is None else f"{sensor.age_s:.0f} s old"
        yield f"  {sensor.name} ({sensor.role}): {_value(sensor)}, {age}"
    for window in snapshot.windows:
        word = {True: "open", False: "closed", None: "not heard, so taken as closed"}[window.open]
        yield f"  {window.name} (window): {word}"
    for plug in snapshot.plugs:
        word = {True: "on", False: "off", None: "silent"}[plug.on]
        timer = "its next pulse tests its timer"
        if plug.timer_tested:
            timer = f"left alone, it is off within {plug.off_within_s:g} s"
        yield f"  {plug.name} (plug): {word}; {timer}"
    for source in snapshot.sources:
        yield f"  {source.name} (source): {'on' if source.on else 'off'}"
    for valve in snapshot.valves:
        word = "not known" if valve.opening is None else f"{valve.opening:.0%} open"
        yield f"  {valve.name} (valve): {word}"
    plans = [_plan(zone, snapshot.unix_s) for zone in snapshot.zones]
    if snapshot.edited:
        plans.append(f"Edited, and so not as in the rig file: {', '.join(snapshot.edited)}.")
    money = [_account(snapshot), *_bills(snapshot)]
    notes = [_learning(snapshot), snapshot.progress, *snapshot.warnings]
    yield from filter(None, [*plans, *money, *notes])


def echo_fault(fault: FaultReport | None) -> None:
    if fault:
        click.secho(f"Fault ({fault.code}): {fault.what}", fg="red")
        click.echo(f"{fault.check} Then run `thermedge reset`.")


def _degrees(value_c: float | None) -> str:
    return "none" if value_c is None else f"{value_c:.2f} °C"


def _value(sensor: SensorReport) -> str:
    if sensor.unit == "°C" or sensor.value_c is None:
        return _degrees(sensor.value_c)
    return f"{sensor.value_c:g} {sensor.unit}".rstrip()


def _aim(zone: ZoneReport) -> str:
    if zone.following == "manual":
        return "by hand"
    if zone.manual_drive is not None:
        return "at a program's fixed drive"
    if zone.following in ("schedule", "away"):
        return f"{zone.following} {_band(zone.bounds[0])}"
    return (
        f"{'override' if zone.following == 'override' else 'setpoint'} {_degrees(zone.setpoint_c)}"
    )


def _band(bounds: Bounds) -> str:
    if bounds.high_c is None:
        return f"at least {bounds.low_c:g} °C"
    if bounds.low_c is None:
        return f"at most {bounds.high_c:g} °C"
    return f"{bounds.low_c:g} to {bounds.high_c:g} °C"


def _plan(zone: ZoneReport, now_unix_s: float) -> str | None:
    """What comes next, in time from now: this machine's time zone may not be the rig's."""
    if zone.until_unix_s:
        then = "goes off" if zone.following == "manual" else "is back on its schedule"
        return f"The zone {zone.name} {then} in {in_words(zone.until_unix_s - now_unix_s)}."
    if zone.bounds[1:]:
        wait = in_words(zone.bounds[1].unix_s - now_unix_s)
        return f"In {wait}, the zone {zone.name} is to be {_band(zone.bounds[1])}."
    if zone.has_schedule and zone.following != "schedule":
        return f"The zone {zone.name} is off its schedule until `thermedge set --schedule`."
    return None


def _bills(snapshot: Snapshot) -> list[str]:
    bills = {"Today": snapshot.today, "This month": snapshot.this_month}
    return [f"{span}: {bill.words}" for span, bill in bills.items() if bill]


def _account(snapshot: Snapshot) -> str | None:
    scheduled = any(zone.has_schedule for zone in snapshot.zones)
    if snapshot.account.energy_kwh is None and not scheduled:
        return None
    words = snapshot.account.words(snapshot.currency, scheduled)
    return f"{_since(snapshot.account_since_unix_s)}: {words}."


def _since(unix_s: float | None) -> str:
    return time.strftime("Since %Y-%m-%d", time.localtime(unix_s))


def _learning(snapshot: Snapshot) -> str | None:
    """Only while it learns in use: commissioning tells its own progress."""
    learning = snapshot.learning
    if snapshot.mode != "on" or learning.stage not in ("identifying", "fitting"):
        return None
    share = "" if learning.share is None else f" It has {learning.share:.0%} of the data for a fit."
    return learning.words + share
