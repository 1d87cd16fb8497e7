"""Keep a plug on by renewing its timer, and prove by test that the timer works.

A pulse is a test while the timer is unproven. It is renewed until it has outlasted the timer, which
shows that a renewal restarts it, and is then left to lapse.

    Phase     Sends       Expects  By                                   Or else
    STARTING  ON          on       `prompt_s`                           a miss
    RENEWED   renewals    on                                            a miss, in a test
    LAPSING   questions   off      `longest_on_s` after the last ON     a miss
    STOPPING  OFF         off      `longest_on_s`                       refused
    RESTING   questions   off                                           STOPPING

A deadline is judged by the state as known at that time, and with no answer it ends in silence. A
miss ends the pulse and voids the proof. If only the plug can be to blame, it is refused at once.
"""

import math
from enum import Enum, auto

from edge.hardware.network import Message, Network
from edge.hardware.outputs import Plug
from edge.hardware.plugs.channel import PlugChannel

PROOF_LASTS_S = 86_400.0
MAX_MISSES = 3
"""With no passed test between them. One may be a press of the button, or a stalled link."""
NEVER_HEARD_S = 600.0
"""After a power cut, a router and a broker take some minutes to return."""
RESEND_S = 0.5


class Phase(Enum):
    STARTING = auto()
    RENEWED = auto()
    LAPSING = auto()
    STOPPING = auto()
    RESTING = auto()


