"""thermedge: learn a thermal rig, control it, and fail off."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edge.api import load_controller, load_model
    from edge.client.rig import connect

__all__ = ["connect", "load_controller", "load_model"]


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that `thermedge off` and the keeper load no NumPy."""
    if name not in __all__:
        raise AttributeError(f"module 'edge' has no attribute {name!r}")
    module = "edge.client.rig" if name == "connect" else "edge.api"
    return getattr(importlib.import_module(module), name)
