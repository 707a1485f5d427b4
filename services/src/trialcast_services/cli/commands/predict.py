"""`trialcast predict`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trialcast.domain.proposals import REQUIRED_FIELDS, Forecast, Proposal
from trialcast.errors import InputError, TrialcastError
from trialcast.spreadsheets.design import nct_numbers, typed_fields
from trialcast.spreadsheets.forecasts import (
    ForecastRow,
    NumberedForecast,
    Predict,
    Save,
    forecasting,
    saving_in,
)
from trialcast.spreadsheets.reading import Row
from trialcast_services.cli import rows
from trialcast_services.cli.commands.ledger import opening_ledger
from trialcast_services.cli.garbage import collect_seldom
from trialcast_services.cli.output import JsonOption, ServerOption, print_error, print_note
from trialcast_services.cli.rows import STANDARD_STREAM
from trialcast_services.cli.views import forecasts as forecast_view
from trialcast_services.presentation.report import report_html
from trialcast_services.presentation.words import count

if TYPE_CHECKING:
    from trialcast import Client

app = typer.Typer()


def _option(*names: str, metavar: str = "TEXT", help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


@dataclass
class _Predictor:
    client: "Client"
    model: str
    version: str | None
    cite: bool
    adviser: bool
    unadvised: int = 0

    def __call__(self, proposals: Sequence[Proposal]) -> list[Forecast]:
        forecasts = self.client.predict_many(
            proposals,
            model=self.model,
            model_version=self.version,
            cite=self.cite,
            adviser=self.adviser,
        )
        # A promotion in the middle of a file must not change who answers.
        self.version = forecasts[0].model_version
        self.unadvised += sum(self.adviser and not one.adviser for one in forecasts)
        return forecasts


@app.command()
def predict(
    intervention: Annotated[str | None, _option(help="The treatment under test.")] = None,
    comparator: Annotated[str | None, _option(help="What it is compared with.")] = None,
    outcome: Annotated[str | None, _option(help="What is measured.")] = None,
    population: Annotated[str | None, _option(help="Who takes part.")] = None,
    background: Annotated[str | None, _option(help="What is known beforehand.")] = None,
    sample_size: Annotated[
        str | None, _option(metavar="N", help="Participants in the two arms together.")
    ] = None,
    phase: Annotated[str | None, _option(metavar="P", help="1 to 4, 2/3, IIb and so on.")] = None,
    outcome_kind: Annotated[str | None, _option(metavar="K", help="primary or secondary.")] = None,
    better: Annotated[
        str | None, _option(metavar="D", help="lower or higher: the good direction.")
    ] = None,
    before: Annotated[
        str | None, _option(metavar="DATE", help="Use only results that were public by then.")
    ] = None,
    nct_id: Annotated[
        str | None, _option(metavar="ID", help="The trial's own, whose results are not pooled.")
    ] = None,
    source: rows.InputOption = None,
    column: rows.ColumnOption = None,
    sheet: rows.SheetOption = None,
    encoding: rows.EncodingOption = None,
    study: Annotated[
        list[str] | None,
        _option(
            metavar="FILE_OR_NCT_ID", help="A ClinicalTrials.gov record, or a list of numbers."
        ),
    ] = None,
    secondary: Annotated[
        bool, typer.Option("--secondary", help="Also the study's secondary outcomes.")
    ] = False,
    pair: Annotated[
        list[str] | None,
        _option(metavar="ARM:ARM", help="Which of the study's arms to compare, such as 1:3."),
    ] = None,
    target: rows.OutputOption = STANDARD_STREAM,
    report: Annotated[
        Path | None, _option(metavar="FILE", help="Also write a ranked report, as HTML.")
    ] = None,
    save: Annotated[bool, typer.Option("--save", help="Keep the forecasts in the ledger.")] = False,
    cite: Annotated[
        bool, typer.Option(help="Show the earlier trials. They are weighed either way.")
    ] = True,
    adviser: Annotated[
        bool,
        typer.Option(
            "--adviser", help="Also send each proposal to the language model that is set up."
        ),
    ] = False,
    model: Annotated[str, typer.Option(metavar="NAME", help="Which model answers.")] = "default",
    model_version: Annotated[str | None, _option(help="Pin a version.")] = None,
    server: ServerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Forecast one proposed trial, each row of a file, or registered studies.

    The design's options fill the empty cells of --input, and overrule the record of --study.
    """
    from trialcast.api.bulk import BulkClient

    collect_seldom()
    texts = _given(
        background=background,
        population=population,
        intervention=intervention,
        comparator=comparator,
        outcome=outcome,
        nct_id=nct_id,
    )
    if before is not None and not before.strip():
        raise InputError("--before is empty: give a date, or leave it out")
    design = _given(
        sample_size=sample_size,
        phase=phase,
        outcome_kind=outcome_kind,
        better=better,
        evidence_before=before,
    )
    _check_one_kind_of_input(list(texts), source, study)
    layout = rows.layout_of(source, column, sheet, encoding)
    if not study and (secondary or pair):
        raise InputError(f"--{'pair' if pair else 'secondary'} needs --study")
    inputs = [source] if source else list(map(Path, study or ()))
    for path in inputs:
        rows.refuse_to_overwrite(path, target)
    shown = not as_json and target == STANDARD_STREAM
    answers: list[ForecastRow] = []

    with ExitStack() as stack:
        report_file = report and stack.enter_context(rows.writing_report(report, [*inputs, target]))
        ledger = stack.enter_context(opening_ledger()) if save else None
        client = stack.enter_context(BulkClient(server))
        ask = _Predictor(client, model, model_version, cite, adviser)
        keep = saving_in(ledger) if ledger else None
        status = 0
        if source:
            answerer = forecasting(ask, keep, design)
            note = answers.append if report else None
            ahead = not (save or adviser)
            status = rows.answer_file(
                answerer, source, target, layout, each=note, ahead=ahead, expect=client.expect
            )
        elif study:
            studies = _Studies(ask, keep, secondary, list(map(_pair, pair or ())), design, shown)
            answers = list(studies.answers(study))
        else:
            row = Row(0, texts | design)
            row.proposal()  # a fault of the one proposal is the command's
            answers = list(forecasting(ask, keep).answers([row]))
            if shown and answers[0].question and answers[0].answer:
                forecast_view.show_forecast(answers[0].question.proposal, answers[0].answer)
        if not source and shown:
            _note_saved(answers)
            status = rows.exit_status(sum(bool(one.error) for one in answers), len(answers))
        elif not source:
            status = rows.write_answers(answers, len(answers), "the studies", target)
        if report_file:
            name = source.name if source else "registered studies" if study else "one proposal"
            report_file.write(report_html(answers, name, cite=cite))
    if ask.unadvised and (source or not shown):
        print_note(
            f"Made without the adviser: {count(ask.unadvised, 'forecast')}. See the warnings."
        )
    if report:
        print_note(f"The report is in {report}")
    raise typer.Exit(status)


