"""`trialcast train`."""

from typing import Annotated

import typer

from trialcast.errors import TrialcastError
from trialcast_services.cli.data import DataOption, labelled_data
from trialcast_services.cli.output import JsonOption, print_json, printable, stdout

app = typer.Typer()


@app.command()
def train(
    recipe: Annotated[
        str | None,
        typer.Option(
            help="bundled, paper, continual, topic or a TOML file. "
            "Default: continual, or topic with --topic."
        ),
    ] = None,
    data: DataOption = None,
    name: Annotated[str, typer.Option(help="The model to train.")] = "default",
    topic: Annotated[
        str | None, typer.Option(help="Only articles with all these words. Needs --name.")
    ] = None,
    promote: Annotated[
        bool, typer.Option(help="Make it live, unless it is worse than the live version.")
    ] = True,
    as_json: JsonOption = False,
) -> None:
    """Train a new version on the corpus. Run it again to resume after a stop."""
    from trialcast.wiring import Backends
    from trialcast_training.continual import run_training
    from trialcast_training.recipe import load_recipe

    loaded = load_recipe(recipe or ("topic" if topic else "continual"))
    with Backends() as backends:
        outcome = run_training(
            backends,
            loaded,
            labelled_data(data),
            name=name,
            topic=topic,
            from_scratch=loaded.start == "encoder",
            promote=promote,
        )
        if not (outcome.run and outcome.run.version):
            raise TrialcastError(f"nothing was trained: {outcome.reason}")
        version, state = outcome.run.version, outcome.run.state
        folder = backends.registry.folder(version)
    if as_json:
        record = {"model": name, "model_version": version, "state": state, "folder": str(folder)}
        print_json({**record, "reason": outcome.reason})
    else:
        summary = f"Version {version} of {name} was {state}: {outcome.reason}.\nIt is in {folder}"
        stdout.print(printable(summary), soft_wrap=True)
