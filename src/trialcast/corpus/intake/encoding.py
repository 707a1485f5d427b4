"""A source's records as messages that have no place yet."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeAlias, TypeVar

from trialcast.corpus import messages
from trialcast.corpus.parallel import Workers
from trialcast.errors import InputError
from trialcast.sources.files import split_source
from trialcast.sources.markup import IrregularFileError
from trialcast.sources.pubmed.citations import parse_piece
from trialcast.sources.registry.files import holds_studies, read_piece, split_studies

_Piece = TypeVar("_Piece")

Read: TypeAlias = Callable[[Counter[str]], Iterable[messages.Content]]
Encoded: TypeAlias = tuple[str, bytes, bytes]  # the kind of content, the message, its identity
# It counts what it skips, and is told whether identities are wanted.
Encode: TypeAlias = Callable[[Counter[str], bool], Iterable[Encoded]]


def encode_all(read: Read, skipped: Counter[str], identify: bool) -> Iterator[Encoded]:
    for message in map(messages.encode, read(skipped)):
        identity = messages.identity(message) if identify else b""
        yield str(message.WhichOneof("content")), message.SerializeToString(), identity


def encode_in_pieces(
    path: Path, workers: Workers, skipped: Counter[str], identify: bool
) -> Iterator[Encoded]:
    """Of a sound file of citations or studies. Any other raises `IrregularFileError`."""
    if holds_studies(path):
        results = workers.map(partial(_encode_piece, read_piece, identify), split_studies(path))
    else:
        results = workers.map(partial(_encode_piece, parse_piece, identify), split_source(path))
    is_empty = True
    try:
        for some, passed_over in results:
            skipped.update(passed_over)
            is_empty &= not some
            yield from some
    except InputError:
        raise IrregularFileError from None
    if is_empty:
        raise IrregularFileError


def _encode_piece(
    read: Callable[[_Piece, Counter[str]], Iterable[messages.Content]],
    identify: bool,
    piece: _Piece,
) -> tuple[list[Encoded], Counter[str]]:
    skipped: Counter[str] = Counter()
    return list(encode_all(partial(read, piece), skipped, identify)), skipped
