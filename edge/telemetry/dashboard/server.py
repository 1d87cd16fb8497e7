"""Serve the dashboard from background threads."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from cheroot import wsgi

from edge.errors import InputError
from edge.telemetry.dashboard.fleet import Fleet
from edge.telemetry.dashboard.series import Series
from edge.telemetry.dashboard.web import LOOPBACK, Pranks, make_app
from edge.telemetry.settings import MqttSettings

FLUSH_S = 120.0
SHORTEST_SECRET = 12

log = logging.getLogger(__name__)


@contextmanager
def serve_dashboard(
    settings: MqttSettings,
    address: tuple[str, int],
    store: str = ":memory:",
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
    with ExitStack() as stack:
        series = stack.enter_context(closing(Series(store)))
        fleet = stack.enter_context(closing(Fleet(settings, series)))
        server = wsgi.Server(address, make_app(fleet, secret, pranks or {}), shutdown_timeout=1)
        try:
            server.prepare()
        except OSError as error:
            raise InputError(
                f"Cannot listen on {host}:{port} ({error}). Give another --port."
            ) from None
        stack.callback(server.stop)
        stack.callback((ended := threading.Event()).set)
        threading.Thread(target=server.serve, daemon=True).start()
        threading.Thread(target=_keep_flushing, args=(series, ended), daemon=True).start()
        yield f"http://{f'[{host}]' if ':' in host else host}:{server.bind_addr[1]}/"


def _keep_flushing(series: Series, ended: threading.Event) -> None:
    while not ended.wait(FLUSH_S):
        try:
            series.flush()
        except sqlite3.Error as error:
            log.warning("The dashboard's history cannot be written: %s.", error)
