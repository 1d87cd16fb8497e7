import contextlib
import signal
import sys
import time
from pathlib import Path

import click
import msgspec

from edge.config.rig_file import load_rig
from edge.errors import InputError
from edge.telemetry.connection import read_secret
from edge.telemetry.dashboard.server import serve_dashboard
from edge.telemetry.settings import MqttSettings

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("rig", required=False, type=_FILE)
@click.option("--broker", "host", metavar="HOST", help="By default the rig file's, or localhost.")
@click.option("--broker-port", "port", type=int, metavar="PORT")
@click.option("--username", metavar="NAME", help="For the broker.")
@click.option("--password-file", metavar="FILE", help="For the broker.")
@click.option("--listen", default="127.0.0.1", show_default=True, metavar="ADDRESS")
@click.option("--port", "web_port", type=click.IntRange(0, 65535), default=8080, show_default=True)
@click.option("--secret-file", metavar="FILE", help="The page's password; needed beyond loopback.")
@click.option("--store", type=_FILE, help="What release 0.1 recorded, to offer as CSV.")
@click.option("--sim", is_flag=True, hidden=True, expose_value=False)
def command(
    rig: Path | None,
    listen: str,
    web_port: int,
    secret_file: str | None,
    store: Path | None,
    **broker: object,
) -> None:
    """Serve a web page that follows every rig on a broker. RIG gives the broker's settings."""
    settings = load_rig(rig).mqtt if rig else MqttSettings()
    if settings is None:
        raise InputError(f"{rig} has no [mqtt] table, so it publishes nothing. Add one.")
    given = {key: value for key, value in broker.items() if value is not None}
    try:
        settings = msgspec.convert(msgspec.to_builtins(settings) | given, MqttSettings)
    except msgspec.ValidationError as error:
        raise InputError(f"{error}.") from None
    store = store or Path(click.get_app_dir("thermedge")) / "dashboard.sqlite"
    secret = None if secret_file is None else read_secret(secret_file)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with serve_dashboard(settings, (listen, web_port), store, secret) as url:
        click.echo(f"The dashboard is at {url}")
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                time.sleep(3600)
