"""Builders of invented literature. Text arguments are XML, so they may hold inline markup."""

import csv
import gzip
import hashlib
import json
from itertools import product
from pathlib import Path

ABSTRACT = {
    "BACKGROUND": "Pain after dental surgery is common.",
    "METHODS": "We randomised 80 adults to ibuprofen or placebo.",
    "RESULTS": "Pain was lower with ibuprofen than with placebo.",
}
DOCTYPE = (
    '<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle, 1st January 2025//EN"'
    ' "pubmed_250101.dtd">'
)


def pubmed_article(
    pmid,
    abstract=ABSTRACT,
    *,
    title="An invented trial",
    version=1,
    date="<Year>2020</Year>",
    doi="",
    pmcid="",
    retracted=False,
    concern=False,
    in_article="",
    in_citation="",
    in_data="",
):
    """One citation. `abstract` is text, a dict of label to text, or `<AbstractText>` elements."""
    if isinstance(abstract, dict):
        abstract = "".join(
            f'<AbstractText Label="{label}">{text}</AbstractText>'
            for label, text in abstract.items()
        )
    elif abstract and not abstract.startswith("<AbstractText"):
        abstract = f"<AbstractText>{abstract}</AbstractText>"
    links = ["RetractionIn"] * retracted + ["ExpressionOfConcernIn"] * concern
    ids = {"pubmed": pmid, "doi": doi, "pmc": pmcid}
    id_list = "".join(f'<ArticleId IdType="{kind}">{n}</ArticleId>' for kind, n in ids.items() if n)
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="{version}">{pmid}</PMID><Article>'
        f"<Journal><JournalIssue><PubDate>{date}</PubDate></JournalIssue></Journal>"
        f"<ArticleTitle>{title}</ArticleTitle>"
        f"{f'<Abstract>{abstract}</Abstract>' if abstract else ''}{in_article}</Article>"
        f"{comment_links(*links)}{in_citation}</MedlineCitation>"
        f"<PubmedData><ArticleIdList>{id_list}</ArticleIdList>{in_data}</PubmedData>"
        "</PubmedArticle>"
    )


def comment_links(*kinds):
    links = "".join(
        f'<CommentsCorrections RefType="{kind}"><PMID>99999999</PMID></CommentsCorrections>'
        for kind in kinds
    )
    return links and f"<CommentsCorrectionsList>{links}</CommentsCorrectionsList>"


def pubmed_deletion(*pmids, version=1):
    listed = "".join(f'<PMID Version="{version}">{pmid}</PMID>' for pmid in pmids)
    return f"<DeleteCitation>{listed}</DeleteCitation>"


def pubmed_book(pmid):
    document = f'<BookDocument><PMID Version="1">{pmid}</PMID></BookDocument>'
    return f"<PubmedBookArticle>{document}</PubmedBookArticle>"


def pubmed_xml(*records, doctype=DOCTYPE) -> bytes:
    lines = ['<?xml version="1.0" encoding="utf-8"?>', doctype, "<PubmedArticleSet>", *records]
    return "\n".join([*lines, "</PubmedArticleSet>\n"]).encode()


def md5_line(name, content) -> bytes:
    return f"MD5({name})= {hashlib.md5(content).hexdigest()}\n".encode()


def write_pubmed(path: Path, *records, md5=False) -> Path:
    """Gzipped if the name ends in `.gz`; with a right `.md5` beside it if asked."""
    content = pubmed_xml(*records)
    if path.suffix == ".gz":
        content = gzip.compress(content, mtime=0)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    if md5:
        path.with_name(f"{path.name}.md5").write_bytes(md5_line(path.name, content))
    return path


def jats_section(title, *content):
    """Content that does not start with a block element becomes a paragraph."""
    blocks = ("<p>", "<sec", "<table", "<fig", "<list")
    inside = "".join(text if text.startswith(blocks) else f"<p>{text}</p>" for text in content)
    return f"<sec><title>{title}</title>{inside}</sec>"


