"""The guard against a loose probe. docs/guards.md has its assumptions and argument."""

from edge.safety.probe.direction import directions_of
from edge.safety.probe.guard import ProbeGuard

__all__ = ["ProbeGuard", "directions_of"]