class Lease:
    def __init__(self, plug: Plug, network: Network, time_s: float) -> None:
        self.on = False
        """As it reports. While it is silent, for as long as its timer may still run."""
        self.silence: str | None = "it has not answered yet"
        self.failure: tuple[str, str] | None = None
        """What is wrong with it, and what to check. It is then never switched on again."""
        self._plug, self._channel = plug, PlugChannel(plug, network)
        self._dialect = self._channel.dialect
        self._began_s = self._renewed_s = self._proven_until_s = -math.inf
        self._needed_since_s = math.inf
        self._misses = 0
        self._stop(time_s)

    @property
    def usable(self) -> bool:
        return not (self.silence or self.failure)

    @property
    def pulsing(self) -> bool:
        return self._phase not in (Phase.STOPPING, Phase.RESTING)

    @property
    def caution(self) -> str | None:
        """By the end of a test, it has had time to confirm its settings."""
        if self._proven_until_s == -math.inf or self._dialect.boots_off:
            return None
        advice = self._dialect.boot_advice
        return f"The plug {self._plug.name} may come on by itself after a power cut. {advice}"

    def proven(self, time_s: float) -> bool:
        return time_s < self._proven_until_s

    def note_need(self, time_s: float, needed: bool) -> None:
        self._needed_since_s = min(self._needed_since_s, time_s) if needed else math.inf

    def begin(self, time_s: float) -> None:
        if self._dialect.unfit:
            self._refuse(time_s, *self._dialect.unfit)
        elif not self.pulsing:
            self._began_s = time_s
            self._enter(Phase.STARTING, time_s, time_s + self._plug.prompt_s)

    def end(self, time_s: float) -> None:
        """A test is left to end by the timer."""
        if self._phase is Phase.RENEWED and not self.proven(time_s):
            self._enter(Phase.LAPSING, time_s, self._renewed_s + self._plug.longest_on_s)
        elif self._phase is not Phase.LAPSING:
            self.cut(time_s)

    def cut(self, time_s: float) -> None:
        if self.pulsing:
            self._stop(time_s)

    def step(self, time_s: float) -> float:
        """Return when to be called again."""
        self._listen(time_s)
        if time_s >= self._send_s:
            self._send(time_s)
            self._listen(time_s)
        return self._send_s

    def _enter(self, phase: Phase, send_s: float, deadline_s: float = math.inf) -> None:
        self._phase, self._send_s, self._deadline_s = phase, send_s, deadline_s

    def _stop(self, time_s: float) -> None:
        self._told_off_s = math.inf
        self._enter(Phase.STOPPING, time_s, time_s + self._plug.longest_on_s)

    def _listen(self, time_s: float) -> None:
        states, was_on = self._channel.receive(time_s), self.on
        self.silence = self._channel.silence(time_s)
        expired = self.silence and time_s >= self._renewed_s + self._plug.expiry_s
        self.on = bool(self._channel.reported) and not expired
        match self._phase:
            case _ if self.silence:
                self._while_silent(time_s)
            case Phase.STARTING:
                self._while_starting(time_s)
            case Phase.RENEWED:
                self._while_renewed(time_s, went_off=False in states)
            case Phase.LAPSING:
                self._while_lapsing(time_s, went_off=False in states)
            case Phase.STOPPING:
                self._while_stopping(time_s, came_on=self.on and not was_on)
            case Phase.RESTING if self.on:
                self._stop(time_s)

    def _while_silent(self, time_s: float) -> None:
        if self._phase is not Phase.STOPPING:
            self._stop(time_s)
        self._deadline_s = time_s + self._plug.longest_on_s
        self._proven_until_s = -math.inf  # it may come back reset, or with other firmware
        if self._channel.reported is None and time_s - self._needed_since_s > NEVER_HEARD_S:
            self._refuse(time_s, f"cannot be used: {self.silence}", "Check its topic and format.")

    def _while_starting(self, time_s: float) -> None:
        """Some firmware takes a timed ON as "toggle later", which the OFF after a miss cancels."""
        if self.on:
            self._enter(Phase.RENEWED, self._renewed_s + self._plug.renew_s)
        elif self._channel.known_s >= self._deadline_s:
            what = "stays off when it is told on"
            self._miss(time_s, what, self._dialect.start_advice, self._only_it_is_to_blame(time_s))

    def _while_renewed(self, time_s: float, went_off: bool) -> None:
        plug = self._plug
        # The last renewal comes after a timer that was never restarted would have run out.
        tested_s = max(plug.expiry_s + plug.renew_s, plug.min_on_s - plug.expiry_s)
        if self.proven(time_s):
            if went_off:  # by hand
                self._stop(time_s)
        elif went_off:
            self._miss_by_ending_early(time_s)
        elif self._renewed_s - self._began_s >= tested_s:
            self.end(time_s)

    def _while_lapsing(self, time_s: float, went_off: bool) -> None:
        """An "off" that comes unasked is no proof, as a gateway may send what it only expects.

        A plug that cannot be asked gets no longer for that: it has reported off, or it has missed.
        """
        judged_s = self._channel.known_s if self._dialect.can_be_asked else time_s
        if went_off and time_s - self._renewed_s < self._plug.expiry_s / 2:
            self._miss_by_ending_early(time_s)
        elif judged_s >= self._deadline_s and self.on:
            what = f"did not switch itself off within {self._plug.longest_on_s:g} s"
            self._miss(time_s, what, self._dialect.timer_advice, self._only_it_is_to_blame(time_s))
        elif judged_s >= self._deadline_s:
            self._proven_until_s, self._misses = time_s + PROOF_LASTS_S, 0
            self._stop(time_s)

    def _while_stopping(self, time_s: float, came_on: bool) -> None:
        """A gateway echoes an OFF that was not obeyed, so only a later question confirms it."""
        known_s = self._channel.known_s
        if came_on:
            self._send_s = time_s
        elif self.on and known_s >= self._deadline_s:
            self._refuse(time_s, "stays on when it is told off", "Unplug it.")
        elif not self.on and known_s > self._told_off_s:
            self._enter(Phase.RESTING, self._send_s)

    def _only_it_is_to_blame(self, time_s: float) -> bool:
        return self._channel.lagged_s < self._began_s and not self.proven(time_s)

    def _miss_by_ending_early(self, time_s: float) -> None:
        check = "Check that nothing else controls it, and its timer's length."
        self._miss(time_s, "switches off while it is being renewed", check, final=False)

    def _miss(self, time_s: float, what: str, check: str, final: bool) -> None:
        self._misses, self._proven_until_s = self._misses + 1, -math.inf
        self._stop(time_s)
        if final or self._misses >= MAX_MISSES:
            self._refuse(time_s, f"{what}, so it is refused", check)

    def _refuse(self, time_s: float, what: str, check: str) -> None:
        self.failure = self.failure or (f"The plug {self._plug.name} {what}.", check)
        self.cut(time_s)

    def _send(self, time_s: float) -> None:
        channel, dialect, wait_s = self._channel, self._dialect, self._plug.renew_s
        messages: list[Message] = []
        if self._phase is Phase.STARTING:
            if self._renewed_s < self._began_s and not self.proven(time_s):
                messages += dialect.prepare()
            messages += dialect.on()
            self._renewed_s, wait_s = time_s, min(wait_s, self._plug.prompt_s / 2)
        elif self._phase is Phase.RENEWED:
            messages, self._renewed_s = dialect.renew(), time_s
        elif self._phase is Phase.STOPPING:
            obeyed = self._told_off_s < time_s and channel.answered and not self.on
            if self.silence or not obeyed:
                messages, self._told_off_s = dialect.off(), time_s
        self._send_s = time_s + (wait_s if channel.send(time_s, messages) else RESEND_S)
        if time_s < self._deadline_s:
            self._send_s = min(self._send_s, self._deadline_s)
