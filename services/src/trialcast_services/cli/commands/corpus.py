"""`trialcast mine`, `ingest` and `miner`."""

import ctypes
import json
import logging
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trialcast.errors import InputError, TrialcastError
from trialcast_services.cli.garbage import collect_seldom
from trialcast_services.cli.output import (
    NOTHING_DONE,
    SOME_FAILED,
    JsonOption,
    print_error,
    print_json,
    print_note,
    printable,
    stdout,
)
from trialcast_services.cli.signals import on_stop_signal

if TYPE_CHECKING:
    from trialcast.corpus.intake.ingest import Outcome
    from trialcast.domain.articles import ArticleIds
    from trialcast.domain.examples import Example
    from trialcast.wiring import Backends

app = typer.Typer()

_PATHS = "PubMed XML (plain or gzip), JATS, RIS, .nbib, PDFs, CORD-19 releases, or folders of them."
_STUDIES = (
    "Also lists of PMIDs, and ClinicalTrials.gov studies: JSON (plain, gzip or xz), or a zip."
)
_MALLOC_OPTIONS = (1, 0), (-1, 2**25), (-3, 2**22)  # M_MXFAST, M_TRIM_ and M_MMAP_THRESHOLD
_MOST_INGEST_WORKERS = 8  # the one writer keeps up with no more
_EXAMPLE_FIELDS = "background sentence masked label direction reversed reversed_label".split()


class _Tally:
    """Counts files, for the exit status."""

    def __init__(self) -> None:
        self.done = self.failed = 0

    def fail(self, message: str) -> None:
        print_error(message)
        self.failed += 1

    def exit(self) -> None:
        if self.failed:
            raise typer.Exit(SOME_FAILED if self.done else NOTHING_DONE)


