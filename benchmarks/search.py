"""Milliseconds to search a million findings, and to cite a forecast from them.

Run it as `python -m benchmarks.search [--postgres]`. It exits with 1 if the target is missed.
The findings are invented, with words as unevenly common as real ones, and are indexed as `ingest`
indexes them. Each query is asked once; the store's files stay in the system's cache.
"""

import argparse
import itertools
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from localcluster.servers import Postgres
from trialcast.corpus.citing import evidence_for
from trialcast.corpus.search import search
from trialcast.domain.evidence import Query
from trialcast.domain.proposals import Proposal
from trialcast.stores import corpus_tables as tables
from trialcast.stores.database import Database
from trialcast.stores.search_index import Described, reindex

LIMIT_MILLISECONDS = 100
PER_ARTICLE = 2
ARTICLES_AT_A_TIME = 2_500

_SHAPES = {
    "lower": "Mean {outcome} was significantly lower with {drug} than with placebo in {other}.",
    "higher": "The {drug} group had higher {outcome} than the control group, as did {other}.",
    "no_difference": "There was no difference in {outcome} between {drug} and placebo for {other}.",
}


class Words:
    """Invented words, whose frequencies follow Zipf's law."""

    def __init__(self, stem: str, size: int, chance: random.Random) -> None:
        self._words = [f"{stem}{rank}x" for rank in range(size)]
        self._weights = list(itertools.accumulate(1 / (rank + 3) for rank in range(size)))
        self._chance = chance

    def draw(self, count: int) -> str:
        return " ".join(self._chance.choices(self._words, cum_weights=self._weights, k=count))


class Literature:
    def __init__(self) -> None:
        self.chance = random.Random(0)
        self.drugs = Words("drug", 10_000, self.chance)
        self.outcomes = Words("measure", 5_000, self.chance)
        self.others = Words("word", 100_000, self.chance)

    def store(self, database: Database, numbers: range) -> None:
        articles, findings = [], []
        for number in numbers:
            drug, year = self.drugs.draw(1), max(2025 - int(self.chance.expovariate(1 / 12)), 1950)
            articles.append(
                {"owner": f"pmid:{number}", "names": f"pmid:{number}", "pmid": str(number)}
                | {"title": f"A trial of {drug} for {self.others.draw(6)}", "published": str(year)}
                | {"concern": False, "licence": "", "extract": number}
            )
            for direction in self.chance.sample(list(_SHAPES), PER_ARTICLE):
                parts = {"outcome": self.outcomes.draw(2), "other": self.others.draw(8)}
                sentence = _SHAPES[direction].format(drug=drug, **parts)
                findings.append({"extract": number, "sentence": sentence, "direction": direction})
        with database.transaction() as connection:
            connection.execute(tables.articles.insert(), articles)
            connection.execute(tables.findings.insert(), findings)
            added = [Described(one["extract"], one["title"], one["published"]) for one in articles]
            reindex(connection, [], added)

    def query(self) -> str:
        counts = [self.chance.randint(*span) for span in ((0, 1), (1, 2), (0, 3))]
        words = map(Words.draw, (self.drugs, self.outcomes, self.others), counts)
        return " ".join([*words, self.chance.choice(["", "", "placebo", "lower than control"])])

    def proposal(self) -> Proposal:
        return Proposal(
            intervention=self.drugs.draw(1),
            comparator="placebo",
            outcome=self.outcomes.draw(1),
            population=self.others.draw(3),
        )


def report(label: str, calls: Iterable[Callable[[], object]]) -> float:
    times, answered, cpu = [], 0, time.process_time()
    for call in calls:
        started = time.perf_counter()
        answered += bool(call())
        times.append((time.perf_counter() - started) * 1000)
    cpu = (time.process_time() - cpu) * 1000 / len(times)
    slow = statistics.quantiles(times, n=20)[-1]
    print(
        f"{label}: median {statistics.median(times):.1f} ms, 95th percentile {slow:.1f} ms, "
        f"mean CPU here {cpu:.1f} ms; {answered} of {len(times)} found something"
    )
    return slow


def open_database(folder: Path, on_postgres: bool, cleanup: ExitStack) -> Database:
    if not on_postgres:
        return Database.sqlite(folder / "state.sqlite")
    folder.chmod(0o755)  # for Postgres's own user
    server = Postgres(folder / "postgres")
    cleanup.callback(server.kill)
    server.start().create_database("benchmark")
    return Database.postgres(server.settings("benchmark")["TRIALCAST_DATABASE_URL"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--findings", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--postgres", action="store_true", help="start Postgres, and use it")
    options = parser.parse_args()
    literature, articles = Literature(), range(1, options.findings // PER_ARTICLE + 1)
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="trialcast-benchmark-"))
        database = open_database(Path(folder), options.postgres, cleanup)
        cleanup.callback(database.close)
        started = time.perf_counter()
        for start in range(0, len(articles), ARTICLES_AT_A_TIME):
            literature.store(database, articles[start : start + ARTICLES_AT_A_TIME])
        print(f"{options.findings:,} findings stored in {time.perf_counter() - started:.0f} s")

        def find(before: str) -> object:
            return search(database, Query(literature.query(), before))

        def cite() -> object:
            return evidence_for(database, literature.proposal()).citations

        slowest = max(
            report("search", [lambda: find("")] * options.queries),
            report("search before 2005", [lambda: find("2005")] * options.queries),
        )
        report("citing a forecast", [cite] * options.queries)
    return int(slowest >= LIMIT_MILLISECONDS)


if __name__ == "__main__":
    sys.exit(main())