def _given(**options: str | None) -> dict[str, Any]:
    return {name: one for name, one in typed_fields(options).items() if one is not None}


def _check_one_kind_of_input(given: list[str], source: object, study: object) -> None:
    files = [name for name, value in (("input", source), ("study", study)) if value]
    if len(kinds := files + given[:1]) > 1:
        raise InputError(f"give --{kinds[0]} or --{kinds[1].replace('_', '-')}, not both")
    if not files and (missing := [name for name in REQUIRED_FIELDS if name not in given]):
        raise InputError(
            f"give --{', --'.join(missing)}, a file of proposals with --input, "
            "or a registry record with --study"
        )


def _pair(typed: str) -> list[str]:
    arms = re.split(r" vs\.? " if re.search(r" vs\.? ", typed) else ":", typed)
    if len(arms) != 2:
        raise InputError(f'--pair "{typed}" must name two arms, as 1:3 or "LABEL vs LABEL"')
    return arms


@dataclass
class _Studies:
    ask: Predict
    keep: Save | None
    secondary: bool
    pairs: list[list[str]]
    design: dict[str, Any]
    shown: bool

    def answers(self, options: Sequence[str]) -> Iterator[ForecastRow]:
        """In a list, a study that fails costs only its own rows."""
        from trialcast.api import studies
        from trialcast.settings import Settings
        from trialcast.sources.registry.studies import load_study

        names = list(dict.fromkeys(name for option in options for name in _named(option)))
        if self.pairs and len(names) > 1:
            raise InputError("--pair chooses the arms of one study")
        for name in names:
            try:
                study = load_study(name, Settings.load().ctgov_url)
                questions = studies.questions_of(study, self.secondary, self.pairs, self.design)
                choose = (
                    f"Choose with --pair 1:2, the intervention first. The arms of {study.nct_id} "
                    f"are {studies.numbered(questions.arms)}"
                )
                if not questions.rows:
                    raise InputError(f"{studies.unsettled(questions)} {choose}")
            except TrialcastError as error:
                if len(names) == 1:
                    raise
                yield (failed := studies.failed_study(name, str(error), self.ask, self.keep))
                if self.shown:
                    print_error(str(failed.error))
                continue
            answers = list(studies.study_answers(study, questions, self.ask, self.keep))
            if self.shown:
                forecast_view.show_study(study, questions, answers)
            if questions.unsettled:
                print_note(choose)
            yield from answers


def _named(option: str) -> list[str]:
    from trialcast.api.studies import listed_studies
    from trialcast.sources.markup import reading
    from trialcast.sources.registry.studies import MAX_RECORD_BYTES

    if len(numbers := nct_numbers(option)) > 1 and re.match(r"(?i)\s*(NCT|http)", option):
        return numbers
    if not (path := Path(option)).is_file():
        return [option]
    with reading(path), path.open("rb") as file:
        content = file.read(MAX_RECORD_BYTES)
    return listed_studies(content, option) or [option]


def _note_saved(answers: Sequence[ForecastRow]) -> None:
    saved = (one.answer for one in answers)
    if numbers := [str(one.ledger_id) for one in saved if isinstance(one, NumberedForecast)]:
        print_note(
            f"Saved in the ledger as {', '.join(numbers)}. When the result is in, run: "
            f"trialcast ledger record {numbers[0]} --result RESULT"
        )
