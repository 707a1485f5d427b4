"""A user's own file comes back as it was, with the answers beside its rows."""

import io
import re
import zipfile
from dataclasses import dataclass

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

from trialcast import InputError
from trialcast.spreadsheets.answers import Answerer
from trialcast.spreadsheets.reading import Layout, Row, read_table
from trialcast.spreadsheets.writing import Original, writing_answers

SHEET = "xl/worksheets/sheet1.xml"
FIELDS = "intervention,comparator,outcome"


@dataclass
class Answer:
    result: str
    p: float = 0.25


def given_back(content, name, encoding=None):
    rows = list(read_table(content, name, Layout(encoding=encoding)))
    answerer = Answerer(Answer, Row.proposal, lambda asked: [Answer(one.outcome) for one in asked])
    original = Original(content, name, rows[0].origin, encoding)
    assert original.losses(name) == []
    with writing_answers(file := io.BytesIO(), name, original) as write:
        for one in answerer.answers(rows):
            write(one)
    return file.getvalue()


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-be"), ("", "cp1252")],
)
def test_text_keeps_its_encoding_line_ends_title_quotes_and_decimal_mark(mark, encoding, ending):
    lines = {
        f"{mark}Runde für 2027": "",
        "": "",
        "Drug;Control;Endpoint;Betrag": ";result;p;error",
        '"a";b;"c\nd";-1 200,50 €': ';"c\nd";0,25;',
        "e;f;g": ";;g;0,25;",
    }
    before, after = (ending.join(map("".join, some)) for some in (lines, lines.items()))
    named = encoding if encoding == "cp1252" else None
    assert given_back(before.encode(encoding), "a.csv", named) == after.encode(encoding)


def test_the_files_own_numbers_set_the_decimal_mark():
    content = b"Drug;Control;Endpoint;Cost;Day\na;b;c;1,200.50;01.02.2024\n"
    assert given_back(content, "a.csv").endswith(b";c;0.25;\n")


@pytest.mark.parametrize(
    "cell", ["-5", "+3.5%", "-$1'200.50", "-1 200 EUR", "-5 kg", "-", "+44 20 79"]
)
def test_an_amount_is_unchanged(cell):
    assert f"\n{cell},a".encode() in given_back(f"x,{FIELDS}\n{cell},a,b,c".encode(), "a.csv")


@pytest.mark.parametrize("cell", ["=1", "-A1", "+1+cmd|x", "-1+SUM(A1)", "@x", "-5 EUR!A1"])
def test_a_formula_is_text_wherever_it_is(cell):
    lines = given_back(f"{cell}\n{FIELDS},result\na,b,{cell},x".encode(), "a.csv").decode()
    assert lines == f"'{cell}\n{FIELDS},input_result,result,p,error\na,b,'{cell},x,'{cell},0.25,"


@settings(max_examples=100)
@given(noise=st.text('a,"; \t\n', max_size=20))
def test_no_noise_puts_an_answer_beside_another_row(noise):
    content = given_back(f"{FIELDS}\nx,y,first\n{noise}\nx,y,last\n".encode(), "a.csv")
    rows = [row.columns for row in read_table(content, "a.csv")]
    assert (rows[0]["result"], rows[-1]["result"]) == ("first", "last")
    assert all(row["error"] or row["result"] == row["outcome"] for row in rows)


def changed(content, changes):
    old = zipfile.ZipFile(io.BytesIO(content))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in dict.fromkeys([*old.namelist(), *changes]):
            part = old.read(name) if name in old.namelist() else b""
            new.writestr(name, changes.get(name, bytes)(part))
    return file.getvalue()


