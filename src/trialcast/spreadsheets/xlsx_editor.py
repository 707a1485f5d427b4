"""A user's workbook as it was, with more cells at the end of one sheet's rows.

openpyxl would rebuild it without its shapes, slicers, extensions and formulas' saved results. Here
the new cells are spliced into the sheet's markup, and every other part is copied byte for byte.
"""

import copy
import io
import re
import zipfile
from collections.abc import Collection, Iterator, Sequence
from typing import IO

from lxml import etree
from openpyxl.utils.cell import column_index_from_string, get_column_letter, range_boundaries

from trialcast.errors import InputError
from trialcast.spreadsheets.rows import Origin
from trialcast.spreadsheets.xlsx_reader import (
    BOOK,
    Workbook,
    as_input_error,
    attribute,
    hidden_columns,
)
from trialcast.spreadsheets.xlsx_writer import cell_content

_LAST_COLUMN = 2**14
_WIDTH = 18
_STYLES = "xl/styles.xml"


def _element(name: bytes) -> re.Pattern[bytes]:
    """Its groups are the prefix of its name, its attributes, and its content."""
    return re.compile(rb"<(\w+:|)%s((?:\s[^<>]*?)?)(?:/>|>(.*?)</\1%s\s*>)" % (name, name), re.S)


_DATA, _ROW, _CELL, _COLUMNS, _COLUMN = map(_element, b"sheetData row c cols col".split())
_HOLDS_SOMETHING = re.compile(rb"<(\w+:)?(f\b|is\b|v\b[^<>/]*>[^<])")


def workbook_suffix(content: bytes) -> str:
    """Excel opens neither kind under the other's."""
    with as_input_error():
        types = Workbook(io.BytesIO(content)).parts.read("[Content_Types].xml")
    if b"template.main" in types or b"template.macroEnabled.main" in types:
        raise InputError("the file is a template: save it as a workbook first")
    return "xlsm" if b"macroEnabled.main" in types else "xlsx"


def workbook_losses(content: bytes, name: str) -> list[str]:
    if not name.lower().endswith(suffix := workbook_suffix(content)):
        has = "may hold" if suffix == "xlsm" else "holds no"
        raise InputError(f"cannot write {name}: the workbook {has} macros, so choose .{suffix}")
    parts = zipfile.ZipFile(io.BytesIO(content)).namelist()
    is_signed = any(part.startswith("_xmlsignatures/") for part in parts)
    return [f"The workbook's digital signature will not be valid in {name}."] if is_signed else []


def extend_workbook(
    file: IO[bytes],
    content: bytes,
    origin: Origin,
    theirs: Collection[str],
    added: Iterator[tuple[int, list[object]]],
) -> None:
    """`added` has the header's row and then each other, with the cells to add."""
    with as_input_error():
        workbook = Workbook(io.BytesIO(content))
        part = workbook.part_of(origin.sheet)
        markup = workbook.parts.read(part)
        if not (data := _DATA.search(markup)):
            raise InputError(f'the sheet "{origin.sheet}" is not UTF-8: save it again in Excel')
        start, rows, end = markup[: data.start(3)], data[3], markup[data.end(3) :]
        header, names = next(added)
        links = re.findall(rb"<(?:\w+:)?tablePart\s[^<>]*?:id=[\"']([^\"']*)", end)
        tables = [workbook.linked(part, {"}id": link.decode()}) for link in links]
        headings = _headings(names, theirs, any_case=bool(tables))
        first = _first_free_column(start, rows, end, header)
        last = first + len(headings) - 1
        plain, changed = _plain_style(workbook)
        rows = _with_cells(rows, first, (header, list(headings)), added, plain)
        start = _with_columns(start, data[1], first, last)
        start = _widened(start, rb"dimension", None, last)
        # Sorting a filter or a table must move the answers with their rows.
        changed[part] = start + rows + _widened(end, rb"autoFilter", header, last)
        for table in tables:
            changed |= _wider_table(workbook, table, header, first, headings)
        if b"autoFilter" in end:
            changed |= _wider_filter_name(workbook, origin, last)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in workbook.parts.namelist():
            archive.writestr(name, changed.get(name) or workbook.parts.read(name))


