"""The rigs that the benchmarks run, each commissioned on its simulated board."""

import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.cli.init import KINDS, template
from edge.config.rig import Rig
from edge.config.rig_file import parse_rig
from edge.errors import InputError
from edge.model.manifest import AUTOMATIC, Choices
from edge.storage.paths import RigPaths
from firmware_sim.scenario import Scenario, open_scenario

EXAMPLES = Path(__file__).parent.parent / "deploy" / "examples"


def tables_of(name: str) -> dict:
    """`name` is a template's, an example's, or the path of a rig file."""
    path = EXAMPLES / (name if name.endswith(".toml") else f"{name}.toml")
    tables = tomllib.loads(template(name).decode() if name in KINDS else path.read_text())
    if ".py:" in tables["sim"]["plant"]:
        tables["sim"]["plant"] = str(path.parent / tables["sim"]["plant"])
    return {"name": path.stem} | tables


@contextmanager
def scenario_of(
    rig: Rig, bundle: Path | None = None, tick_s: float | None = None
) -> Iterator[Scenario]:
    with tempfile.TemporaryDirectory() as scratch:
        paths = RigPaths(Path(scratch) / "rig.toml", simulated=True)
        if bundle:
            shutil.copytree(bundle, paths.bundle)
        with open_scenario(rig, paths, tick_s) as scenario:
            yield scenario


def commission(
    name: str,
    folder: Path,
    rig: Rig | None = None,
    tick_s: float | None = None,
    choices: Choices = AUTOMATIC,
) -> Path:
    """The bundle's place in `folder`, where it is kept for the next run."""
    place = folder / Path(name).stem
    if not place.exists():
        with scenario_of(rig or parse_rig(tables_of(name)), tick_s=tick_s) as scenario:
            scenario.commission(choices)
            service = scenario.service
            if not service.paths.bundle.exists():
                raise InputError(service.state.fault.what if service.state.fault else service.note)
            shutil.copytree(service.paths.bundle, place)
    return place
