import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from edge.cli.numbers import CELSIUS, DRIVE, SECONDS, Between
from edge.cli.report import echo_json, echo_table, json_option
from edge.cli.target import Target, broker_option, on_a_rig
from edge.client import signals
from edge.client.errors import Faulted, Interrupted
from edge.client.rig import RunningRig
from edge.client.scenario import Scenario, run_laws
from edge.client.snapshots import find_zone
from edge.client.stability import judge_hold, plot_hold
from edge.errors import InputError

_zone_option = click.option("--zone", metavar="NAME", help="Needed if the rig has several.")


def _required(*names: str, type: Between, help: str, **more: Any) -> Any:
    metavar = {DRIVE: "D", SECONDS: "SECONDS", CELSIUS: "C"}[type]
    return click.option(*names, type=type, metavar=metavar, required=True, help=help, **more)


def _open_loop_options(command: Callable[..., None]) -> Callable[..., None]:
    limit = _required("--for", "for_s", type=SECONDS, help="The whole experiment's time.")
    file = click.Path(dir_okay=False, path_type=Path)
    out = click.option("--out", type=file, required=True, help="The log, which `fit` reads.")
    return limit(out(_zone_option(broker_option(command))))


@click.group()
def command() -> None:
    """Experiment on the running service, under its guards. The rig goes off afterwards, and also
    if this command is interrupted or killed."""


@command.command()
@on_a_rig
@_required("--drive", type=DRIVE, help="The drive after the step.")
@click.option("--before", type=DRIVE, metavar="D", default=0.0, help="By default, 0.")
@_open_loop_options
def step(target: Target, drive: float, before: float, **options: Any) -> None:
    """Step the drive, after a tenth of the time."""
    _play(target, signals.step(drive, before), **options)


@command.command()
@on_a_rig
@_required("--low", type=DRIVE, help="One drive.")
@_required("--high", type=DRIVE, help="The other.")
@click.option(
    "--bit", "bit_s", type=SECONDS, metavar="SECONDS", help="The shortest level; by default, 1/63."
)
@_open_loop_options
def prbs(target: Target, low: float, high: float, bit_s: float | None, **options: Any) -> None:
    """Switch between two drives, pseudo-randomly."""
    _play(target, signals.prbs(low, high, options["for_s"], bit_s), **options)


@command.command()
@on_a_rig
@click.option("--law", "names", metavar="NAME", multiple=True, help="By default, all the rig's.")
@_required("--start", "start_c", type=CELSIUS, help="Where each run starts, at rest.")
@_required("--setpoint", "setpoints_c", type=CELSIUS, multiple=True, help="Repeat it for more.")
@_required("--hold", "hold_s", type=SECONDS, help="The time at each setpoint.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="comparison",
    show_default=True,
    help="For the plot, and each run's log.",
)
@_zone_option
@broker_option
@json_option
def laws(
    target: Target, names: tuple[str, ...], out: Path, broker: bool, as_json: bool, **steps: Any
) -> None:
    """Run one series of setpoints under several laws in turn, and score them as `compare` does."""
    from firmware_sim.compare.measured import score_runs

    scenario, runs = Scenario(**steps), {}
    out.mkdir(parents=True, exist_ok=True)
    with target.connect(broker, leave_on=False) as rig:
        now = rig.status()
        chosen = list(dict.fromkeys(names or [*now.laws, now.law]))
        zone = find_zone(now, scenario.zone)
        logs = {law: out / f"{law.rpartition(':')[2]}.csv" for law in chosen}
        _check_unused(*logs.values())
        click.echo(f"Running {', '.join(chosen)}, each from rest.", err=True)
        with contextlib.closing(run_laws(rig, scenario, chosen)) as finished:
            for law, run in finished:
                runs[law] = run
                run.recording.to_csv(logs[law])
                click.echo(f"{law} is done: {logs[law]}", err=True)
    scores = score_runs(
        scenario, runs, zone.stable_c, zone.respond_s, plot := out / f"{target.path.stem}.png"
    )
    if as_json:
        echo_json({"laws": scores, "plot": str(plot)})
    else:
        echo_table({law: {k: f"{v:.4g}" for k, v in row.items()} for law, row in scores.items()})
        if any(row["left_out_s"] for row in scores.values()):
            click.echo("A guard's test, and the recovery from it, is left out of the scores.")
        click.echo(f"The plot is {plot}")


