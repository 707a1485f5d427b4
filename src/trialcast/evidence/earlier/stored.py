"""The earlier trials that a corpus holds."""

from collections.abc import Sequence

from trialcast.corpus.store import ARTICLES, RESULTS, read_counters
from trialcast.domain.citations import EMPTY_CORPUS_NOTE, NO_RESULTS_NOTE
from trialcast.domain.matches import EarlierTrials
from trialcast.domain.proposals import Proposal
from trialcast.evidence.earlier.choosing import closest_trials
from trialcast.stores.database import Database
from trialcast.stores.results import StoredIndex


def earlier_trials(database: Database, proposal: Proposal) -> EarlierTrials:
    """The closest trials that were public by `evidence_before`, less the proposal's own."""
    return earlier_trials_of_each(database, [proposal])[0]


def earlier_trials_of_each(
    database: Database, proposals: Sequence[Proposal]
) -> list[EarlierTrials]:
    with database.read() as connection:
        counters = read_counters(connection)
        if not counters[RESULTS]:
            note = NO_RESULTS_NOTE if counters[ARTICLES] else EMPTY_CORPUS_NOTE
            return [EarlierTrials((), note)] * len(proposals)
        return [closest_trials(StoredIndex(connection), one) for one in proposals]
