"""Import a library that is installed only on request."""

import importlib
from typing import Any

from edge.errors import InputError


def import_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs {error.name}. In thermedge's folder, run `pip install '.[{extra}]'`."
        ) from None
