"""The one owner of what is known of the rig. See "What is kept" in docs/learning.md."""

import importlib
import logging
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from edge.commission.fitter import Fitter, Job, Kind
from edge.commission.random_stages import PERIODS_IN_A_RESPONSE
from edge.config.rig import Rig
from edge.control.law import Law
from edge.errors import InputError
from edge.laws import ADAPTIVE, build_law
from edge.model.bundle import ENSEMBLE_FILES, Bundle
from edge.model.manifest import AUTOMATIC, Choices, Dynamics, Origin
from edge.service.learner import Learner
from edge.service.local_time import LocalTime
from edge.storage import bundles
from edge.storage.lessons import Lessons, load_lessons
from edge.storage.paths import RigPaths
from edge.storage.state import Saver

SAVE_EVERY_S = 900.0
"""Of time under control. It bounds the wear on the card, and what a power cut can take."""
SUSPECT_RESPONDS = 30
"""A fault drops a model that use gave less than this before. Most loose probes latch in a third."""

log = logging.getLogger(__name__)


class ModelStore:
    def __init__(self, rig: Rig, paths: RigPaths, fitter: Fitter, clock: LocalTime) -> None:
        self._rig, self._paths, self._fitter, self._clock = rig, paths, fitter, clock
        self._writer = ThreadPoolExecutor(1)
        self.stored: Future[None] = self._writer.submit(lambda: None)
        """Done once the latest bundle is on disk."""
        self._saver, self._unsaved_s = Saver(paths.lessons, "What it has learned"), 0.0
        lessons = load_lessons(paths.lessons) or Lessons(wiring=rig.wiring)
        if lessons.wiring != rig.wiring:
            log.info("The wiring has changed, so what was learned in use is dropped.")
            bundles.drop_from_use(paths, lessons.from_use)
            self._saver.save(lessons := Lessons(wiring=rig.wiring))
        base = bundles.base_bundle(rig, paths)
        self._start_from(base, bundles.adapted_bundle(rig, paths, base) or base, lessons)

    @property
    def commissioned(self) -> Dynamics | None:
        """The model as it was before any adaptation."""
        return self._base.manifest.model if self._base else None

    @property
    def adapted(self) -> bool:
        return self.bundle is not self._base

    @property
    def problem(self) -> str | None:
        error = self.stored.done() and self.stored.exception()
        return str(error) if error else self._saver.problem

    def choose(self, wanted: str | None) -> str | None:
        return wanted if wanted in self.laws else self._default_law

    def build(self, name: str | None) -> Law:
        if name is None:
            flag = " --sim" if self._paths.simulated else ""
            raise InputError(
                "A rig with contacts for its sensor needs a bundle. "
                f"Run `thermedge commission {self._paths.rig_path}{flag}` first."
            )
        rig, learner = self._rig, self.learner
        learner.catch_up()
        adaptive = learner.adaptive if rig.control.adapt or name == ADAPTIVE else None
        zones, reference = rig.law_zones(), rig.control.reference
        return build_law(name, zones, self.bundle, reference, adaptive, learner.patterns)

    def fit(self, since_unix_s: float, choices: Choices = AUTOMATIC) -> Future[Bundle]:
        return self._start_job("commission", since_unix_s, choices)

    def install(self, bundle: Bundle) -> None:
        """A gain ensemble that was tuned earlier is kept."""
        earlier = self._base.files.items() if self._base else ()
        kept = {name: data for name, data in earlier if name in ENSEMBLE_FILES}
        bundle = Bundle(bundle.manifest, {**kept, **bundle.files})
        self.stored = self._writer.submit(self._store, bundle)
        self._start_afresh(bundles.with_own_gains(bundle, self._rig))

    def learn(self, elapsed_s: float, setpoints_c: Sequence[float], misfits: bool) -> bool:
        """Count a tick under control. Return whether a better model has just come into use."""
        better = self.learner.advance(elapsed_s, setpoints_c, misfits)
        if better and self._base:
            log.info("An adapted model forecasts better, and takes over.")
            self.stored = self._writer.submit(better.save, self._paths.adapted)
            self._use(better)
        elif better:
            log.info("A bundle from ordinary use forecasts better, and takes over.")
            self.install(better)
            self.learner.lessons.from_use = better.identity
        lessons = self.learner.lessons
        lessons.proven_s = 0.0 if better else lessons.proven_s + elapsed_s
        self._unsaved_s += elapsed_s
        if better or self._unsaved_s >= SAVE_EVERY_S:
            self._save()
        return bool(better)

    def replan(self, rig: Rig) -> None:
        self._rig = rig
        self.learner.replan(rig)

    def roll_back(self) -> None:
        self._writer.submit(bundles.drop_adapted, self._paths)
        self._use(self._base)

    def distrust(self) -> None:
        """Drop whatever may have been learned from the cause of a fault."""
        lessons, respond_s = self.learner.lessons, max(zone.respond_s for zone in self._rig.zones)
        recent = lessons.proven_s < SUSPECT_RESPONDS * respond_s
        if recent and self.adapted:
            self.roll_back()
        elif recent and self._base and self._base.identity == lessons.from_use:
            self.forget()
            return
        kept = Lessons(wiring=lessons.wiring, from_use=lessons.from_use, proven_s=lessons.proven_s)
        self._start_from(self._base, self.bundle, kept)
        self._save()

    def forget(self) -> None:
        """Drop all that the rig has learned, in use or in commissioning."""
        self.stored = self._writer.submit(bundles.drop_learned, self._paths)
        self._start_afresh(bundles.base_bundle(self._rig, self._paths, learned=False))

    def stand_down(self) -> None:
        self._fitter.cancel()
        if self._unsaved_s:
            self._save()

    def close(self) -> None:
        self.stand_down()
        self._writer.shutdown()
        self._saver.close()

    def _save(self) -> None:
        self._unsaved_s = 0.0
        self._saver.save(self.learner.written_up())

    def _store(self, bundle: Bundle) -> None:
        bundle.save(self._paths.bundle)
        self._fitter.proposal_report.replace(self._paths.report)

    def _start_afresh(self, base: Bundle | None) -> None:
        self._start_from(base, base, Lessons(wiring=self._rig.wiring))
        self._save()

    def _start_from(self, base: Bundle | None, bundle: Bundle | None, lessons: Lessons) -> None:
        """`bundle` is `base`, or is adapted from it."""
        self._base = base
        self.learner = Learner(self._rig, base, lessons, self._clock, self._start_job)
        self._use(bundle)
        if self.commissioned:  # loading the solver when first needed would hold up a tick
            self._writer.submit(importlib.import_module, "edge.control.mpc")

    def _use(self, bundle: Bundle | None) -> None:
        self.bundle, own = bundle, self._rig.control.law
        self.laws = bundles.available_laws(self._rig, bundle)
        """A law from a file is among them only if the rig file names it."""
        self.laws += (own,) if own and ":" in own else ()
        self._default_law = bundles.default_law(self._rig, bundle)

    def _start_job(
        self, kind: Kind, since_unix_s: float, choices: Choices = AUTOMATIC
    ) -> Future[Bundle]:
        rig, paths, stages = self._rig, self._paths, None
        if rig.symbolic:
            contacts, output = rig.symbolic
            period_s = rig.zones[0].respond_s / PERIODS_IN_A_RESPONSE
            stages = period_s, output.drives, [*contacts.bands.values()]
        job = Job(
            kind=kind,
            rig=rig.name,
            history=str(paths.history),
            since_unix_s=since_unix_s,
            zones=bundles.zone_entries(rig),
            origin=Origin("simulation" if paths.simulated else "hardware", (rig.name,)),
            out=str(self._fitter.proposal),
            report=str(self._fitter.proposal_report),
            stages=stages,
            choices=choices,
            building=rig.is_building,
        )
        return self._fitter.start(job, self.bundle if kind == "adapt" else None)