def jats_xml(
    pmcid="PMC1",
    abstract=ABSTRACT,
    body="",
    *,
    pmid="",
    doi="",
    title="An invented trial",
    licence="https://creativecommons.org/licenses/by/4.0/",
    in_meta="",
    after_body="",
) -> bytes:
    """One article. `abstract` is text, or a dict of heading to text."""
    if isinstance(abstract, dict):
        abstract = "".join(jats_section(heading, text) for heading, text in abstract.items())
    elif not abstract.startswith(("<p>", "<sec")):
        abstract = f"<p>{abstract}</p>"
    ids = {"pmc": pmcid.removeprefix("PMC"), "pmid": pmid, "doi": doi}
    id_list = "".join(
        f'<article-id pub-id-type="{k}">{n}</article-id>' for k, n in ids.items() if n
    )
    return (
        '<!DOCTYPE article PUBLIC "-//NLM//DTD JATS v1.3//EN" "JATS-archivearticle1-3.dtd">\n'
        f'<article xmlns:xlink="http://www.w3.org/1999/xlink"><front><article-meta>{id_list}'
        f"<title-group><article-title>{title}</article-title></title-group>{in_meta}"
        f'<permissions><license xlink:href="{licence}"/></permissions>'
        f"<abstract>{abstract}</abstract></article-meta></front>"
        f"<body>{body}</body>{after_body}</article>"
    ).encode()


def write_jats(path: Path, *args, **kwargs) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jats_xml(*args, **kwargs))
    return path


def write_csv(path: Path, rows) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


CORD19_COLUMNS = (
    *("cord_uid", "title", "doi", "pmcid", "pubmed_id", "license", "abstract", "publish_time"),
    *("authors", "pdf_json_files", "pmc_json_files"),
)


def write_cord19(folder: Path, rows, parses=None) -> Path:
    """`rows` are dicts of some columns; `parses` maps a relative path to its JSON content."""
    values = ([row.get(column, "") for column in CORD19_COLUMNS] for row in rows)
    write_csv(folder / "metadata.csv", [CORD19_COLUMNS, *values])
    for name, content in (parses or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content), encoding="utf-8")
    return folder


# An article's PMID is its PMC number plus 500,000.
SPLIT_IDS = {"train": range(1001, 1031), "validation": range(2001, 2016), "test": range(3001, 3004)}
_DRUGS = ("alphamab", "betazole", "gammapril", "deltastatin", "epsilide")
_CONDITIONS = ("asthma", "gout", "migraine", "eczema", "anaemia", "insomnia", "psoriasis")
_CONTROLS = ("placebo", "usual care")
# The outcome decides the result, so that even a tiny model can learn it.
_FINDINGS = (
    (-1, ("pain score", "relapse rate"), "was significantly lower with {} than with {}"),
    (0, ("body weight", "heart rate"), "did not differ between {} and {}"),
    (1, ("response rate", "quality of life"), "was significantly higher with {} than with {}"),
)
_LABELS = {
    -1: "significantly decreased",
    0: "no significant difference",
    1: "significantly increased",
}
ANNOTATION_COLUMNS = (
    *("UserID", "PromptID", "PMCID", "Valid Label", "Valid Reasoning", "Label", "Annotations"),
    *("Label Code", "In Abstract", "Evidence Start", "Evidence End"),
)


def write_evidence_inference(folder: Path) -> Path:
    """30 training and 15 validation articles, each with one prompt of each result."""
    prompts = [("PromptID", "PMCID", "Outcome", "Intervention", "Comparator")]
    annotations = [ANNOTATION_COLUMNS]
    numbers = [*SPLIT_IDS["train"], *SPLIT_IDS["validation"]]
    for number, trial in zip(numbers, product(_CONDITIONS, _CONTROLS, _DRUGS), strict=False):
        condition, control, drug = trial
        findings = []
        for code, outcomes, wording in _FINDINGS:
            outcome, prompt_id = outcomes[number % 2], len(prompts)
            finding = f"The {outcome} {wording.format(drug, control)}."
            findings.append(finding)
            prompts.append((prompt_id, number, outcome, drug, control))
            verdict = (True, True, _LABELS[code], finding, code, True, -1, -1)
            annotations.append((0, prompt_id, number, *verdict))
        methods = f"We randomised {number // 10} adults with {condition} to {drug} or {control}."
        results = " ".join(findings)
        write_jats(
            folder / "xml_files" / f"PMC{number}.nxml",
            f"PMC{number}",
            {"Background": f"Few treatments relieve {condition}.", "Methods": methods}
            | {"Results": results},
            jats_section("Methods", methods) + jats_section("Results", results),
            pmid=number + 500_000,
            doi=f"10.5555/invented.{number}",
            title=f"A trial of {drug} against {control} for {condition}",
        )
    write_csv(folder / "prompts_merged.csv", prompts)
    write_csv(folder / "annotations_merged.csv", annotations)
    for split, ids in SPLIT_IDS.items():
        write_csv(folder / "splits" / f"{split}_article_ids.txt", ([number] for number in ids))
    return folder
