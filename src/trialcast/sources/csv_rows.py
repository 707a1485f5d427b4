"""The rows of a data set's own CSV file."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from trialcast.errors import InputError
from trialcast.sources.markup import reading

# CORD-19 has author lists past the csv module's default of 128 KiB.
MAX_FIELD_CHARACTERS = 2**22


def read_rows(path: Path, kind: str, required: Sequence[str]) -> Iterator[dict[str, str]]:
    """Raises, naming the line, on a row that a lost quote or a cut-off download has broken."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FIELD_CHARACTERS))
    with reading(path), path.open(encoding="utf-8-sig", newline="") as file:
        delimiter = max(",;\t", key=file.readline(4096).count)
        file.seek(0)
        reader = csv.reader(file, delimiter=delimiter, strict=True)
        rows = (row for row in reader if any(map(str.strip, row)))
        line = 0
        try:
            header = [name.strip().lower() for name in next(rows, [])]
            if not header:
                raise InputError("the file is empty")
            if missing := [name for name in required if name not in header]:
                raise InputError(f"is not {kind}: its first row lacks {', '.join(missing)}")
            line = reader.line_num
            for row in rows:
                if len(row) < len(header) or any(row[len(header) :]):
                    raise csv.Error(f"it has {len(row)} fields and the header has {len(header)}")
                line = reader.line_num
                yield dict(zip(header, map(str.strip, row), strict=False))
        except csv.Error as error:
            raise InputError(f"the row at line {line + 1} is broken or cut off: {error}") from None
