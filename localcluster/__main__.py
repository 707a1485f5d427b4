"""`scripts/stack`."""

import os
import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from filelock import FileLock

from localcluster import install, tools
from localcluster.stack import Stack
from trialcast.errors import InputError
from trialcast_services.cli.output import errors_as_messages, print_note

FOLDER = Path(os.environ.get("LOCALCLUSTER_FOLDER") or Path(__file__).parents[1] / ".stack")

app = typer.Typer(
    help="The whole distributed system as local processes.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@contextmanager
def _locked_stack() -> Iterator[Stack]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with FileLock(FOLDER / "lock"):
        yield Stack(FOLDER)


@app.command()
def up(
    follow_pubmed: Annotated[
        bool,
        typer.Option(
            "--follow-pubmed",
            help="Fetch PubMed's update files hourly. Implied by TRIALCAST_PUBMED_URL.",
        ),
    ] = False,
) -> None:
    """Install and start whatever is missing."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    install_servers()
    with _locked_stack() as stack:
        print_note("Starting the servers and services")
        stack.up(follow_pubmed=follow_pubmed or bool(os.environ.get("TRIALCAST_PUBMED_URL")))
    print_note(f"The gateway is at {stack.gateway.address}; data and logs are in {stack.folder}")
    print_note('To point trialcast at it, run: eval "$(scripts/stack env)"')


@app.command()
def down() -> None:
    """Stop everything, and keep the data."""
    if FOLDER.exists():
        with _locked_stack() as stack:
            stack.down()


@app.command()
def env() -> None:
    """Print the export lines that point trialcast at the stack."""
    if not FOLDER.exists():
        raise InputError("there is no stack yet: run `scripts/stack up`")
    with _locked_stack() as stack:
        if stopped := [member.name for member in stack.members if member.process.pid is None]:
            print_note(f"Not running: {', '.join(stopped)}. `scripts/stack up` starts them.")
        for name, value in stack.settings().items():
            print(f"export {name}={shlex.quote(value)}")


@app.command("install")
def install_servers() -> None:
    """Download the servers without starting them."""
    for fetch in (install.stores, install.java, install.kafka, install.triton):
        fetch()


@app.command()
def install_tools() -> None:
    """Download the programs that check the deployment files."""
    tools.programs()
    tools.prometheus()


with errors_as_messages():
    app(prog_name="scripts/stack")
