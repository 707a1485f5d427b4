"""PubMed XML: baseline and update files, EFetch replies, and the format before 2017."""

import re
from collections import Counter
from collections.abc import Iterator
from io import BufferedIOBase
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from isal import isal_zlib
from lxml import etree

from trialcast.domain.articles import Article, ArticleIds, Deletion
from trialcast.errors import InputError
from trialcast.mining.sections import Passage, passage_sentences
from trialcast.sources.fields import clean_doi, clean_pmcid, clean_pmid, nct_ids_in, partial_date
from trialcast.sources.markup import (
    MAX_RECORD_BYTES,
    Element,
    IrregularFileError,
    inner_text,
    open_xml,
    parse_whole,
    plain_text,
    root_name,
    stream_elements,
)

PUBMED_ROOTS = ("PubmedArticleSet", "MedlineCitationSet", "PubmedBookArticleSet", "PubmedArticle")
_BOOK_RECORDS = ("PubmedBookArticle", "DeleteDocument")
_Paths: TypeAlias = "dict[object, _Paths]"
_Field: TypeAlias = tuple[object, Element]
# Exact paths: comments, translations and reference lists hold elements of the same names.
_CITATION: _Paths = {
    "PMID": {},
    "Article": {
        "Journal": {"JournalIssue": {"PubDate": {}}},
        "ArticleTitle": {},
        "ArticleDate": {},
        "Abstract": {"AbstractText": {}},
        "ELocationID": {},
        "DataBankList": {},
        "PublicationTypeList": {"PublicationType": {}},
    },
    "OtherID": {},
    "OtherAbstract": {},
    "MeshHeadingList": {},
    "CommentsCorrectionsList": {"CommentsCorrections": {}},
}
_RECORD: _Paths = {"MedlineCitation": _CITATION, "PubmedData": {"ArticleIdList": {"ArticleId": {}}}}
# All that a citation's examples and its standing depend on.
_TEXT_OF_CITATION: _Paths = {
    "PMID": {},
    "Article": {
        "ArticleTitle": {},
        "Abstract": {"AbstractText": {}},
        "PublicationTypeList": {"PublicationType": {}},
    },
    "OtherAbstract": {},
    "CommentsCorrectionsList": {"CommentsCorrections": {}},
}
_TEXT_OF_RECORD: _Paths = {"MedlineCitation": _TEXT_OF_CITATION}

PIECE_BYTES = 2**19
_USUAL_START = re.compile(
    rb"""(?:<\?xml[^>]*\?>)?\s*(?:<!DOCTYPE(?:"[^"]*"|[^"'\[>])*>)?\s*"""
    rb"<(PubmedArticleSet|MedlineCitationSet)>"
)


def read_pubmed(path: Path, skipped: Counter[str] | None = None) -> Iterator[Article | Deletion]:
    with open_xml(path) as stream:
        yield from parse_pubmed(stream, skipped)


def parse_pubmed(
    stream: BufferedIOBase, skipped: Counter[str] | None = None
) -> Iterator[Article | Deletion]:
    """Every record in file order, repeats included. Damage raises when it is reached."""
    skipped = Counter() if skipped is None else skipped
    given = 0
    passed_over: Counter[str] = Counter()
    try:
        for piece in split_pubmed(stream):
            records = parse_piece(piece, passed_over)
            given += len(records)
            yield from records
    except IrregularFileError:
        stream.seek(0)
        yield from islice(_streamed(stream, skipped), given, None)
    else:
        skipped.update(passed_over)


def split_pubmed(stream: BufferedIOBase) -> Iterator[bytes]:
    """Small documents for `parse_piece`, cut after a citation without parsing anything.

    A cut in a wrong place, such as inside a comment, leaves a piece that is not well-formed.
    """
    try:
        pending = stream.read(PIECE_BYTES)
        if not (start := _USUAL_START.match(pending)):
            raise IrregularFileError
        boundary = f"</{_record_tags(start[1].decode())[0]}>".encode()
        while more := stream.read(PIECE_BYTES):
            records, cut, rest = pending.rpartition(boundary)
            if cut:
                yield b"%b%b</%b>" % (records, cut, start[1])
            elif len(rest) > MAX_RECORD_BYTES // 4:
                raise IrregularFileError
            pending = b"".join((start[0] if cut else b"", rest, more))
    except (OSError, EOFError, isal_zlib.error):
        raise IrregularFileError from None
    yield pending


def parse_piece(
    piece: bytes, skipped: Counter[str], *, text_only: bool = False
) -> list[Article | Deletion]:
    """`text_only` leaves out dates, indexing and every id but the PMID."""
    try:
        root = parse_whole(piece)
        known = _record_tags(name := str(root.tag))
        elements = list(root.iterdescendants(*(f"{{*}}{tag}" for tag in (*known, name))))
        if elements != list(root) or any(element.tag not in known for element in elements):
            raise IrregularFileError
        return [record for element in elements for record in _records(element, skipped, text_only)]
    except (etree.XMLSyntaxError, InputError):
        raise IrregularFileError from None


