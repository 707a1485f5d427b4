"""Ingestion: checks each source to its end, then sends it, then enters it as applied."""

import hashlib
import logging
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Protocol

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_after_delay,
    wait_exponential,
)

from trialcast.corpus import messages
from trialcast.corpus.intake.applied_files import AppliedFiles, SourceFile
from trialcast.corpus.intake.encoding import Encode, encode_all, encode_in_pieces
from trialcast.corpus.parallel import Workers
from trialcast.corpus.store import HasCorpus
from trialcast.errors import InputError, TrialcastError, UnavailableError
from trialcast.settings import Settings
from trialcast.sources.files import pubmed_file_number, read_records
from trialcast.sources.markup import IrregularFileError
from trialcast.sources.registry.files import holds_studies, read_studies
from trialcast.stream.sink import BATCH_MESSAGES, ArticleSink
from trialcast.v1.articles_pb2 import ArticleRevision, SourcePlace

PATIENCE_SECONDS = 600
_FILES_AT_ONCE = 200
_LENGTH_BYTES = 4

_log = logging.getLogger(__name__)


class IngestBackends(HasCorpus, Protocol):
    settings: Settings

    @property
    def sink(self) -> ArticleSink: ...

    @property
    def workers(self) -> Workers: ...


@dataclass(frozen=True, slots=True)
class Source:
    """A file or a reply, which is applied whole or not at all."""

    name: str
    read: Callable[[Counter[str]], Iterable[messages.Content]]  # counts what it skips
    number: tuple[int, int] | None = None  # PubMed's year and file number
    digest: str | None = None  # saves reading it again; else it is known by its name and records
    path: Path | None = None


@dataclass
class Outcome:
    name: str
    articles: int = 0
    deletions: int = 0
    studies: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    already_applied: bool = False
    error: str | None = None


@dataclass(frozen=True, slots=True)
class _Staged:
    file: SourceFile
    outcome: Outcome
    start: int  # in the spool


def file_source(path: Path) -> Source:
    if holds_studies(path):
        return Source(str(path), partial(read_studies, path), path=path.absolute())
    number, digest = pubmed_file_number(path.name), None
    if number:
        # A rerun over a baseline passes its finished files at the speed of the disk.
        with suppress(OSError), path.open("rb") as file:  # `read_records` tells what is wrong
            digest = f"{path.name}:{hashlib.file_digest(file, 'sha256').hexdigest()}"
    return Source(str(path), partial(read_records, path), number, digest, path.absolute())


def ingest(backends: IngestBackends, sources: Iterable[Source]) -> Iterator[Outcome]:
    """Yields each source's outcome once it is refused or safe. Nothing happens until iterated.

    A server that is down is tried for `PATIENCE_SECONDS` before `UnavailableError` is raised.
    """
    applied_files = AppliedFiles(backends.corpus.database)
    retrying = Retrying(
        retry=retry_if_exception_type(UnavailableError),
        stop=stop_after_delay(PATIENCE_SECONDS if backends.settings.distributed else 0),
        wait=wait_exponential(0.5, max=5),
        before_sleep=_report_outage,
        reraise=True,
    )
    if resent := retrying(backends.sink.resend_lost):
        _log.warning("Kafka had lost %d messages, which were sent again", resent)
    # Records wait on disk, so that a fault at a file's very end stores nothing, in flat memory.
    with tempfile.TemporaryFile() as spool:
        staged: list[_Staged] = []

        def publish() -> Iterator[Outcome]:
            if staged:
                retrying(_publish, staged, spool, applied_files, backends.sink)
                yield from (each.outcome for each in staged)
                staged.clear()
                spool.seek(0)

        remaining = iter(sources)
        while True:
            try:
                source = next(remaining, None)
                if source is None:
                    break
                if source.digest and retrying(applied_files.is_applied, source.digest):
                    yield Outcome(source.name, already_applied=True)
                    continue
                result = _stage(source, spool, backends.workers)
            except TrialcastError:
                # A download failed. What came before it is sound, and need not be fetched again.
                yield from publish()
                raise
            if isinstance(result, Outcome):
                yield from publish()
                yield result
                continue
            staged.append(result)
            # Small files share a step, or each would make a shard of its own.
            records = sum(each.file.records for each in staged)
            if records >= BATCH_MESSAGES or len(staged) >= _FILES_AT_ONCE:
                yield from publish()
        yield from publish()


def _stage(source: Source, spool: IO[bytes], workers: Workers) -> _Staged | Outcome:
    start = spool.tell()
    try:
        if source.path and workers.count > 1:
            with suppress(IrregularFileError):
                return _spool(source, partial(encode_in_pieces, source.path, workers), spool)
            spool.seek(start)
        return _spool(source, partial(encode_all, source.read), spool)
    except InputError as error:
        spool.seek(start)
        named = source.name in str(error)
        return Outcome(source.name, error=str(error) if named else f"{source.name}: {error}")


def _spool(source: Source, encode: Encode, spool: IO[bytes]) -> _Staged:
    outcome, start = Outcome(source.name), spool.tell()
    digest = hashlib.sha256(ascii(PurePath(source.name).name).encode())
    kinds: Counter[str] = Counter()
    for kind, message, identity in encode(outcome.skipped, not source.digest):
        kinds[kind] += 1
        digest.update(identity)
        spool.write(len(message).to_bytes(_LENGTH_BYTES) + message)
    outcome.articles, outcome.deletions = kinds["article"], kinds["deletion"]
    outcome.studies, records = kinds["study"], kinds.total()
    # A file's name need not be valid Unicode, or free of what a database refuses.
    name = "".join(c if c.isprintable() else "?" for c in source.name)
    path = str(source.path) if source.path and str(source.path).isprintable() else None
    file = SourceFile(name, source.digest or digest.hexdigest(), source.number, records, path)
    return _Staged(file, outcome, start)


def _publish(
    staged: list[_Staged], spool: IO[bytes], applied_files: AppliedFiles, sink: ArticleSink
) -> None:
    entries = applied_files.enter(each.file for each in staged)
    for each, entry in zip(staged, entries, strict=True):
        each.outcome.already_applied = entry.applied
        if entry.applied:
            continue
        numbered = each.file.number is not None
        place = SourcePlace(
            year=entry.year, file=entry.file, sequence=entry.sequence, numbered=numbered
        )
        spool.seek(each.start)
        for position in range(each.file.records):
            length = int.from_bytes(spool.read(_LENGTH_BYTES))
            message = ArticleRevision.FromString(spool.read(length))
            messages.set_place(message, place, position)
            sink.send(messages.names_of(message)[0], message.SerializeToString())
    sink.flush()
    applied_files.mark_applied([entry.sequence for entry in entries])


def _report_outage(state: RetryCallState) -> None:
    _log.warning("%s; trying again", state.outcome and state.outcome.exception())
