"""Serve the dashboard from background threads."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from cheroot import wsgi

from edge.errors import InputError
from edge.telemetry.dashboard.minutes import MinuteStore
from edge.telemetry.dashboard.web import LOOPBACK, Pranks, make_app
from edge.telemetry.remote import Remote
from edge.telemetry.settings import MqttSettings

THREADS = 32
"""Many may wait for a slow rig, and off must still get through."""
SHORTEST_SECRET = 12


@contextmanager
def serve_dashboard(
    settings: MqttSettings,
    address: tuple[str, int],
    store: Path | None = None,
    secret: str | None = None,
    pranks: Pranks | None = None,
) -> Iterator[str]:
    """Yields the page's URL."""
    host, port = address
    if host not in LOOPBACK and secret is None:
        raise InputError(
            f"Listening on {host} would let others command the rigs. Give --secret-file."
        )
    if secret is not None and len(secret) < SHORTEST_SECRET:
        raise InputError(f"The secret needs at least {SHORTEST_SECRET} characters.")
    minutes = MinuteStore(store) if store else None
    with ExitStack() as stack:
        remote = stack.enter_context(closing(Remote(settings)))
        app = make_app(remote, secret, minutes, pranks or {})
        server = wsgi.Server(address, app, THREADS, shutdown_timeout=1)
        try:
            server.prepare()
        except OSError as error:
            raise InputError(
                f"Cannot listen on {host}:{port} ({error}). Give another --port."
            ) from None
        stack.callback(server.stop)
        stack.callback(remote.give_up)  # first, as the server waits for each request to end
        threading.Thread(target=server.serve, daemon=True).start()
        yield f"http://{f'[{host}]' if ':' in host else host}:{server.bind_addr[1]}/"
