"""Articles as every source delivers them."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

# "Retraction of the eyelid" and "Retracted eardrums" are subjects, so a mark must follow.
_RETRACTION = re.compile(
    r"""\W*(?:
      (?:retracted|retraction(?:\ (?:of|for|to))?|withdrawn)
      \s*(?:[:\]"\u201c\u2014]|[-.\u2013]\s|\.?$)
    | retracted\ (?:article|publication|manuscript|paper)\b
    | (?:retraction|(?:notice|statement)\ of\ retraction)\ and\ re(?:placement|publication)\b
    | retraction\ (?:notice|note|statement)\b
    | (?:notice|statement|editorial|authors?'?)(?:\ of)?\ retraction\b
    | retraction\ (?:of|for)\ .{1,40}\ et\ al\b
    )""",
    re.IGNORECASE | re.VERBOSE,
)


def tells_of_retraction(title: str) -> bool:
    """Whether it is the title of a retracted article, or of a notice that retracts one."""
    return bool(_RETRACTION.match(title))


class Part(StrEnum):
    """Where in an article a sentence stands."""

    BACKGROUND = "background"  # an abstract's background, aims or methods
    RESULTS = "results"  # an abstract's results or conclusions
    UNLABELLED = "unlabelled"  # an abstract with no heading, or under one that says neither
    BODY = "body"  # main text outside the results
    BODY_RESULTS = "body_results"  # main text under a results heading, at any depth
    TABLE = "table"  # one row of a table

    @property
    def in_abstract(self) -> bool:
        return self in _OF_AN_ABSTRACT


_OF_AN_ABSTRACT = frozenset((Part.BACKGROUND, Part.RESULTS, Part.UNLABELLED))


@dataclass(slots=True, unsafe_hash=True)  # never changed; freezing triples the cost of making one
class Sentence:
    text: str
    part: Part
    section: str = ""  # the heading as written, such as "Results > Safety"


@dataclass(frozen=True, slots=True)
class ArticleIds:
    """The names that one article goes by; unknown ones are empty."""

    pmid: str = ""
    pmcid: str = ""  # with its "PMC" prefix
    doi: str = ""  # lower case
    cord_uid: str = ""

    def keys(self) -> tuple[str, ...]:
        """Each known id under its scheme, such as `pmid:123`, the most stable first."""
        named = (
            self.pmid and f"pmid:{self.pmid}",
            self.pmcid and f"pmcid:{self.pmcid}",
            self.doi and f"doi:{self.doi}",
            self.cord_uid and f"cord:{self.cord_uid}",
        )
        return tuple(filter(None, named))


@dataclass(frozen=True, slots=True)
class Article:
    """One revision of one article."""

    ids: ArticleIds
    title: str = ""
    sentences: tuple[Sentence, ...] = ()
    published: str = ""  # YYYY, YYYY-MM or YYYY-MM-DD, as far as it is known
    version: int = 1  # PubMed's published version
    retracted: bool = False  # or it is a notice of retraction, which repeats what it withdraws
    concern: bool = False  # an expression of concern names it
    licence: str = ""
    publication_types: tuple[str, ...] = ()  # as the source names them, such as "Meta-Analysis"
    mesh: tuple[str, ...] = ()  # descriptors' names, such as "Humans"
    nct_ids: tuple[str, ...] = ()  # the registrations that the source lists for it
    is_copy: bool = False  # from a search export or a PDF, which may be years behind the record
    first_author: str = field(default="", compare=False)  # a surname, to name it by; not stored

    def __post_init__(self) -> None:
        if tells_of_retraction(self.title):
            object.__setattr__(self, "retracted", True)


@dataclass(frozen=True, slots=True)
class Deletion:
    """PubMed withdrew a citation."""

    pmid: str
    version: int = 1
