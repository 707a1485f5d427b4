"""One form for the ways that the same words get typed, or pasted from Word, a PDF or a page."""

import re
import unicodedata

_LIGATURE_OR_INVISIBLE = re.compile(
    "[\ufb00-\ufb06\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufeff]"
)
_TYPED = {
    **dict.fromkeys(map(ord, "®™℠"), ""),  # NFKC would add "TM" to the name
    **dict.fromkeys(map(ord, "‐‒–—―−"), "-"),
    **dict.fromkeys(map(ord, "‘’‚‛ʼ´′"), "'"),
    **dict.fromkeys(map(ord, "“”„‟"), '"'),
}


def as_seen(text: str) -> str:
    """For a source, whose quotes must look as printed: no invisible marks, and no ligatures."""
    if text.isascii():
        return text
    return _LIGATURE_OR_INVISIBLE.sub(
        lambda one: _composed(one[0]) if one[0].isalpha() else "", text
    )


def as_typed(text: str, *, is_prose: bool = False) -> str:
    """As a plain keyboard gives it, singly spaced. Only prose keeps its closing stop."""
    if not text.isascii():
        text = _composed(as_seen(text).translate(_TYPED)).translate(_TYPED)
    words = text.replace("_", " ").split()  # as a database's export joins them
    return " ".join(words).rstrip("" if is_prose else " .,;:")


def _composed(text: str) -> str:
    return unicodedata.normalize("NFKC", text)
