"""Whether a rig that was on before a restart may switch on again by itself."""

import contextlib
import ctypes
import functools
import math
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from edge.messages import Following, the_zones
from edge.storage.state import State, Uptime, save_state

MAX_RESUMES, RESUME_WINDOW_S = 3, 3600.0
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
TIMESYNCD_FLAG = Path("/run/systemd/timesync/synchronized")
RTCS = Path("/sys/class/rtc")
RTC_AGREES_S = 5
UNSYNCHRONISED_US = 16_000_000
"""The kernel's NTP_PHASE_LIMIT: its maximum error until chrony or another client sets it."""


class StaysOff(Exception):
    """The rig must not resume, for the reason given."""


class Resumption:
    def __init__(self, state: State, path: Path, within_s: float | None) -> None:
        self._state, self._path = state, path
        self._only_schedules = within_s is None
        self._within_s = math.inf if within_s is None else within_s
        self._counts, state.stopped_cleanly = not state.stopped_cleanly, False

    def note_alive(self, unix_s: float) -> None:
        self._state.alive_unix_s, self._state.alive_uptime = unix_s, uptime()

    def refuse(self, following: Following, setpoint_c: float | None) -> str | None:
        """Why a zone that was on stays off, however short the outage."""
        if not self._within_s or (self._only_schedules and following in ("setpoint", "program")):
            return "resume_within_s does not allow it"
        return "no setpoint has been given" if setpoint_c is None else None

    def wait(self, waited_s: float, unix_s: float) -> str | None:
        """What it still waits for. Before that is None, the resumption is counted on disk.

        The count breaks a loop of crashes, so one after a clean stop is exempt.
        A wait is part of the outage. Raises `StaysOff`.
        """
        state, outage_s = self._state, self._outage_s(unix_s)
        if outage_s is None:
            if waited_s > self._within_s:
                raise StaysOff("the clock was not set in time, so the outage may have been long")
            return "for the clock to be set"
        if not 0 <= outage_s <= self._within_s:
            raise StaysOff("the outage was longer than resume_within_s")
        recent = [s for s in state.resumed_unix_s if abs(unix_s - s) < RESUME_WINDOW_S]
        if self._counts and len(recent) >= MAX_RESUMES:
            if outage_s + min(recent) + RESUME_WINDOW_S - unix_s > self._within_s:
                raise StaysOff("it has crashed or lost power too often")
            return "for up to an hour, as it has crashed or lost power too often"
        state.resumed_unix_s = [*recent, unix_s] if self._counts else recent
        try:
            save_state(self._path, state)
        except OSError:
            raise StaysOff("its state cannot be written") from None
        return None

    def _outage_s(self, unix_s: float) -> float | None:
        """None while no clock can tell."""
        if math.isinf(self._within_s):
            return 0.0
        then, now = self._state.alive_uptime, uptime()
        if then and now and then.boot_id == now.boot_id:
            return now.since_boot_s - then.since_boot_s
        return unix_s - self._state.alive_unix_s if clock_is_set(unix_s) else None


def explain(kept_off: Mapping[str, str]) -> str | None:
    """One sentence for each reason for which zones stay off."""
    sentences = []
    for reason in dict.fromkeys(kept_off.values()):
        zones = the_zones([zone for zone in kept_off if kept_off[zone] == reason])
        sentences.append(f"After the restart, nothing resumes in {zones}: {reason}.")
    return " ".join(sentences) or None


def uptime() -> Uptime | None:
    """Only Linux names its boots. CLOCK_BOOTTIME also counts while the machine is suspended."""
    if sys.platform != "linux":
        return None
    return Uptime(_boot_id(), time.clock_gettime(time.CLOCK_BOOTTIME))


@functools.cache
def _boot_id() -> str:
    return BOOT_ID.read_text().strip()


def clock_is_set(unix_s: float) -> bool:
    """A Pi boots with the time at which it last ran, until NTP or a battery's RTC corrects it."""
    return TIMESYNCD_FLAG.exists() or _kernel_error_us() < UNSYNCHRONISED_US or _rtc_agrees(unix_s)


def _kernel_error_us() -> int:
    """`maxerror` from adjtimex(2), the fourth long of struct timex. A zero mode only reads."""
    if sys.platform != "linux":
        return UNSYNCHRONISED_US
    timex = (ctypes.c_long * 64)()
    return timex[3] if ctypes.CDLL(None).adjtimex(timex) >= 0 else UNSYNCHRONISED_US


def _rtc_agrees(unix_s: float) -> bool:
    """An RTC that lost its power has started again from 1970 or 2000, and does not agree."""
    for path in RTCS.glob("*/since_epoch"):
        with contextlib.suppress(OSError):  # a driver refuses to read a time that it has lost
            if abs(int(path.read_text()) - unix_s) <= RTC_AGREES_S:
                return True
    return False
