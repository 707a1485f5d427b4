"""Awkward text, and damage to well-formed input."""

from collections.abc import Sequence
from random import Random

AWKWARD = (
    *" \t\n\r\"'\\,;|:.-+=@#%&<>/()[]{}^_0159aZ",
    *"\0\x01\x0b\x1c\x7f\x85\xa0\xad\u2009\u200b\u2028\ufeff\uffff",
    *"İıßſKǅﬁé²½①٣५−–±·≤µβ中😀",
    *("\r\n", "  ", "", "-1", "1e999", "NaN", "null", "9" * 30, "9" * 5_000),
)
_RUN_LENGTHS = (60, 300, 60_000)
# A pattern that ignores case takes these for ASCII letters.
_LOOKALIKES = {"i": "ıİ", "I": "İ", "s": "ſ", "k": "\u212a"}


def text(chance: Random, words: Sequence[str], most: int = 6) -> str:
    pieces = range(chance.randint(0, most))
    return "".join(chance.choice(words if chance.random() < 0.6 else AWKWARD) for _ in pieces)


def damaged(chance: Random, whole: str, words: Sequence[str]) -> str:
    """A few edits. A rare one repeats a piece many times, to show super-linear time."""
    for _ in range(chance.choice((0, 1, 1, 2, 3, 6))):
        start = chance.randint(0, len(whole))
        end = start + chance.choice((0, 0, 1, 2, 5, 20, 100))
        other = chance.randint(0, len(whole))
        piece = chance.choice(("", text(chance, words, 3), whole[other : other + 40]))
        if chance.random() < 0.06:
            piece = chance.choice((whole[start:end], text(chance, words, 2)))
            piece *= chance.choice(_RUN_LENGTHS) // (len(piece) + 1)
        whole = whole[:start] + piece + whole[end:]
    return with_lookalikes(chance, whole) if chance.random() < 0.03 else whole


def with_lookalikes(chance: Random, whole: str) -> str:
    return "".join(
        chance.choice(_LOOKALIKES[one]) if one in _LOOKALIKES and chance.random() < 0.2 else one
        for one in whole
    )


def damaged_bytes(chance: Random, whole: bytes) -> bytes:
    if not whole or chance.random() < 0.3:
        return whole[: chance.randint(0, len(whole))]
    changed = bytearray(whole)
    for _ in range(chance.randint(1, 4)):
        changed[chance.randrange(len(changed))] = chance.choice((0, 255, chance.randrange(256)))
    return bytes(changed)


def encoded(chance: Random, whole: str) -> bytes:
    """Mostly UTF-8, and mostly whole."""
    encoding = chance.choice(["utf-8"] * 20 + ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
    content = whole.encode(encoding, "replace")
    return damaged_bytes(chance, content) if chance.random() < 0.05 else content
