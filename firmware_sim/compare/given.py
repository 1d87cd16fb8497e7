"""What the user brings to a comparison: bundles, and the rig's own bundle and law."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from edge.config.rig import Rig
from edge.control.law import Law
from edge.errors import InputError
from edge.laws import build_law
from edge.model.bundle import Bundle, load_bundle
from edge.storage.bundles import with_own_gains
from edge.storage.paths import RigPaths
from firmware_sim.bench import Case

MOST_SPLITS = 20
"""Of a case's sample, so that it goes into every bundle's period."""


class Given(NamedTuple):
    bundles: dict[str, Bundle]
    """By their folders. The first serves every law that needs one."""
    law: str | None = None
    """From a file."""

    @property
    def first(self) -> Bundle | None:
        return next(iter(self.bundles.values()), None)

    def fitted(self, case: Case) -> Case:
        """With a sample that divides each period, as the service's tick does."""
        zones = case.zones()
        periods_s = [bundle.manifest.period_s for bundle in self.bundles.values()]
        periods_s += [build_law(self.law, zones, self.first).period_s] if self.law else []
        for name, bundle in self.bundles.items():
            if len(bundle.manifest.zones) != len(zones) or not bundle.manifest.model:
                raise InputError(f"The bundle {name} has no model of {len(zones)} zone(s).")
        for splits in range(1, MOST_SPLITS + 1):
            counts = [splits * period_s / case.sample_s for period_s in periods_s]
            if all(math.isclose(count, round(count), rel_tol=0.01) for count in counts):
                return replace(case, sample_s=case.sample_s / splits)
        raise InputError(f"No share of a sample of {case.sample_s:g} s goes into {periods_s} s.")

    def further_laws(self, case: Case) -> dict[str, Callable[[], Law]]:
        """The MPC on each bundle after the first, and the law from a file."""
        zones = case.zones()
        makers: dict[str, Callable[[], Law]] = {
            f"mpc, {name}": partial(build_law, "mpc", zones, bundle)
            for name, bundle in [*self.bundles.items()][1:]
        }
        if self.law:
            makers[Path(self.law).name] = partial(build_law, self.law, zones, self.first)
        return makers


def given_of(folders: Sequence[Path], rig: Rig | None = None, path: Path | None = None) -> Given:
    """A rig's own bundle comes first: the one that its file names, or that `simulate` would take.

    A shipped one under [sim] only stands in until commissioning, and so is not its own.
    """
    bundles = {str(folder): load_bundle(folder) for folder in folders}
    if not (rig and path):
        return Given(bundles)
    learned = [RigPaths(path, simulated).bundle for simulated in (True, False)]
    if place := rig.control.bundle or next((str(each) for each in learned if each.exists()), None):
        own = load_bundle(place)
        if own.manifest.model and len(own.manifest.zones) == len(rig.zones):
            bundles = {place: with_own_gains(own, rig)} | bundles
    return Given(bundles, rig.control.law if ":" in (rig.control.law or "") else None)
