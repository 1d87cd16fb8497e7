"""A scratch copy of a rig, for commands that must leave its state and history alone."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import structs

from edge.cli.init import KINDS, template
from edge.config.rig import Rig
from edge.config.rig_file import load_rig
from edge.storage.paths import RigPaths
from firmware_sim.scenario import Scenario, open_scenario


@contextmanager
def sandbox(
    path: Path, for_timing: bool = False, tick_s: Callable[[Rig], float] = lambda rig: rig.tick_s
) -> Iterator[Scenario]:
    """`path` may also be a kind that `init` knows. The rig's learned bundle comes along.

    For timing, that is the real rig's bundle if there is one, and nothing disturbs the run.
    """
    with tempfile.TemporaryDirectory() as scratch:
        paths = RigPaths(Path(scratch) / path.name, simulated=True)
        if str(path) in KINDS and not path.is_file():
            paths.rig_path.write_bytes(template(str(path)))
        else:
            paths.rig_path = path
        learned = [RigPaths(path, simulated).bundle for simulated in (not for_timing, for_timing)]
        for bundle in [bundle for bundle in learned if bundle.exists()][:1]:
            shutil.copytree(bundle, paths.bundle)
        rig = load_rig(paths.rig_path)
        if for_timing:
            sim, control = (
                structs.replace(rig.sim, faults=()),
                structs.replace(rig.control, adapt=False),
            )
            rig = structs.replace(rig, sim=sim, control=control)
        start = rig.sim.start.replace(tzinfo=rig.sim.start.tzinfo or rig.tzinfo)
        with open_scenario(rig, paths, tick_s(rig), start.timestamp()) as scenario:
            yield scenario
