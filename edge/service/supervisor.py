"""The one place that commands the outputs."""

from collections.abc import Iterator, Sequence

from edge.config.rig import Rig
from edge.hardware.link import KeeperLink
from edge.hardware.outputs import Enable, Switched, sources_of
from edge.messages import SourceReport
from edge.safety import Trip


class Supervisor:
    def __init__(self, rig: Rig, keeper: KeeperLink) -> None:
        self.keeper = keeper
        self._zeros = [0.0] * len(rig.zones)
        self._compressors = [
            (rig.zone_names.index(zone), output.sign)
            for output in rig.outputs
            if isinstance(output, Switched) and output.has_compressor
            for zone in output.zones
        ]
        self._shared = {
            output.name: tuple(rig.zone_names)
            for output in rig.outputs
            if isinstance(output, Enable) and len(rig.zones) > 1
        }
        self._boilers = sources_of(rig.outputs)
        self._live = False

    def check(self) -> None:
        if self.keeper.failure:
            check = "Look in the log for why, and check that the outputs are really off."
            raise Trip("keeper", self.keeper.failure, check)
        for plug in self.keeper.plugs:
            if plug.failure:
                raise Trip("plug", *plug.failure)

    @property
    def knows_drive(self) -> bool:
        """False while a plug is silent, when the applied drive is a guess."""
        return not any(plug.silence for plug in self.keeper.plugs)

    @property
    def sources(self) -> tuple[SourceReport, ...]:
        """A relay in the supply serves every zone."""
        on = self._live and not self.keeper.failure
        boilers = zip(self._boilers, self.keeper.sources, strict=False)
        return (
            *(SourceReport(name=each.name, serves=each.serves, on=runs) for each, runs in boilers),
            *(SourceReport(name=name, serves=zones, on=on) for name, zones in self._shared.items()),
        )

    def warnings(self, early: bool) -> Iterator[str | None]:
        """While it is `early`, a device may not have had time to report."""
        for plug in self.keeper.plugs:
            if plug.silence and not early:
                yield f"The plug {plug.name} cannot be switched: {plug.silence}."
            yield plug.caution
        for valve in self.keeper.valves:
            if valve.problem and not early:
                yield f"The valve {valve.name} cannot be moved: {valve.problem}."

    def revive(self) -> None:
        """Start a new keeper if the last one, or a plug of it, has failed. Raises InputError."""
        if self.keeper.failure or any(plug.failure for plug in self.keeper.plugs):
            self.keeper.restart()

    def drive(self, drives: Sequence[float] | None) -> None:
        """None also drops the enable line."""
        if drives is None:
            self.stop()
        else:
            self._live = True
            self.keeper.command(drives)

    def idle(self) -> None:
        """Switch off, once a running compressor has had its minimum on time."""
        drives = self.keeper.drives if self._live else self._zeros
        if any(drives[zone] * sign > 0 for zone, sign in self._compressors):
            self.keeper.command(self._zeros)
        else:
            self.stop()

    def stop(self) -> None:
        self._live = False
        self.keeper.stop()
