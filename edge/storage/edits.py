"""The plans in force, kept apart from the rig file, which the service may not write."""

from pathlib import Path

import msgspec

from edge.config.plans import Plans
from edge.errors import InputError
from edge.files import write_atomically

FORMAT = 1
MAX_UNDO = 10


class Edits(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    file: Plans
    """The rig file's, as last read."""
    current: Plans
    earlier: tuple[Plans, ...] = ()
    """To undo to, latest last."""

    def followed_by(self, plans: Plans, file: Plans) -> "Edits":
        earlier = self.earlier if plans == self.current else (*self.earlier, self.current)
        return Edits(file=file, current=plans, earlier=earlier[-MAX_UNDO:])

    def undone(self) -> "Edits":
        if not self.earlier:
            raise InputError("There is nothing to undo.")
        return Edits(file=self.file, current=self.earlier[-1], earlier=self.earlier[:-1])


def load_edits(path: Path) -> Edits | None:
    """Raises InputError if there is a file that cannot be used."""
    try:
        edits = msgspec.json.decode(path.read_bytes(), type=Edits)
    except FileNotFoundError:
        return None
    except (OSError, RecursionError, ValueError) as error:
        raise InputError(f"{path} cannot be read ({error}).") from None
    if edits.format > FORMAT:
        raise InputError(f"{path} has format {edits.format} and this release reads {FORMAT}.")
    return edits


def save_edits(path: Path, edits: Edits) -> None:
    try:
        write_atomically(path, msgspec.json.encode(edits))
    except OSError as error:
        raise InputError(f"Nothing was changed, as it cannot be saved: {error.strerror}.") from None
