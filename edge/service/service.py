"""One tick reads one way: readings, guards, law, outputs, record.

Only this class fires the state machine's events. Each transition is one of its methods.
"""

import copy
import logging
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import msgspec

from edge.commission.excitation import Refusal
from edge.commission.fitter import Fitter
from edge.commission.sequence import Commissioning
from edge.config.rig import Rig
from edge.control.law import Law, Reference
from edge.durations import WEEK_S
from edge.errors import InputError
from edge.hardware.board import Board, VirtualBoard
from edge.hardware.link import KeeperLink
from edge.hardware.sampler import Sampler
from edge.laws import ADAPTIVE, short_name
from edge.messages import Alert, Answer, Command, Ending, FaultReport, Forecast, Snapshot
from edge.model.manifest import AUTOMATIC, Choices
from edge.safety import Guards, Trip
from edge.safety.view import View
from edge.service.accounts import Accounts
from edge.service.advisories import Advisories
from edge.service.ambient_watch import AmbientWatch
from edge.service.bills import Bills
from edge.service.commands import Interpreter, Order, unexpired
from edge.service.duties import Duties, InForce
from edge.service.editor import Editor
from edge.service.forecasts import Forecasts
from edge.service.guard_memory import GuardMemory
from edge.service.holding import held, still_steady
from edge.service.law_scheduler import LawScheduler
from edge.service.lease import Leases, changes_of, is_renewal
from edge.service.local_time import LocalTime
from edge.service.machine import BLIND, DRIVING, PAUSED, Event, Phase, StateMachine
from edge.service.manual import MANUAL, Idle, ManualDrive
from edge.service.measurements import Measurements
from edge.service.model_store import ModelStore
from edge.service.pauses import Pauses
from edge.service.plan_log import PlanLog
from edge.service.recorder import Recorder
from edge.service.resumption import Resumption, StaysOff, explain
from edge.service.run_log import RunLog
from edge.service.setpoints import FINISHED, End, Setpoints, aim_of
from edge.service.snapshot import Doing, Reporter
from edge.service.supervisor import Supervisor
from edge.storage.history import History
from edge.storage.paths import RigPaths
from edge.storage.state import Attempt, Saver, load_state

SAVE_EVERY_S = 60.0
"""While a restart could use what is saved. It bounds the wear on the card."""
SAVE_ACCOUNTS_S = 900.0
"""What a power cut can take from the accounts."""
RETRY_SAVE_S = 5.0
RESUME_ATTEMPT_S = WEEK_S
"""A commissioning that was begun longer ago than this starts afresh."""
LONG_WAIT_S = 300.0
"""To resume. A shorter one is part of an ordinary boot."""
FIRST_REPORT_S = 3.0
MAX_NEWS = 100
COMMISSIONED = "Commissioning has finished, and its bundle is installed."

log = logging.getLogger(__name__)


