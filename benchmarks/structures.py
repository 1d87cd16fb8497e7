"""Hammerstein, ANARX and SANARX models and their law, on the slides' examples and on two zones."""

import random
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from scipy import signal

from benchmarks.arx import error_c, forecaster
from edge.control.law import ReferenceModel
from edge.control.zoned import Independent
from edge.errors import InputError
from edge.laws import build_law
from edge.learn.adapt import adapt
from edge.learn.fit import fit
from edge.learn.logs import LogOptions, read_logs
from edge.learn.record import Record
from edge.model.manifest import Origin, ZoneEntry
from edge.model.model import Model
from firmware_sim.bench import Bench, Case, join
from firmware_sim.compare.learn import excite, learn
from firmware_sim.compare.rivals import pid_for, relay_test
from firmware_sim.plants.textbook import Servo

BOOK = "firmware_sim.plants.textbook"
QUIET = {"step_c": 0.001, "noise_c": 0.002, "hold_s": 100, "setpoints_c": ()}
SERVO = Case(plant=f"{BOOK}:Servo", min_drive=-1, min_c=-60, max_c=60, respond_s=20, **QUIET)
SQUARE = Case(plant=f"{BOOK}:TwoByTwo", max_c=90, respond_s=10, **QUIET)
TANK = Case(plant=f"{BOOK}:StirredTank", max_c=90, respond_s=10, **QUIET)
TWO_HEATERS = Case(
    plant="benchmarks.tclab_hold:PackagedTclab",
    parameters={"zones": 2},
    step_c=1e-4,
    noise_c=0,
    max_c=80,
    setpoints_c=(38,),
    hold_s=900,
)


def random_log(case: Case, samples: int = 2500) -> Record:
    """Open loop: each drive jumps to a random level now and then."""
    bench, chance, rows = Bench(case), random.Random(0), []
    drives = [0.0] * bench.plant.zones
    for _ in range(samples):
        drives = [
            chance.uniform(case.min_drive, 1) if chance.random() < 0.08 else d for d in drives
        ]
        rows.append(([chance.gauss(c, case.noise_c) for c in bench.plant.probes_c], drives))
        bench.plant.advance(case.sample_s, drives)
    return Record(case.sample_s, *np.swapaxes(rows, 0, 1))


def follow(bench: Bench, law, steps: list, poles: list[float], zeros: list[float]):
    """The true temperatures, and the reference model's, through these setpoints."""
    bench.run(law, steps[0], 200)
    traces = [bench.run(law, setpoints_c, 60) for setpoints_c in steps[1:]]
    aims_c = np.repeat(steps[1:], 60, axis=0) - steps[0]
    numerator = np.append(np.zeros(len(poles) - len(zeros)), np.poly(zeros))
    wanted_c = signal.lfilter(
        numerator * np.poly(poles).sum() / numerator.sum(), np.poly(poles), aims_c, axis=0
    )
    return join(traces).true_c - (wanted_c + steps[0]), traces


def slides() -> None:
    curve = learn(SERVO, random_log(SERVO), "hammerstein").manifest.model.curves[0]
    true, learned = (
        np.array([Servo.driver(drive) for drive in curve.drives]),
        np.array(curve.efforts),
    )
    gap = np.abs(learned * (true @ learned) / (learned @ learned) - true).max() / np.ptp(true)
    print(f"Servo: the learned curve is within {gap:.1%} of the true one's span.")

    bundle, steps = (
        learn(SQUARE, random_log(SQUARE), "sanarx"),
        [(48, 47), (51, 47), (51, 49), (49, 47)],
    )
    law = build_law("anarx", SQUARE.zones(), bundle, ReferenceModel([0.85]))
    gap_c = np.abs(follow(Bench(SQUARE), law, steps, [0.85], [])[0]).max()
    print(f"Two by two, SANARX: within {gap_c / 3:.1%} of the 3 °C step of its reference model.")

    bundle, reference = learn(TANK, random_log(TANK), "anarx"), ([-0.9, 0.8], [-0.5])
    law = build_law("anarx", TANK.zones(), bundle, ReferenceModel(*reference))
    gap_c = np.abs(follow(Bench(TANK), law, [(45,), (50,), (45,)], *reference)[0]).max()
    print(f"Stirred tank, ANARX: within {gap_c / 5:.1%} of the 5 °C step of its reference model.")

    bench, tour = Bench(TANK), [(c,) for c in (40, 44, 38, 45, 41, 36, 43, 39) * 3]
    bench.plant.supply_factor = 0.7
    before_c, traces = follow(bench, law, tour, *reference)
    law = build_law(
        "anarx", TANK.zones(), adapt(bundle, [bench.record(traces)]), ReferenceModel(*reference)
    )
    after_c = follow(bench, law, tour[::-1], *reference)[0]
    print(f"With 30 % less gain: {before_c.std():.3f} °C RMS; adapted, {after_c.std():.3f}.")


def two_zones() -> None:
    case, record = TWO_HEATERS, excite(replace(TWO_HEATERS, step_c=0.3223)).record
    tested = replace(case, step_c=0.3223)
    laws = {
        "two relay-tuned PIDs": Independent(
            [pid_for(case, relay_test(tested, z)[0], z) for z in (0, 1)]
        ),
        "mpc": build_law("mpc", case.zones(), learn(case, record)),
        "anarx on SANARX": build_law("anarx", case.zones(), learn(case, record, "sanarx")),
    }
    for name, law in laws.items():
        bench = Bench(case)
        bench.run(law, (36, 38), 1200)
        others_c = []
        for setpoint_c in (44, 36) * 5:  # the mean of five steps each way, to see past the rounding
            others_c.append(bench.run(law, (setpoint_c, 38), 600).true_c[:, 1] - 38)
        mean_c = np.mean(others_c[::2], axis=0) - np.mean(others_c[1::2], axis=0)
        smooth_c = np.convolve(mean_c / 2, np.ones(20) / 20, "valid")
        print(f"{name}: an 8 °C step moves the other zone by {np.abs(smooth_c).max():.3f} °C.")


def two_inputs(data: Path) -> None:
    path = data / "tclab_apm_multistep_1s.txt"
    one, other = (
        read_logs([path], LogOptions(temperature=t, drive=d)).records[0] for t, d in ("42", "53")
    )
    both = Record(
        1,
        np.hstack([one.temperatures_c, other.temperatures_c]),
        np.hstack([one.drives, other.drives]),
    )
    with_input = replace(one, inputs={"heater_2": other.drives[:, 0]})
    for name, record in ("one heater", one), ("an input", with_input), ("two zones", both):
        zones = [
            ZoneEntry(name=f"z{z}", min_drive=0, max_drive=1) for z in range(record.drives.shape[1])
        ]
        try:
            model = Model.from_bundle(fit([record[:450]], zones, Origin("log"), period_s=3).bundle)
        except InputError as refusal:
            print(f"{name}: {refusal}")
            continue
        print(f"{name}: {error_c(forecaster(model), record[390:].thinned(3), 24):.3f} °C")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
def main(data: Path) -> None:
    random.seed(0)
    slides()
    two_inputs(data)
    two_zones()


if __name__ == "__main__":
    main()
