"""Regular expressions that are run only on text that could match them."""

import re
from collections.abc import Iterable

_LETTERS = bytes(ord(chr(code).lower() if chr(code).isalpha() else " ") for code in range(256))
_LOOKALIKES = str.maketrans("ſıİ", "sii")


def letters_of(text: str) -> bytes:
    """In lower case, with a space for whatever is not an ASCII letter: a quick first look."""
    return text.encode("ascii", "replace").translate(_LETTERS)


def folded(text: str) -> str:
    """In lower case, as `re.IGNORECASE` sees it: that takes a long s and a Turkish i for ASCII."""
    return (text if text.isascii() else text.translate(_LOOKALIKES)).lower()


class Cued:
    """Every match holds one of the cues, and looking for those is many times as fast."""

    def __init__(self, pattern: str, cues: Iterable[str]) -> None:
        self.pattern, self.cues = re.compile(pattern), tuple(cues)

    def search(self, text: str) -> re.Match[str] | None:
        for cue in self.cues:
            if cue in text:
                return self.pattern.search(text)
        return None

    def search_between(self, text: str, start: int, end: int) -> re.Match[str] | None:
        window = text[start:end] if start > 0 else text[:end]
        for cue in self.cues:
            if cue in window:
                return self.pattern.search(text, start, end)
        return None

    def matches(self, text: str) -> list[re.Match[str]]:
        for cue in self.cues:
            if cue in text:
                return list(self.pattern.finditer(text))
        return []

    def sub(self, replacement: str, text: str) -> str:
        for cue in self.cues:
            if cue in text:
                return self.pattern.sub(replacement, text)
        return text


class Caseless:
    """As `Cued`, whatever the case. The cues are in lower case."""

    def __init__(self, pattern: str, cues: Iterable[str]) -> None:
        self.pattern, self.cues = re.compile(pattern, re.IGNORECASE), tuple(cues)

    def search(self, text: str) -> re.Match[str] | None:
        return self.pattern.search(text) if self._is_cued(text) else None

    def match(self, text: str) -> re.Match[str] | None:
        return self.pattern.match(text) if self._is_cued(text) else None

    def matches(self, text: str) -> list[re.Match[str]]:
        return list(self.pattern.finditer(text)) if self._is_cued(text) else []

    def sub(self, replacement: str, text: str) -> str:
        return self.pattern.sub(replacement, text) if self._is_cued(text) else text

    def _is_cued(self, text: str) -> bool:
        lowered = folded(text)
        for cue in self.cues:  # noqa: SIM110 (a generator would take longer than the search)
            if cue in lowered:
                return True
        return False
