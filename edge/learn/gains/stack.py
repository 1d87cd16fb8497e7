"""Random Forest, Extra Trees and Gradient Boosting, blended, and flattened for the device."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import optimize

from edge.arrays import Floats
from edge.model.ensemble import MAX_DEPTH, Trees

FOREST = {"n_estimators": 40, "max_depth": MAX_DEPTH, "min_samples_leaf": 3}


@contextmanager
def _without(module: str) -> Iterator[None]:
    """Importing it fails meanwhile, unless it is loaded already."""
    sys.modules.setdefault(module, None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if sys.modules[module] is None:
            del sys.modules[module]


# scikit-learn loads these if it can, at over 30 MiB that a Pi Zero cannot spare.
with _without("pandas"), _without("rich"):
    from sklearn.ensemble import (
        ExtraTreesRegressor,
        GradientBoostingRegressor,
        RandomForestRegressor,
    )


class Stack:
    def __init__(
        self, training: tuple[Floats, Floats], blending: tuple[Floats, Floats], seed: int
    ) -> None:
        """Each pair is scenarios and their log gains."""
        scenarios, logs = training
        kinds = RandomForestRegressor, ExtraTreesRegressor
        self._forests = [kind(**FOREST, random_state=seed).fit(scenarios, logs) for kind in kinds]
        self._boosters = [
            GradientBoostingRegressor(
                n_estimators=80, max_depth=4, min_samples_leaf=8, random_state=seed
            ).fit(scenarios, column)
            for column in logs.T
        ]
        base_predictions, wanted = self.base_predictions(blending[0]), blending[1]
        self._means = wanted.mean(axis=0)
        away, wanted = base_predictions - self._means, wanted - self._means
        self._weights = np.transpose(
            [optimize.nnls(away[..., g].T, wanted[:, g])[0] for g in range(3)]
        )

    def base_predictions(self, scenarios: Floats) -> Floats:
        """Indexed by regressor, scenario and gain."""
        boosted = np.column_stack([booster.predict(scenarios) for booster in self._boosters])
        return np.array([*(forest.predict(scenarios) for forest in self._forests), boosted])

    def predict(self, scenarios: Floats) -> Floats:
        return self._means + (
            (self.base_predictions(scenarios) - self._means) * self._weights[:, None]
        ).sum(axis=0)

    def flatten(self) -> Trees:
        trees, values = zip(*self._weighted_trees(), strict=True)
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = []
        for root, tree in zip(roots, trees, strict=True):
            pairs = np.column_stack([tree.children_left, tree.children_right])
            children.append(root + np.where(pairs < 0, np.arange(tree.node_count)[:, None], pairs))
        starts = np.array([booster.init_.constant_.item() for booster in self._boosters])
        return Trees(
            roots=roots,
            features=np.concatenate([tree.feature.clip(0) for tree in trees]),
            thresholds=np.concatenate([tree.threshold for tree in trees]),
            children=np.concatenate(children).ravel(),
            values=np.concatenate(values),
            offset=self._means * (1 - self._weights.sum(axis=0)) + self._weights[2] * starts,
        )

    def _weighted_trees(self) -> Iterator[tuple[Any, Floats]]:
        members = [
            (t, w / len(f)) for f, w in zip(self._forests, self._weights, strict=False) for t in f
        ]
        for booster, weight in zip(self._boosters, np.diag(self._weights[2]), strict=True):
            members += [
                (member, booster.learning_rate * weight) for (member,) in booster.estimators_
            ]
        for member, weight in members:
            tree = member.tree_
            yield tree, tree.value[..., 0] * weight * (tree.children_left < 0)[:, None]
