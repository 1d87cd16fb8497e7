"""The `thermedge` command. Each subcommand is `command` in the module of its name."""

import importlib
import logging
from typing import Any

import click

from edge.errors import InputError

# Kept here, so that --help imports none of the commands.
SUMMARIES = {
    "demo": "Watch a simulated rig under neural MPC.",
    "init": "Write a commented rig file.",
    "check": "Check the rig file, wiring, permissions and broker.",
    "commission": "Learn and tune a rig, and install the result.",
    "run": "Run the control service.",
    "status": "Show what the service is doing.",
    "set": "Change the setpoint, mode, law, program or drive.",
    "reload": "Take edited programs, schedules and tariff without stopping.",
    "off": "Force every output off.",
    "reset": "Clear a fault.",
    "experiment": "Run a step, a PRBS or several laws on the rig.",
    "dashboard": "Serve the web page.",
    "export": "Write the history as CSV.",
    "fit": "Learn a bundle from logs.",
    "tune": "Build the gain ensemble for a TEC or a bundle.",
    "simulate": "Run a rig on a virtual clock.",
    "compare": "Set control laws side by side.",
    "ablate": "Score the MPC with one choice changed at a time.",
    "board": "Run a simulated board as its own process.",
    "profile": "Time each stage of a tick on this machine.",
}


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """Imports only the command that runs, and turns bad input into one message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUMMARIES:
            return None
        return importlib.import_module(f"edge.cli.{cmd_name}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(SUMMARIES.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput(str(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise BadInput(f"{error.filename}: {error.strerror}.") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="thermedge")
def main() -> None:
    """Hold a heater, a room or a Peltier block at a temperature."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("edge").setLevel(logging.INFO)
