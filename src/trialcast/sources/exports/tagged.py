"""RIS, and PubMed's `.nbib`: records of tagged lines."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from trialcast.domain.articles import Article, ArticleIds
from trialcast.domain.typography import as_seen
from trialcast.errors import InputError
from trialcast.mining.sections import Passage, passage_sentences
from trialcast.sources.fields import clean_doi, clean_pmcid, clean_pmid, nct_ids_in, partial_date

_START = re.compile(r"^\ufeff?(?:TY {1,2}- ?[A-Z]|PMID- ?\d)", re.MULTILINE)
# A wrapped line may start with "ER-positive" or "CI - 0.3", so the tag's padding must be right.
_RIS_LINE = re.compile(r"([A-Z][A-Z0-9])(?:  -(?: |$)|(?<=TY) - |(?<=ER) -$)(.*)")
_TYPESET_DASH = re.compile(r"(?<=^[A-Z][A-Z0-9]  )[–—]", re.MULTILINE)  # a word processor's
_NBIB_LINE = re.compile(r"(?=.{4}-)([A-Z]{2,4}) *- ?(.*)")
_PARAGRAPHS = re.compile(r"</?(?:p|br|h\d|sec|title|div) ?/?>")
_INLINE = re.compile(r"</?(?:i|b|u|em|strong|sub|sup|inf|italic|bold|span|ovid:\w+) ?/?>")
_LINKED_PMID = re.compile(
    r"(?i)(?:pubmed(?:\.ncbi\.nlm\.nih\.gov)?/|\bPMID:? ?|PUBMED )(\d{1,9})\b"
)
_DATE = re.compile(r"(\d{4})(?:[ /-](\w+)(?:[ /-](\d+))?)?")
_DESIGNS = re.compile(
    r"(?i)randomi[sz]ed controlled trial|meta-analysis|(?:systematic )?review|editorial|comment"
    r"|observational study|case reports?|clinical trial protocol|retract(?:ed|ion of) publication"
)
_OPENING_CHARACTERS = 2_000

_Record = defaultdict[str, list[str]]


def is_export(text: str) -> bool:
    """Some databases put a few lines of their own first."""
    return bool(_START.search(text[:_OPENING_CHARACTERS].replace("\r", "\n")))


def export_articles(text: str) -> Iterator[Article]:
    """A last record that is cut off raises `InputError`, after the others."""
    record: _Record | None = None
    is_ris, values = False, [""]
    text = unicodedata.normalize("NFC", as_seen(text)).replace("\u00a0", " ").replace("\0", "")
    for line in re.split(r"\r\n?|\n", _TYPESET_DASH.sub("-", text)):
        line = line.rstrip()
        if _START.match(line) and not (record and is_ris and line.startswith("PMID")):
            if record:
                yield _article(record, is_ris)
            record, is_ris = defaultdict(list), line.startswith("TY")
        if record is None:
            continue
        if not (tagged := (_RIS_LINE if is_ris else _NBIB_LINE).fullmatch(line)):
            values.append(f"\n{line.strip()}")
        elif is_ris and tagged[1] == "ER" and not tagged[2]:
            yield _article(record, is_ris)
            record = None
        else:
            values = record[tagged[1]]
            values.append(f"\0{tagged[2].strip()}")
    if record and is_ris:
        raise InputError('its last record has no "ER  -" line, so it is cut off; export it again')
    if record:
        yield _article(record, is_ris)


def _article(record: _Record, is_ris: bool) -> Article:
    def each(*tags: str) -> list[str]:
        values = (value for tag in tags for value in "".join(record[tag]).split("\0"))
        return [" ".join(value.split()) for value in values if value.strip()]

    def first(*tags: str) -> str:
        return next(iter(each(*tags)), "")

    if is_ris:
        # Other databases' accession numbers look like PMIDs too.
        is_medline = re.search(r"(?i)pubmed|medline|\bNLM\b", " ".join(each("DB", "DP")))
        linked = _LINKED_PMID.search(" ".join(each("AN", "UR", "L2", "N1", "U2", "M1")))
        own = clean_pmid(first("PM") or (first("AN", "ID") if is_medline else ""))
        pmid = own or clean_pmid(linked[1] if linked else "")
        dois, pmcid = each("DO", "DI", "M3", "L3", "UR"), first("C2")
        types = _designs(each("M3", "PT")) + _designs(each("N1"), r"(?i:retract)")
    else:
        pmid, pmcid, types = clean_pmid(first("PMID")), first("PMC"), tuple(each("PT"))
        dois = [value for value in each("LID", "AID") if value.endswith("[doi]")]
    abstract = each("AB") or each("N2", "OAB")
    date = _DATE.search(first("PY", "Y1", "DA") if is_ris else first("DP"))
    passages = (Passage(_plain(part)) for value in abstract for part in _PARAGRAPHS.split(value))
    return Article(
        ArticleIds(
            pmid=pmid,
            pmcid=clean_pmcid(pmcid) if pmcid.startswith("PMC") else "",
            doi=next(filter(None, map(clean_doi, dois)), ""),
        ),
        title=_plain(first("TI", "T1", "BTI")),
        sentences=tuple(passage_sentences(passages)),
        published=partial_date(*date.groups("")) if date else "",
        retracted=bool(each("RIN", "ROF")) or any("retract" in one.lower() for one in types),
        concern=bool(each("ECI")),
        publication_types=types,
        mesh=tuple(heading.partition("/")[0].lstrip("*") for heading in each("MH")),
        nct_ids=nct_ids_in(each("SI")),
        first_author=re.sub(r",.*| [A-Z]{1,3}\.?$", "", first("FAU", "AU", "A1")),
    )


def _designs(values: Iterable[str], starting: str = "") -> tuple[str, ...]:
    found = (design for value in values for design in _DESIGNS.findall(value))
    return tuple(design for design in found if re.match(starting, design))


def _plain(text: str) -> str:
    return html.unescape(_INLINE.sub("", re.sub(r"<sup>(?=[-−\d])", "^", text)))
