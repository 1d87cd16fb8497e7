"""What can go wrong between a script and a rig."""

from edge.errors import InputError


class RigError(InputError):
    """Any of those below."""


class Unreachable(RigError):
    """The service or the broker does not answer."""


class Stopped(Unreachable):
    """No service runs."""


class Refused(RigError):
    """The service took no part of a command."""


class Faulted(RigError):
    """A guard has switched the rig off."""


class Interrupted(RigError):
    """The rig no longer does what the script asked: it went off, or someone else took it over."""


class TimedOut(RigError, TimeoutError):
    """The rig carries on, but what was waited for has not come."""
