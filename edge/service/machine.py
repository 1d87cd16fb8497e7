"""The service's one state machine: every phase, and every way from one to another."""

from enum import StrEnum, auto

from edge.messages import Mode


class Phase(StrEnum):
    OFF = auto()
    RESUMING = auto()
    """It was on before a restart, and waits for a clock to time the outage, or out of a loop."""
    ON = auto()
    ON_BLIND = auto()
    """On, with the outputs stopped until a lost sensor is back."""
    ON_PAUSED = auto()
    """On, with an open window in every zone that is not switched off."""
    EXCITING = auto()
    EXCITING_BLIND = auto()
    EXCITING_PAUSED = auto()
    """With an open window in any zone."""
    FITTING = auto()
    FAULT = auto()


class Event(StrEnum):
    SWITCH_ON = auto()
    SWITCH_OFF = auto()
    """By a command, or because a program, a commissioning or a wait for the clock has ended."""
    COMMISSION = auto()
    RESET = auto()
    TRIP = auto()
    SENSOR_LOST = auto()
    SENSOR_BACK = auto()
    PAUSE = auto()
    PAUSE_OVER = auto()
    ROUND_ENDED = auto()
    ROUND_BEGUN = auto()


_STOPS = {Event.SWITCH_OFF: Phase.OFF, Event.TRIP: Phase.FAULT}
_STARTS = {Event.SWITCH_ON: Phase.ON, Event.COMMISSION: Phase.EXCITING}

TRANSITIONS: dict[Phase, dict[Event, Phase]] = {
    Phase.OFF: _STOPS | _STARTS,
    Phase.RESUMING: _STOPS | _STARTS,
    Phase.ON: _STOPS | _STARTS | {Event.SENSOR_LOST: Phase.ON_BLIND, Event.PAUSE: Phase.ON_PAUSED},
    Phase.ON_PAUSED: _STOPS
    | _STARTS
    | {Event.SENSOR_LOST: Phase.ON_BLIND, Event.PAUSE_OVER: Phase.ON},
    Phase.ON_BLIND: _STOPS | _STARTS | {Event.SENSOR_BACK: Phase.ON},
    Phase.EXCITING: _STOPS
    | {
        Event.SENSOR_LOST: Phase.EXCITING_BLIND,
        Event.PAUSE: Phase.EXCITING_PAUSED,
        Event.ROUND_ENDED: Phase.FITTING,
    },
    Phase.EXCITING_PAUSED: _STOPS
    | {Event.SENSOR_LOST: Phase.EXCITING_BLIND, Event.PAUSE_OVER: Phase.EXCITING},
    Phase.EXCITING_BLIND: _STOPS | {Event.SENSOR_BACK: Phase.EXCITING},
    Phase.FITTING: _STOPS | {Event.ROUND_BEGUN: Phase.EXCITING},
    Phase.FAULT: {Event.RESET: Phase.OFF},
}
"""An event that a phase does not list leaves it as it is."""

DRIVING = Phase.ON, Phase.EXCITING
"""The only phases in which a law's drive reaches the outputs."""
BLIND = Phase.ON_BLIND, Phase.EXCITING_BLIND
PAUSED = Phase.ON_PAUSED, Phase.EXCITING_PAUSED

_MODES: dict[Phase, Mode] = {
    Phase.OFF: "off",
    Phase.RESUMING: "off",
    Phase.FAULT: "off",
    Phase.ON: "on",
    Phase.ON_BLIND: "on",
    Phase.ON_PAUSED: "on",
    Phase.EXCITING_PAUSED: "commissioning",
    Phase.EXCITING: "commissioning",
    Phase.EXCITING_BLIND: "commissioning",
    Phase.FITTING: "commissioning",
}


class StateMachine:
    def __init__(self, phase: Phase) -> None:
        self._phase = phase

    @property
    def phase(self) -> Phase:
        return self._phase

    @property
    def mode(self) -> Mode:
        """The phase as users, the history and MQTT name it."""
        return _MODES[self._phase]

    def accepts(self, event: Event) -> bool:
        return event in TRANSITIONS[self._phase]

    def fire(self, event: Event) -> bool:
        """Return whether the event applied."""
        following = TRANSITIONS[self._phase].get(event)
        self._phase = following or self._phase
        return following is not None