def _headings(names: Sequence[object], theirs: Collection[str], *, any_case: bool) -> list[str]:
    """The user's own stay, since formulas may name them. A table's must differ in any case."""
    taken = {name.lower() if any_case else name for name in theirs}
    numbered = ([str(name), *(f"{name} ({n})" for n in range(2, len(taken) + 2))] for name in names)
    return [next(name for name in choices if name not in taken) for choices in numbered]


def _plain_style(workbook: Workbook) -> tuple[int, dict[str, bytes]]:
    """Its number, and the part that gains it if the default would show 0.25 as 0 or as a date."""
    if _STYLES not in workbook.parts.namelist():
        return 0, {}
    styles = workbook.parsed(_STYLES)
    formats = styles.findall("{*}cellXfs/{*}xf")
    if not formats or formats[0].get("numFmtId", "0") == "0":
        return 0, {}
    listed = formats[0].getparent()
    listed.append(plain := copy.deepcopy(formats[0]))
    plain.attrib.update({"numFmtId": "0", "applyNumberFormat": "1"})
    listed.set("count", str(len(formats) + 1))
    return len(formats), {_STYLES: etree.tostring(styles, encoding="UTF-8", standalone=True)}


def _rows(markup: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
    number = 0
    for row in _ROW.finditer(markup):
        number = int(attribute(row[2], b"r") or number + 1)
        yield number, row


def _cells(row: re.Match[bytes]) -> Iterator[tuple[int, re.Match[bytes]]]:
    column = 0
    for cell in _CELL.finditer(row[3] or b""):
        letters = attribute(cell[2], b"r").decode().rstrip("0123456789")
        column = column_index_from_string(letters) if letters else column + 1
        yield column, cell


def _bounds(reference: str) -> tuple[int, int, int]:
    """The top row, the last column and the bottom row."""
    _, top, right, bottom = range_boundaries(reference)
    return top or 1, right or 0, bottom or 1


def _first_free_column(start: bytes, rows: bytes, end: bytes, header: int) -> int:
    used = [0]
    for number, row in _rows(rows):
        if number >= header:
            filled = (at for at, cell in _cells(row) if _HOLDS_SOMETHING.search(cell[3] or b""))
            used.append(max(filled, default=0))
    for tag in re.findall(rb"<(?:\w+:)?mergeCell\s[^<>]*>", end):
        _, right, bottom = _bounds(attribute(tag, b"ref").decode())
        used.append(right if bottom >= header else 0)
    # An empty hidden column stays hidden, unless all to its right are hidden too.
    first, hidden = max(used) + 1, hidden_columns(start)
    beyond = [index + 2 for index in hidden if first - 1 <= index < first + 30]
    return first if first + 30 in hidden else max([first, *beyond])


def _with_cells(
    markup: bytes,
    first: int,
    header: tuple[int, list[object]],
    added: Iterator[tuple[int, list[object]]],
    plain: int,
) -> bytes:
    pieces, copied = [], 0
    line, values = header
    for number, row in _rows(markup):
        if number != line:
            continue
        cells = list(_cells(row))
        before = [cell for column, cell in cells if column < first]
        after = [cell for column, cell in cells if column >= first + len(values)]
        theirs = attribute(before[-1][2], b"s").decode() if before and line == header[0] else ""
        style = theirs or plain
        ours = "".join(
            f'<c r="{get_column_letter(column)}{number}" s="{style}"{cell_content(value)}</c>'
            for column, value in enumerate(values, first)
            if value not in (None, "")
        )
        prefix, attributes = row[1], re.sub(rb"\sspans=\S+", b"", row[2])
        pieces += [
            markup[copied : row.start()],
            b"<%srow%s>" % (prefix, attributes),
            *(cell[0] for cell in before),
            re.sub(rb"(</?)", rb"\1" + prefix, ours.encode()),
            *(cell[0] for cell in after),
            b"</%srow>" % prefix,
        ]
        copied = row.end()
        line, values = next(added, (0, []))
    if line:
        raise InputError(f"row {line} of the sheet could not be found again: write CSV instead")
    return b"".join([*pieces, markup[copied:]])


def _with_columns(start: bytes, prefix: bytes, first: int, last: int) -> bytes:
    """Ours are visible and wide enough, whatever range of columns they fall in."""
    ours = b'<%scol min="%d" max="%d" width="%d" customWidth="1"/>' % (prefix, first, last, _WIDTH)
    if not (columns := _COLUMNS.search(start)):
        at = start.rindex(b"<")
        return start[:at] + b"<%scols>%s</%scols>" % (prefix, ours, prefix) + start[at:]
    ranges = [(first, ours)]
    for column in _COLUMN.finditer(columns[3] or b""):
        low, high = (int(attribute(column[2], end)) for end in (b"min", b"max"))
        rest = re.sub(rb"\s(min|max)=\S+", b"", column[2])
        for ends in ((low, min(high, first - 1)), (max(low, last + 1), min(high, _LAST_COLUMN))):
            if ends[0] <= ends[1]:
                ranges.append((ends[0], b'<%scol min="%d" max="%d"%s/>' % (prefix, *ends, rest)))
    listed = b"<%scols>%s</%scols>" % (prefix, b"".join(tag for _, tag in sorted(ranges)), prefix)
    return start[: columns.start()] + listed + start[columns.end() :]


def _wider(reference: str, header: int | None, last: int) -> str:
    """A range that starts at the header's row, or any if that is None, out to column `last`."""
    top, right, bottom = _bounds(reference.replace("$", ""))
    if header not in (None, top) or right >= last or ":" not in reference:
        return reference
    fixed = "$" if "$" in reference else ""
    return f"{reference.partition(':')[0]}:{fixed}{get_column_letter(last)}{fixed}{bottom}"


def _widened(markup: bytes, name: bytes, header: int | None, last: int) -> bytes:
    return re.sub(
        rb"(<(?:\w+:)?%s\s[^<>]*?\bref=[\"'])([^\"']+)" % name,
        lambda found: found[1] + _wider(found[2].decode(), header, last).encode(),
        markup,
    )


def _wider_table(
    workbook: Workbook, part: str, header: int, first: int, headings: Sequence[str]
) -> dict[str, bytes]:
    table = workbook.parsed(part)
    if _bounds(table.get("ref"))[:2] != (header, first - 1) or table.get("tableType"):
        return {}
    for one in (table, *table.iterfind("{*}autoFilter")):
        one.set("ref", _wider(one.get("ref"), header, first + len(headings) - 1))
    columns = table.find("{*}tableColumns")
    for number, name in enumerate(headings, 1 + max(int(one.get("id")) for one in columns)):
        etree.SubElement(columns, columns[0].tag, id=str(number), name=name)
    columns.set("count", str(len(columns)))
    return {part: etree.tostring(table, encoding="UTF-8", standalone=True)}


def _wider_filter_name(workbook: Workbook, origin: Origin, last: int) -> dict[str, bytes]:
    book = workbook.parsed(BOOK)
    index = [sheet.get("name") for sheet in book.iterfind("{*}sheets/*")].index(origin.sheet)
    for name in book.iterfind(f".//*[@name='_xlnm._FilterDatabase'][@localSheetId='{index}']"):
        if found := re.fullmatch(r"(.*!)([$A-Z]+\d+:[$A-Z]+\d+)", name.text or ""):
            name.text = found[1] + _wider(found[2], origin.header_line, last)
            return {BOOK: etree.tostring(book, encoding="UTF-8", standalone=True)}
    return {}
