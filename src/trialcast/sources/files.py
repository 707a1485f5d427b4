"""Finding literature files, and reading each with the reader for its kind."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from trialcast.domain.articles import Article, Deletion
from trialcast.errors import InputError
from trialcast.sources.cord19 import METADATA_FILE, read_cord19
from trialcast.sources.exports.tagged import export_articles, is_export
from trialcast.sources.markup import IrregularFileError, decoded, open_xml, reading, root_name
from trialcast.sources.pmc.jats import JATS_ROOTS, read_jats_set
from trialcast.sources.pubmed.citations import (
    PUBMED_ROOTS,
    read_pubmed,
    split_pubmed,
)
from trialcast.sources.reports.files import MAX_REPORT_BYTES, is_pdf, parse_report

_PUBMED_NAME = re.compile(r"(?:pubmed|medline)(\d\d)n(\d{4,})\.xml(?:\.gz)?", re.IGNORECASE)
_MD5 = re.compile(rb"\b[0-9a-fA-F]{32}\b")
_CORD19_PARSES = "document_parses"
_EXPECTED = "PubMed XML, a JATS article, RIS, .nbib, a PDF or a CORD-19 release"
MAX_EXPORT_BYTES = 256 * 2**20


def pubmed_file_number(name: str) -> tuple[int, int] | None:
    """(2026, 1335) for `pubmed26n1335.xml.gz`; None if NLM did not name the file."""
    match = _PUBMED_NAME.fullmatch(name)
    return (2000 + int(match[1]), int(match[2])) if match else None


def find_sources(paths: Iterable[Path]) -> list[Path]:
    """What to pass to `read_records`, each once: NLM's files in order, then the rest as given.

    A missing path, an empty folder and a file of an unknown kind are listed too, so that reading
    reports each by name. Hidden files, checksums and a CORD-19 release's extras are left out.
    """
    found: dict[Path, Path] = {}
    for path in paths:
        for source in list(_expand(path, ())) or [path]:
            found.setdefault(source.resolve(), source)
    listed = [
        source
        for source in found.values()
        if source.suffix != ".md5" or source.with_suffix("").resolve() not in found
    ]
    return sorted(listed, key=lambda source: pubmed_file_number(source.name) or (10_000, 0))


def _expand(path: Path, enclosing: tuple[Path, ...]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    if path.resolve() in enclosing:
        return  # a link back to a folder that is being listed
    with reading(path):
        children = sorted(child for child in path.iterdir() if not child.name.startswith("."))
    if _is_release(path):
        yield path / METADATA_FILE
        # The release's own extras (parses, embeddings, changelog) are no sources, but XML is.
        for child in children:
            if child.name != _CORD19_PARSES:
                inside = _expand(child, (*enclosing, path.resolve()))
                yield from (one for one in inside if _is_xml(one) or one.name == METADATA_FILE)
        return
    for child in children:
        yield from _expand(child, (*enclosing, path.resolve()))


def _is_release(folder: Path) -> bool:
    """A reviewer's folder may have a file of that name too."""
    with suppress(InputError):
        return (folder / METADATA_FILE).is_file() and b"cord_uid" in opening(folder / METADATA_FILE)
    return True


def _is_xml(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".xml", ".nxml"))


def read_records(path: Path, skipped: Counter[str] | None = None) -> Iterator[Article | Deletion]:
    """The records of one source in file order; what is left out is counted in `skipped`.

    Damage late in a file raises `InputError` after earlier records have been yielded, so apply
    nothing before the end.
    """
    if path.is_dir():
        if not (path / METADATA_FILE).is_file():
            raise InputError(f"{path}: the folder holds no literature; expected {_EXPECTED}")
        path = path / METADATA_FILE
    _verify_if_listed(path)
    if path.suffix.lower() == ".csv":
        yield from read_cord19(path, skipped)
    elif is_pdf(start := opening(path)):
        yield replace(parse_report(content_of(path, MAX_REPORT_BYTES), str(path)), is_copy=True)
    elif is_export_file(start):
        with reading(path):
            if path.stat().st_size > MAX_EXPORT_BYTES:
                raise InputError(f"is larger than the limit of {MAX_EXPORT_BYTES >> 20} MiB")
            articles = export_articles(decoded(path.read_bytes()))
            yield from (replace(article, is_copy=True) for article in articles)
    elif _kind_of_xml(path) in PUBMED_ROOTS:
        yield from read_pubmed(path, skipped)
    else:
        yield from read_jats_set(path)


def content_of(path: Path, limit: int) -> bytes:
    """Enough of a file to read it, or to tell that it is past the limit."""
    with reading(path), path.open("rb") as file:
        return file.read(limit + 1)


def opening(path: Path) -> bytes:
    return content_of(path, 4096)


def is_export_file(start: bytes) -> bool:
    return is_export(start.decode("ascii", "ignore").replace("\0", ""))


def split_source(path: Path) -> Iterator[bytes]:
    """A PubMed file in pieces for `parse_piece`. Any other source raises `IrregularFileError`."""
    if not path.is_file() or path.suffix.lower() == ".csv":
        raise IrregularFileError
    _verify_if_listed(path)
    with open_xml(path) as stream:
        yield from split_pubmed(stream)


def _verify_if_listed(path: Path) -> None:
    checksum = path.with_name(f"{path.name}.md5")
    if checksum.is_file():
        with reading(path):
            verify_md5(path, checksum.read_bytes())


def _kind_of_xml(path: Path) -> str:
    with open_xml(path) as stream:
        if b"<" not in stream.read(1024).lstrip()[:8]:
            raise InputError(f"is not XML; expected {_EXPECTED}")
        stream.seek(0)
        root = root_name(stream)
        if root not in (*PUBMED_ROOTS, *JATS_ROOTS):
            raise InputError(f"its root element is <{root}>; expected {_EXPECTED}")
    return root


def verify_md5(path: Path, checksum_file: bytes) -> None:
    """Checks a file against the content of its `.md5`, in NLM's form or md5sum's."""
    expected = _MD5.search(checksum_file)
    if not expected:
        raise InputError("its .md5 file holds no MD5 checksum")
    with path.open("rb") as file:
        actual = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    if actual != expected[0].decode().lower():
        raise InputError("its MD5 checksum does not match its .md5 file; download it again")
