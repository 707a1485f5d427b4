"""The examples in one file, as the corpus would hold them, with nothing stored."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from trialcast.corpus.records import LAST_POSITION, Kind, Record, State, choose
from trialcast.domain.articles import ArticleIds, Deletion
from trialcast.domain.examples import Example
from trialcast.domain.mining import mine_article
from trialcast.sources.files import read_records


def mine_file(
    path: Path, *, strict: bool, dropped: Counter[str], skipped: Counter[str]
) -> Iterator[tuple[ArticleIds, Example]]:
    """Yields nothing before the whole file has been read: a later record may undo an earlier."""
    copies: dict[str | int, list[Record]] = {}
    with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        for line, content in enumerate(read_records(path, skipped)):
            reasons: Counter[str] = Counter()
            if isinstance(content, Deletion):
                ids, examples = ArticleIds(content.pmid), []
                position, state = LAST_POSITION, State.DELETED
            else:
                ids, examples = content.ids, mine_article(content, strict=strict, dropped=reasons)
                position, state = line, State.RETRACTED if content.retracted else State.PUBLISHED
            owner = next(iter(ids.keys()), "")
            record = Record(owner, Kind.CITATION, content.version, 0, 0, 0, position, state)
            copies.setdefault(owner or line, []).append(record)
            spool.write(json.dumps([_fields(ids), [*map(_fields, examples)], reasons]) + "\n")

        chosen = {choice.text.position for choice in map(choose, copies.values()) if choice}
        spool.seek(0)
        for line, text in enumerate(spool):
            if line not in chosen:
                skipped["deleted, retracted or replaced"] += 1
                continue
            id_fields, example_fields, counts = json.loads(text)
            dropped.update(counts)
            for fields in example_fields:
                yield ArticleIds(*id_fields), Example(*fields)


def _fields(record: ArticleIds | Example) -> list[str]:
    # `dataclasses.astuple` copies each field, and is many times slower.
    return [getattr(record, name) for name in record.__slots__]
