"""What outlasts a restart."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import structs

from edge.config.program import Program
from edge.errors import InputError
from edge.files import write_atomically
from edge.messages import Account, FaultReport, Mode

FORMAT = 4

Stored = TypeVar("Stored", bound=msgspec.Struct)


class Tally(msgspec.Struct):
    """A run's score so far, as `runs.RunRecord` describes it."""

    began_unix_s: float
    last_unix_s: float
    zones: list[str]
    peak_c: float
    wanted_peak_c: float | None = None
    worst_c: float = 0.0
    worst_step: int | None = None
    skips: int = 0
    energy_kwh: float | None = None
    cost: float | None = None
    step: int | None = None
    """With `offset_c`, what `arrived` and `nearest_c` are about."""
    offset_c: float = 0.0
    arrived: bool = False
    nearest_c: float | None = None
    """The least deviation, until the zones have arrived."""


class Place(msgspec.Struct):
    """How far a program has come."""

    program: str
    setpoint_c: float
    step: int = 0
    soaked_s: float = 0.0
    started: bool = True
    """A first ramp starts from the temperature that the program finds."""
    paused: bool = False
    zones: list[str] = []
    """Those that follow it. Before format 4 all did, and this is empty."""
    as_run: Program | None = None
    """What `step` counts in, since the rig file may be edited meanwhile."""
    starts_unix_s: float | None = None
    """Until then, its zones get no drive."""
    joins: bool = False
    """As it starts, it passes over the steps that its zones are already beyond."""
    offset_c: float = 0.0
    """Added to each step's temperature. `setpoint_c` includes it."""
    tally: Tally | None = None
    """None until it has begun."""


class Uptime(msgspec.Struct):
    """A moment by the kernel's own clock, which times an outage with no NTP or RTC."""

    boot_id: str
    since_boot_s: float


class BoundState(msgspec.Struct):
    """One direction of one zone, as `safety.probe.bound.Bound` describes it."""

    upper_c: float
    anchor_c: float
    holding: float
    seen: float
    stated_c_per_min: float | None


class Held(msgspec.Struct):
    temperature_c: float
    drive: float


class Attempt(msgspec.Struct):
    """A commissioning that has not ended."""

    since_unix_s: float
    rests_c: list[float] | None = None
    rounds: float = 0.0
    spent_s: float = 0.0


class Override(msgspec.Struct):
    """What takes the place of a zone's schedule for a time."""

    setpoint_c: float | None
    """None is the bounds for being away."""
    until_unix_s: float | None = None


class Totals(msgspec.Struct):
    """A zone's account, as `messages.Account` describes it."""

    energy_kwh: float | None = None
    cost: float | None = None
    starts: int = 0
    discomfort_k_h: float = 0.0


class Bill(msgspec.Struct):
    """Each list has what was used, and then a thermostat's use by each of `baseline.GAINS`."""

    label: str
    """Its day or month."""
    energies_kwh: list[float]
    costs: list[float]
    priced: bool = False
    compared: bool = False
    discomfort_k_h: float = 0.0
    """The thermostat's."""


class State(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    mode: Mode = "off"
    zones_off: list[str] = []
    """They stay off while the mode is "on". A reader of format 1 would switch them on."""
    cut_short: list[str] = []
    """Those of `zones_off` that were on, under a script or a manual drive."""
    setpoints_c: dict[str, float] = {}
    """From format 3, a zone with none follows its schedule, if it has one."""
    overrides: dict[str, Override] = {}
    accounts: dict[str, Totals] = {}
    bills: dict[str, Bill] = {}
    """The "day" and the "month"."""
    accounts_since_unix_s: float | None = None
    law: str | None = None
    """The user's choice, which lasts until a restart that does not resume. None is the file's."""
    place: Place | None = None
    fault: FaultReport | None = None
    attempt: Attempt | None = None
    bounds: dict[str, dict[str, BoundState]] = {}
    """By zone, and "heating" or "cooling"."""
    held: dict[str, Held] = {}
    """By zone, if it was steady as the service stopped."""
    alive_unix_s: float = 0.0
    alive_uptime: Uptime | None = None
    resumed_unix_s: list[float] = []
    """Only after a crash, a hang or a power cut."""
    stopped_cleanly: bool = False

    def clear_fault(self) -> None:
        """The user has looked the rig over, so its probes are trusted afresh."""
        if self.fault:
            self.fault, self.bounds = None, {}


def account_of(totals: Sequence[Totals]) -> Account:
    """Their sum, rounded for show."""
    energies_kwh = [each.energy_kwh for each in totals if each.energy_kwh is not None]
    costs = [each.cost for each in totals if each.cost is not None]
    return Account(
        energy_kwh=round(sum(energies_kwh), 6) if energies_kwh else None,
        cost=round(sum(costs), 6) if costs else None,
        starts=sum(each.starts for each in totals),
        discomfort_k_h=round(sum(each.discomfort_k_h for each in totals), 4),
    )


class _Version(msgspec.Struct):
    format: int = 0


def read_versioned(path: Path, kind: type[Stored], newest: int) -> Stored:
    """Raises InputError for a newer release's file, which must not be overwritten."""
    text = path.read_bytes()
    if (version := msgspec.json.decode(text, type=_Version).format) > newest:
        raise InputError(
            f"{path} has format {version} and this release reads {newest}. Upgrade again, or "
            "move that file away to start afresh."
        )
    return structs.replace(msgspec.json.decode(text, type=kind), format=newest)


def load_state(path: Path, unix_s: float) -> State:
    try:
        return read_versioned(path, State, FORMAT)
    except FileNotFoundError:
        return State()
    except (OSError, RecursionError, msgspec.DecodeError) as error:
        what = f"The saved state cannot be read ({error}), and it may have held a fault."
        check = "Look the rig over before you reset it."
        return State(fault=FaultReport(code="state", what=what, check=check, unix_s=unix_s))


def save_state(path: Path, state: State) -> None:
    write_atomically(path, msgspec.json.encode(state))


class Saver:
    """Writes from a thread, newest only, so that a slow or full disk never holds up a tick."""

    def __init__(self, path: Path, what: str = "The state") -> None:
        self.problem: str | None = None
        self._path, self._what = path, what
        self._writer = ThreadPoolExecutor(1)
        self._pending: Future[None] | None = None

    def save(self, state: msgspec.Struct) -> None:
        if self._pending:
            self._pending.cancel()
        self._pending = self._writer.submit(self._write, msgspec.json.encode(state))

    def then(self, job: Callable[[], None]) -> None:
        """Run `job` once what is waiting has been written, if it could be."""
        self._pending = None
        self._writer.submit(lambda: None if self.problem else job())

    def close(self) -> None:
        self._writer.shutdown()

    def _write(self, data: bytes) -> None:
        try:
            write_atomically(self._path, data)
            self.problem = None
        except OSError as error:
            self.problem = f"{self._what} cannot be saved: {error.strerror}."
