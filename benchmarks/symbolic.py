"""Symbolic control of the paper's plant, on the four cells of `Cells`."""

import itertools
import random
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure

from edge.control.symbolic import SymbolicController
from edge.learn.plots import plot_graph
from edge.learn.symbolic import Labels, fit_symbolic
from edge.model.bundle import Bundle
from edge.model.manifest import Origin
from firmware_sim.plants.textbook import Cells

TRIALS, STEPS, HOLD = 50, 400, 50
REFERENCES = [
    [cell for cell in random.Random(trial).choices("123", k=STEPS // HOLD) for _ in range(HOLD)]
    for trial in range(TRIALS)
]
SAME = {label: label for label in "abc1234"}


def accuracy(bundle: Bundle, names: dict[str, str] = SAME) -> float:
    hits, meant = 0, {name: label for label, name in names.items()}
    for reference in REFERENCES:
        controller, plant = SymbolicController(bundle), Cells()
        for step, cell in enumerate(reference):
            hits += plant.output == cell
            wanted = reference[min(step + controller.symbols.ahead, STEPS - 1)]
            plant.step(meant[controller.step(names[plant.output], names[wanted])])
    return hits / (TRIALS * STEPS)


def best_possible(reference: list[str]) -> float:
    """By dynamic programming, for a controller that knows the state and the whole reference."""
    scores = {(0.0, 0.0): 0}
    for cell in reference:
        following: dict[tuple[float, float], int] = {}
        for (state, score), label in itertools.product(scores.items(), Cells.INPUTS):
            plant = Cells(state)
            score += plant.output == cell
            plant.step(label)
            rounded = round(plant.state[0], 2), round(plant.state[1], 2)
            following[rounded] = max(following.get(rounded, 0), score)
        lead = max(following.values())
        scores = {state: score for state, score in following.items() if score >= lead - 3}
    return max(scores.values()) / STEPS


@click.command(help=__doc__)
@click.option("--out", type=click.Path(path_type=Path), default="comparison", help="For the plots.")
def main(out: Path) -> None:
    out.mkdir(exist_ok=True)
    run, origin = Cells().excite(20_000, 0), Origin("simulation")
    bundle = fit_symbolic([run], 1, origin)
    symbols = bundle.manifest.symbols
    print(f"Orders {symbols.past}, {symbols.ahead}: {accuracy(bundle):.2%}. Edges: {symbols.edges}")
    print(
        f"The best possible: {np.mean([best_possible(reference) for reference in REFERENCES]):.2%}"
    )
    names = dict(zip("abc1234", "zxyqrmp", strict=True))
    shuffled = Labels(*([names[label] for label in side] for side in run))
    print(f"With the labels shuffled: {accuracy(fit_symbolic([shuffled], 1, origin), names):.2%}")
    plot_graph(symbols).savefig(out / "symbolic-graph.png")
    figure, orders = Figure(layout="constrained"), range(1, 11)
    axes = figure.subplots()
    for name, pairs in (
        ("past, 2 ahead", [(n, 2) for n in orders]),
        ("ahead, 2 past", [(2, n) for n in orders]),
    ):
        scores = [accuracy(fit_symbolic([run], 1, origin, pair)) for pair in pairs]
        axes.plot(orders, scores, "o-", label=name)
        print(name, np.round(scores, 3))
    axes.set(xlabel="order", ylabel="share of steps on target")
    axes.legend()
    figure.savefig(out / "symbolic-orders.png")


if __name__ == "__main__":
    main()
