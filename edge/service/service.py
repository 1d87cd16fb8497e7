"""One tick reads one way: readings, guards, law, supervisor, record."""

import logging
import math
from collections.abc import Callable, Sequence

from edge.control.excitation import Refusal
from edge.control.law import Law
from edge.errors import InputError
from edge.hardware.board import Board, VirtualBoard
from edge.hardware.link import KeeperLink
from edge.hardware.sampler import Sampler
from edge.service.brain import Brain
from edge.service.commissioning import Commissioning
from edge.service.goal import Goal
from edge.service.guards import Guards, Trip
from edge.service.history import History
from edge.service.home import Home
from edge.service.learner import Learner
from edge.service.pilot import Pilot
from edge.service.recorder import Recorder
from edge.service.rig import Rig
from edge.service.senses import Senses, View
from edge.service.state import Saver, load_state
from edge.service.supervisor import Supervisor
from edge.telemetry.messages import FaultReport

SAVE_EVERY_S = 60.0
"""While on, and only if a restart could use what is saved."""
COMMISSIONED = "Commissioning has finished, and its bundle is installed."

log = logging.getLogger(__name__)


class Service:
    def __init__(
        self,
        rig: Rig,
        home: Home,
        board: Board,
        keeper: KeeperLink,
        sampler: Sampler,
        wall: Callable[[], float],
    ) -> None:
        """`wall` gives Unix time, which only labels things. Hold the home's lock first."""
        self.rig, self.home, self.board, self.wall = rig, home, board, wall
        self.zones = rig.law_zones()
        self.state = load_state(home.state, wall())
        self.saver = Saver(home.state)
        self.history = History(home.history, rig.history.keep_days)
        learner = Learner(home, self.history, patient=isinstance(board, VirtualBoard))
        self.brain = Brain(rig, home, learner, wall)
        self.goal = Goal(rig, self.state)
        self.senses = Senses(rig, sampler)
        self.supervisor = Supervisor(rig, keeper)
        self.guards = Guards(rig, self.brain.responses)
        self.recorder = Recorder(rig, self.history)
        self.commissioning: Commissioning | None = None
        self.pilot: Pilot | None = None
        self.law_name = self.brain.choose(self.state.law)
        self.note: str | None = None
        """How the last restart or commissioning turned out."""
        self.applied: Sequence[float] = [0.0] * len(rig.zones)
        self.view: View | None = None
        self.started_s = self._saved_s = board.now()
        self._tick_s = rig.tick_s

    @property
    def periods_s(self) -> tuple[float, float]:
        """The tick's, and the law's, which is a whole number of ticks."""
        period_s = self.pilot.law.period_s if self.pilot else self._tick_s
        return period_s / math.ceil(period_s / self._tick_s - 1e-6), period_s

    def tick(self) -> None:
        state, time_s = self.state, self.board.now()
        elapsed_s = time_s - self.view.time_s if self.view else 0.0
        self.view = view = self.senses.read(time_s)
        self.applied = self.supervisor.keeper.applied()
        try:
            self._control(view, elapsed_s)
        except Trip as trip:
            self._latch(trip)
        except Refusal as refusal:
            state.attempt = None
            self.switch_off(f"Commissioning stopped. {refusal}")
            self.supervisor.stop()
        mode = "fault" if state.fault or self.guards.loss.waiting else state.mode
        setpoints_c = self.goal.setpoints_c if state.mode == "on" else [None] * len(self.applied)
        self.recorder.add(view, self.wall(), self.periods_s, self.applied, setpoints_c, mode)
        resumable = self.commissioning or (state.mode == "on" and self.rig.control.resume_within_s)
        if resumable and time_s - self._saved_s >= SAVE_EVERY_S:
            self.save()

    def hand_over(self, law: Law) -> None:
        self.pilot = Pilot(law, self.rig.zone_names, self.pilot)

    def switch_off(self, note: str | None) -> None:
        if self.commissioning:
            self.guards = Guards(self.rig, self.brain.responses)
        self.state.mode, self.pilot, self.commissioning, self.note = "off", None, None, note
        self.brain.stop_learning()
        self.goal.end_program()
        self.save()

    def save(self) -> None:
        self._saved_s, self.state.alive_unix_s = self.board.now(), self.wall()
        self.saver.save(self.state)

    def close(self) -> None:
        """The outputs go off, and the user's mode stays as it is."""
        self.supervisor.stop()
        self.save()
        for part in self.brain, self.saver, self.history:
            part.close()

    def _control(self, view: View, elapsed_s: float) -> None:
        state, pilot = self.state, self.pilot
        if state.fault:
            self.supervisor.stop()
            return
        self.supervisor.check()
        setpoints_c = [None] * len(self.applied) if self.commissioning else self.goal.setpoints_c
        self.guards.check(view, elapsed_s, self.applied, setpoints_c, on=pilot is not None)
        if pilot and self.guards.loss.waiting:
            pilot.rest()
            self.supervisor.stop()
        elif self.pilot is None or not self._pursue(view, elapsed_s):
            self.supervisor.idle()
        else:
            asked = self.pilot.step(
                view, elapsed_s, self.applied, lambda: self.goal.references(view)
            )
            self.supervisor.drive(self.guards.cap(view, asked))

    def _pursue(self, view: View, elapsed_s: float) -> bool:
        """Move commissioning, the program and adaptation on. Return whether to drive."""
        if self.commissioning:
            if bundle := self.commissioning.advance(elapsed_s):
                self.brain.install(bundle)
                self.state.attempt, self.law_name = None, self.brain.choose(self.state.law)
                self.switch_off(COMMISSIONED)
            return self.commissioning is not None and not self.commissioning.fitting
        if not self.goal.advance(view, elapsed_s):
            self.switch_off("The program has finished.")
            return False
        if self.brain.adapt(elapsed_s, [c for c in self.goal.setpoints_c if c is not None]):
            try:
                self.hand_over(self.brain.build(self.law_name))
            except InputError:  # this law cannot use the adapted model
                self.brain.roll_back()
        return True

    def _latch(self, trip: Trip) -> None:
        self.supervisor.stop()
        log.error("%s %s", trip.what, trip.check)
        self.state.attempt = None  # what led up to the fault must not be learned from
        self.state.fault = FaultReport(
            code=trip.code, what=trip.what, check=trip.check, unix_s=self.wall()
        )
        self.switch_off("Commissioning was stopped by a fault." if self.commissioning else None)
