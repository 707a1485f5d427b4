"""`trialcast predict`."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from trialcast.domain.labels import Direction
from trialcast.domain.proposals import REQUIRED_FIELDS, Forecast, Proposal
from trialcast.errors import InputError
from trialcast.sources.tables import Row
from trialcast.sources.tables_answers import Answerer, answer_columns
from trialcast_services.cli import rows
from trialcast_services.cli.output import JsonOption, ServerOption, printable, stdout
from trialcast_services.cli.rows import STANDARD_STREAM

if TYPE_CHECKING:
    from trialcast import Client

app = typer.Typer()

_WORDS = {
    Direction.LOWER: "lower with {intervention} than with {comparator}",
    Direction.NO_DIFFERENCE: "not significantly different between {intervention} and {comparator}",
    Direction.HIGHER: "higher with {intervention} than with {comparator}",
}

_Predict = Callable[[Sequence[Proposal]], list[Forecast]]


@app.command()
def predict(
    intervention: Annotated[str | None, typer.Option(help="The treatment under test.")] = None,
    comparator: Annotated[str | None, typer.Option(help="What it is compared with.")] = None,
    outcome: Annotated[str | None, typer.Option(help="What is measured.")] = None,
    population: Annotated[str | None, typer.Option(help="Who takes part.")] = None,
    background: Annotated[str | None, typer.Option(help="What is known beforehand.")] = None,
    source: rows.InputOption = None,
    target: rows.OutputOption = STANDARD_STREAM,
    column: rows.ColumnOption = None,
    sheet: rows.SheetOption = None,
    encoding: rows.EncodingOption = None,
    model: Annotated[str, typer.Option(metavar="NAME", help="Which model answers.")] = "default",
    model_version: Annotated[str | None, typer.Option(help="Pin a version.")] = None,
    server: ServerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Forecast the result of one proposed trial, or of each row of a file."""
    from trialcast import Client

    options = {
        "background": background,
        "population": population,
        "intervention": intervention,
        "comparator": comparator,
        "outcome": outcome,
    }
    given = {name: text for name, text in options.items() if text is not None}
    if source is not None and given:
        raise InputError(f"give --input or --{next(iter(given))}, not both")
    if source is None and (missing := [name for name in REQUIRED_FIELDS if name not in given]):
        raise InputError(f"give --{', --'.join(missing)}, or a file of proposals with --input")

    with Client(server) as client:
        ask = _with_one_version(client, model, model_version)
        if source is not None:
            answerer = Answerer(Forecast, Row.proposal, ask)
            layout = rows.layout_of(column, sheet, encoding)
            raise typer.Exit(rows.answer_file(answerer, source, target, layout))
        proposal = Proposal(**given)
        [forecast] = ask([proposal])
    if as_json or target != STANDARD_STREAM:
        with rows.writing_rows(target) as write:
            write({**given, **answer_columns(forecast)})
    else:
        _show(proposal, forecast)


def _with_one_version(client: "Client", model: str, version: str | None) -> _Predict:
    """A promotion in the middle of a file must not change who answers."""

    def ask(proposals: Sequence[Proposal]) -> list[Forecast]:
        nonlocal version
        forecasts = client.predict_many(proposals, model=model, model_version=version)
        if forecasts:
            version = forecasts[0].model_version
        return forecasts

    return ask


def _show(proposal: Proposal, forecast: Forecast) -> None:
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    comparison = _WORDS[forecast.result].format(**asdict(proposal))
    stdout.print(printable(f"Forecast: {proposal.outcome} will be {comparison}."), style="bold")
    bars = Table.grid(padding=(0, 2))
    probabilities = (forecast.p_lower, forecast.p_no_difference, forecast.p_higher)
    for direction, probability in zip(Direction, probabilities, strict=True):
        colour = "cyan" if direction == forecast.result else "grey62"
        bar = ProgressBar(1, probability, width=40, complete_style=colour, finished_style=colour)
        bars.add_row(f"  {direction.replace('_', ' ')}", f"{probability:4.0%}", bar)
    stdout.print("", bars, "")
    if dict(zip(Direction, probabilities, strict=True))[forecast.result] < max(probabilities):
        stdout.print("A close call: the model names a direction when one is nearly as likely.")
    for warning in forecast.warnings:
        stdout.print(printable(f"Warning: {warning}"), style="yellow")
    stdout.print(f"Model {forecast.model_version}. A forecast, not medical advice.", style="dim")
