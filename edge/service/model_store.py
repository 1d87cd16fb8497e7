"""What the rig knows and which law it uses: the bundle, and the ways in which it is learned."""

import importlib
import logging
import shutil
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from edge.commission.adaptation import Adaptation
from edge.commission.experience import Experience
from edge.commission.fitter import Fitter, Job, Kind
from edge.commission.random_stages import PERIODS_IN_A_RESPONSE
from edge.config.rig import Rig
from edge.control.adaptive.standby import AdaptiveZones
from edge.control.law import Law
from edge.errors import InputError
from edge.laws import ADAPTIVE, build_law
from edge.model.bundle import ENSEMBLE_FILES, Bundle
from edge.model.manifest import Dynamics, Origin
from edge.storage import bundles
from edge.storage.paths import RigPaths

CHALLENGE_RESPONDS = 1000
"""A first bundle is fitted to no older use than this, which is at most 90,000 rows of history."""

log = logging.getLogger(__name__)


class ModelStore:
    def __init__(
        self, rig: Rig, paths: RigPaths, fitter: Fitter, wall: Callable[[], float]
    ) -> None:
        self._rig, self._paths, self._fitter, self._wall = rig, paths, fitter, wall
        self._writer = ThreadPoolExecutor(1)
        self.stored: Future[None] = self._writer.submit(lambda: None)
        """Done once the latest bundle is on disk."""
        self._adaptive: AdaptiveZones | None = None
        """Kept while the rig is off, with what it has learned."""
        self.experience: Experience | None = None
        """What the adaptive law has gathered towards a first bundle."""
        self._base = bundles.base_bundle(rig, paths)
        self._use(bundles.adapted_bundle(rig, paths, self._base) or self._base)
        self._preload()

    @property
    def commissioned(self) -> Dynamics | None:
        """The model as it was before any adaptation."""
        return self._base.manifest.model if self._base else None

    @property
    def adapted(self) -> bool:
        return self.bundle is not self._base

    def choose(self, wanted: str | None) -> str | None:
        return wanted if wanted in self.laws else self._default_law

    def build(self, name: str | None) -> Law:
        if name is None:
            flag = " --sim" if self._paths.simulated else ""
            raise InputError(
                "A rig with contacts for its sensor needs a bundle. "
                f"Run `thermedge commission {self._paths.rig_path}{flag}` first."
            )
        if name == ADAPTIVE:
            law = self._adaptive_law()
            law.stand_by(idle=False)
            return law
        return build_law(name, self._rig.law_zones(), self.bundle, self._rig.control.reference)

    def standby(self, name: str | None) -> AdaptiveZones | None:
        """The law that follows the rig beside this one, to stand in when it would do better."""
        return self._adaptive_law() if name == "mpc" and self._rig.control.adapt else None

    def forget(self) -> None:
        """Drop what the adaptive law has learned, after a fault or for a new bundle."""
        self._adaptive = self.experience = None

    def fit(self, since_unix_s: float) -> Future[Bundle]:
        return self._fitter.start(self._job("commission", since_unix_s))

    def install(self, bundle: Bundle) -> None:
        """A gain ensemble that was tuned earlier is kept."""
        earlier = self._base.files.items() if self._base else ()
        kept = {name: data for name, data in earlier if name in ENSEMBLE_FILES}
        bundle = Bundle(bundle.manifest, {**kept, **bundle.files})
        self.stored = self._writer.submit(self._store, bundle)
        self._base = bundles.with_own_gains(bundle, self._rig)
        self._use(self._base)
        self.forget()
        self._preload()

    def adapt(self, elapsed_s: float, setpoints_c: list[float]) -> bool:
        """Whether a better model has just come into use."""
        if first := self.experience and self.experience.advance(elapsed_s):
            log.info("A bundle from ordinary use forecasts better, and takes over.")
            self.install(first)
            return True
        standing_in = bool(self._adaptive and self._adaptive.preferred)
        better = self._adaptation and self._adaptation.advance(elapsed_s, setpoints_c, standing_in)
        if better:
            log.info("An adapted model forecasts better, and takes over.")
            self.stored = self._writer.submit(better.save, self._paths.adapted)
            self._use(better)
        return bool(better)

    def roll_back(self) -> None:
        self._writer.submit(shutil.rmtree, self._paths.adapted, ignore_errors=True)
        self._use(self._base)

    def stop_learning(self) -> None:
        """Adaptation starts afresh, so that it never learns from what led up to a fault."""
        self._fitter.cancel()
        self._use(self.bundle)

    def close(self) -> None:
        self._fitter.cancel()
        self._writer.shutdown()

    def _store(self, bundle: Bundle) -> None:
        bundle.save(self._paths.bundle)
        self._fitter.proposal_report.replace(self._paths.report)

    def _adaptive_law(self) -> AdaptiveZones:
        if self._adaptive is None:
            manifest = self._base.manifest if self._base else None
            self._adaptive = AdaptiveZones(self._rig.law_zones(), manifest)
            if manifest is None and self._rig.control.adapt:
                fit = partial(self._start_challenge, self._wall())
                self.experience = Experience(self._adaptive, fit)
        return self._adaptive

    def _use(self, bundle: Bundle | None) -> None:
        self.bundle, own = bundle, self._rig.control.law
        self.laws = bundles.available_laws(self._rig, bundle)
        """A law from a file is among them only if the rig file names it."""
        self.laws += (own,) if own and ":" in own else ()
        self._default_law = bundles.default_law(self._rig, bundle)
        self._adaptation = None
        if bundle and bundle.manifest.model and self._rig.control.adapt:
            self._adaptation = Adaptation(bundle, self._start_adapting, bool(self._rig.schedules))

    def _preload(self) -> None:
        """Loading the solver when it is first needed would hold up a tick for seconds."""
        if self.bundle and self.bundle.manifest.model:
            self._writer.submit(importlib.import_module, "edge.control.mpc")

    def _start_adapting(self, window_s: float) -> Future[Bundle]:
        return self._fitter.start(self._job("adapt", self._wall() - window_s), self.bundle)

    def _start_challenge(self, since_unix_s: float) -> Future[Bundle]:
        window_s = CHALLENGE_RESPONDS * min(zone.respond_s for zone in self._rig.zones)
        since_unix_s = max(since_unix_s, self._wall() - window_s)
        return self._fitter.start(self._job("challenge", since_unix_s))

    def _job(self, kind: Kind, since_unix_s: float) -> Job:
        rig, paths, stages = self._rig, self._paths, None
        if rig.symbolic:
            contacts, output = rig.symbolic
            period_s = rig.zones[0].respond_s / PERIODS_IN_A_RESPONSE
            stages = period_s, output.drives, [*contacts.bands.values()]
        return Job(
            kind=kind,
            rig=rig.name,
            history=str(paths.history),
            since_unix_s=since_unix_s,
            zones=bundles.zone_entries(rig),
            origin=Origin("simulation" if paths.simulated else "hardware", (rig.name,)),
            out=str(self._fitter.proposal),
            report=str(self._fitter.proposal_report),
            stages=stages,
        )
