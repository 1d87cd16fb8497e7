import logging
import sys
from collections.abc import Iterator

import click

from edge.cli.numbers import SECONDS
from edge.cli.report import echo_json, json_option
from edge.cli.target import Target, on_a_rig
from edge.errors import InputError
from edge.service.findings import Finding
from edge.service.inspection import inspect

_COLOURS = {"ok": "green", "warning": "yellow", "error": "red"}


@click.command()
@on_a_rig
@click.option("--listen", type=SECONDS, default=180, metavar="TIME", help="For wireless nodes.")
@click.option("--test-alert", is_flag=True, help="Send a test to each URL of [alerts].")
@json_option
def command(target: Target, listen: float, test_alert: bool, as_json: bool) -> None:
    """Check the rig file, wiring, permissions and broker. It exits 2 if anything is an error."""
    logging.disable(logging.WARNING)  # the findings say it better
    findings = []
    for finding in _findings(target, listen, test_alert):
        findings.append(finding)
        if not as_json:
            click.secho(f"{finding.level:8}", fg=_COLOURS[finding.level], nl=False)
            click.echo(f"{finding.subject}: {finding.what} {finding.mend}".rstrip())
            for line in finding.lines:
                click.echo(f"{'':10}{line}")
    if as_json:
        echo_json(findings)
    sys.exit(2 if any(finding.level == "error" for finding in findings) else 0)


def _findings(target: Target, listen_s: float, test_alert: bool) -> Iterator[Finding]:
    rig = target.rig()
    if test_alert and not rig.alerts:
        raise InputError("There is nobody to alert. Add [alerts], with a urls_file.")
    yield from inspect(rig, target.paths, target.board(), listen_s)
    if rig.alerts:
        from edge.service.herald import inspect_alerts

        yield from inspect_alerts(rig.alerts, rig.name, send=test_alert)
