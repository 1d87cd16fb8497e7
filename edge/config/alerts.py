"""The rig file's [alerts] table. It holds no secret."""

from typing import Annotated

from msgspec import Meta

from edge.table import Positive, Table


class Alerts(Table, frozen=True, kw_only=True):
    urls_file: Annotated[str, Meta(min_length=1)]
    warning_s: Positive = 600.0
    """How long a warning must stand."""
    off_target_c: Positive | None = None
    """None is ten times the zone's `stable_c`."""
    off_target_s: Positive | None = None
    """How long a zone may come no nearer. None is three times `respond_s`, and at least 15 min."""
