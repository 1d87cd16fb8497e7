"""Build a control law by name. Each is imported only when used, so PID needs no solver."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from edge.control.law import Law, ReferenceModel, Zone
from edge.control.pid import Pid
from edge.control.zoned import Independent
from edge.errors import InputError
from edge.model.bundle import ENSEMBLE_FILES, Bundle
from edge.model.manifest import PidGains
from edge.plugins import build_plugin

FALLBACK_CAUTION = 0.4
"""A fallback's share of the PID's gain, since the model that the PID was tuned on is in doubt."""


class Parts(NamedTuple):
    zones: Sequence[Zone]
    bundle: Bundle
    reference: ReferenceModel


def _pid(parts: Parts, share: float = 1.0) -> Law:
    laws, manifest = [], parts.bundle.manifest
    for zone, entry in zip(parts.zones, manifest.zones, strict=True):
        if (gains := entry.pid) is None:
            raise InputError("There are no PID gains. Run `thermedge commission` or `fit`.")
        scaled = PidGains(share * gains.kp, share**2 * gains.ki, share * gains.kd, gains.filter_s)
        laws.append(Pid(zone, scaled, manifest.period_s))
    return laws[0] if len(laws) == 1 else Independent(laws)


def _mpc(parts: Parts, linear: bool = False) -> Law:
    from edge.control.fallback import WithFallback
    from edge.control.mpc import Mpc
    from edge.model.model import Model

    mpc = Mpc(parts.zones, Model.from_bundle(parts.bundle, linear=linear))
    return WithFallback(mpc, _pid(parts, FALLBACK_CAUTION), parts.bundle.manifest.zones)


def _anarx(parts: Parts) -> Law:
    from edge.control.fallback import WithFallback
    from edge.control.inversion import Inversion
    from edge.model.model import Model

    inversion = Inversion(parts.zones, Model.from_bundle(parts.bundle), parts.reference)
    return WithFallback(inversion, _pid(parts, FALLBACK_CAUTION), parts.bundle.manifest.zones)


def _ensemble_pid(parts: Parts) -> Law:
    from edge.control.scheduled_pid import ScheduledPid
    from edge.model.ensemble import Ensemble

    return ScheduledPid(parts.zones[0], Ensemble.from_bundle(parts.bundle))


def _symbolic(parts: Parts) -> Law:
    from edge.control.symbolic import SymbolicController, SymbolicLaw

    return SymbolicLaw(parts.zones[0], SymbolicController(parts.bundle))


LAWS: dict[str, Callable[[Parts], Law]] = {
    "mpc": _mpc,
    "ensemble-pid": _ensemble_pid,
    "pid": _pid,
    "linear-mpc": partial(_mpc, linear=True),
    "anarx": _anarx,
    "symbolic": _symbolic,
}


def laws_of(bundle: Bundle | None) -> tuple[str, ...]:
    """The laws that a bundle has all it takes for, the best first."""
    if bundle is None:
        return ()
    manifest = bundle.manifest
    able = {
        "mpc": manifest.model,
        "ensemble-pid": ENSEMBLE_FILES[0] in bundle.files,
        "pid": all(zone.pid for zone in manifest.zones),
        "linear-mpc": manifest.linear_model,
        "anarx": manifest.model,
        "symbolic": manifest.symbols,
    }
    return tuple(name for name in LAWS if able[name])


def build_law(
    name: str, zones: Sequence[Zone], bundle: Bundle | None, reference: ReferenceModel | None = None
) -> Law:
    """`name` is one of `LAWS`, or `file.py:Name`, which is called as Name(zones, bundle)."""
    if ":" in name:
        return build_plugin(name, zones, bundle)
    if name not in LAWS:
        raise InputError(f"There is no law {name!r}. Use {', '.join(LAWS)} or file.py:Name.")
    if bundle is None:
        raise InputError(f"The law {name!r} needs a bundle. Run `thermedge commission` or `tune`.")
    return LAWS[name](Parts(zones, bundle, reference or ReferenceModel()))