def _streamed(stream: BufferedIOBase, skipped: Counter[str]) -> Iterator[Article | Deletion]:
    root = root_name(stream)
    if root not in PUBMED_ROOTS:
        raise InputError(f"is not PubMed XML: its root element is <{root}>")
    known = _record_tags(root)
    for element in stream_elements(stream, (*known, root)):
        is_whole_set = element.tag not in known
        for passed in element if is_whole_set else element.itersiblings(preceding=True):
            if passed.tag not in known:
                skipped["unknown kind of record"] += 1
        if not is_whole_set:
            yield from _records(element, skipped)


def _record_tags(root: str) -> tuple[str, ...]:
    citation = "MedlineCitation" if root == "MedlineCitationSet" else "PubmedArticle"
    return citation, "DeleteCitation", *_BOOK_RECORDS


def _records(
    element: Element, skipped: Counter[str], text_only: bool = False
) -> Iterator[Article | Deletion]:
    if element.tag in _BOOK_RECORDS:
        skipped["book record"] += 1
        return
    is_deletion = element.tag == "DeleteCitation"
    for record in (
        map(_deletion, element.iterchildren("PMID"))
        if is_deletion
        else [_article(element, text_only)]
    ):
        if record is None:
            skipped["no valid PMID"] += 1
        else:
            yield record


def _deletion(element: Element) -> Deletion | None:
    pmid = clean_pmid(element.text or "")
    return Deletion(pmid, _version(element)) if pmid else None


def _version(pmid: Element) -> int:
    version = pmid.get("Version", "").strip()
    return int(version) if version.isdecimal() and len(version) < 6 else 1


def _fields(parent: Element, wanted: _Paths, found: list[_Field]) -> list[_Field]:
    """In document order. It is several times faster than XPath, or a `find` for each field."""
    for child in parent[:]:  # a slice is made at once, which is quicker than iterating
        if (tag := child.tag) in wanted:
            if inner := wanted[tag]:
                _fields(child, inner, found)
            else:
                found.append((tag, child))
    return found


def _article(record: Element, text_only: bool) -> Article | None:
    pmid = pmcid = doi = title = published = ""
    version = 1
    retracted = concern = False
    passages, types = [], []
    others: list[Element] = []
    mesh: list[str] = []
    registrations: list[str] = []
    if record.tag != "MedlineCitation" and "MedlineCitation" in [one.tag for one in record[:]]:
        wanted = _TEXT_OF_RECORD if text_only else _RECORD
    else:
        wanted = _TEXT_OF_CITATION if text_only else _CITATION
    for tag, field in _fields(record, wanted, []):
        match tag:
            case "CommentsCorrections":
                link = field.get("RefType")
                retracted |= link == "RetractionIn"
                concern |= link == "ExpressionOfConcernIn"
            case "AbstractText":
                passages.append(_passage(field))
            case "OtherAbstract" if field.get("Language", "eng") == "eng":
                others.append(field)
            case "PMID":
                pmid, version = clean_pmid(field.text or ""), _version(field)
            case "ArticleTitle":
                title = plain_text(field)
            case "PubDate" | "ArticleDate":
                published = published or _date(field)
            case "ArticleId" if field.get("IdType") == "pmc":
                pmcid = clean_pmcid(field.text or "")
            case "ArticleId" if field.get("IdType") == "doi":
                doi = clean_doi(field.text or "") or doi
            case "ELocationID" if field.get("EIdType") == "doi" and field.get("ValidYN") != "N":
                doi = clean_doi(field.text or "") or doi
            case "OtherID" if field.get("Source") == "NLM" and (text := field.text):
                pmcid = clean_pmcid(text.split()[0]) if text.startswith("PMC") else pmcid
            case "MeshHeadingList":
                mesh += [name.text or "" for name in field.iter("DescriptorName")]
            case "DataBankList":
                registrations += [number.text or "" for number in field.iter("AccessionNumber")]
            case "PublicationType":
                types.append(field.text or "")
                retracted |= field.get("UI") in ("D016441", "D016440")  # the article, its notice
    if not pmid:
        return None
    if others and not passages:
        passages = list(map(_passage, others[0].iter("AbstractText")))
    return Article(
        ArticleIds(pmid=pmid, pmcid=pmcid, doi=doi),
        title=title,
        sentences=tuple(passage_sentences(passages)),
        published=published,
        version=version,
        retracted=retracted,
        concern=concern,
        publication_types=tuple(types),
        mesh=tuple(mesh),
        nct_ids=nct_ids_in(registrations) if registrations else (),
    )


def _passage(part: Element) -> Passage:
    return Passage(inner_text(part), part.get("Label", "").strip(), part.get("NlmCategory", ""))


def _date(element: Element) -> str:
    pieces = {child.tag: child.text or "" for child in element}
    year = pieces.get("Year") or pieces.get("MedlineDate", "")
    return partial_date(year, pieces.get("Month", ""), pieces.get("Day", ""))
