"""The `trialcast` command: each sibling module's `app` adds its commands."""

import io
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from trialcast_services.cli.output import errors_as_messages

# Every run imports them all, so they import heavy things inside their commands.
_MODULES = "predict serve corpus status train evaluate data models scheduler dead_letters migrate"

app = typer.Typer(
    name="trialcast",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _name in _MODULES.split():
    if find_spec(f"trialcast_services.cli.{_name}"):
        app.add_typer(import_module(f"trialcast_services.cli.{_name}").app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("trialcast"))
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Forecasts a clinical trial's result before the trial is run."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Clinical text has letters that an old terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    with errors_as_messages():
        app(prog_name="trialcast")
