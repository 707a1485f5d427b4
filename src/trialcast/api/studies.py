"""Registered studies as a user asks for them: one or a list, with their own choice of arms."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from trialcast.errors import InputError
from trialcast.sources.registry.questions import StudyQuestions, study_questions
from trialcast.sources.registry.studies import Study
from trialcast.spreadsheets.answers import Answered
from trialcast.spreadsheets.design import nct_numbers
from trialcast.spreadsheets.forecasts import Asked, ForecastRow, Predict, Save, forecasting
from trialcast.spreadsheets.reading import ZIP, Layout, Row, read_table


def questions_of(
    study: Study, secondary: bool, pairs: Sequence[Sequence[str]], design: Mapping[str, object]
) -> StudyQuestions:
    """Each pair is an intervention and its comparator, by label or by number from 1.

    `design` overrules the record's.
    """
    questions = study_questions(study, secondary=secondary)
    arms = questions.arms
    if chosen := list(dict.fromkeys((_arm(one, arms), _arm(other, arms)) for one, other in pairs)):
        if any(one == other for one, other in chosen):
            raise InputError("a pair needs two different arms")
        questions = replace(study_questions(study, secondary=secondary, pairs=chosen), unsettled="")
    if "sample_size" in design:
        warnings = [one for one in questions.warnings if one != questions.size_note]
        questions = replace(questions, size_note="", warnings=warnings)
    rows = [replace(row, columns={**row.columns, **design}) for row in questions.rows]
    return replace(questions, rows=rows)


def study_answers(
    study: Study, questions: StudyQuestions, predict: Predict, save: Save | None
) -> Iterator[ForecastRow]:
    unsure = [f"{unsettled(questions)} These pairs are a guess."] if questions.unsettled else []
    warnings = [*unsure, *questions.warnings]
    answerer = replace(
        forecasting(predict, save),
        question=lambda row: replace(Asked.of(row, warnings), title=study.title),
    )
    return answerer.answers(questions.rows)


def failed_study(name: str, error: str, predict: Predict, save: Save | None) -> ForecastRow:
    said = error if name in error else f"{name}: {error}"
    return Answered(Row(0, {"nct_id": name}), forecasting(predict, save).kind, error=said)


def unsettled(questions: StudyQuestions) -> str:
    return f"The record does not settle which arms are compared. {questions.unsettled}"


def listed_studies(content: bytes, name: str) -> list[str]:
    """The NCT numbers in a workbook or a text file. None in JSON, which is a record itself."""
    if content.startswith(ZIP):
        rows = read_table(content, name, Layout(required=(), lenient=True))
        return nct_numbers(" ".join(f"{a} {b}" for row in rows for a, b in row.columns.items()))
    text = content.decode(json.detect_encoding(content), "replace")
    # Even a damaged record: the numbers in it are not a list to fetch.
    is_record = re.match(r"\s*[\[{]", text) or '"protocolSection"' in text
    return [] if is_record else nct_numbers(text)


def numbered(arms: Sequence[str]) -> str:
    return "; ".join(f"{number}. {label}" for number, label in enumerate(arms, 1))


def _arm(typed: str, arms: Sequence[str]) -> str:
    known = {str(number): label for number, label in enumerate(arms, 1)}
    known |= {label.strip().casefold(): label for label in arms} | dict(
        zip(arms, arms, strict=True)
    )
    if not (label := known.get(typed) or known.get(typed.strip().casefold())):
        raise InputError(f'the study has no arm "{typed[:60]}". Its arms are {numbered(arms)}')
    return label
