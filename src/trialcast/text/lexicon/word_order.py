"""Lay wording put in the tables' order: "pressure inside the eye" as "eye pressure"."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from trialcast.text.lexicon.phrases import Phrases
from trialcast.text.tokens import Words, term, words

_STRAYS = 2  # other words, besides function words, that may stand within a phrase
_BREAKS = frozenset("and or plus by versus vs no not without placebo sham dummy".split())


class WordOrder:
    def __init__(self, phrases: Phrases, alike: Mapping[str, str]) -> None:
        self._phrases = phrases
        self._alike = {
            term(one): term(usual) for usual, others in alike.items() for one in others.split()
        }

    def mended(self, said: Words) -> Words:
        """With the words of one entry gathered, whatever their order and endings."""
        if not self._alike or len(said) < 2 or not (scattered := list(self._scattered(said))):
            return said
        held = [
            len(named) if kind else 0 for kind, named in self._phrases.split(said) for _ in named
        ]
        found = [
            (-len(places), max(places) - min(places), places, entry)
            for places, entry in scattered
            # A phrase already in order keeps its words: "rate of heart failure".
            if all(held[place] < len(places) for place in places)
            and not any(held[at] for at in range(min(places), max(places)) if at not in places)
        ]
        if not found:
            return said
        *_, places, entry = min(found)
        start, end = min(places), max(places) + 1
        strays = [said[at] for at in range(start, end) if at not in places and term(said[at])]
        return (*said[:start], *strays, *words(entry), *said[end:])

    def _scattered(self, said: Words) -> Iterator[tuple[list[int], str]]:
        alike = self._alike.get
        keys = [(place, alike(one, one)) for place, one in enumerate(map(term, said)) if one]
        present = {key for _, key in keys}
        for at, (start, first) in enumerate(keys):
            if present.isdisjoint(self._partners.get(first, ())):
                continue
            for needed, entry in self._entries[first]:
                if not needed <= present:
                    continue
                near = {
                    key: place for place, key in reversed(keys[at : at + len(needed) + _STRAYS])
                }
                if near.keys() >= needed:
                    places = [near[key] for key in sorted(needed)]
                    if _BREAKS.isdisjoint(said[start : max(places)]):
                        yield places, entry

    @cached_property
    def _entries(self) -> dict[str, list[tuple[frozenset[str], str]]]:
        """Each entry of several words, under each of them."""
        entries = defaultdict(list)
        for entry, kind in self._phrases.entries():
            said = entry.split()
            if len(said) > 1 and kind != "other":
                keys = frozenset(map(self._key, said)) - {""}
                if len(keys) > 1 and min(map(len, keys)) > 2:
                    for key in keys:
                        entries[key].append((keys, entry))
        return entries

    @cached_property
    def _partners(self) -> dict[str, frozenset[str]]:
        """The words that share an entry with each."""
        return {
            key: frozenset().union(*(keys for keys, _ in entries)) - {key}
            for key, entries in self._entries.items()
        }

    def _key(self, one: str) -> str:
        stem = term(one)
        return self._alike.get(stem, stem)
