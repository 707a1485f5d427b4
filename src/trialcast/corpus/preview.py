"""The examples in files, as the corpus would hold them, with nothing stored."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO, TypeAlias

from trialcast.corpus.parallel import Workers, usable_cores
from trialcast.corpus.records import LAST_POSITION, PMID, Kind, Record, State, choose, kind_of
from trialcast.domain.articles import Article, ArticleIds, Deletion
from trialcast.domain.examples import Example
from trialcast.errors import InputError
from trialcast.mining.articles import mine_sentences
from trialcast.sources.files import read_records, split_source
from trialcast.sources.markup import IrregularFileError
from trialcast.sources.pubmed.citations import parse_piece

# One process unpacks the files, and could not feed more workers than this.
_MOST_WORKERS = 12
_BYTES_WORTH_WORKERS = 2**18

Render: TypeAlias = Callable[[ArticleIds, Example], str]
# A record's owner, kind, version and state, why sentences were dropped, and its rendered examples.
_Mined: TypeAlias = tuple[str, Kind, int, State, str, list[str]]
_Mine: TypeAlias = Callable[[Article | Deletion], _Mined]
_Piece: TypeAlias = tuple[list[_Mined], Counter[str]] | None  # None: the file must be streamed


@dataclass
class Totals:
    files: int = 0
    examples: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)


def write_examples(
    paths: Sequence[Path],
    output: IO[str],
    render: Render,
    on_error: Callable[[InputError], object],
    *,
    strict: bool = False,
) -> Totals:
    """A file that fails writes nothing. PubMed is mined on every core, so `render` is pickled."""
    totals = Totals()
    mine = partial(_mine, render, strict)
    size = sum(path.stat().st_size for path in paths if path.is_file())
    count = min(usable_cores(), _MOST_WORKERS) if size > _BYTES_WORTH_WORKERS else 1
    with closing(Workers(count)) as workers:
        results = workers.map(partial(_mine_piece, mine), _pieces(paths))
        for path, pieces in groupby(results, key=itemgetter(0)):
            skipped: Counter[str] = Counter()
            try:
                try:
                    _write_file(_joined(map(itemgetter(1), pieces), skipped), output, totals)
                except IrregularFileError:
                    skipped.clear()
                    _write_file(map(mine, read_records(path, skipped)), output, totals)
            except InputError as error:
                on_error(error)
            else:
                totals.skipped.update(skipped)
    return totals


def _pieces(paths: Sequence[Path]) -> Iterator[tuple[Path, bytes | None]]:
    for path in paths:
        try:
            for piece in split_source(path):
                yield path, piece
        except (IrregularFileError, InputError):
            yield path, None


def _mine_piece(mine: _Mine, job: tuple[Path, bytes | None]) -> tuple[Path, _Piece]:
    path, piece = job
    skipped: Counter[str] = Counter()
    try:
        records = None if piece is None else parse_piece(piece, skipped, text_only=True)
    except IrregularFileError:
        records = None
    return path, None if records is None else (list(map(mine, records)), skipped)


def _joined(pieces: Iterable[_Piece], skipped: Counter[str]) -> Iterator[_Mined]:
    for piece in pieces:
        if piece is None:
            raise IrregularFileError
        yield from piece[0]
        skipped.update(piece[1])


def _mine(render: Render, strict: bool, content: Article | Deletion) -> _Mined:
    if isinstance(content, Deletion):
        return PMID + content.pmid, Kind.FEED, content.version, State.DELETED, "", []
    ids = content.ids
    examples, dropped = mine_sentences(content.sentences, strict=strict)
    state = State.RETRACTED if content.retracted else State.PUBLISHED
    rendered = [render(ids, example) for example in examples]
    return (
        next(iter(ids.keys()), ""),
        kind_of(content, numbered=True),
        content.version,
        state,
        " ".join(dropped),
        rendered,
    )


def _write_file(records: Iterable[_Mined], output: IO[str], totals: Totals) -> None:
    """Writes nothing before the whole file has been read: a later record may undo an earlier."""
    copies: dict[str | int, list[Record]] = {}
    spooled = []
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
        for line, (owner, kind, version, state, dropped, rendered) in enumerate(records):
            position = LAST_POSITION if state is State.DELETED else line
            record = Record(owner, kind, version, 0, 0, 0, position, state)
            copies.setdefault(owner or line, []).append(record)
            spooled.append((spool.write(f"{dropped}\n{''.join(rendered)}"), len(rendered)))

        chosen = {choice.text.position for choice in map(choose, copies.values()) if choice}
        spool.seek(0)
        for line, (characters, examples) in enumerate(spooled):
            dropped, _, text = spool.read(characters).partition("\n")
            if line in chosen:
                output.write(text)
                totals.examples += examples
                totals.dropped.update(dropped.split())
            else:
                totals.skipped["deleted, retracted or replaced"] += 1
    output.flush()
    totals.files += 1
