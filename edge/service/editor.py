"""Change a running rig's plans: check the change, save it, and only then hand it to the service.

That takes too long for a tick, so it runs on the asker's thread.
"""

import contextlib
import hashlib
import threading
from collections.abc import Callable
from typing import NamedTuple

import msgspec
from msgspec import structs

from edge.config.plans import Plans
from edge.config.rig import Rig
from edge.config.rig_file import load_rig
from edge.errors import InputError
from edge.messages import Answer, Edit
from edge.storage.edits import Edits, load_edits, save_edits
from edge.storage.paths import RigPaths

RELOADED = "programs", "schedules", "tariff"

Take = Callable[[Rig, str], str | None]
"""It is given the rig and what changed. It says what that could not reach, if anything."""


class Standing(NamedTuple):
    """It is replaced whole, so that any thread may read it."""

    rig: Rig
    edits: Edits
    stamp: str
    edited: tuple[str, ...]
    """What differs from the rig file, in words."""

    @classmethod
    def of(cls, rig: Rig, edits: Edits) -> "Standing":
        """Raises InputError if the rig's limits do not allow the plans."""
        edited = tuple(edits.current.differences(edits.file))
        return cls(edits.current.within(rig), edits, _stamp(edits), edited)


class Editor:
    def __init__(self, rig: Rig, paths: RigPaths) -> None:
        """`rig` is as its file has it."""
        self.warning: str | None = None
        self.remark: str | None = None
        """On edits that gave way to the rig file as the service started."""
        self._paths, self._lock = paths, threading.Lock()
        file = Plans.of(rig)
        unedited = Edits(file=file, current=file)
        self.standing = Standing(rig, unedited, _stamp(unedited), ())
        try:
            stored = load_edits(paths.edits)
        except InputError as error:
            self.warning = f"{error} The rig file's plans are in force. Move it away, and restart."
            return
        if stored:
            self.standing, self.remark = _with_the_file(rig, stored, file)
            with contextlib.suppress(InputError):  # the next start would come to the same
                if self.standing.edits != stored:
                    save_edits(paths.edits, self.standing.edits)

    def edit(self, edit: Edit, take: Take) -> Answer:
        with self._lock:
            rig, edits, stamp, _ = self.standing
            try:
                if edit.stamp not in (None, stamp):
                    raise InputError("The plans have changed meanwhile. Look, and send it again.")
                return self._adopt(Standing.of(rig, _after(edit, edits)), take)
            except InputError as error:
                return Answer(False, str(error))

    def reload(self, discard: bool, take: Take) -> Answer:
        """The file's plans must also suit the limits that the service runs with."""
        with self._lock:
            rig, edits, later = self.standing.rig, self.standing.edits, None
            try:
                read = load_rig(self._paths.rig_path)
                file, later = Plans.of(read), _needing_a_restart(read, rig)
                edits = edits.followed_by(file, file) if discard else edits
                rig = structs.replace(rig, tariff=read.tariff)
                standing, remark = _with_the_file(rig, edits, file)
                kept = ", ".join(standing.edited)
                return self._adopt(standing, take, remark, kept and f"Still edited: {kept}.", later)
            except InputError as error:
                return Answer(False, f"{error} {later or ''}".rstrip())

    def document(self) -> dict[str, object]:
        """For the page. A week is each change of bounds, by the minute from Monday's midnight."""
        rig, edits, stamp, edited = self.standing
        weeks = {name: each.week.steps for name in rig.zone_names if (each := rig.schedule(name))}
        about = {"stamp": stamp, "edited": edited, "can_undo": bool(edits.earlier)}
        return structs.asdict(edits.current) | about | {"weeks": weeks, "timezone": rig.timezone}

    def _adopt(self, standing: Standing, take: Take, *remarks: str | None) -> Answer:
        if self.warning:
            raise InputError(self.warning)
        changed = standing.edits.current.differences(self.standing.edits.current)
        changed += ["the tariff"] * (standing.rig.tariff != self.standing.rig.tariff)
        if standing.edits != self.standing.edits:
            save_edits(self._paths.edits, standing.edits)
        what = f"Changed {', '.join(changed)}." if changed else "Nothing has changed."
        unreached = take(standing.rig, what) if changed else None
        self.standing = standing
        return Answer(True, " ".join(filter(None, [what, unreached, *remarks])))


def _stamp(edits: Edits) -> str:
    return hashlib.sha256(msgspec.json.encode(edits)).hexdigest()[:12]


def _needing_a_restart(read: Rig, running: Rig) -> str | None:
    keys = (key for key in read.__struct_fields__ if key not in RELOADED)
    others = ", ".join(key for key in keys if getattr(read, key) != getattr(running, key))
    return f"A change of {others} needs a restart." if others else None


def _after(edit: Edit, edits: Edits) -> Edits:
    if sum([edit.undo, edit.discard, bool(edit.programs) or edit.schedules is not None]) != 1:
        raise InputError("Give changes, undo or discard, and only one of them.")
    if edit.undo:
        return edits.undone()
    return edits.followed_by(edits.file if edit.discard else edits.current.edited(edit), edits.file)


def _with_the_file(rig: Rig, edits: Edits, file: Plans) -> tuple[Standing, str | None]:
    """With a remark on any edits that gave way to it."""
    merged = edits.current.merged(edits.file, file)
    try:
        standing = Standing.of(rig, edits.followed_by(merged, file))
    except InputError as error:
        remark = f"The rig file's plans took the place of every edit. {error}"
        return Standing.of(rig, edits.followed_by(file, file)), remark
    replaced = edits.current.differences(merged)
    lost = ", ".join(name for name in edits.current.differences(edits.file) if name in replaced)
    remark = f"The rig file changed later, and so replaced the edit of {lost}. That can be undone."
    return standing, remark if lost else None
