"""The one tokeniser and stemmer.

A token is a word, a number or a mark, as written. A word is a token in one spelling. A term is a
word's stem. The search index holds terms, so a change to them needs a migration that rebuilds it.
"""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

import Stemmer

Words = tuple[str, ...]

_COUNTED = "(?i:(?:week|day|month|year|hour|visit|group|arm|phase|grade|type|stage)s?)"
_LETTER = r"(?:[^\W_]|[\u0300-\u036f])"
# A short number belongs to the name before it (IL-6, omega-3), unless it counts it (week-12).
TOKEN = re.compile(
    r"[A-Za-z]++(?=[ ,.])|(?! )(?:"  # a short cut past the rest, for a plain word or a space
    rf"\d+(?:[.·]\d+)?|(?<![\w)])\.\d+|{_COUNTED}(?=[-‐‑–]?\d)"
    rf"|[^\W\d_]{_LETTER}*(?:[-‐‑–]\d{{1,6}}(?![^\W_]|[.,]\d))?|[^\w\s])"
)
FUNCTION_WORDS = frozenset(
    "a an the of in on at to for from by with and or as is are was were be been who that which "
    "their its it this these those than per had has have into versus vs between did does do we "
    "there also but both either when".split()
)

_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[ao](?=e[a-z]{2})|(?<=[a-z]{2})o(?=ea$)|(?<=[a-z]{2}o)u(?=r)", ""),  # anaemia, tumour
        (r"(?<=[a-z]{2}[iy])z(?=(?:e[sdr]?|ers|ing|ations?|able)?$)", "s"),  # randomize
        (r"(?<=[a-z]{2}[tb])re(?=s?$)", "er"),  # litre, fibre
        (r"(?<=[a-z]{2}[tb])red$", "ered"),
        (r"(?<=[a-z]{3}[ae]l)l(?=(?:ed|ing|ors?)$)|(?<=ol)l(?=ment)", ""),  # counselling
        (r"(?<=gram)me(?=s?$)|(?<=log)ue(?=s?$)|(?<=^ag)e(?=ing)", ""),
        (r"sulph", "sulf"),
        (r"leuc(?=o|emi)", "leuk"),
        (r"^cesarian", "cesarean"),
    )
]
_MAY_BE_RESPELT = re.compile("ae|oe|our|z|[tb]re|ll|mme|gue|agei|sulph|leuc|cesari")
# Snowball leaves these Greek nouns apart from their adjectives and plurals.
_GREEK_ENDING = re.compile(r"(?<=[a-z]{4})ia?$")
_HYPHEN = re.compile("[-‐‑–]")
# It would make an inflammation its organ, "controlled" a control and "activity" active.
_WHOLE = ("itis", "controled", "activity", "activities")
_LONGEST_WORD = 60
_RUNS_REMEMBERED = 2**15
_STEMMER = Stemmer.Stemmer("english", 0)
_STEMMING = threading.Lock()  # a stemmer keeps state


def tokens(text: str) -> list[str]:
    """Words, numbers and single marks. `TOKEN.finditer` gives their places."""
    return TOKEN.findall(unicodedata.normalize("NFKC", text))


@lru_cache(maxsize=200_000)
def word(token: str) -> str:
    """In lower case, without accents, and the same in British and American; empty for a mark."""
    if token[-1:].isdecimal() and not token[0].isalpha():
        return token.replace("·", ".")
    plain = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", token).casefold()))
    for pattern, replacement in _SPELLINGS if _MAY_BE_RESPELT.search(plain) else ():
        plain = pattern.sub(replacement, plain)
    return plain[:_LONGEST_WORD]


def words(text: str) -> Words:
    """Here a name's number stands apart, so that "IL-6" and "IL 6" are the same."""
    runs = text.replace("-", " ").split() if text.isascii() else _runs(_HYPHEN.sub(" ", text))
    return tuple(chain.from_iterable(map(_words_of_run, runs)))


def _runs(text: str) -> list[str]:
    """What stands between spaces. No token reaches across one, or depends on what is beyond."""
    return unicodedata.normalize("NFKC", text).split()


@lru_cache(maxsize=_RUNS_REMEMBERED)
def _words_of_run(run: str) -> Words:
    return tuple(filter(None, map(word, TOKEN.findall(run))))


@lru_cache(maxsize=200_000)
def term(token: str) -> str:
    """The form under which a token matches; empty for a mark or a function word."""
    plain = word(token)
    if plain in FUNCTION_WORDS:
        return ""
    if not plain.isalpha():
        return plain
    if len(token) > 2 and token[-1] == "s" and token[:-1].isupper():
        plain = plain[:-1]  # PPIs, RCTs
    if plain.endswith(_WHOLE):
        return re.sub("ies$", "y", plain)
    with _STEMMING:
        stem: str = _STEMMER.stemWord(plain)
    return _GREEK_ENDING.sub("", stem)


@lru_cache(maxsize=_RUNS_REMEMBERED)
def _terms_of_run(run: str) -> Words:
    return tuple(filter(None, map(term, TOKEN.findall(run))))


def terms(text: str) -> list[str]:
    return list(chain.from_iterable(map(_terms_of_run, _runs(text))))


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(terms(text))


def indexed(said: Iterable[str]) -> Words:
    """Each term once, without bare numbers or the p of a p-value: only letters and digits."""
    return tuple([one for one in dict.fromkeys(said) if one[0].isalpha() and one != "p"])


def indexed_terms(text: str) -> Words:
    """Migrations call this by name."""
    return indexed(terms(text))