class Service:
    def __init__(
        self,
        rig: Rig,
        paths: RigPaths,
        board: Board,
        keeper: KeeperLink,
        sampler: Sampler,
        wall: Callable[[], float],
        tick_s: float,
    ) -> None:
        """`wall` gives Unix time, for labels and schedules. Hold the rig's lock first."""
        self.editor = Editor(rig, paths)
        rig = self.editor.standing.rig
        self.rig, self.paths, self.board, self.wall = rig, paths, board, wall
        self.zones = rig.law_zones()
        self.state = state = load_state(paths.state, wall())
        self.saver = Saver(paths.state)
        self.history = History(paths.history, rig.history.keep_days)
        self.clock = LocalTime(rig.tzinfo, lambda: self.wall(), trusted=board.simulated)
        self.clock.advance(board.now())
        self.fitter = Fitter(paths, self.history, patient=isinstance(board, VirtualBoard))
        self.models = ModelStore(rig, paths, self.fitter, self.clock)
        self.runs = RunLog(state.place, paths.runs, self._after_saving)
        self.setpoints = Setpoints(rig, state, self.clock, self._say)
        self.manual = ManualDrive(rig)
        self.forecasts = Forecasts(rig, self.clock)
        self.accounts = Accounts(rig, state, wall())
        self.bills = Bills(rig, state, self.accounts, self.clock)
        self.measurements = Measurements(rig, sampler)
        self.pauses = Pauses(rig, sampler.contacts)
        self.supervisor = Supervisor(rig, keeper)
        self._start_guards()
        self.advisories = Advisories(rig)
        self.ambient_watch = AmbientWatch(rig)
        self.recorder = Recorder(rig, self.history, self.clock, self.accounts)
        self.commissioning: Commissioning | None = None
        self.scheduler: LawScheduler | None = None
        self.plan_log: PlanLog | None = None
        self.note: str | None = None
        """How the last restart, program or commissioning turned out."""
        self.ended: Ending | None = None
        self.news: deque[Alert] = deque(maxlen=MAX_NEWS)
        """What has happened that someone should be told of. Whoever tells it takes it out."""
        self.applied: Sequence[float] = [0.0] * len(rig.zones)
        self.asked: Sequence[float] = self.applied
        self.allowed: Sequence[float] = self.applied
        """By the guards."""
        self.view: View | None = None
        self.started_s = self._saved_s = board.now()
        self._tick_s = tick_s
        self._told_of_wait = False
        self._resumption = Resumption(state, paths.state, rig.control.resume_within_s)
        self._held, state.held = state.held, {}
        self._kept_off: dict[str, str] = {}
        """By zone, why it does not resume after the restart."""
        was_on = Phase.RESUMING if state.mode == "on" else Phase.OFF
        self.machine = StateMachine(Phase.FAULT if state.fault else was_on)
        self.duties = duties = Duties(
            rig.zone_names, state, self.machine, self.setpoints, self.manual, Leases(), self.pauses
        )
        self._interpreter = Interpreter(rig.zones, duties, self.models, self.clock, tick_s)
        self._reporter = Reporter(
            self.zones,
            self.editor,
            self.runs,
            duties,
            self.models,
            self.clock,
            self.measurements,
            self.supervisor,
            self.forecasts,
            self.accounts,
            self.bills,
        )
        self.recorder.note("start", "The service started.")
        self.recorder.note_change("note", self.editor.remark)
        self._tell(self.editor.remark)
        self._recover()

    @property
    def law_name(self) -> str | None:
        return self.models.choose(self.state.law)

    @property
    def law_in_charge(self) -> str:
        if self.manual.patterns and all(self.duties.idle):
            return MANUAL
        standing_in = self.scheduler and self.scheduler.verdict.reason
        return ADAPTIVE if standing_in else short_name(self.law_name or "none")

    @property
    def periods_s(self) -> tuple[float, float]:
        """The tick's, and the law's, which is a whole number of ticks."""
        period_s = self.scheduler.period_s if self.scheduler else self._tick_s
        return period_s / math.ceil(period_s / self._tick_s - 1e-6), period_s

    @property
    def warnings(self) -> list[str]:
        """Those that stand, without the one that has become the fault."""
        latched = self.state.fault and self.state.fault.what
        return [warning for warning in self._warnings() if warning and warning != latched]

    def tick(self) -> None:
        machine, time_s = self.machine, self.board.now()
        elapsed_s = time_s - self.view.time_s if self.view else 0.0
        self._keep_time(time_s)
        self._close_run()
        self.view = view = self.measurements.read(time_s, self.duties.zones_off)
        self.applied = self.supervisor.keeper.applied()
        self.pauses.update(view)
        in_force = self.duties.in_force
        try:
            if machine.phase is not Phase.FAULT:
                self._guard(view, elapsed_s, in_force)
                self._advance(view, elapsed_s)
            self._output(view, elapsed_s, in_force)
        except Trip as trip:
            self._latch(trip)
        except Refusal as refusal:
            self.state.attempt = None
            self._switch_off(f"Commissioning stopped. {refusal}")
            self.supervisor.stop()
        self._close_run()
        self._record(view, elapsed_s, in_force)
        if time_s - self._saved_s >= self._save_interval_s:
            self.save()

    def snapshot(self, tick_ms: float = 0.0, more_warnings: Iterable[str | None] = ()) -> Snapshot:
        doing = Doing(
            simulated=self.paths.simulated,
            time_s=self.board.now(),
            unix_s=self.wall(),
            tick_ms=tick_ms,
            period_s=self.periods_s[1],
            law=self.law_in_charge,
            scheduler=self.scheduler,
            commissioning=self.commissioning,
            readings_c=self._readings_c,
            blind=self.guards.blind,
            asked=self.asked,
            allowed=self.allowed,
            applied=self.applied,
            note=self.note,
            ended=self.ended,
            warnings=(*self.warnings, *filter(None, more_warnings)),
        )
        return self._reporter.snapshot(self.rig, doing)

    def obey(self, command: Command) -> Answer:
        """Whole or not at all, between two ticks."""
        leases, running = self.duties.leases, self.scheduler.law if self.scheduler else None
        try:
            leases.check(command := unexpired(command))
            if is_renewal(command):
                leases.obey(command)
                return Answer(True)
            order = self._interpreter.order(command, running, self._readings_c)
            if command.reset:
                self.supervisor.revive()
        except InputError as error:
            return Answer(False, str(error))
        self.recorder.note_change("command", msgspec.json.encode(changes_of(command)).decode())
        self._carry_out(order)
        return Answer(True)

    def force_off(self) -> Answer:
        self.supervisor.stop()
        return self.obey(Command(mode="off"))

    def foresee(self, forecast: Forecast) -> Answer:
        try:
            self.forecasts.take(forecast)
        except InputError as error:
            return Answer(False, str(error))
        return Answer(True)

    def commission(self, choices: Choices = AUTOMATIC) -> Answer:
        if fault := self.state.fault:
            return Answer(False, f"{fault.what} Clear the fault with `thermedge reset`.")
        if self.rig.control.bundle:
            return Answer(False, "The rig file names a bundle. Remove that line under [control].")
        if self.machine.accepts(Event.COMMISSION):
            self._start_commissioning(choices)
        return Answer(True)

    def forget(self) -> Answer:
        if self.machine.mode != "off":
            return Answer(False, "Switch the rig off first, with `thermedge off`.")
        self.models.forget()
        self.state.attempt = None
        self.save()
        return Answer(True)

    def replan(self, rig: Rig, what: str) -> str | None:
        """Take the editor's programs, schedule and tariff. Returns what they did not reach."""
        self.rig = self.manual.rig = rig
        self.forecasts.retariff(rig.tariff)
        self.models.replan(rig)
        remark = self.setpoints.replan(rig)
        self.recorder.note("note", what)
        self.save()
        return remark

    def save(self) -> None:
        """While resuming, the stored mode and time must still describe the outage."""
        self._saved_s = self.board.now()
        if self.machine.phase is not Phase.RESUMING:
            self.state.mode = self.machine.mode
            self._resumption.note_alive(self.wall())
        self.accounts.unsaved = False
        self.guard_memory.note()
        self.saver.save(self.duties.to_save)

    def close(self) -> None:
        """The outputs go off, and the user's mode stays as it is."""
        self.supervisor.stop()
        if self.view and self.machine.phase is Phase.ON:
            self.state.held = held(
                self.zones, self.view.temperatures_c, self.duties.in_force, self.asked
            )
        self._close_run()
        self.save()
        self.recorder.note("stop", "The service stopped.")
        for part in self.models, self.saver, self.history:
            part.close()
        if self.plan_log:
            self.plan_log.close()

    @property
    def _save_interval_s(self) -> float:
        if self.saver.problem or (self.guard_memory.unsaved and any(self.applied)):
            return RETRY_SAVE_S
        timed = 0 < (self.rig.control.resume_within_s or 0) < math.inf
        if (self.setpoints.run or self.commissioning or timed) and self.machine.mode != "off":
            return SAVE_EVERY_S
        return SAVE_ACCOUNTS_S if self.accounts.unsaved else math.inf

    @property
    def _readings_c(self) -> Sequence[float]:
        return self.view.temperatures_c if self.view else [math.nan] * len(self.zones)

    def _carry_out(self, order: Order) -> None:
        command, law = order.command, order.law
        if command.reset and self.machine.fire(Event.RESET):
            self.state.clear_fault()
            self._start_guards()
            self.save()
        pending = self.machine.phase not in (Phase.OFF, Phase.FAULT) or self.setpoints.run
        if command.mode == "off" and pending:
            note = "Commissioning was stopped by a command." if self.commissioning else None
            self._switch_off(note)
        before = copy.deepcopy(self.duties.to_save)
        self.state.law = command.law or self.state.law
        if self.duties.obey(command, order.zones_off, self.board.now()):
            self.note = self.ended = None
        if command.rollback:
            self.models.roll_back()
        if self.duties.to_save != before:  # a command sent again and again must not wear the card
            self.save()
        if law:
            rebuild = command.rollback and not isinstance(law, Idle)
            self._switch_on(self.models.build(self.law_name) if rebuild else law)
        if self.machine.mode == "off":
            self.duties.leases.end(self.rig.zone_names)

    def _switch_on(self, law: Law) -> None:
        """If it is on already, `law` takes over."""
        if self.machine.mode == "off" and self.setpoints.run:
            self.setpoints.run.interrupt()
        if self.machine.fire(Event.SWITCH_ON):
            self.note = self.ended = None
            self._hand_over(law)
            self.save()
            self._drop_off_mark()

    def _switch_off(self, note: str | None, ended: Ending | None = None) -> None:
        """A zone that has `ended` by itself takes no place from a program that waits in another."""
        self.machine.fire(Event.SWITCH_OFF)
        if self.commissioning:
            self._tell(note)
        self._stand_down(note, keep_place=ended is not None)
        self.ended = ended

    def _start_commissioning(self, choices: Choices) -> None:
        self._stand_down(None)
        self.machine.fire(Event.COMMISSION)
        attempt = self.state.attempt
        if not attempt or not 0 <= self.wall() - attempt.since_unix_s < RESUME_ATTEMPT_S:
            attempt = self.state.attempt = Attempt(self.wall())
        fit = partial(self.models.fit, attempt.since_unix_s, choices)
        self.commissioning = Commissioning(self.rig, self._tick_s, attempt, fit)
        self._hand_over(self.commissioning.law)
        self.save()

    def _warnings(self) -> Iterator[str | None]:
        yield from (self.saver.problem, self.history.problem, self.history.loss)
        yield from (self.models.problem, self.setpoints.warning, self.editor.warning)
        yield from self.ambient_watch.warnings()
        yield self.plan_log.problem if self.plan_log else None
        if self.scheduler:
            yield self.scheduler.warning
        if self.view:
            early = self.view.time_s - self.started_s < FIRST_REPORT_S
            yield from self.measurements.warnings(self.view.time_s, early)
            yield from self.supervisor.warnings(early)
        if self.machine.mode != "off":
            yield self.setpoints.schedules.warning
            for part in self.manual, self.pauses, self.guards, self.advisories:
                yield from part.warnings()

    def _start_guards(self) -> None:
        self.guards = Guards(self.rig, self.rig.sim.seed if self.board.simulated else None)
        self.guard_memory = GuardMemory(self.rig, self.state, self.guards, SAVE_ACCOUNTS_S)

    def _keep_time(self, time_s: float) -> None:
        """Move the calendar on, and end what has had its time, even while a sensor is lost."""
        self.clock.advance(time_s)
        self.setpoints.schedules.advance()
        self.forecasts.advance()
        for end in self.duties.expiring(time_s):
            self._end(end)

    def _close_run(self) -> None:
        """A program that has ended since the last call gets its record."""
        fault, stalled = self.state.fault, self.ended == "stalled"
        record = self.runs.follow(
            self.state.place, self.rig, "fault" if fault else "stalled" if stalled else "stopped"
        )
        if record and record.ending == "finished":
            self.note = f"{FINISHED} {record.words}"
            self._tell(f"The program {record.program} has finished. {record.words}")

    def _after_saving(self, job: Callable[[], None]) -> None:
        """The state goes first, so that a restart cannot find a run and record it again."""
        self.save()
        self.saver.then(job)

    def _say(self, message: str) -> None:
        self.note = message
        self._tell(message)

    def _tell(self, text: str | None, urgent: bool = False) -> None:
        if text:
            self.news.append(Alert(self.wall(), text, urgent))

    def _end(self, end: End) -> None:
        """The other zones go on."""
        if end.why in ("stalled", "lease"):
            self._tell(end.note)
        self.manual.end(end.zones)
        self.setpoints.leave_program(end.zones)
        if self.duties.switch_off(end.zones):
            self.note, self.ended = end.note, end.why
            self.save()
        else:
            self._switch_off(end.note, end.why)

    def _guard(self, view: View, elapsed_s: float, in_force: InForce) -> None:
        self.supervisor.check()
        self.guard_memory.count_outage(
            self.wall() if self.clock.is_set else None, any(self.applied)
        )
        on = self.machine.mode != "off" and self.machine.phase not in PAUSED
        aims_c = [*map(aim_of, in_force, view.temperatures_c)]
        self.guards.check(view, elapsed_s, self.applied, aims_c, on)
        self.machine.fire(Event.SENSOR_LOST if self.guards.blind else Event.SENSOR_BACK)
        paused = (any if self.commissioning else all)(self.duties.resting)
        self.machine.fire(Event.PAUSE if paused else Event.PAUSE_OVER)

    def _advance(self, view: View, elapsed_s: float) -> None:
        """Move on what this phase is for."""
        match self.machine.phase:
            case Phase.RESUMING:
                self._resume()
            case Phase.ON | Phase.ON_PAUSED:
                self._follow_setpoints(view, elapsed_s)
            case Phase.EXCITING | Phase.FITTING:
                self._follow_commissioning(elapsed_s)

    def _output(self, view: View, elapsed_s: float, in_force: InForce) -> None:
        phase, scheduler = self.machine.phase, self.scheduler
        self.asked = self.allowed = [0.0] * len(self.zones)
        if scheduler and phase in DRIVING:
            if self._held:
                scheduler.take_up(still_steady(self.zones, self._held, view.temperatures_c))
                self._held = {}
            wanted = scheduler.step(view, elapsed_s, self.applied, partial(self._references, view))
            wanted = self.manual.overrule(view, wanted, self.setpoints.fixed_drives)
            pairs = zip(wanted, self.duties.resting, strict=True)
            drives = [None if rests else drive for drive, rests in pairs]
            self.asked = [drive or 0.0 for drive in drives]
            allowed = self.guards.limit(drives)
            self.supervisor.drive(allowed)
            self.allowed = allowed or self.allowed
            self.advisories.update(
                view, elapsed_s, self.allowed, self.applied, in_force, self.models.commissioned
            )
        elif scheduler and phase in BLIND:
            scheduler.rest()
            self.supervisor.stop()
        elif scheduler and phase in PAUSED:
            scheduler.rest()
            self.supervisor.idle()
        elif phase is Phase.FITTING:
            self.guards.limit([None] * len(self.zones))  # or they would go on expecting a drive
            self.supervisor.idle()
        elif phase is Phase.FAULT:
            self.supervisor.stop()
        else:
            self.supervisor.idle()

    def _record(self, view: View, elapsed_s: float, in_force: InForce) -> None:
        self.accounts.add(view, elapsed_s, self.applied, in_force, self.forecasts.price)
        self.bills.add(view, elapsed_s, self.applied, in_force, self.models.bundle)
        self.ambient_watch.update(view, elapsed_s, self.applied)
        if self.plan_log and self.scheduler and self.scheduler.decided_at_s == view.time_s:
            self.plan_log.add(self.wall(), view.temperatures_c, self.scheduler.law)
        recorder = self.recorder
        mode: str = self.machine.mode
        recorder.note_change("mode", mode)
        recorder.note_change("law", self.law_in_charge if mode == "on" else None)
        recorder.note_change("note", self.note)
        recorder.note_warnings(self.warnings)
        recorder.note_model(self.models.bundle, self.models.adapted)
        if (
            self.machine.phase is Phase.FAULT
            or self.guards.blind
            or not self.supervisor.knows_drive
        ):
            mode = "fault"
        elif self.pauses.any_open and mode != "off":
            mode = "paused"
        recorder.add(view, self.periods_s, self.applied, mode, in_force)

    def _references(self, view: View) -> list[Reference]:
        outlook = self.forecasts.outlook
        return self.guards.narrowed(self.setpoints.references(view, self.duties.idle, outlook))

    def _recover(self) -> None:
        """Take up where the last run ended. A program keeps its place, unless it was told off."""
        if fault := self.state.fault:
            self._tell(f"The service has started, and stays off for a fault: {fault.what}")
        if self.paths.off_mark.exists():
            self._stay_off(None, keep_place=False)
            self._drop_off_mark()
            return
        state, setpoints, names = self.state, self.setpoints, self.rig.zone_names
        was_on = self.machine.phase is Phase.RESUMING
        for name, setpoint_c in zip(names, setpoints.setpoints_c, strict=True):
            reason = setpoints.lost.get(name)
            if name in state.cut_short:
                reason = "a script or a manual drive was in charge"
            elif was_on and name not in state.zones_off:
                reason = reason or self._resumption.refuse(setpoints.following(name), setpoint_c)
            if reason:
                self._kept_off[name] = reason
        if self.duties.switch_off(self._kept_off) and was_on:
            self._resume()
        else:
            self._stay_off(explain(self._kept_off))

    def _resume(self) -> None:
        try:
            waited_s = self.board.now() - self.started_s
            waits_for = self._resumption.wait(waited_s, self.wall())
            self.note = f"It was on before a restart, and waits {waits_for}."
            if not waits_for:
                self._switch_on(self.models.build(self.law_name))
                self.note = explain(self._kept_off)
                self._tell(self.note)
            elif waited_s >= LONG_WAIT_S and not self._told_of_wait:
                self._told_of_wait = True
                self._tell(self.note)
        except (StaysOff, InputError) as reason:
            self._stay_off(f"It was on before a restart, and stays off: {str(reason).rstrip('.')}.")

    def _stay_off(self, note: str | None, keep_place: bool = True) -> None:
        self.machine.fire(Event.SWITCH_OFF)
        self.state.law, self.note, self._held = None, note, {}
        self._tell(note)
        if not keep_place:
            self.setpoints.leave_program(self.rig.zone_names)
        self.save()

    def _follow_setpoints(self, view: View, elapsed_s: float) -> None:
        if run := self.setpoints.run:
            on = {*run.place.zones} - {*self.duties.zones_off}
            zones = zip(self.zones, view.temperatures_c, self.accounts.powers_w, strict=True)
            own = [(value_c, power_w) for zone, value_c, power_w in zones if zone.name in on]
            self.runs.count(run, self.wall(), elapsed_s, own, self.accounts.price)
        if end := self.setpoints.advance(view, elapsed_s, self.pauses.zones):
            self._end(end)
            return
        setpoints_c = [c for c in self.setpoints.setpoints_c if c is not None]
        misfits = bool(self.scheduler and self.scheduler.verdict.misfits)
        if self.models.learn(elapsed_s, setpoints_c, misfits):
            try:
                self._hand_over(self.models.build(self.law_name))
            except InputError:  # this law cannot use the adapted model
                self.models.roll_back()

    def _follow_commissioning(self, elapsed_s: float) -> None:
        assert self.commissioning
        if self.history.problem:
            self._switch_off(f"Commissioning stopped. {self.history.problem}")
        elif window := self.pauses.overruled:
            self._switch_off(f"Commissioning stopped, as {window} reads open. Close it, and go on.")
        elif bundle := self.commissioning.advance(elapsed_s, self.guards.in_doubt):
            self.models.install(bundle)
            self.state.attempt = None
            self._switch_off(COMMISSIONED)
        else:
            fitting = self.commissioning.fitting
            self.machine.fire(Event.ROUND_ENDED if fitting else Event.ROUND_BEGUN)

    def _latch(self, trip: Trip) -> None:
        self.supervisor.stop()
        self.machine.fire(Event.TRIP)
        log.error("%s %s", trip.what, trip.check)
        self.recorder.note("fault", trip.what)
        self._tell(f"A fault has switched it off. {trip.what} {trip.check}", urgent=True)
        self.state.attempt = None  # what led up to the fault must not be learned from
        self.models.distrust()
        self.state.fault = FaultReport(
            code=trip.code, what=trip.what, check=trip.check, unix_s=self.wall()
        )
        self._stand_down("Commissioning was stopped by a fault." if self.commissioning else None)

    def _stand_down(self, note: str | None, keep_place: bool = False) -> None:
        self.scheduler, self.commissioning, self.note = None, None, note
        self.advisories = Advisories(self.rig)
        self.models.stand_down()
        self.duties.stand_down(keep_place)
        self.save()

    def _hand_over(self, law: Law) -> None:
        self.scheduler = LawScheduler(law, self.rig.zone_names, self.scheduler)

    def _drop_off_mark(self) -> None:
        """The state that has just been saved is newer than any mark."""
        if self.paths.off_mark.exists():
            self.saver.then(partial(self.paths.off_mark.unlink, missing_ok=True))
