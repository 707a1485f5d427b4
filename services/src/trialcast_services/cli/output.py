"""What every command shares: `--json`, the two consoles, and how a failure is told."""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated

import typer
from rich.console import Console

from trialcast.errors import TrialcastError, naming_missing_extras

SOME_FAILED = 1
NOTHING_DONE = 2

JsonOption = Annotated[
    bool, typer.Option("--json", help="Print JSON Lines, and nothing else, to standard output.")
]
ServerOption = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Ask this gateway. Default: TRIALCAST_SERVER."),
]

# Users' text goes through these, so nothing in it is read as markup.
stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True)

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Outside text with its control characters spelled out, so that a terminal obeys none."""
    return _CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)


def print_json(record: Mapping[str, object]) -> None:
    """One line, flushed, so that the next program in a pipe sees it at once."""
    sys.stdout.write(json.dumps(record, allow_nan=False) + "\n")
    sys.stdout.flush()


def print_error(message: str) -> None:
    stderr.print(f"Error: {printable(message)}", style="red", soft_wrap=True)


def print_note(message: str) -> None:
    stderr.print(printable(message), soft_wrap=True)


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Ends the program with a message and status 2 on a failure that is not a bug of ours."""
    try:
        with naming_missing_extras():
            yield
    except (TrialcastError, OSError) as error:
        print_error(str(error))
        raise SystemExit(NOTHING_DONE) from None
