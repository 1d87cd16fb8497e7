"""Learn a controller from labels whose order is unknown (Hibino and Konaka's method)."""

import itertools
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn.tflite import write_classifier
from edge.model.bundle import Bundle
from edge.model.manifest import FORMAT, MAX_ORDER, MAX_SYMBOLS, Manifest, Origin, Symbols, ZoneEntry
from edge.model.predictor import FILE_NAME
from edge.model.symbols import one_hot

MIN_SAMPLES, MAX_SAMPLES = 200, 100_000
WORTHWHILE = 0.02
"""The share of the inputs' information that a longer past must add to be kept."""
LONG_STAY = 4
RARE = 0.25
"""Of the moves out of one symbol and into the other. A jump over a neighbour is rarer."""


class Labels(NamedTuple):
    """An unbroken run. `inputs[k]` acts from `outputs[k]` to `outputs[k + 1]`."""

    inputs: Sequence[str]
    outputs: Sequence[str]


class _Trained(NamedTuple):
    symbols: Symbols
    classifier: MLPClassifier
    information: float
    """How much of the input's entropy the question removes, on held-out samples."""


def fit_symbolic(
    runs: Sequence[Labels],
    period_s: float,
    origin: Origin,
    orders: tuple[int, int] | None = None,
    advance: Callable[[], object] = lambda: None,
) -> Bundle:
    """`orders` is the past and the reach ahead; by default they are chosen from the data."""
    base = _alphabets(runs)

    def train(past: int, ahead: int) -> _Trained:
        advance()
        return _train(structs.replace(base, past=past, ahead=ahead), runs)

    with threadpool_limits(1):
        if orders:
            best = train(*orders)
        else:
            best = _while_it_pays(train(1, ahead) for ahead in range(1, MAX_ORDER + 1))
            longer = (train(past, best.symbols.ahead) for past in range(2, MAX_ORDER + 1))
            best = _while_it_pays(itertools.chain([best], longer))
    if best.information < WORTHWHILE and not orders:
        raise InputError(
            "The inputs say almost nothing about the outputs that follow. "
            "Log for longer, with inputs chosen at random and held long enough to act."
        )
    weights, biases = [w.T for w in best.classifier.coefs_], best.classifier.intercepts_
    if len(base.inputs) == 2:  # scikit-learn then scores only the second class
        weights[1], biases[1] = (
            np.vstack([-weights[1], weights[1]]),
            np.append(-biases[1], biases[1]),
        )
    zones = (ZoneEntry(name="main", min_drive=-1, max_drive=1),)
    manifest = Manifest(
        format=FORMAT, origin=origin, period_s=period_s, zones=zones, symbols=best.symbols
    )
    return Bundle(manifest, {FILE_NAME: write_classifier(weights, biases)})


def _while_it_pays(trained: Iterable[_Trained]) -> _Trained:
    """Stop after two in a row that add nothing, once there is anything to add to."""
    best, idle = None, 0
    for candidate in trained:
        if best is None or candidate.information > best.information + WORTHWHILE:
            best, idle = candidate, 0
        elif best.information > WORTHWHILE and (idle := idle + 1) == 2:
            break
    assert best
    return best


def _alphabets(runs: Sequence[Labels]) -> Symbols:
    if sum(max(len(run.inputs) - 2 * MAX_ORDER, 0) for run in runs) < MIN_SAMPLES:
        raise InputError(
            f"The data is too short: it needs over {MIN_SAMPLES + 2 * MAX_ORDER} samples."
        )
    inputs, outputs = (sorted({label for run in runs for label in run[side]}) for side in (0, 1))
    if not all(2 <= len(labels) <= MAX_SYMBOLS for labels in (inputs, outputs)):
        raise InputError(
            f"There are {len(inputs)} input and {len(outputs)} output labels, and each needs 2 to "
            f"{MAX_SYMBOLS}. Check the columns."
        )
    stays = [
        (label, len(list(same))) for run in runs for label, same in itertools.groupby(run.outputs)
    ]
    holdable = sorted({label for label, length in stays if length >= LONG_STAY})
    return Symbols(
        inputs=inputs,
        outputs=outputs,
        past=0,
        ahead=1,
        edges=_edges(runs, outputs),
        holdable=holdable,
    )


def _edges(runs: Sequence[Labels], outputs: list[str]) -> list[tuple[str, str]]:
    moves = Counter(
        pair for run in runs for pair in itertools.pairwise(run.outputs) if pair[0] != pair[1]
    )
    leaving = {a: max(sum(moves[a, b] for b in outputs), 1) for a in outputs}
    arriving = {b: max(sum(moves[a, b] for a in outputs), 1) for b in outputs}
    usual = {
        (a, b) for (a, b), count in moves.items() if count >= RARE * min(leaving[a], arriving[b])
    }
    return sorted({(min(pair), max(pair)) for pair in usual})


def _train(symbols: Symbols, runs: Sequence[Labels]) -> _Trained:
    lessons = [
        _questions(symbols, run) for run in runs if len(run.inputs) > symbols.past + symbols.ahead
    ]
    questions, answers = (np.concatenate(part)[:MAX_SAMPLES] for part in zip(*lessons, strict=True))
    seen = np.arange(len(answers)) < 0.8 * len(answers)
    classes = np.arange(len(symbols.inputs))
    classifier = MLPClassifier((32,), learning_rate_init=0.01, alpha=0.01, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        for _ in range(max(15, 100_000 // len(answers))):
            classifier.partial_fit(questions[seen], answers[seen], classes=classes)
    loss = log_loss(answers[~seen], classifier.predict_proba(questions[~seen]), labels=classes)
    return _Trained(
        symbols, classifier, _unaided_loss(answers, symbols) - loss / np.log(len(classes))
    )


def _unaided_loss(answers: np.ndarray, symbols: Symbols) -> float:
    """Of guessing each input from the one before: what held inputs give away by themselves."""
    pairs, before = Counter(itertools.pairwise(answers)), Counter(answers[:-1])
    entropy = -sum(count * np.log(count / before[a]) for (a, _), count in pairs.items()) / len(
        answers
    )
    return float(entropy / np.log(len(symbols.inputs)))


def _questions(symbols: Symbols, run: Labels) -> tuple[Floats, np.ndarray]:
    past, span = symbols.past, symbols.past + symbols.ahead + 1
    inputs = sliding_window_view(np.searchsorted(symbols.inputs, run.inputs), span)
    outputs = sliding_window_view(np.searchsorted(symbols.outputs, run.outputs), span)
    return one_hot(symbols, outputs[:, : past + 1], inputs[:, :past], outputs[:, -1]), inputs[
        :, past
    ]
