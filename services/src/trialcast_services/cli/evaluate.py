"""`trialcast evaluate`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trialcast.domain.labels import Direction
from trialcast.errors import InputError
from trialcast_services.cli.data import DataOption, labelled_data
from trialcast_services.cli.labelled_rows import read_labelled
from trialcast_services.cli.output import JsonOption, print_json, print_note, printable, stdout

if TYPE_CHECKING:
    from trialcast_training.evaluation.findings import Findings

app = typer.Typer()

_DISAGREEMENTS_SHOWN = 20


@app.command()
def evaluate(
    data: DataOption = None,
    source: Annotated[
        Path | None,
        typer.Option("--input", help="Your own labelled rows, in place of the validation split."),
    ] = None,
    label_column: Annotated[str, typer.Option(help="Holds each row's true result.")] = "label",
    expected_column: Annotated[
        str | None, typer.Option(help="Holds what people expected. Default: expected, if present.")
    ] = None,
    model: Annotated[str, typer.Option(metavar="NAME", help="Which model.")] = "default",
    model_version: Annotated[str | None, typer.Option(help="Default: the live version.")] = None,
    ablations: Annotated[bool, typer.Option(help="Also score with each input left out.")] = True,
    mesh: Annotated[Path | None, typer.Option(help="A MeSH tree file, for that baseline.")] = None,
    experiments: Annotated[
        bool,
        typer.Option(
            "--experiments",
            help="Also train the changed copies that the paper's other rows and curves need.",
        ),
    ] = False,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report with figures.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Score a model beside the baselines, with 95% intervals bootstrapped by article."""
    from trialcast.api.local import LocalService
    from trialcast.wiring import Backends
    from trialcast_training.evaluation.findings import Findings
    from trialcast_training.labelled import labelled_proposals

    if source and experiments:
        raise InputError("--experiments scores the validation split: leave out --input")
    if expected_column and not source:
        raise InputError("--expected-column names a column of --input")
    data_folder = labelled_data(data)
    expected: list[Direction | None] = []
    with Backends() as backends:
        registry = LocalService(backends).registry
        folder = registry.folder(model_version or registry.live(model).version)
        if source:
            rows, expected = read_labelled(source, label_column, expected_column)
            findings = Findings(folder, rows, is_validation=False)
        else:
            findings = Findings(folder, labelled_proposals(data_folder, "validation"), True)
        if source and not (data or mesh or data_folder.exists()):
            print_note("The baselines are left out: they need `trialcast data download`.")
        else:
            findings.add_baselines(data_folder, mesh)
        findings.add_model(ablations=ablations)
        findings.add_expectations(expected)
        series = None
        if experiments:
            from trialcast_training.evaluation.experiments import Experiments

            series = Experiments.around(folder, backends, data_folder)
            findings.rows += series.rows()
        (_print_records if as_json else _print_tables)(findings)
        if report:
            from trialcast_training.evaluation.report import write_report

            write_report(report, findings, series)
            print_note(f"The report is in {report}")


def _print_records(findings: "Findings") -> None:
    version = {"model_version": findings.version}
    for row in findings.rows:
        for setting, scores in (("standard", row.standard), ("arm_swapped", row.arm_swapped)):
            record: dict[str, object] = {"kind": "scores", "method": row.method, "setting": setting}
            for name, score in scores.items():
                record |= {name: score.value, f"{name}_interval": [score.low, score.high]}
            print_json(record | version)
    right, asked = findings.known_answers
    print_json({"kind": "known_answers", "right": right, "asked": asked, **version})
    for one in findings.disagreements:
        answers = {"expected": one.expected, "forecast": one.forecast, "label": one.labelled.result}
        proposal = asdict(one.labelled.proposal)
        print_json({"kind": "disagreement", "row": one.row, **proposal, **answers, **version})


def _print_tables(findings: "Findings") -> None:
    from rich.table import Table

    from trialcast_training.evaluation.columns import COLUMNS, PERCENTAGES, with_interval

    for note in findings.notes():
        stdout.print(note)
    # Three scores at a time fit a terminal.
    for names in (PERCENTAGES, [name for name in COLUMNS if name not in PERCENTAGES]):
        for title, swapped in (("Arms as written", False), ("Both orders of the arms", True)):
            table = Table(title, *(COLUMNS[name] for name in names), box=None, pad_edge=False)
            for row in findings.rows:
                scores = row.arm_swapped if swapped else row.standard
                table.add_row(row.method, *(with_interval(scores, name) for name in names))
            stdout.print("", table)
    if count := len(findings.disagreements):
        stdout.print(f"\nThe model and the expectation disagree on {count:,} rows.")
        table = Table("Row", "Intervention", "Outcome", "Expected", "Forecast", "Result", box=None)
        for one in findings.disagreements[:_DISAGREEMENTS_SHOWN]:
            texts = (one.labelled.proposal.intervention, one.labelled.proposal.outcome)
            results = (one.expected, one.forecast, one.labelled.result)
            table.add_row(str(one.row), *map(printable, texts), *results)
        stdout.print(table)
        if count > _DISAGREEMENTS_SHOWN:
            stdout.print("--json and --report list them all.")
