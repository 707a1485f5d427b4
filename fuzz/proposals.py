"""What a forecast is asked with: files that come back, designs, arms to pair, advisers' replies."""

import io
import json
import math
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from fuzz.mutation import damaged, text
from fuzz.tables import delimited_file, workbook_file
from tests.support import studies
from trialcast.adviser.wording import MAX_REASON, opinion_in, plain
from trialcast.api.studies import questions_of
from trialcast.domain.proposals import Proposal
from trialcast.errors import InputError
from trialcast.sources.registry.studies import parse_study
from trialcast.spreadsheets.answers import Answerer
from trialcast.spreadsheets.csv_writer import inert
from trialcast.spreadsheets.design import DESIGN_FIELDS, read_design
from trialcast.spreadsheets.forecasts import Asked
from trialcast.spreadsheets.header import is_blank
from trialcast.spreadsheets.reading import Row, read_table
from trialcast.spreadsheets.writing import Original, writing_answers

_MOST_ROWS = 2_000  # each is read twice and answered, within the time for one input
_DESIGN_WORDS = "n=|120|1,200|1.000|2| x | per arm|~|+|II|b|/|phase |2020|02|30|Feb| ".split("|")
_DESIGN_WORDS += "1st|primary|lower| is better|NCT|01234567|T00:00|.|-|(|)| patients".split("|")
_DRUGS = ["Zentamab", "Zentamab 10 mg", "Zentamab 20 mg", "Aspirin", "Placebo", "Usual care"]
_DRUGS += ["Placebo for zentamab", "Sham", "Aspirin + zentamab", "Exercise"]
_LABELS = ["Arm A", "Group 2", "Part 1: ", "Cohort B ", "Sequence AB", " then ", " + ", "Control"]
_LABELS += [" followed by ", "Healthy", " (open label)", "Extension ", "low dose ", "/", *_DRUGS]
_SAID = ["Randomised 2:1. ", "Non-inferiority. ", "n = 40 ", "Period 1: ", " or ", *_LABELS]
_ARM_KINDS = "EXPERIMENTAL PLACEBO_COMPARATOR ACTIVE_COMPARATOR NO_INTERVENTION OTHER".split()
_DESIGNS = "PARALLEL PARALLEL CROSSOVER FACTORIAL SEQUENTIAL SINGLE_GROUP".split()
_REPLY_WORDS = ["<think>", "</think>", "[/THINK]", "```json\n", "```", '{"', '{"a":', "[", "}"]
_REPLY_WORDS += ['"p_lower": ', "0.2", '"30%"', "\\ud800", "1e308", "true", "\x1b[2J"]


@dataclass
class _Answer:
    its_line: int


def text_given_back(chance: Random) -> None:
    _give_back(delimited_file(chance), "t.csv")


def workbook_given_back(chance: Random) -> None:
    content = workbook_file(chance)
    if answered := _give_back(content, "t.xlsx"):
        old, new = (zipfile.ZipFile(io.BytesIO(one)) for one in (content, answered))
        assert set(old.namelist()) == set(new.namelist())


def design(chance: Random) -> None:
    for name in DESIGN_FIELDS:
        cell = chance.choice((text(chance, _DESIGN_WORDS), chance.uniform(-9, 3e3), math.inf))
        try:
            value = read_design(name, cell, per_arm=chance.random() < 0.2)
        except InputError:
            continue
        Proposal(intervention="a", comparator="b", outcome="c", **{name: value})
        assert read_design(name, value) == value, (name, cell, value)


def pairing(chance: Random) -> None:
    def phrase(words: list[str], most: int) -> str:
        plainly = "".join(chance.choices(words, k=chance.randint(1, most)))
        return damaged(chance, plainly, words) if chance.random() < 0.1 else plainly

    arms = [
        studies.arm(
            phrase(_LABELS, 3),
            chance.choice(_ARM_KINDS),
            *(phrase(_DRUGS, 1) for _ in range(chance.randrange(4))),
            description=phrase(_SAID, 5),
        )
        for _ in range(chance.choices((1, 2, 3, 4, 6, 30), (9, 40, 30, 20, 9, 1))[0])
    ]
    record = studies.record(
        *arms,
        interventions=[{"name": name, "description": phrase(_SAID, 3)} for name in _DRUGS[:5]],
        summary=phrase(_SAID, 6),
        allocation=chance.choice(("RANDOMIZED", "RANDOMIZED", "NON_RANDOMIZED")),
        interventionModel=chance.choice(_DESIGNS),
    )
    enrolled = chance.choice((0, 1, 7, 200, 200, 10**9))
    record["protocolSection"]["designModule"]["enrollmentInfo"] = {"count": enrolled}
    chosen = [(text(chance, "123", 1), text(chance, "123", 1))] if chance.random() < 0.2 else []
    try:
        study = parse_study(json.dumps(record).encode(), "study")
        questions = questions_of(study, chance.random() < 0.5, chosen, {})
    except InputError:
        return
    assert questions.rows or questions.unsettled
    for row in questions.rows[:20]:
        try:
            asked = Asked.of(row)
        except InputError as error:
            if "placeholder" not in str(error):  # such as an arm that is called "null"
                raise
            continue
        assert not asked.warnings or asked.hypothesis, asked.warnings
        assert (asked.proposal.sample_size or 0) <= enrolled, row


def advisers_reply(chance: Random) -> None:
    chances = dict(zip(("p_lower", "p_no_difference", "p_higher"), (0.5, 0.25, 0.25), strict=True))
    answer = json.dumps({"reason": "It lowers it.", **chances})
    thought = f"<think>{damaged(chance, answer, _REPLY_WORDS)}</think>"
    assert opinion_in(thought + answer) == opinion_in(answer) is not None
    reply = text(chance, _REPLY_WORDS) + damaged(chance, answer, _REPLY_WORDS)
    if opinion := opinion_in(reply):
        assert min(opinion.chances) >= 0, opinion
        assert math.isclose(sum(opinion.chances), 1), opinion
        assert (reason := plain(opinion.reason)).isprintable()
        assert len(reason) <= MAX_REASON


def _give_back(content: bytes, name: str) -> bytes | None:
    """Each row keeps its cells, and has its own answer or error beside them."""
    answerer = Answerer(_Answer, _line_of, lambda lines: list(map(_Answer, lines)))
    try:
        rows = list(read_table(content, name))
        original = Original(content, name, rows[0].origin)
        if not original.is_kept_in(name) or len(rows) > _MOST_ROWS:
            return None
        original.losses(name)
        with writing_answers(file := io.BytesIO(), name, original) as write:
            for one in answerer.answers(rows):
                write(one)
    except InputError:
        return None
    again = {row.line: row for row in read_table(file.getvalue(), name)}
    if any(row.error for row in rows):
        return None  # a row's stray cells move the answers' columns to the right
    for row, back in zip(rows, again.values(), strict=True):
        assert not back.error, back
        assert back.columns["its_line"] in (row.line, str(row.line)), (row, back)
        assert _cells(back)[:-1] == _cells(row), (row, back)
    return file.getvalue()


def _cells(row: Row) -> list[object]:
    """Delimited text loses the byte order marks that start a line, and its formulas are inert."""
    cells = list(row.columns.values())
    if not row.in_workbook:
        cells = [inert(str(cell).lstrip("\ufeff")) for cell in cells]
    return [cell for cell in cells if not is_blank(cell)]


def _line_of(row: Row) -> int:
    with suppress(InputError):
        Asked.of(row)
    return row.line


TARGETS = (text_given_back, text_given_back, workbook_given_back, design, pairing, advisers_reply)