@command.command()
@on_a_rig
@_required("--setpoint", "setpoint_c", type=CELSIUS, help="The temperature to hold.")
@_required("--for", "for_s", type=SECONDS, help="The time that is measured.")
@click.option(
    "--settle", type=SECONDS, metavar="SECONDS", help="The wait before it; by default, till stable."
)
@click.option("--law", metavar="NAME", help="By default, the rig's.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="hold",
    show_default=True,
    help="For the log and the plot.",
)
@_zone_option
@broker_option
@json_option
def hold(
    target: Target,
    setpoint_c: float,
    for_s: float,
    settle: float | None,
    law: str | None,
    out: Path,
    zone: str | None,
    broker: bool,
    as_json: bool,
) -> None:
    """Hold a setpoint, and report the RMS error, peak to peak, drift and Allan deviation."""
    out.mkdir(parents=True, exist_ok=True)
    _check_unused(log := out / "hold.csv")
    with target.connect(broker, leave_on=False) as rig:
        rig.read(zone)  # refuses a zone that is unknown, or needed and not given
        rig.set(setpoint_c, zone, law)
        if settle is None:
            rig.wait_until_stable(zone=zone)
        else:
            rig.wait(settle)
        with _logged_if_cut_short(rig, zone, log) as began_unix_s:
            rig.wait(for_s)
            recording = rig.history(began_unix_s, zone)
    recording.to_csv(log)
    stability = judge_hold(recording, setpoint_c)
    plot_hold(recording, setpoint_c, plot := out / "hold.svg")
    if as_json:
        echo_json(asdict(stability) | {"log": str(log), "plot": str(plot)})
        return
    rows = {
        "mean error": stability.mean_error_c,
        "RMS error": stability.rms_c,
        "peak to peak": stability.peak_to_peak_c,
        "drift in an hour": stability.drift_c_per_h,
    }
    taus = (f"Allan deviation at {tau_s:.3g} s" for tau_s in stability.taus_s)
    rows |= zip(taus, stability.allan_c, strict=True)
    echo_table({name: {"mK": f"{1000 * value_c:.3f}"} for name, value_c in rows.items()})
    click.echo(f"The log is {log}, and the plot is {plot}")


@contextlib.contextmanager
def _logged_if_cut_short(rig: RunningRig, zone: str | None, out: Path) -> Iterator[float]:
    """Gives the time at which it begins."""
    began_unix_s = rig.read(zone).unix_s
    try:
        yield began_unix_s
    except (Faulted, Interrupted, KeyboardInterrupt):
        rig.release()
        if recording := rig.history(began_unix_s, zone):
            recording.to_csv(out)
            click.echo(f"What was measured until then is in {out}.", err=True)
        raise


def _check_unused(*logs: Path) -> None:
    """A log may hold hours of a rig's time."""
    if taken := [log for log in logs if log.exists()]:
        raise InputError(f"{taken[0]} exists. Give another --out, or remove it.")


def _play(
    target: Target, drives: Sequence[float], for_s: float, out: Path, zone: str | None, broker: bool
) -> None:
    if not out.parent.is_dir():
        raise InputError(f"There is no folder {out.parent} for --out.")
    _check_unused(out)
    with target.connect(broker, leave_on=False) as rig, _logged_if_cut_short(rig, zone, out):
        recording = rig.play(drives, for_s, zone)
    recording.to_csv(out)
    click.echo(f"Wrote {len(recording):,} rows. Next: thermedge fit {out} --out BUNDLE")
