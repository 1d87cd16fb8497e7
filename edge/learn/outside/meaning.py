"""What a network's inputs and outputs mean, as its user writes it: "(y(k) - 30) / 10, u(k-1)"."""

import ast
import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.model.manifest import AMBIENT, MAX_DELAY, MAX_LAGS, Layout

PAPER_ROWS, PAPER_GIVES = "y(k), y(k-1), u(k), u(k-1)", "y(k+1)"
MAX_CHARACTERS = 8000

Term = tuple[str, int]
"""A series and its lag, which is -1 for k+1."""
ONE: Term = "", 0


class Expression(NamedTuple):
    text: str
    weights: Mapping[Term, float]

    def at(self, series: Mapping[str, Floats], samples: np.ndarray) -> Floats:
        terms = (term for term in self.weights.items() if term[0] != ONE)
        values = sum(weight * series[name][samples - lag] for (name, lag), weight in terms)
        return values + np.full(len(samples), self.weights.get(ONE, 0.0))


class Meaning(NamedTuple):
    rows: Sequence[Expression]
    gives: Sequence[Expression]
    zones: int
    signals: tuple[str, ...]
    """Those of the log that it uses."""

    @classmethod
    def parse(cls, rows: str, gives: str, zones: int, signals: Sequence[str]) -> Self:
        known = [*names_of("y", zones), *names_of("u", zones), *signals]
        meaning = cls(_parse("--rows", rows, known), _parse("--gives", gives, known), zones, ())
        coming = {(name, -1) for name in names_of("y", zones)}
        if any(lag < 0 for row in meaning.rows for _, lag in row.weights):
            raise InputError("A row cannot hold what comes after k. u(k) acts from k to k+1.")
        future = {term for term in meaning._terms if term[1] < 0}
        if future != coming or len(meaning.gives) != zones or not np.linalg.det(meaning.coming):
            raise InputError(
                "--gives needs one output for each zone, with its y(k+1) and nothing else after "
                'k, as in "y(k+1) - y(k)".'
            )
        used = {name for name, _ in meaning._terms}
        if unused := [name for name in names_of("u", zones) if name not in used]:
            raise InputError(f"No row has the drive {unused[0]}, so it cannot be controlled with.")
        meaning = meaning._replace(signals=tuple(name for name in signals if name in used))
        delay = min(meaning._lags(names_of("u", zones)))
        spans = meaning._lags([*names_of("y", zones), *signals])
        if max(*spans, meaning.oldest - delay) >= MAX_LAGS or delay > MAX_DELAY:
            raise InputError(
                f"The rows may span {MAX_LAGS} periods, and the drives' after a dead time of up to "
                f"{MAX_DELAY}."
            )
        return meaning

    @property
    def coming(self) -> Floats:
        """Each output's weight on each zone's y(k+1)."""
        names = names_of("y", self.zones)
        return np.array([[out.weights.get((n, -1), 0.0) for n in names] for out in self.gives])

    @property
    def layout(self) -> Layout:
        """The smallest that holds every term."""
        drives = self._lags(names_of("u", self.zones))
        signal_lags = max(self._lags(self.signals), default=0) + 1
        return Layout(
            zones=self.zones,
            lags=max(max(self._lags(names_of("y", self.zones))) + 1, signal_lags, 2),
            drive_lags=max(max(drives) - min(drives) + 1, 2),
            delay=min(drives),
            ambient=AMBIENT in self.signals,
            inputs=tuple(name for name in self.signals if name != AMBIENT),
            signal_lags=signal_lags,
        )

    def on_regressor(self, expressions: Sequence[Expression]) -> tuple[Floats, Floats]:
        """Their weights on the layout's regressor, and their constants."""
        layout, (ys, us) = self.layout, (names_of(letter, self.zones) for letter in "yu")
        columns = [(name, lag) for lag in range(layout.lags) for name in ys]
        columns += [(name, layout.delay + lag) for lag in range(layout.drive_lags) for name in us]
        columns += [(name, lag) for lag in range(layout.signal_lags) for name in self.signals]
        table = np.array([[e.weights.get(t, 0.0) for t in [*columns, ONE]] for e in expressions])
        return table[:, :-1], table[:, -1]

    @property
    def oldest(self) -> int:
        return max(lag for _, lag in self._terms)

    def _lags(self, names: Sequence[str]) -> list[int]:
        return [lag for name, lag in self._terms if name in names]

    @property
    def _terms(self) -> set[Term]:
        return {term for each in (*self.rows, *self.gives) for term in each.weights}


def names_of(letter: str, zones: int) -> list[str]:
    return [letter] if zones == 1 else [f"{letter}{number + 1}" for number in range(zones)]


def as_text(expressions: Sequence[Expression]) -> str:
    return ", ".join(each.text for each in expressions)


def _parse(option: str, text: str, known: Sequence[str]) -> list[Expression]:
    """Python's parser reads it. Nothing is evaluated."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{option} may have {MAX_CHARACTERS} characters.")
    tidy = " ".join(text.translate(str.maketrans("[]−–×", "()--*")).split())
    try:
        tree = ast.parse(tidy, mode="eval").body
        nodes = tree.elts if isinstance(tree, ast.Tuple) else [tree]
        return [
            Expression(ast.get_source_segment(tidy, node) or "", _weights(node, known))
            for node in nodes
        ]
    except (SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError) as error:
        raise InputError(
            f"{option} cannot be read: {getattr(error, 'msg', error)}. Write sums of multiples of "
            f'{", ".join(known)} at k, k-1, …, with commas between, as "(y(k) - 30) / 10, u(k-1)".'
        ) from None


def _weights(node: ast.expr, known: Sequence[str]) -> dict[Term, float]:
    def scaled(factor: float, weights: Mapping[Term, float]) -> dict[Term, float]:
        return {term: factor * weight for term, weight in weights.items()}

    match node:
        case ast.Constant(int() | float() as number) if math.isfinite(number):
            return {ONE: float(number)}
        case ast.Call(ast.Name(name), [when], []) if name in known:
            if found := re.fullmatch(r"k(?: ([+-]) (\d+))?", ast.unparse(when)):
                return {(name, -int("".join(found.groups("0")))): 1.0}
        case ast.UnaryOp(ast.USub(), operand):
            return scaled(-1, _weights(operand, known))
        case ast.BinOp(first, operation, second):
            left, right = _weights(first, known), _weights(second, known)
            if isinstance(operation, ast.Add | ast.Sub):
                right = scaled(1 if isinstance(operation, ast.Add) else -1, right)
                return {term: left.get(term, 0) + right.get(term, 0) for term in left | right}
            if isinstance(operation, ast.Mult) and left.keys() == {ONE}:
                return scaled(left[ONE], right)
            if isinstance(operation, ast.Mult | ast.Div) and right.keys() == {ONE}:
                return scaled(right[ONE] ** (1 if isinstance(operation, ast.Mult) else -1), left)
    raise ValueError(f"{ast.unparse(node)[:60]} is not such a term")
