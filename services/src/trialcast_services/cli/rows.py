"""Rows of the user's own, read from JSON Lines and written back with answers beside them."""

import itertools
import json
import math
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from trialcast.domain.proposals import MAX_CHARACTERS, REQUIRED_FIELDS, Proposal
from trialcast.errors import InputError
from trialcast.stores.blobs import replacing
from trialcast_services.cli.output import json_line, print_json

MAX_LINE_CHARACTERS = 1_000_000
STANDARD_STREAM = Path("-")

# So many bad lines at the start mean a file of another kind.
_LINES_TO_JUDGE = 20
_SPREADSHEETS = (".csv", ".tsv", ".xls", ".xlsx")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    columns: Mapping[str, object] = field(default_factory=dict)
    error: str = ""  # why the line could not be read

    def get(self, name: str) -> object:
        """Other letter case is accepted, or a "Background" would be left out in silence."""
        relaxed = {key.strip().lower(): value for key, value in self.columns.items()}
        return self.columns.get(name, relaxed.get(name.strip().lower()))

    def proposal(self) -> Proposal:
        if self.error:
            raise InputError(self.error)
        texts = {name: text for name in MAX_CHARACTERS if (text := self.get(name)) is not None}
        for name in REQUIRED_FIELDS:
            if name not in texts:
                raise InputError(f"{name} is missing")
        return Proposal(**texts)  # type: ignore[arg-type]  # it refuses what is not text

    def beside(self, answer: Mapping[str, object]) -> dict[str, object]:
        """A column named like one of the answer's is kept, as `input_NAME`."""
        kept = {}
        for name, value in self.columns.items():
            if name in answer:
                while name in answer or name in self.columns:
                    name = f"input_{name}"
            kept[name] = value
        return {**kept, **answer}


def source_name(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


@contextmanager
def reading_rows(path: Path) -> Iterator[Iterator[Row]]:
    _refuse_a_spreadsheet(path)
    with ExitStack() as stack:
        try:
            source = sys.stdin.fileno() if path == STANDARD_STREAM else path
            file = stack.enter_context(
                open(source, encoding="utf-8-sig", errors="surrogateescape")  # noqa: PTH123
            )
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        rows = _rows(file)
        first = []
        for row in itertools.islice(rows, _LINES_TO_JUDGE):
            first.append(row)
            if not row.error:
                break
        if not first:
            raise InputError(f"{source_name(path)} has no rows")
        if first[-1].error:
            raise InputError(
                f"{source_name(path)} is not JSON Lines, one object on each line: "
                f"line {first[0].line} is {first[0].error}"
            )
        yield itertools.chain(first, rows)


@contextmanager
def writing_rows(path: Path) -> Iterator[Callable[[Mapping[str, object]], object]]:
    """A file appears whole when the block ends well, and is otherwise left as it was."""
    if path == STANDARD_STREAM:
        yield print_json
        return
    _refuse_a_spreadsheet(path)
    with ExitStack() as stack:
        try:
            # A pipe or a device cannot be replaced.
            direct = path.exists() and not path.is_file()
            target = path if direct else stack.enter_context(replacing(path.resolve()))
            file = stack.enter_context(target.open("w", encoding="utf-8"))
            if path.is_file():
                shutil.copymode(path, target)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        yield lambda record: file.write(json_line(record))


def _refuse_a_spreadsheet(path: Path) -> None:
    if path.suffix.lower() in _SPREADSHEETS:
        raise InputError(f"{path} names a spreadsheet, and only JSON Lines is supported")


def _rows(file: TextIO) -> Iterator[Row]:
    for number in itertools.count(1):
        line = file.readline(MAX_LINE_CHARACTERS + 1)
        if not line:
            return
        if len(line.rstrip("\n")) > MAX_LINE_CHARACTERS:
            yield Row(number, error=f"longer than {MAX_LINE_CHARACTERS:,} characters")
            while line and not line.endswith("\n"):
                line = file.readline(MAX_LINE_CHARACTERS)
        elif line.strip():
            yield _parse(number, line)


def _parse(number: int, line: str) -> Row:
    try:
        line.encode()  # fails on the bytes that could not be decoded
        columns = json.loads(
            line.removeprefix("\ufeff"),  # files that were joined each bring their own mark
            object_pairs_hook=_without_repeats,
            parse_float=_finite,
            parse_constant=lambda _: None,  # Python writes a missing value as NaN
        )
    except UnicodeError:
        return Row(number, error="not UTF-8 text")
    except json.JSONDecodeError as error:
        return Row(number, error=f"not valid JSON ({error.msg}: character {error.pos + 1})")
    except (ValueError, RecursionError) as error:
        return Row(number, error=f"not usable JSON ({error})")
    if not isinstance(columns, dict):
        return Row(number, error="not a JSON object")
    return Row(number, columns)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    columns: dict[str, object] = {}
    for name, value in pairs:
        if name in columns:
            raise ValueError(f"{name} appears twice")
        columns[name] = value
    return columns


def _finite(text: str) -> float:
    if math.isinf(number := float(text)):
        raise ValueError("a number is too large")
    return number
