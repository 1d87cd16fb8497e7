"""Build a control law by name. Each is imported only when used, so PID needs no solver."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from edge.control.adaptive.zones import AdaptiveZones
from edge.control.economic.signal import Patterns
from edge.control.law import Law, ReferenceModel, Zone
from edge.control.pid import ApproachingPid
from edge.control.zoned import Independent
from edge.errors import InputError
from edge.model.bundle import ENSEMBLE_FILES, Bundle
from edge.plugins import build_plugin

if TYPE_CHECKING:
    from edge.control.model_law import ModelLaw


class LawInputs(NamedTuple):
    zones: Sequence[Zone]
    bundle: Bundle
    reference: ReferenceModel
    adaptive: AdaptiveZones | None
    patterns: Patterns | None


def _pid(inputs: LawInputs) -> Law:
    laws, manifest = [], inputs.bundle.manifest
    for zone, entry in zip(inputs.zones, manifest.zones, strict=True):
        if entry.pid is None:
            raise InputError("There are no PID gains. Run `thermedge commission` or `fit`.")
        laws.append(ApproachingPid(zone, entry.pid, manifest.period_s))
    return laws[0] if len(laws) == 1 else Independent(laws)


def _mpc(inputs: LawInputs, linear: bool = False) -> Law:
    from edge.control.mpc import Mpc
    from edge.model.model import Model

    manifest, model = inputs.bundle.manifest, Model.from_bundle(inputs.bundle, linear=linear)
    responses = [entry.response for entry in manifest.zones if entry.response]
    mpc = Mpc(inputs.zones, model, None, manifest.power, responses, inputs.patterns)
    return _arbitrated(mpc, inputs, prefers_quick=bool(inputs.adaptive) and not linear)


def _anarx(inputs: LawInputs) -> Law:
    from edge.control.inversion import Inversion
    from edge.model.model import Model

    inversion = Inversion(inputs.zones, Model.from_bundle(inputs.bundle), inputs.reference)
    return _arbitrated(inversion, inputs, prefers_quick=False)


def _arbitrated(law: "ModelLaw", inputs: LawInputs, prefers_quick: bool) -> Law:
    from edge.control.arbiter import Arbiter

    manifest = inputs.bundle.manifest
    adaptive = inputs.adaptive or AdaptiveZones(inputs.zones, manifest)
    return Arbiter(law, adaptive, manifest.zones, prefers_quick)


def _ensemble_pid(inputs: LawInputs) -> Law:
    from edge.control.scheduled_pid import ScheduledPid
    from edge.model.ensemble import Ensemble

    return ScheduledPid(inputs.zones[0], Ensemble.from_bundle(inputs.bundle))


def _symbolic(inputs: LawInputs) -> Law:
    from edge.control.symbolic import SymbolicController, SymbolicLaw

    return SymbolicLaw(inputs.zones[0], SymbolicController(inputs.bundle))


ADAPTIVE = "adaptive"
"""The law that needs no bundle."""
BUNDLE_LAWS: dict[str, Callable[[LawInputs], Law]] = {
    "mpc": _mpc,
    "ensemble-pid": _ensemble_pid,
    "pid": _pid,
    "linear-mpc": partial(_mpc, linear=True),
    "anarx": _anarx,
    "symbolic": _symbolic,
}
LAWS = (*BUNDLE_LAWS, ADAPTIVE)


def laws_of(bundle: Bundle | None) -> tuple[str, ...]:
    """The laws that a bundle supports, in order of preference."""
    if bundle is None:
        return ()
    manifest = bundle.manifest
    available = {
        "mpc": manifest.model,
        "ensemble-pid": ENSEMBLE_FILES[0] in bundle.files,
        "pid": all(zone.pid for zone in manifest.zones),
        "linear-mpc": manifest.linear_model,
        "anarx": manifest.model,
        "symbolic": manifest.symbols,
    }
    return tuple(name for name in BUNDLE_LAWS if available[name])


def build_law(
    name: str,
    zones: Sequence[Zone],
    bundle: Bundle | None,
    reference: ReferenceModel | None = None,
    adaptive: AdaptiveZones | None = None,
    patterns: Patterns | None = None,
) -> Law:
    """`name` is one of `LAWS`, or `file.py:Name`, which is called as Name(zones, bundle).

    The last two are a rig's own, with what it has learned. Such an `adaptive` also stands in for an
    MPC that is slow.
    """
    if ":" in name:
        return build_plugin(name, zones, bundle)
    if name not in LAWS:
        raise InputError(f"There is no law {name!r}. Use {', '.join(LAWS)} or file.py:Name.")
    if name == ADAPTIVE:
        return adaptive or AdaptiveZones(zones, bundle.manifest if bundle else None)
    if bundle is None:
        raise InputError(f"The law {name!r} needs a bundle. Run `thermedge commission` or `tune`.")
    inputs = LawInputs(zones, bundle, reference or ReferenceModel(), adaptive, patterns)
    return BUNDLE_LAWS[name](inputs)


@cache
def short_name(law: str) -> str:
    """Without the folder of a law's file."""
    return PurePath(law).name