@app.command()
def mine(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help=_PATHS, readable=False)],
    strict: Annotated[
        bool, typer.Option("--strict", help="Use only the rule of the EBM-Net paper.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Print the examples in files, storing nothing."""
    from trialcast.corpus.preview import write_examples

    _tune_memory()
    tally = _Tally()
    render = _example_as_json if as_json else partial(_example_as_text, bold=stdout.is_terminal)
    totals = write_examples(
        _find(paths, tally), sys.stdout, render, lambda error: tally.fail(str(error)), strict=strict
    )
    tally.done = totals.files
    if tally.done:
        print_note(f"Examples: {totals.examples:,}")
        for what, counts in (
            ("Sentences dropped", totals.dropped),
            ("Records skipped", totals.skipped),
        ):
            if counts:
                print_note(f"{what}: {_list(counts)}")
    tally.exit()


@app.command()
def ingest(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE_OR_FOLDER]...", help=f"{_PATHS} {_STUDIES}", readable=False),
    ] = None,
    query: Annotated[
        str | None, typer.Option(help="Fetch every match in PubMed, or with --registry there.")
    ] = None,
    registry: Annotated[
        bool,
        typer.Option(
            "--registry", help="Fetch ClinicalTrials.gov's posted results, or what changed."
        ),
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Read again the sources that were applied before.")
    ] = False,
    updates: Annotated[
        bool, typer.Option("--updates", help="Apply PubMed's update files once.")
    ] = False,
    baseline: Annotated[
        bool,
        typer.Option("--baseline", help="Apply all of PubMed (about 50 GB), then its updates."),
    ] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep applying PubMed's update files until stopped.")
    ] = False,
    interval: Annotated[
        float, typer.Option(min=0.1, help="Seconds between two looks, with --watch.")
    ] = 600,
    full_text: Annotated[
        bool, typer.Option("--full-text", help="Add open-access articles' full text from PMC.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Add literature and posted results to the corpus."""
    if not (paths or query is not None or updates or registry or again or baseline or watch):
        raise InputError(
            "name a file or folder, or give --query, --updates, --baseline, --registry or --watch"
        )
    from trialcast.corpus.intake import ingest as step
    from trialcast.corpus.intake.applied_files import AppliedFiles
    from trialcast.corpus.intake.refresh import follow_feed
    from trialcast.corpus.intake.registry import follow_registry
    from trialcast.corpus.intake.remote_sources import local_source, query_sources, with_full_text
    from trialcast.corpus.parallel import usable_cores
    from trialcast.wiring import Backends

    _tune_memory()
    tally = _Tally()
    logging.basicConfig(format="%(message)s")
    with Backends(cores=1 if watch else min(usable_cores(), _MOST_INGEST_WORKERS)) as backends:
        if again:
            paths = [*AppliedFiles(backends.database).want_all_again(), *(paths or [])]
        sources: Iterable[step.Source] = (
            local_source(path, backends.settings) for path in _find(paths or [], tally)
        )
        if query is not None and not registry:
            sources = chain(sources, query_sources(query, backends.settings))
        if full_text:
            sources = with_full_text(sources, backends.settings)
        if backends.settings.kafka_bootstrap_servers and not watch:
            backends.topics.create()  # a wrong address is told at once, not waited for
        if paths or query is not None:
            _report(step.ingest(backends, sources), tally, as_json)
        if registry and not watch:
            _report(follow_registry(backends, query or ""), tally, as_json)
        if watch:
            from trialcast_services.ingestion import watcher
            from trialcast_services.logs import configure_logs

            configure_logs("ingestion")
            on_stop_signal(sys.exit)
            watcher.watch(
                backends,
                interval,
                on_outcome=lambda outcome: print_json(vars(outcome)) if as_json else None,
                baseline=baseline,
                full_text=full_text,
                registry_query=(query or "") if registry else None,
            )
        if updates or baseline:
            _report(follow_feed(backends, baseline=baseline, full_text=full_text), tally, as_json)
        if again and (left := AppliedFiles(backends.database).wanted_again()):
            print_note(
                f"Sources not found: {len(left):,}, such as {left[0]}. Ingest them as at first "
                "(by file, --query, --updates or --baseline), and they will be read again."
            )
        if tally.done:
            _print_totals(backends)
        elif not tally.failed:
            print_note("Found nothing to add.")
    tally.exit()


@app.command()
def miner() -> None:
    """Run one miner: it reads articles from Kafka and stores their examples."""
    from trialcast.wiring import Backends
    from trialcast_services.logs import configure_logs

    configure_logs("miner")
    stop = threading.Event()
    on_stop_signal(stop.set)
    with Backends() as backends:
        from trialcast_services.miner.consumer import Miner

        Miner(backends, stop).run()


def _tune_memory() -> None:
    collect_seldom()
    if sys.platform == "linux":
        # Or glibc sorts each freed XML tree twice, and hands it back only to ask for it again.
        for option, value in _MALLOC_OPTIONS:
            ctypes.CDLL(None).mallopt(option, value)


def _find(paths: list[Path], tally: _Tally) -> list[Path]:
    from trialcast.sources.files import find_sources

    usable = []
    for path in paths:  # one at a time, so that an empty folder does not stop the others
        try:
            find_sources([path])
            usable.append(path)
        except InputError as error:
            tally.fail(str(error))
    return find_sources(usable)


def _example_as_json(ids: "ArticleIds", example: "Example") -> str:
    fields = {name: getattr(example, name) for name in _EXAMPLE_FIELDS}
    return json.dumps({"pmid": ids.pmid, **fields}) + "\n"


def _example_as_text(ids: "ArticleIds", example: "Example", *, bold: bool) -> str:
    heading = printable(f"{next(iter(ids.keys()), 'no id')}  {example.label} ({example.direction})")
    lines = printable(f"\n  {example.sentence}\n  {example.masked}\n")
    return (typer.style(heading, bold=True) if bold else heading) + lines


def _report(outcomes: Iterable["Outcome"], tally: _Tally, as_json: bool) -> None:
    for outcome in _until_failure(outcomes, tally):
        if as_json:
            print_json(vars(outcome))
        if outcome.error:
            tally.fail(outcome.error)
            continue
        tally.done += 1
        if outcome.already_applied:
            print_note(f"{outcome.name}: already applied")
        else:
            counts = f"articles {outcome.articles:,}, deletions {outcome.deletions:,}"
            counts = f"studies {outcome.studies:,}" if outcome.studies else counts
            skipped = f"; skipped: {_list(outcome.skipped)}" if outcome.skipped else ""
            print_note(f"{outcome.name}: {counts}{skipped}")


def _until_failure(outcomes: Iterable["Outcome"], tally: _Tally) -> Iterator["Outcome"]:
    try:
        yield from outcomes
    except TrialcastError as error:
        tally.fail(str(error))
        tally.exit()


def _print_totals(backends: "Backends") -> None:
    if backends.settings.kafka_bootstrap_servers:
        print_note("Sent to the miners; `trialcast status` shows how far they are.")
    else:
        totals = backends.corpus.totals()
        counts = f"articles {totals.articles:,}, examples {totals.examples:,}"
        print_note(
            f"In the corpus: {counts}, studies {totals.studies:,}, results {totals.results:,}"
        )


def _list(counts: Counter[str]) -> str:
    return ", ".join(f"{reason} {count:,}" for reason, count in counts.most_common())
