"""`trialcast migrate`."""

import typer

from trialcast_services.cli.output import print_note

app = typer.Typer()


@app.command()
def migrate() -> None:
    """Bring the database's schema up to date, and create the bucket and the topics."""
    from trialcast.wiring import Backends

    with Backends() as backends:
        # Opening the corpus opens both of its stores, which prepares them.
        print_note(f"Ready: {backends.corpus.database.name}")
        if backends.settings.distributed:
            print_note(f"Ready: bucket {backends.settings.s3_bucket}")
        if backends.settings.kafka_bootstrap_servers:
            backends.topics.create()
            print_note(f"Ready: topics {backends.topics.articles}, {backends.topics.dead_letters}")
