"""Compare the controlled probes of one zone with each other."""

from collections.abc import Mapping

from edge.config.zone import ZoneTable

TOLERANCE_SHARE, LEAST_TOLERANCE_C = 0.03, 2.0
"""Of the range; and twice the ±1 °C of the poorest probes in use."""


def tolerance_c(table: ZoneTable) -> float:
    return max(TOLERANCE_SHARE * table.range_c, LEAST_TOLERANCE_C)


class ProbeComparison:
    """A spread may be real, as with sun on one probe. So it starts a probe test, not a fault."""

    def __init__(self, table: ZoneTable) -> None:
        self._name = table.name
        self.tolerance_c = tolerance_c(table)
        self._probes_c: Mapping[str, float] = {}
        self._spread_c = self._accepted_c = 0.0

    @property
    def warning(self) -> str | None:
        if self._spread_c <= self.tolerance_c:
            return None
        values = ", ".join(f"{name} {value_c:.1f} °C" for name, value_c in self._probes_c.items())
        return (
            f"The probes of the zone {self._name} disagree: {values}. Check that each is in place."
        )

    def update(self, probes_c: Mapping[str, float]) -> None:
        if probes_c:
            self._probes_c = probes_c
            self._spread_c = max(probes_c.values()) - min(probes_c.values())
            self._accepted_c = min(self._accepted_c, self._spread_c)

    def lowest(self, sign: float) -> str:
        """The probe that shows the least of what the drive of this sign does."""
        return min(self._probes_c, key=lambda name: sign * self._probes_c[name])

    @property
    def unexplained(self) -> bool:
        return self._spread_c > self._accepted_c + self.tolerance_c

    def accept(self) -> None:
        """That probe has answered the drive, so the present spread is real."""
        self._accepted_c = self._spread_c
