"""Writes PubMed files of any size. Every citation is a trial with an abstract.

The text is invented, or drawn from real PubMed files. Either way each citation gets the authors,
MeSH terms and references that make up most of a real record's bytes. Later PMIDs have later dates.
"""

import argparse
import gzip
import random
from collections.abc import Iterable, Iterator
from itertools import count, cycle, groupby
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from trialcast.domain.articles import Article
from trialcast.sources.files import find_sources, read_records

Text = tuple[str, list[tuple[str, str]]]  # a title, and the abstract's headings and paragraphs

_DRUGS = ["zentamab", "orlivastat", "quenaprost", "belumide", "tarvocillin", "nexapril"]
_OUTCOMES = ["pain", "mortality", "blood pressure", "body weight", "fatigue", "length of stay"]
_FINDINGS = [
    "Mean {outcome} was significantly lower with {drug} than with placebo ({a} vs. {b}; P < 0.01).",
    "The change in {outcome} was greater in the {drug} arm than in the placebo arm (P = 0.0{n}).",
    "There was no significant difference in {outcome} between {drug} and placebo (P = 0.{n}1).",
    "Adverse events were reported by {n} patients, and {a}% of all doses were missed.",
    "At baseline the median score for {outcome} was {a} (interquartile range {n} to {b}).",
]
_AUTHORS = "".join(
    f'<Author ValidYN="Y"><LastName>Author{n}</LastName><ForeName>A</ForeName><Initials>A'
    "</Initials><AffiliationInfo><Affiliation>Department of Medicine, Invented University, "
    "Nowhere.</Affiliation></AffiliationInfo></Author>"
    for n in range(6)
)
_MESH = "".join(
    f'<MeshHeading><DescriptorName UI="D00000{n}" MajorTopicYN="N">Term {n}</DescriptorName>'
    "</MeshHeading>"
    for n in range(10)
)
_REFERENCES = "".join(
    f"<Reference><Citation>J Invented Med. 2019;{n}:1-9</Citation><ArticleIdList>"
    f'<ArticleId IdType="pubmed">{900_000_000 + n}</ArticleId></ArticleIdList></Reference>'
    for n in range(20)
)


def add_text_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "text_from", nargs="?", type=Path, help="a folder of real PubMed files to draw text from"
    )


def texts(folder: Path | None = None) -> Iterator[Text]:
    """An endless supply, the same on every run."""
    if folder is None:
        return map(_invented, count())
    records = (record for path in find_sources([folder]) for record in read_records(path))
    return cycle(_real(r) for r in records if isinstance(r, Article) and r.sentences)


def write_citations(path: Path, pmids: Iterable[int], supply: Iterator[Text]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(path, "wt", encoding="utf-8", compresslevel=1) as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n<PubmedArticleSet>\n')
        file.writelines(map(_citation, pmids, supply))
        file.write("</PubmedArticleSet>\n")
    return path


def write_baseline(
    folder: Path, pmids: range, per_file: int, supply: Iterator[Text], first_number: int = 1
) -> list[Path]:
    return [
        write_citations(folder / f"pubmed26n{number:04}.xml.gz", pmids[start:][:per_file], supply)
        for number, start in enumerate(range(0, len(pmids), per_file), first_number)
    ]


def year_of(pmid: int) -> int:
    return min(1975 + pmid // 20_000, 2025)


def _real(article: Article) -> Text:
    sections = groupby(article.sentences, key=lambda sentence: sentence.section)
    return article.title, [(name, " ".join(s.text for s in group)) for name, group in sections]


def _invented(seed: int) -> Text:
    chance = random.Random(seed)

    def word(stem: str, kinds: int) -> str:
        # As unevenly common as real words, by Zipf's law.
        return f"{stem}{int(kinds ** chance.random())}x"

    drug, disease = word(chance.choice(_DRUGS), 2_000), word("disease", 20_000)
    results = [
        finding.format(
            drug=drug,
            outcome=f"{word('scale', 50_000)} {chance.choice(_OUTCOMES)}",
            a=chance.randrange(100, 500) / 10,
            b=chance.randrange(500, 900) / 10,
            n=chance.randrange(1, 5),
        )
        for finding in chance.sample(_FINDINGS, 4)
    ]
    methods = (
        f"We randomly assigned {100 + seed} adults at {chance.randrange(2, 40)} centres to {drug} "
        "or matching placebo once daily for twelve weeks. Patients, carers and assessors were "
        "masked to the allocation. The analysis was by intention to treat."
    )
    return f"A randomised, double-blind trial of {drug} for {disease}", [
        ("BACKGROUND", f"The disease is common and disabling. We tested whether {drug} helps."),
        ("METHODS", methods),
        ("RESULTS", " ".join(results)),
        ("CONCLUSIONS", f"In this population {drug} was well tolerated and merits further study."),
    ]


def _citation(pmid: int, text: Text) -> str:
    title, paragraphs = text
    abstract = "".join(
        f"<AbstractText{name and ' Label=' + quoteattr(name)}>{escape(paragraph)}</AbstractText>"
        for name, paragraph in paragraphs
    )
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="1">{pmid}</PMID><Article><Journal>'
        f"<JournalIssue><PubDate><Year>{year_of(pmid)}</Year><Month>{pmid % 12 + 1}</Month>"
        f"</PubDate></JournalIssue></Journal><ArticleTitle>{escape(title)}</ArticleTitle>"
        f"<Abstract>{abstract}</Abstract>"
        f"<AuthorList>{_AUTHORS}</AuthorList></Article><MeshHeadingList>{_MESH}</MeshHeadingList>"
        f'</MedlineCitation><PubmedData><ArticleIdList><ArticleId IdType="doi">10.5555/{pmid}'
        f"</ArticleId></ArticleIdList><ReferenceList>{_REFERENCES}</ReferenceList></PubmedData>"
        "</PubmedArticle>\n"
    )
