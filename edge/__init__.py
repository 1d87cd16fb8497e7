"""thermedge: learn a thermal rig, control it, and fail off."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edge.api import load_controller, load_model

__all__ = ["load_controller", "load_model"]


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that `thermedge off` and the keeper load no NumPy."""
    if name not in __all__:
        raise AttributeError(f"module 'edge' has no attribute {name!r}")
    from edge import api

    return getattr(api, name)
