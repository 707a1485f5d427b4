"""Names that mean the same: a drug's brands, and other words for an outcome or a condition."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from trialcast.text.tokens import Words, term, terms, words


class Name(NamedTuple):
    """Terms `start` to `end` of a text, and every way to say them, the usual one first."""

    start: int
    end: int
    wordings: tuple[Words, ...]


class Synonyms:
    def __init__(self, tables: Iterable[str]) -> None:
        self._wordings: dict[Words, tuple[Words, ...]] = {}
        self._written: dict[Words, str] = {}
        for names in filter(None, map(str.split, "\n".join(tables).splitlines())):
            wordings = tuple(dict.fromkeys(one for name in names for one in spellings(name)))
            self._wordings |= dict.fromkeys(wordings, wordings)
            self._written[wordings[0]] = names[0].replace("_", " ")
        self._longest = {name[0]: len(name) for name in sorted(self._wordings, key=len)}

    def names(self, terms: Sequence[str]) -> Iterator[Name]:
        """Covers the terms, longest name first. A term with no synonym is its own wording."""
        done = 0
        for name in (*self._listed(terms), Name(len(terms), 0, ())):
            yield from (Name(at, at + 1, ((terms[at],),)) for at in range(done, name.start))
            if name.wordings:
                yield name
            done = name.end

    def usual(self, terms: Sequence[str]) -> list[str]:
        """The terms with each name in its usual wording, so that synonyms compare equal."""
        usual: list[str] = []
        done = 0
        for start, end, wordings in self._listed(terms):
            usual += *terms[done:start], *wordings[0]
            done = end
        return [*usual, *terms[done:]]

    def among(self, said: Words) -> Iterator[tuple[slice, Words]]:
        """Where these words have a listed name, and the words of its usual one."""
        places = [place for place, one in enumerate(said) if term(one)]
        for start, end, wordings in self._listed([term(said[place]) for place in places]):
            if written := self._written.get(wordings[0]):
                yield slice(places[start], places[end - 1] + 1), words(written)

    def _listed(self, terms: Sequence[str]) -> list[Name]:
        found, done = [], 0
        for start, longest in enumerate(map(self._longest.get, terms)):
            if longest and start >= done:
                for end in range(min(start + longest, len(terms)), start, -1):
                    if wordings := self._wordings.get(tuple(terms[start:end])):
                        found.append(Name(start, done := end, wordings))
                        break
        return found


def spellings(name: str) -> Iterator[Words]:
    """Its terms. A number may be joined to its name or apart: MK3475, MK-3475, MK 3475."""
    if name.isalpha():  # most names, and far quicker
        yield (term(name),)
        return
    for spelt in dict.fromkeys((name.replace("-", ""), name.replace("-", " "))):
        yield tuple(terms(spelt.replace("_", " ")))
