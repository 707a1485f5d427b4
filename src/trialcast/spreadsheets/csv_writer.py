"""A user's CSV or TSV file as it was, with more cells at the end of its rows."""

import codecs
import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from trialcast.spreadsheets.csv_reader import Dialect, Record, records_of
from trialcast.spreadsheets.rows import Origin, Row

_MARK = "\ufeff"
_MARKED = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_STARTS_A_FORMULA = re.compile(r"\s*+[=+\-@]")
_CURRENCY = r"[$¢-¥\u20a0-\u20c0]"
# A signed number with its currency or unit can call nothing, and nor can a row of dashes.
_AMOUNT = re.compile(
    rf"\s*+(-+|[+-]\s*+({_CURRENCY}|[A-Z]{{3}}\s)?[\d.,'’\s]*+([eE][+-]?\d+)?"
    rf"(%|{_CURRENCY}|(?<=[\d\s])[^\W\d_]{{1,4}}\.?)?)\s*+"
)
# Three digits after the mark may be thousands, and two marks of one kind are a date.
_DECIMAL = re.compile(
    r"\W{0,3}(?:0([.,])\d+|\d+(?:[ ,.'\xa0\u202f]\d{3})*([.,])(?:\d\d?|\d{4,}))\W*"
)


def inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(cell, str) and _STARTS_A_FORMULA.match(cell) and not _AMOUNT.fullmatch(cell):
        return f"'{cell}"
    return cell


def extend_text(
    file: IO[bytes],
    content: bytes,
    encoding: str | None,
    origin: Origin,
    added: Iterator[tuple[int, list[object]]],
) -> None:
    """`added` has the header's line and then each row's, with the cells to add."""
    marked = next((name for name in _MARKED if content.startswith(_MARK.encode(name))), None)
    encoding = marked or codecs.lookup(encoding or json.detect_encoding(content[:4])).name
    encoding = encoding.removesuffix("-sig")
    lines = [line.lstrip(_MARK) for line in io.StringIO(content.decode(encoding), newline="")]
    dialect, top = Dialect(origin.separator, origin.padded), origin.header_line - 1

    def table(width: int = 0) -> Iterator[Record]:
        return records_of(enumerate(lines[top:], top + 1), dialect, width)

    header, (_, headings) = next(table()), next(added)
    records = [*records_of(enumerate(lines[:top], 1), dialect), *table(len(header.cells))]
    width = max(len(record.cells) for record in records if record.line > top)
    decimal_mark = _decimal_mark(records, dialect)
    # Programs find an answer by its heading, so the user's own of that name gives way.
    theirs = Row(0, dict.fromkeys(header.cells))
    renamed = dict(
        zip(theirs.columns, theirs.beside(dict.fromkeys(map(str, headings))), strict=False)
    )
    line, cells = header.line, headings
    for record in records:
        own = [renamed[cell] for cell in record.cells] if record == header else record.cells
        span = slice(record.line - 1, record.line - 1 + record.lines)
        whole = "".join(lines[span])
        text = whole.rstrip("\r\n")
        ending = whole[len(text) :]
        if (safe := list(map(inert, own))) != record.cells or record.error:
            text = _joined(safe, dialect)
        if record.line == line:
            ours = [
                f"{cell:.15g}".replace(".", decimal_mark)
                if isinstance(cell, float)
                else inert(cell)
                for cell in cells
            ]
            text += _joined([""] * (1 + width - len(own)) + ours, dialect)
            line, cells = next(added, (0, []))
        lines[span] = [text + ending, *[""] * (record.lines - 1)]
    text = "".join(lines)
    # Excel reads other letters wrongly without the mark, and an ASCII file has not said how to.
    if marked or (encoding == "utf-8" and content.isascii() and not text.isascii()):
        text = _MARK + text
    file.write(text.encode(encoding, "backslashreplace"))


def _joined(cells: Iterable[object], dialect: Dialect) -> str:
    csv.writer(text := io.StringIO(), delimiter=dialect.separator).writerow(cells)
    return text.getvalue().removesuffix("\r\n")


def _decimal_mark(records: Sequence[Record], dialect: Dialect) -> str:
    """That of the file's own numbers. Without any, semicolons tell of decimal commas."""
    cells = (cell for record in records for cell in record.cells if len(cell) < 30)
    marks = Counter(found[1] or found[2] for found in map(_DECIMAL.fullmatch, cells) if found)
    return max(",." if dialect.separator == ";" else ".,", key=marks.__getitem__)
