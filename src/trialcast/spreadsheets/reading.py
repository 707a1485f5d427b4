"""A user's own table: CSV, TSV, XLSX or JSON Lines, from a file or an upload."""

import io
import itertools
import json
from collections.abc import Iterator
from pathlib import PurePath
from typing import IO, Any

from trialcast.errors import InputError
from trialcast.spreadsheets.columns import Layout
from trialcast.spreadsheets.csv_reader import csv_rows
from trialcast.spreadsheets.json_reader import json_rows
from trialcast.spreadsheets.rows import MAX_LINE_CHARACTERS, Row

__all__ = ["Layout", "Row", "read_table"]

ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def read_table(
    source: bytes | io.BufferedReader, name: str, layout: Layout | None = None
) -> Iterator[Row]:
    """Every row, in order: a bad one carries its error. Rows are read as they are asked for.

    A fault of the whole file raises an `InputError` that starts with `name`.
    """
    file: io.BufferedReader[Any]
    file = io.BufferedReader(io.BytesIO(source)) if isinstance(source, bytes) else source
    try:
        rows = _rows(file, PurePath(name).suffix.lower(), layout or Layout())
        if (first := next(rows, None)) is None:
            raise InputError("has no rows")
        yield first
        yield from rows
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _rows(file: io.BufferedReader, suffix: str, layout: Layout) -> Iterator[Row]:
    start = file.peek(4)
    if start.startswith(_OLD_OFFICE):
        raise InputError("is an old Excel file or has a password: save it as XLSX without one")
    if start.startswith(ZIP):
        # Importing openpyxl takes a third of a second, which other formats need not wait for.
        from trialcast.spreadsheets.xlsx_reader import xlsx_rows

        return xlsx_rows(file if file.seekable() else io.BytesIO(file.read()), layout)
    if layout.sheet is not None:
        raise InputError("is not a workbook, so it has no sheets: leave out --sheet")
    lines = _lines(file, layout.encoding or json.detect_encoding(start))
    top = []
    for line in lines:
        top.append(line)
        if line.strip():
            break
    is_json = suffix in _JSON_SUFFIXES or "".join(top).lstrip().startswith("{")
    return (json_rows if is_json else csv_rows)(itertools.chain(top, lines), layout)


def _lines(file: IO[bytes], encoding: str) -> Iterator[str]:
    """A line past the limit is cut just past it. Bytes that do not decode become surrogates."""
    try:
        text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="")
    except (LookupError, ValueError):
        raise InputError(f'--encoding names "{encoding}", which is no text encoding') from None
    try:
        while line := text.readline(MAX_LINE_CHARACTERS + 2):
            yield line.lstrip("\ufeff")  # files that were joined each bring their own mark
            while line and not line.endswith(("\n", "\r")):
                line = text.readline(MAX_LINE_CHARACTERS)
    except UnicodeError:
        raise InputError(f"is cut off or is not {encoding} text: see --encoding") from None
    finally:
        text.close()
