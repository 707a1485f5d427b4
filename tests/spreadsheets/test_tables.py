"""Tables as people save them, and as they get them back."""

import csv
import io
import re
import struct
import tracemalloc
import zipfile
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trialcast import InputError, Proposal
from trialcast.spreadsheets.reading import Layout, read_table
from trialcast.spreadsheets.writing import writing_table
from trialcast.spreadsheets.xlsx_reader import MAX_UNPACKED_BYTES

HEADER = ["id", "population", "intervention", "comparator", "outcome"]
GRID = [
    HEADER,
    ["1", "adults; over 60", "aspirin, 75 µg", "placebo", 'pain, 4" scale'],
    ["2", "", "statin\ndaily", "usual care", "mortality"],
]
PROPOSALS = [Proposal(**dict(zip(HEADER[1:], row[1:], strict=True))) for row in GRID[1:]]
FIELDS = "intervention,comparator,outcome"


def text_of(grid, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(grid)
    return text.getvalue()


def workbook_of(merged=(), hidden=(), **sheets):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for title, grid in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in grid:
            sheet.append([cell if cell != "" else None for cell in row])
        for cells in merged:
            sheet.merge_cells(cells)
    workbook.save(content)
    return content.getvalue()


def with_sheet_changed(content, change):
    changed = io.BytesIO()
    old = zipfile.ZipFile(io.BytesIO(content))
    with zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for name in sorted(old.namelist(), key=lambda name: "worksheets" in name):
            new.writestr(name, change(old.read(name)) if "worksheets" in name else old.read(name))
    return changed.getvalue()


def read(content, name="trials.csv", **layout):
    content = content.encode() if isinstance(content, str) else content
    return list(read_table(content, name, Layout(**layout)))


def written(records, name):
    file = io.BytesIO()
    with writing_table(file, name) as write:
        for record in records:
            write(record)
    return file.getvalue()


SAVED = {
    "plain": text_of(GRID),
    "byte-order mark": text_of(GRID).encode("utf-8-sig"),
    "unicode text": text_of(GRID, delimiter="\t").encode("utf-16"),
    "big-endian": f"\ufeff{text_of(GRID)}".encode("utf-16-be"),
    "semicolons": "sep=;\n" + text_of(GRID, delimiter=";"),
    "old mac": text_of(GRID, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "title": "Plans, by outcome, for 2027\n\n" + text_of(GRID, delimiter=";"),
    "blank rows": text_of([[], HEADER, [""] * 5, GRID[1], [" "], GRID[2], [""] * 9]),
    "spaces": text_of(GRID, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "separator after each row": text_of([HEADER, *([*row, ""] for row in GRID[1:])]),
    "joined": text_of(GRID[:2]) + "\ufeff" + text_of(GRID[::2]),
    "letter case": text_of([[f"{name.upper()} " for name in HEADER], *GRID[1:]]),
    "usual headings": text_of(
        [["Nr", "Participants", "Treatment arm", "Control", "Primary_endpoint(s)"], *GRID[1:]]
    ),
    "workbook": workbook_of(Trials=GRID),
    "notes first": workbook_of(Notes=[["outcome", "means the primary one"]], Trials=GRID),
    "hidden copy": workbook_of(Old=GRID[:2], Trials=GRID, hidden=["Old"]),
    "offset": workbook_of(Trials=[["Plans"], [], *(["", *row] for row in GRID)]),
    "wrong size declared": with_sheet_changed(
        workbook_of(Trials=GRID), lambda xml: xml.replace(b'"A1:E3"', b'"A1:A1"')
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_proposals(way):
    assert [row.proposal() for row in read(SAVED[way], "trials.txt")] == PROPOSALS


@pytest.mark.parametrize(
    ("content", "message", "settled"),
    [
        (text_of(GRID).encode("cp1252"), "line 2 .*--encoding", {"encoding": "windows-1252"}),
        (workbook_of(A=GRID[:2], B=GRID), '"A", "B" .*--sheet', {"sheet": "b"}),
        (
            text_of(GRID).replace("comparator", "Arm 2"),
            'no comparator column .*"Arm 2".*--column',
            {"columns": {"comparator": "arm 2"}},
        ),
        (
            text_of(GRID).replace("id,", "Drug,").replace("intervention", "Treatment"),
            '"Drug", "Treatment" could each be the intervention',
            {"columns": {"intervention": "Treatment"}},
        ),
        (
            text_of(GRID).replace("id,", "outcome,"),
            'several columns named "outcome"',
            {"columns": {"outcome": "outcome (2)"}},
        ),
    ],
    ids=["windows", "sheets", "unknown heading", "two headings", "repeated heading"],
)
def test_a_doubtful_file_names_the_option_that_settles_it(content, message, settled):
    with pytest.raises(InputError, match=f"^trials.csv: .*{message}"):
        read(content)
    assert [row.proposal() for row in read(content, **settled)] == PROPOSALS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_every_form_of_unicode_is_read_without_an_option(encoding):
    assert [row.proposal() for row in read(text_of(GRID).encode(encoding))] == PROPOSALS


@pytest.mark.parametrize(
    ("content", "layout", "message"),
    [
        (b"", {}, "has no rows"),
        (FIELDS, {}, "has no rows"),
        (workbook_of(Empty=[]), {}, "has no rows"),
        (workbook_of(Trials=GRID)[:-50], {}, "is damaged"),
        (with_sheet_changed(workbook_of(A=GRID), lambda xml: xml[:-300]), {}, "is damaged"),
        (workbook_of(Trials=GRID), {"sheet": "Plans"}, 'the sheets are "Trials"'),
        (text_of(GRID), {"sheet": "Plans"}, "leave out --sheet"),
        (text_of(GRID), {"encoding": "zip"}, "no text encoding"),
        (text_of(GRID).encode("utf-16")[:-1], {}, "is cut off"),
        (text_of(GRID), {"columns": {"background": "Why"}}, '--column names "Why"'),
        (f"{FIELDS}\n{'x' * 1_000_001}", {}, "line 2 is longer than"),
        (f"{FIELDS}\n{'x,' * 1_001}", {}, "more than 1,000 columns"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(content, layout, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(content, **layout)


def test_a_column_that_is_not_a_field_never_reaches_the_model():
    content = f"{FIELDS},Treatment,Budget,Rationale\na,b,c,other,120,cheap"
    [row] = read(content, columns={"background": ""})
    assert row.proposal() == Proposal(intervention="a", comparator="b", outcome="c")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('"open,b,c', "never closes"),
        ('a,b,"open', "never closes"),
        ("a, 5 mg,b,c", "has 4 cells"),
        ("a, 5 mg,b,", "has 4 cells"),
        ("a,#N/A,c", "comparator holds the spreadsheet error #N/A"),
        ("a,b", "outcome is empty"),
    ],
)
@pytest.mark.parametrize("later", ["d,e,f", '"d, 1 mg",e,f', 'd,e 5",f'])
def test_a_bad_row_is_named_and_costs_no_other(bad, cause, later):
    first, broken, *rest = read(f"{FIELDS}\nx,y,z\n{bad}\ng,h,i\n{later}\n")
    assert [row.proposal().outcome for row in (first, *rest)] == ["z", "i", "f"]
    assert broken.place == "line 3"
    assert ",".join(broken.columns.values()).rstrip(",") == bad.rstrip(",")
    with pytest.raises(InputError, match=cause):
        broken.proposal()


def test_repeated_and_unnamed_columns_are_kept():
    rows = read(f"note,,{FIELDS},note\n1,,a,b,c,2\n3,aside,a,b,c,4")
    lines = written((row.beside({"result": "lower"}) for row in rows), "out.csv").decode().split()
    assert " ".join(lines) == (
        f"note,column 2,{FIELDS},note (2),result 1,,a,b,c,2,lower 3,aside,a,b,c,4,lower"
    )


def test_a_merged_cell_counts_in_each_of_its_rows():
    grid = [
        HEADER,
        ["1", "adults", "aspirin", "placebo", "pain"],
        ["2", "", "", "", "rash"],
        GRID[2],
    ]
    _, second, third = read(workbook_of(Trials=grid, merged=["B2:B3", "C2:C3", "D2:D3"]))
    assert list(second.columns.values()) == ["2", "adults", "aspirin", "placebo", "rash"]
    assert third.proposal() == PROPOSALS[1]


def test_a_workbooks_numbers_dates_and_formulas_keep_their_meaning():
    day = datetime(2027, 3, 1)
    content = workbook_of(
        A=[[*HEADER[2:], "n", "due", "sum", "new"], ["a", 0, "c", 1.5, day, "=2+3", "=A2"]]
    )
    computed = with_sheet_changed(
        content, lambda xml: re.sub(rb"3</f><v ?/?>(</v>)?", b"3</f><v>5</v>", xml)
    )
    [row] = read(computed)
    assert row.proposal().comparator == "0"
    assert list(row.columns.values())[3:] == [1.5, "2027-03-01", 5, "=A2"]
    _, cells = openpyxl.load_workbook(io.BytesIO(written([row.columns], "a.xlsx"))).active.values
    assert cells == ("a", 0, "c", 1.5, day, 5, "=A2")


def test_a_workbook_that_unpacks_past_the_limit_is_refused_before_it_is_unpacked():
    bomb = with_sheet_changed(workbook_of(A=GRID), lambda xml: xml + b" " * MAX_UNPACKED_BYTES)
    size_at = bomb.rindex(b"PK\x01\x02") + 24
    lying = bomb[:size_at] + struct.pack("<I", 1_000) + bomb[size_at + 4 :]
    tracemalloc.start()
    try:
        for content, message in ((bomb, "unpacks to more than the limit"), (lying, "is damaged")):
            with pytest.raises(InputError, match=message):
                read(content)
        assert tracemalloc.get_traced_memory()[1] < MAX_UNPACKED_BYTES / 4
    finally:
        tracemalloc.stop()


def test_a_workbooks_entities_are_not_expanded():
    declared = b'<!DOCTYPE worksheet [<!ENTITY a "aaaa">]><worksheet'
    with pytest.raises(InputError, match="EntitiesForbidden"):
        read(with_sheet_changed(workbook_of(A=GRID), lambda x: x.replace(b"<worksheet", declared)))


FORMULAS = ["=1+1", " =A1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=A1"]


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.TSV", "\t")])
def test_a_formula_is_written_as_text_and_a_number_as_it_was(name, separator):
    content = written(({"=head": text} for text in [*FORMULAS, "-1.5"]), name).decode()
    cells = [cell for [cell] in csv.reader(io.StringIO(content), delimiter=separator)]
    assert cells == ["'=head", *(f"'{text}" for text in FORMULAS), "-1.5"]


def test_a_written_workbook_holds_no_formula():
    content = written(({"=head": text} for text in FORMULAS), "out.xlsx")
    cells = [cell for [cell] in openpyxl.load_workbook(io.BytesIO(content)).active.iter_rows()]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (text, "s") for text in ["=head", *FORMULAS]
    ]


def test_warnings_and_citations_are_lines_in_a_cell():
    cited = {"pmid": "11", "sentence": "Less pain at 5 µg.", "direction": "lower", "year": 2019}
    content = written([{"warnings": ("One.", "Two."), "evidence": [cited]}], "out.csv")
    assert content.decode() == (
        '\ufeffwarnings,evidence\r\n"One.\nTwo.",PMID 11 (lower): Less pain at 5 µg.\r\n'
    )


def test_a_cell_too_long_for_excel_is_refused_rather_than_cut():
    with pytest.raises(InputError, match="write CSV or JSON Lines"):
        written([{"note": "x" * 32_768}], "out.xlsx")


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx", "a.jsonl"])
@settings(max_examples=20)
@given(notes=st.lists(st.text("a,;\t\"'\r\n\\ é\x1b=", max_size=12), min_size=1, max_size=4))
def test_what_is_written_reads_back_unchanged(name, notes):
    records = [{"note": f"n{note}", **dict.fromkeys(HEADER[2:], "x")} for note in notes]
    assert [row.columns for row in read(written(records, name), name)] == records


@settings(max_examples=100)
@given(noise=st.text('a,"; \t\0', max_size=20))
def test_no_line_of_noise_costs_another_row(noise):
    rows = read(f"{FIELDS}\nx,y,first\n{noise}\nx,y,last\n")
    assert (rows[0].proposal().outcome, rows[-1].proposal().outcome) == ("first", "last")


@pytest.mark.parametrize("name", ["out.xlsx", "out.csv"])
def test_more_columns_than_a_spreadsheet_has_are_refused(name):
    with pytest.raises(InputError, match="more than 16,384 columns"):
        written([dict.fromkeys(map(str, range(20_000)), 1)], name)


def test_a_formula_after_a_long_run_of_spaces_is_written_as_text():
    text = " " * 900_000 + "=A1"
    assert written([{"note": text}], "out.csv").decode() == f"note\r\n'{text}\r\n"


@pytest.mark.parametrize("text", ["_x000D_", "_x005F_x0041_", "_x0041\x01"])
def test_text_that_looks_like_a_workbooks_escape_reads_back_unchanged(text):
    [row] = read(written([dict.fromkeys(FIELDS.split(","), text)], "out.xlsx"))
    assert row.get("outcome") == text


def test_a_joined_file_that_was_marked_twice_keeps_its_first_cell():
    text = 'intervention,comparator,outcome\n\ufeff\ufeff"aspirin, daily",placebo,pain\n'
    (row,) = read_table(text.encode(), "joined.csv")
    assert row.proposal().intervention == "aspirin, daily"
