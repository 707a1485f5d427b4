"""PubMed XML: baseline and update files, EFetch replies, and the format before 2017."""

from collections import Counter
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path

from lxml import etree

from trialcast.domain.articles import Article, ArticleIds, Deletion
from trialcast.domain.sections import Passage, passage_sentences
from trialcast.errors import InputError
from trialcast.sources.fields import clean_doi, clean_pmcid, clean_pmid, partial_date
from trialcast.sources.markup import (
    Element,
    inner_text,
    open_xml,
    plain_text,
    root_name,
    stream_elements,
)

PUBMED_ROOTS = ("PubmedArticleSet", "MedlineCitationSet", "PubmedBookArticleSet", "PubmedArticle")
_BOOK_RECORDS = ("PubmedBookArticle", "DeleteDocument")

# Exact paths: comments, translations and reference lists hold elements of the same names.
# One compiled query per record is several times faster than a `find` per field.
_FIELDS = etree.XPath(
    "PMID | Article/Journal/JournalIssue/PubDate | Article/ArticleTitle | Article/ArticleDate"
    " | Article/Abstract/AbstractText | Article/ELocationID[@EIdType='doi'][not(@ValidYN='N')]"
    " | OtherID[@Source='NLM'] | Article/PublicationTypeList/PublicationType[@UI='D016441']"
    " | CommentsCorrectionsList/CommentsCorrections"
    "[@RefType='RetractionIn' or @RefType='ExpressionOfConcernIn']"
    " | ../PubmedData/ArticleIdList/ArticleId[@IdType='doi' or @IdType='pmc']"
)


def read_pubmed(path: Path, skipped: Counter[str] | None = None) -> Iterator[Article | Deletion]:
    with open_xml(path) as stream:
        yield from parse_pubmed(stream, skipped)


def parse_pubmed(
    stream: BufferedIOBase, skipped: Counter[str] | None = None
) -> Iterator[Article | Deletion]:
    """Every record in file order, repeats included. Damage raises when it is reached."""
    skipped = Counter() if skipped is None else skipped
    root = root_name(stream)
    if root not in PUBMED_ROOTS:
        raise InputError(f"is not PubMed XML: its root element is <{root}>")
    citation_tag = "MedlineCitation" if root == "MedlineCitationSet" else "PubmedArticle"
    known = (citation_tag, "DeleteCitation", *_BOOK_RECORDS)
    for element in stream_elements(stream, (*known, root)):
        is_whole_set = element.tag not in known
        for passed in element if is_whole_set else element.itersiblings(preceding=True):
            if passed.tag not in known:
                skipped["unknown kind of record"] += 1
        if is_whole_set:
            continue
        if element.tag in _BOOK_RECORDS:
            skipped["book record"] += 1
            continue
        records: list[Article | Deletion | None]
        if element.tag == "DeleteCitation":
            records = [_deletion(pmid) for pmid in element.iterchildren("PMID")]
        elif element.tag == "MedlineCitation":
            records = [_article(element)]
        else:
            records = [_article(next(element.iterchildren("MedlineCitation"), element))]
        for record in records:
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


def _article(citation: Element) -> Article | None:
    pmid = pmcid = doi = title = published = ""
    version = 1
    retracted = concern = False
    passages = []
    for field in _FIELDS(citation):
        match field.tag:
            case "AbstractText":
                label, category = field.get("Label", "").strip(), field.get("NlmCategory", "")
                passages.append(Passage(inner_text(field), label, category))
            case "PMID":
                pmid, version = clean_pmid(field.text or ""), _version(field)
            case "ArticleTitle":
                title = plain_text(field)
            case "PubDate" | "ArticleDate":
                published = published or _date(field)
            case "ArticleId" if field.get("IdType") == "pmc":
                pmcid = clean_pmcid(field.text or "")
            case "OtherID" if (field.text or "").startswith("PMC"):
                pmcid = clean_pmcid(field.text.split()[0])
            case "ArticleId" | "ELocationID":
                doi = clean_doi(field.text or "") or doi
            case "CommentsCorrections" if field.get("RefType") == "ExpressionOfConcernIn":
                concern = True
            case "CommentsCorrections" | "PublicationType":
                retracted = True
    if not pmid:
        return None
    return Article(
        ArticleIds(pmid=pmid, pmcid=pmcid, doi=doi),
        title=title,
        sentences=tuple(passage_sentences(passages)),
        published=published,
        version=version,
        retracted=retracted,
        concern=concern,
    )


def _date(element: Element) -> str:
    pieces = {child.tag: child.text or "" for child in element}
    year = pieces.get("Year") or pieces.get("MedlineDate", "")
    return partial_date(year, pieces.get("Month", ""), pieces.get("Day", ""))
