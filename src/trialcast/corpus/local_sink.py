"""The embedded sink: it calls the miner."""

from trialcast.corpus.mine import Mined, mine_message
from trialcast.corpus.store import Corpus
from trialcast.corpus.update import store_batch
from trialcast.stores.sink import BATCH_BYTES, BATCH_MESSAGES


class LocalSink:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._batch: list[Mined] = []
        self._bytes = 0

    def send(self, key: str, message: bytes) -> None:
        self._batch.append(mine_message(message, self._corpus.blobs))
        self._bytes += len(message)
        if len(self._batch) >= BATCH_MESSAGES or self._bytes >= BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        batch = self._batch
        self.close()
        store_batch(self._corpus, batch)

    def lag(self) -> dict[int, int]:
        return {}

    def close(self) -> None:
        self._batch, self._bytes = [], 0
