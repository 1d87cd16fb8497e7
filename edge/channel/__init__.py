"""Requests between processes on one machine: lines of JSON over loopback TCP.

The server writes its port and a secret to a file. Only those who may read the file can talk to it.
"""

import json
from typing import Any

MAX_LINE_BYTES = 2**20


def as_line(message: Any) -> bytes:
    return json.dumps(message).encode() + b"\n"
