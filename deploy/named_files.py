"""Copy the files that a rig file names to where its installed copy will look for them.

    named_files.py RIG.toml FOLDER

It prints the path of each file that the service must be able to read.
"""

import contextlib
import filecmp
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from edge.config.rig import Rig
from edge.config.rig_file import load_rig
from edge.errors import InputError

HIDDEN = "/home", "/root", "/run/user", "/tmp", "/var/tmp"
"""From the service, by its unit's ProtectHome and PrivateTmp."""


def named_paths(rig: Rig) -> Iterator[Path]:
    if rig.control.bundle:
        yield Path(rig.control.bundle)
    if rig.control.law and ".py:" in rig.control.law:
        yield Path(rig.control.law.rpartition(":")[0])
    if rig.alerts:
        yield Path(rig.alerts.urls_file)
    for key, value in structs.asdict(rig.mqtt).items() if rig.mqtt else ():
        if key.endswith("_file") and value:
            yield Path(value)


def plan(rig_path: Path, folder: Path) -> Iterator[tuple[Path, Path]]:
    """Each file, and its place for the service."""
    # Loaded by its bare name, a rig keeps the paths as they were written.
    with contextlib.chdir(rig_path.parent):
        paths = list(named_paths(load_rig(Path(rig_path.name))))
    for path in paths:
        source = rig_path.parent / path
        if ".." in path.parts or any(path.is_relative_to(hidden) for hidden in HIDDEN):
            raise InputError(
                f"{rig_path} names {path}, which the service could not reach. "
                "Move it into the rig file's folder, and name it from there."
            )
        if not source.exists():
            raise InputError(f"{rig_path} names {path}, which does not exist.")
        for file in filter(Path.is_file, [source, *source.rglob("*")]):
            target = folder / path / file.relative_to(source)
            if target.exists() and not filecmp.cmp(file, target, shallow=False):
                raise InputError(f"{target} exists and differs from {file}. Rename or remove one.")
            yield file, target


def main(rig_path: Path, folder: Path) -> None:
    for file, target in list(plan(rig_path, folder)):  # nothing is copied if anything is refused
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.touch(0o640)
            shutil.copyfile(file, target)
        print(target)


if __name__ == "__main__":
    try:
        main(*map(Path, sys.argv[1:]))
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
