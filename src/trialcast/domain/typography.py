"""One form for the ways that the same words get typed, or pasted from Word, a PDF or a page."""

import unicodedata

_INVISIBLE = (0xAD, 0xFEFF, *range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x2070))
_TYPED = {
    **dict.fromkeys(_INVISIBLE, ""),
    **dict.fromkeys(map(ord, "®™℠"), ""),  # NFKC would add "TM" to the name
    **dict.fromkeys(map(ord, "‐‒–—―−"), "-"),
    **dict.fromkeys(map(ord, "‘’‚‛ʼ´′"), "'"),
    **dict.fromkeys(map(ord, "“”„‟"), '"'),
}


def as_typed(text: str, *, is_prose: bool = False) -> str:
    """As a plain keyboard gives it, singly spaced. Only prose keeps its closing stop."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_TYPED)).translate(_TYPED)
    return " ".join(text.split()).rstrip("" if is_prose else " .,;:")
