"""What the guards miss of random faults, and what they cost a healthy rig.

Each seed is a healthy day, played with and without them, and a faulty one.
"""

from collections import defaultdict
from typing import NamedTuple

import click
import numpy as np
from joblib import Parallel, delayed

from benchmarks.guards.draw import KINDS, draw
from benchmarks.guards.play import FORGIVEN_C, Alone, Rival, Score, Whole, play

LIMIT_CODES = "too-hot", "too-cold", "sink-too-hot"
RIVALS_RIGS = "hotend", "hotplate", "heater", "boiler"


class Trial(NamedTuple):
    name: str
    seed: int
    stated: tuple[bool, bool]
    """Whether the healthy day's rig file has the rate, and the faulty one's."""
    tripped: str | None
    time: float
    """With `short`, over the same law's with no guard. NaN if either run passed a limit."""
    short: float
    fault: str
    faulty: Score
    responds: float
    """From the fault to its latching, in `respond_s`."""


def trial(seed: int, harness: type[Alone | Whole], unstated: bool = False) -> Trial:
    healthy, faulty = draw(seed, False), draw(seed, True)
    stated = healthy.stated, faulty.stated
    for zone in [*healthy.tables["zones"], *faulty.tables["zones"]] * unstated:
        zone.pop("fastest_c_per_min", None)
    ours, free = (play(healthy, harness, guarded) for guarded in (True, False))
    respond_s = healthy.kind.respond_s  # so that next to nothing over nothing is no ratio
    time = (ours.arrival_s + respond_s) / (free.arrival_s + respond_s)
    short = (ours.short_c_s + FORGIVEN_C * respond_s) / (free.short_c_s + FORGIVEN_C * respond_s)
    if ours.code in LIMIT_CODES or free.code:
        time = short = np.nan
    tripped = ours.code if ours.code not in (*LIMIT_CODES, free.code) else None
    score = play(faulty, harness, True)
    responds = (score.latched_s - faulty.fault.at_s) / faulty.kind.respond_s
    return Trial(
        healthy.name, seed, stated, tripped, time, short, faulty.fault.kind, score, responds
    )


def row(name: str, trials: list[Trial], stated: tuple[bool, ...] = (True, False)) -> str:
    healthy, faulty = ([t for t in trials if t.stated[n] in stated] for n in (0, 1))
    ratios = np.array([(t.time, t.short) for t in healthy if not t.tripped] or [(1, 1)])
    (time, short), worst = np.nanquantile(ratios, 0.95, axis=0), np.nanmax(ratios)
    within = np.mean([max(each) <= 1.2 for each in ratios if not np.isnan(each[0])])
    past_c = np.array([t.faulty.past_c for t in faulty] or [0])
    latched = [t.responds for t in faulty if t.faulty.code and t.fault == "loose"] or [0]
    return (
        f"{name:10}{len(healthy):5}{sum(bool(t.tripped) for t in healthy):6}{time:7.2f}{short:7.2f}"
        f"{worst:7.1f}{within:7.0%} |{len(faulty):5}{(past_c > 5).sum():5}{(past_c > 20).sum():5}"
        f"{past_c.max():7.1f}{np.median(latched):8.1f}"
    )


def report(trials: list[Trial]) -> None:
    print("          healthy      95th percentile            | faulty  past a limit by  latched in")
    print("           runs trips   time  short  worst  ≤ 1.2 | runs   >5  >20  worst  responds")
    groups = defaultdict(list)
    for each in trials:
        groups[each.name].append(each)
    for name in (name for name in KINDS if name in groups):
        print(row(name, groups[name]))
    print(
        row("stated", trials, (True,)),
        row("unstated", trials, (False,)),
        row("all", trials),
        sep="\n",
    )
    for t in trials:
        if t.tripped:
            print(f"false trip: {t.name} {t.seed} {t.tripped}", "unstated" * (not t.stated[0]))
        elif max(t.time, t.short) > 2:
            print(
                f"starved: {t.name} {t.seed} {t.time:.1f} {t.short:.1f}",
                "unstated" * (not t.stated[0]),
            )
        if t.faulty.past_c > 5:
            print(
                f"missed: {t.name} {t.seed} {t.fault} {t.faulty.past_c:.0f}",
                "unstated" * (not t.stated[1]),
            )


@click.command(help=__doc__)
@click.option("--runs", default=320, help="Of each, healthy and faulty.")
@click.option("--first", default=0, help="The first seed.")
@click.option("--rig", "only", multiple=True, type=click.Choice([*KINDS]), help="Only its share.")
@click.option("--service", is_flag=True, help="Through the whole service, with learning on.")
@click.option("--rival", is_flag=True, help="Klipper's verify_heater, on the rigs that it suits.")
@click.option("--unstated", is_flag=True, help="Leave fastest_c_per_min out of every rig file.")
@click.option("--jobs", default=-1, help="Processes.")
def main(runs, first, only, service, rival, unstated, jobs) -> None:
    only = only or RIVALS_RIGS * rival
    seeds = [s for s in range(first, first + runs) if not only or [*KINDS][s % len(KINDS)] in only]
    harness = Rival if rival else Whole if service else Alone
    report(Parallel(jobs)(delayed(trial)(seed, harness, unstated) for seed in seeds))


if __name__ == "__main__":
    main()