@pytest.mark.parametrize("number_format", [1, 9, 14, 49], ids=["whole", "percent", "date", "text"])
def test_an_answer_does_not_take_the_number_format_of_the_default_style(number_format):
    book = openpyxl.Workbook()
    book.active.append(FIELDS.split(","))
    book.active.append(["a", "b", "c"])
    book.save(file := io.BytesIO())

    def restyled(styles):
        return re.sub(rb'(<cellXfs[^>]*><xf numFmtId=")0', rb"\g<1>%d" % number_format, styles)

    content = given_back(changed(file.getvalue(), {"xl/styles.xml": restyled}), "a.xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert (sheet["E2"].value, sheet["E2"].number_format) == (0.25, "General")
    assert sheet["A2"].number_format == BUILTIN_FORMATS[number_format]


def committee_workbook(prepare=lambda sheet: None):
    book = openpyxl.Workbook()
    sheet, lists = book.active, book.create_sheet("Lists")
    lists.append(["placebo"])
    sheet.append(["The spring round"])
    sheet.merge_cells("A1:H1")
    sheet.append(["Drug", "Control", "Endpoint", "Cost", "result", "Reviewer"])
    sheet.append(["a", "placebo", "<c>", "=2+3", "fund", "kept back"])
    sheet.append([])
    sheet.append(["e", "TBD", "g", 7])
    sheet["F2"].font = Font(bold=True)
    sheet["A3"].comment = Comment("Check the dose", "")
    sheet["H3"].number_format = sheet["Z3"].number_format = "0.0"
    sheet.column_dimensions["F"].hidden = True
    sheet.add_data_validation(DataValidation("list", formula1="Lists!$A$1:$A$1", sqref="B3:B5"))
    chart = BarChart()
    chart.add_data(Reference(sheet, 4, 3, 4, 5))
    sheet.add_chart(chart, "A8")
    prepare(sheet)
    book.save(file := io.BytesIO())

    def as_excel_saves_it(xml):
        xml = re.sub(rb"3</f><v ?/?>(</v>)?", b"3</f><v>5</v>", xml)
        return xml.replace(b"</worksheet>", b'<extLst><ext uri="x"/></extLst></worksheet>')

    return changed(
        file.getvalue(), {SHEET: as_excel_saves_it, "customXml/a.xml": lambda _: b"<a/>"}
    )


def sheet_of(content, **options):
    return openpyxl.load_workbook(io.BytesIO(content), **options).active


def test_a_workbook_is_whole():
    content = committee_workbook()
    answered = given_back(content, "a.xlsx")
    old, new = (zipfile.ZipFile(io.BytesIO(one)) for one in (content, answered))
    assert new.namelist() == old.namelist()
    assert [name for name in old.namelist() if old.read(name) != new.read(name)] == [SHEET]
    assert (
        new.read(SHEET).partition(b"</sheetData>")[2]
        == old.read(SHEET).partition(b"</sheetData>")[2]
    )
    sheet = sheet_of(answered)
    assert [row[:6] for row in sheet.values] == [row[:6] for row in sheet_of(content).values]
    assert [row[6:8] for row in sheet.values][1:4] == [
        ("result (2)", "p"),
        ("<c>", 0.25),
        (None,) * 2,
    ]
    assert "row 5: comparator holds the placeholder" in sheet["I5"].value
    assert (sheet["G2"].font.b, sheet.column_dimensions["F"].hidden) == (True, True)
    assert (sheet["Z3"].number_format, sheet_of(answered, data_only=True)["D3"].value) == ("0.0", 5)


def test_sorting_a_filter_or_a_table_moves_the_answers_too():
    filtered = committee_workbook(lambda sheet: setattr(sheet.auto_filter, "ref", "A2:F5"))
    assert sheet_of(answered := given_back(filtered, "a.xlsx")).auto_filter.ref == "A2:I5"
    assert b"$A$2:$I$5" in zipfile.ZipFile(io.BytesIO(answered)).read("xl/workbook.xml")
    tabled = committee_workbook(lambda sheet: sheet.add_table(Table(displayName="T", ref="A2:F5")))
    sheet = sheet_of(given_back(tabled, "a.xlsx"))
    assert sheet.tables["T"].ref == sheet.tables["T"].autoFilter.ref == "A2:I5"
    assert sheet.tables["T"].column_names == [cell.value for cell in sheet[2][:9]]


@pytest.mark.parametrize(("last_hidden", "first"), [("H", "I"), ("XFD", "G")])
def test_the_answers_are_never_in_hidden_columns(last_hidden, first):
    content = committee_workbook(lambda s: s.column_dimensions.group("G", last_hidden, hidden=True))
    sheet = sheet_of(given_back(content, "a.xlsx"))
    assert (sheet[f"{first}3"].value, sheet.column_dimensions[first].hidden) == ("<c>", False)


def test_a_sheet_with_prefixes_and_no_cell_references_is_answered_too():
    def as_another_program_saves_it(xml):
        xml = re.sub(rb'(<c) r="[A-F][23]"', rb"\1", xml).replace(b"xmlns=", b"xmlns:x=", 1)
        return re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml)

    content = changed(committee_workbook(), {SHEET: as_another_program_saves_it})
    assert sheet_of(given_back(content, "a.xlsx"))["G3"].value == "<c>"


def test_what_cannot_be_kept_is_said_first():
    def with_macros(xml):
        plain = b"openxmlformats-officedocument.spreadsheetml.sheet.main"
        return xml.replace(plain, b"ms-excel.sheet.macroEnabled.main")

    changes = {"[Content_Types].xml": with_macros, "_xmlsignatures/sig1.xml": bytes}
    content = changed(committee_workbook(), changes)
    original = Original(content, "a.xlsm", next(read_table(content, "a.xlsm")).origin)
    assert "signature" in original.losses("b.xlsm")[0]
    with pytest.raises(InputError, match=r"macros, so choose \.xlsm"):
        original.losses("b.xlsx")


def test_a_file_that_is_cut_off_inside_a_quote_has_an_error_beside_its_last_row():
    content = given_back(f'{FIELDS}\nx,y,first\nx,5","pain at'.encode(), "a.csv")
    rows = [row.columns for row in read_table(content, "a.csv")]
    assert [row["result"] for row in rows] == ["first", ""]
    assert "never closes" in rows[1]["error"]


def test_the_second_header_of_joined_files_is_no_row_of_the_answered_file():
    content = given_back(f"{FIELDS}\nx,y,first\n{FIELDS}\nx,y,last\n".encode(), "a.csv")
    assert [row.columns["result"] for row in read_table(content, "a.csv")] == ["first", "last"]


def test_asking_ahead_changes_neither_the_answers_nor_their_order():
    lines = (f"a,{'b' if number % 7 else ''},outcome {number}\n" for number in range(50))
    rows = list(read_table(f"{FIELDS}\n{''.join(lines)}".encode(), "a.csv"))
    answerer = Answerer(Answer, Row.proposal, lambda asked: [Answer(one.outcome) for one in asked])
    answers = list(answerer.answers(rows, 4, ahead=True))
    assert answers == list(answerer.answers(rows))
    assert [one.answer and one.answer.result for one in answers[6:9]] == [
        *("outcome 6", None, "outcome 8")
    ]
