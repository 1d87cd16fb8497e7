"""Join what the service has to tell, and what its snapshots show, to those who should hear it."""

from collections.abc import Iterable, Iterator
from datetime import tzinfo
from pathlib import Path

from edge.alerts.outbox import Outbox
from edge.alerts.recipients import read_recipients
from edge.config.alerts import Alerts
from edge.errors import InputError
from edge.messages import Alert, Snapshot
from edge.service.findings import Finding
from edge.service.vigil import Vigil


class Herald:
    """URLs that cannot be used are a warning: a house must not go cold for want of alerts."""

    def __init__(self, table: Alerts, title: str, zone: tzinfo | None, path: Path) -> None:
        self._problem, recipients = None, []
        try:
            recipients = read_recipients(table.urls_file)
        except InputError as error:
            self._problem = f"No alerts are sent: {error} Then restart the service."
        self._outbox, self._vigil = Outbox(recipients, title, zone, path), Vigil(table)

    @property
    def warning(self) -> str | None:
        return self._problem or self._outbox.warning

    def tell(self, news: Iterable[Alert], snapshot: Snapshot) -> None:
        for alert in (*news, *self._vigil.update(snapshot)):
            self._outbox.post(alert)

    def close(self) -> None:
        self._outbox.close()


def inspect_alerts(table: Alerts, title: str, send: bool) -> Iterator[Finding]:
    try:
        recipients = read_recipients(table.urls_file)
    except InputError as error:
        yield Finding("error", "alerts", str(error))
        return
    for recipient in recipients:
        if not send:
            yield Finding("ok", "alerts", f"They go to {recipient.name}.", "--test-alert tries it.")
        elif recipient.send(title, "This is a test. Alerts will reach you here."):
            yield Finding("ok", "alerts", f"A test was taken by {recipient.name}.")
        else:
            what = f"A test was not taken by {recipient.name}."
            yield Finding("error", "alerts", what, "Check the network, and the URL's secret.")
