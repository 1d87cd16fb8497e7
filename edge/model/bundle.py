"""A bundle on disk: a folder with `bundle.json` and the data files that it lists.

Each data file carries part of its checksum in its name, so a new bundle is written beside the old
one and takes its place in a single rename of `bundle.json`.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import resources
from os import PathLike
from pathlib import Path

import msgspec

from edge.errors import InputError
from edge.files import write_atomically
from edge.model.manifest import FORMAT, Manifest

MANIFEST = "bundle.json"
ENSEMBLE_FILES = "ensemble.json", "ensemble.npz"
PLOT = "fit.png"
MAX_BYTES = 64 * 2**20
_STORED_NAME = re.compile(r"[\w-]+\.[0-9a-f]{12}\.\w+")


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def identity(self) -> str:
        """The checksum of the model's fields of format 1, as `adapted_from` has always held."""
        model = msgspec.to_builtins(self.manifest.model)
        if model:
            del model["input_means"], model["inners"], model["noises"], model["nudges"]
            del model["layout"]["inputs"], model["layout"]["signal_lags"]
            del model["tuning"]["quiet_share"]
        return _checksum(msgspec.json.encode(model))

    def save(self, folder: str | PathLike[str]) -> None:
        folder = Path(folder)
        check_destination(folder)
        checksums = {name: _checksum(data) for name, data in self.files.items()}
        stored = {_stored_name(name, checksums[name]): data for name, data in self.files.items()}
        manifest = msgspec.json.encode(msgspec.structs.replace(self.manifest, checksums=checksums))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for name, data in stored.items():
                write_atomically(folder / name, data)
            write_atomically(folder / MANIFEST, msgspec.json.format(manifest) + b"\n")
            for path in folder.iterdir():
                if _STORED_NAME.fullmatch(path.name) and path.name not in stored:
                    path.unlink()
        except OSError as error:
            raise InputError(f"Cannot write the bundle {folder}: {error.strerror}.") from error


def load_bundle(folder: str | PathLike[str]) -> Bundle:
    folder = Path(folder)
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder} is not a bundle: it has no {MANIFEST}. "
            "Make one with `thermedge fit` or `thermedge commission`."
        )
    try:
        manifest = _decode(_read(folder / MANIFEST, MAX_BYTES))
        files, room = {}, MAX_BYTES
        for name, checksum in manifest.checksums.items():
            files[name] = _read(folder / _stored_name(name, checksum), room)
            room -= len(files[name])
            if _checksum(files[name]) != checksum:
                raise ValueError(f"{name} is damaged; restore a copy or fit it again")
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise InputError(f"Cannot open the bundle {folder}: {error}.") from error
    return Bundle(manifest, files)


def shipped(name: str) -> Path:
    """The folder of a bundle that comes with thermedge."""
    return Path(str(resources.files("edge.shipped") / name))


def check_destination(folder: Path) -> None:
    """Refuse a place where saving would mix a bundle with other things."""
    if not folder.exists() or (folder / MANIFEST).is_file():
        return
    if folder.is_file() or any(not _STORED_NAME.search(path.name) for path in folder.iterdir()):
        raise InputError(f"{folder} exists and is not a bundle. Choose a new or empty folder.")


class _Version(msgspec.Struct):
    format: int


def _decode(text: bytes) -> Manifest:
    version = msgspec.json.decode(text, type=_Version).format
    if version > FORMAT:
        raise ValueError(f"its format is {version} and this release reads {FORMAT}; upgrade")
    return msgspec.json.decode(text, type=Manifest)


def _read(path: Path, room: int) -> bytes:
    if path.stat().st_size > room:
        raise ValueError(f"{path.name} takes it past the limit of {MAX_BYTES // 2**20} MiB")
    return path.read_bytes()


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _stored_name(name: str, checksum: str) -> str:
    stem, _, suffix = name.rpartition(".")
    stored = f"{stem}.{checksum[:12]}.{suffix}"
    if not _STORED_NAME.fullmatch(stored):
        raise ValueError(f"{name!r} is not a plain file name")
    return stored
