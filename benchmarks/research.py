"""The interfaces for research, at the usual size and at ten times that, in CPU time."""

import tempfile
import time
from functools import partial
from pathlib import Path

import fmpy
import numpy as np

import edge
from benchmarks.block_fmu import PORTS, export
from benchmarks.rigs import EXAMPLES
from edge.client.recording import Recording
from edge.client.stability import judge_hold, plot_hold
from edge.config.rig_file import load_rig
from edge.model.bundle import shipped
from edge.model.manifest import Choices
from firmware_sim.compare.ablation import Variant, run_seed, write_log
from firmware_sim.compare.learn import excite
from firmware_sim.compare.suite import case_of
from firmware_sim.gym import RigEnv
from firmware_sim.plants import build_plant

ROWS, GIVES = "(y(k)-33)/10, y(k)-y(k-2), u(k-2), u(k-3), u(k-4), u(k-5)", "y(k+1)-y(k)"
STEPS = 2000


def cpu_s(job, repeats=1):
    def once():
        began_s = time.process_time()
        job()
        return time.process_time() - began_s

    return min(once() for _ in range(repeats))


def environment_over_plant(rig, **options):
    """The environment's steps a second, and the same as a share of its bare plant's."""
    env, action = RigEnv(rig, episode_s=1e9, **options), np.array([0.3], np.float32)

    def stepped():
        env.reset(seed=0)
        for _ in range(STEPS):
            env.step(action)

    def bare():
        env.reset(seed=0)
        plant, period_s, drives = env.plant, env.period_s, (0.3,)
        for _ in range(STEPS):
            plant.advance(period_s, drives)

    pairs = np.array([(cpu_s(stepped), cpu_s(bare)) for _ in range(5)]).min(axis=0)
    return STEPS / pairs[0], pairs[1] / pairs[0]


def main(folder):
    for name in "hotplate", "coil", "laser", "plug-room":
        for options in (
            {},
            {"history": 40},
            {"period_s": load_rig(EXAMPLES / f"{name}.toml").tick_s},
        ):
            rate, share = environment_over_plant(EXAMPLES / f"{name}.toml", **options)
            print(f"RigEnv, {name} {options}: {rate:,.0f} steps/s, {share:.2f} of the plant's")
    coil = case_of(load_rig(EXAMPLES / "coil.toml"))
    network = EXAMPLES / "coil-int8.tflite"
    fit = partial(edge.fit_network, folder / "log.csv", network, folder / "out", period_s=5)
    for rounds in 2, 20:
        write_log(record := excite(coil, 1, rounds).record, folder / "log.csv")
        print(
            f"fit_network, {len(record)} rows: {cpu_s(partial(fit, rows=ROWS, gives=GIVES)):.1f} s"
        )
    for hidden in 6, 60:
        variants = {"": Variant(choices=Choices(hidden=hidden))}
        taken_s = cpu_s(partial(run_seed, coil, variants, 1))
        print(f"ablate, a seed with --hidden {hidden}: {taken_s:.1f} s")
    fmu = export(folder, 2)
    for duration_s in 3600, 36_000:
        ours_s = cpu_s(lambda s=duration_s: build_plant(fmu, PORTS).advance(s, [0.5]))
        theirs_s = cpu_s(
            partial(fmpy.simulate_fmu, fmu, stop_time=duration_s, output_interval=0.25)
        )
        print(f"An FMU for {duration_s} s: {ours_s:.2f} s, and {theirs_s:.2f} in simulate_fmu")
    model = edge.load_model(shipped("coil"))
    print(f"to_control: {1000 * cpu_s(partial(model.to_control, 35), 3):.1f} ms")
    for count in 36_000, 360_000:
        readings_c = np.random.default_rng(0).normal(25, 0.002, count).tolist()
        held = Recording([*np.arange(count) / 10], {"temperature_c": readings_c}, [], [])
        jobs = partial(judge_hold, held, 25), partial(plot_hold, held, 25, folder / "hold.svg")
        print(f"A hold of {count} readings: {sum(map(cpu_s, jobs)):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
