"""Studies from files: one as JSON, a page or a list of them, JSON Lines, or the site's zip."""

import gzip
import json
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import IO

from pydantic_core import to_json

from trialcast.domain.citations import last_day
from trialcast.domain.reports import StudyRecord
from trialcast.errors import InputError
from trialcast.sources.markup import reading
from trialcast.sources.registry.fields import at, text
from trialcast.sources.registry.json_values import JsonValues
from trialcast.sources.registry.studies import MAX_RECORD_BYTES

# All that results are read from. Contacts and adverse events never leave the source.
MODULES = {
    "protocolSection": (
        "identificationModule",
        "statusModule",
        "descriptionModule",
        "conditionsModule",
        "designModule",
        "armsInterventionsModule",
        "referencesModule",
    ),
    "resultsSection": ("outcomeMeasuresModule",),
    "derivedSection": ("interventionBrowseModule",),
}

_OPENING_BYTES = 4096
_PIECE_BYTES = 2**20
_EXPECTED = "expected ClinicalTrials.gov's studies in JSON, as its API and its site give them"


def holds_studies(path: Path) -> bool:
    """Whether it is JSON, or a zip with some. What cannot be opened is told by its name."""
    try:
        with _streams(path) as streams:
            return any(map(_is_json, streams))
    except InputError:
        return bool({".json", ".jsonl", ".ndjson", ".zip"} & set(path.suffixes))


def read_studies(path: Path, skipped: Counter[str]) -> Iterator[StudyRecord]:
    """Damage late in a file raises `InputError` after earlier studies have been yielded."""
    count, is_list = 0, False
    with _streams(path) as streams:
        for stream in streams:
            values = JsonValues(stream, json.detect_encoding(_opening(stream)))
            for study in study_records(values, skipped):
                count += 1
                yield study
            is_list = values.had_a_list
        if not count and (skipped or not is_list):
            raise InputError(f"holds no study; {_EXPECTED}")


def split_studies(path: Path) -> Iterator[list[bytes]]:
    """Pieces for `read_piece`, cut after a line or a zip's file without parsing anything.

    A cut inside a study or a list leaves a piece that is not well-formed.
    """
    parts: list[bytes] = []
    with _streams(path) as streams:
        for stream in streams:
            while part := stream.read(_PIECE_BYTES) + stream.readline(_PIECE_BYTES):
                parts.append(part)
                if sum(map(len, parts)) >= _PIECE_BYTES:
                    yield parts
                    parts = []
    yield parts


def read_piece(parts: list[bytes], skipped: Counter[str]) -> list[StudyRecord]:
    """After an `InputError`, `read_studies` gives the file's studies, or its fault."""
    with reading("a piece"):
        values = (value for part in parts for value in JsonValues(BytesIO(part), "utf-8"))
        return list(study_records(values, skipped))


def study_records(records: Iterable[object], skipped: Counter[str]) -> Iterator[StudyRecord]:
    for record in records:
        protocol = at(record, "protocolSection")
        nct_id = text(protocol, "identificationModule", "nctId").strip().upper()
        if not re.fullmatch("NCT[0-9]{8}", nct_id):
            skipped["no NCT number"] += 1
            continue
        kept = {
            section: {name: at(record, section, name) for name in names}
            for section, names in MODULES.items()
        }
        try:
            content = to_json(kept)  # in a third of the time, which no other core can share
        except ValueError:  # half a surrogate pair, which only an escape can spell
            content = json.dumps(kept).encode()
        if len(content) > MAX_RECORD_BYTES:
            skipped[f"larger than {MAX_RECORD_BYTES >> 20} MiB"] += 1
            continue
        revised = last_day(text(protocol, "statusModule", "lastUpdatePostDateStruct", "date"))
        yield StudyRecord(nct_id, revised.isoformat() if revised else "", content.decode())


@contextmanager
def _streams(path: Path) -> Iterator[Iterable[IO[bytes] | BufferedIOBase]]:
    with reading(path), path.open("rb") as file:
        start = file.peek(6)
        try:
            if start.startswith(b"PK\3\4"):
                yield _members(zipfile.ZipFile(file))
            elif start.startswith(b"\xfd7zXZ"):
                with lzma.open(file) as stream:
                    yield [stream]
            else:
                yield [gzip.GzipFile(fileobj=file) if start.startswith(b"\x1f\x8b") else file]
        except (zipfile.BadZipFile, lzma.LZMAError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"the archive is damaged ({error}); download it again") from None
        except RuntimeError as error:  # a password, or a method that Python lacks
            raise InputError(f"the zip cannot be opened: {error}") from None


def _members(archive: zipfile.ZipFile) -> Iterator[IO[bytes]]:
    for member in archive.infolist():
        name = member.filename.rpartition("/")[2].lower()
        if name.endswith((".json", ".jsonl")) and not name.startswith("."):
            with archive.open(member) as stream:
                yield stream


def _is_json(stream: IO[bytes] | BufferedIOBase) -> bool:
    start = _opening(stream)
    return start.decode(json.detect_encoding(start), "replace").lstrip().startswith(("{", "["))


def _opening(stream: IO[bytes] | BufferedIOBase) -> bytes:
    """Leaves the stream at its start."""
    start = stream.read(_OPENING_BYTES)
    stream.seek(0)
    return start
