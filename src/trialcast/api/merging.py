"""Answers callers that arrive together in one batch, which costs far less than one each."""

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from trialcast.scoring.calls import Deadline

BATCHES_AT_ONCE = 2
_PATIENCE_SECONDS = 0.5  # so that batches stuck on one frozen server hold up no others

_Key = TypeVar("_Key", bound=Hashable)
_Question = TypeVar("_Question")
_Answer = TypeVar("_Answer")


class _Earliest(Deadline):
    def __init__(self) -> None:
        self.deadlines: list[Deadline] = []

    def remaining(self) -> float:
        return min(one.remaining() for one in self.deadlines)


@dataclass
class _Batch(Generic[_Question, _Answer]):
    questions: list[_Question] = field(default_factory=list)
    deadline: _Earliest = field(default_factory=_Earliest)
    answers: Sequence[_Answer] = ()
    done: threading.Event = field(default_factory=threading.Event)


class Merger(Generic[_Key, _Question, _Answer]):
    """A caller waits only while other batches run. Those of one key who wait then go together.

    If their batch fails, each is asked alone, so nobody gets another's error or deadline.
    """

    def __init__(
        self, answer: Callable[[_Key, Sequence[_Question], Deadline], Sequence[_Answer]], most: int
    ) -> None:
        self._answer, self._most = answer, most
        self._turns = threading.Semaphore(BATCHES_AT_ONCE)
        self._lock = threading.Lock()
        self._open: dict[_Key, _Batch[_Question, _Answer]] = {}

    def ask(self, key: _Key, question: _Question, deadline: Deadline) -> _Answer:
        with self._lock:
            batch = self._open.get(key)
            if batch is None or len(batch.questions) == self._most:
                batch = self._open[key] = _Batch()
            place = len(batch.questions)
            batch.questions.append(question)
            batch.deadline.deadlines.append(deadline)
        if place:
            batch.done.wait()
        else:
            self._lead(key, batch)
        return batch.answers[place] if batch.answers else self._answer(key, [question], deadline)[0]

    def _lead(self, key: _Key, batch: _Batch[_Question, _Answer]) -> None:
        has_turn = False
        try:
            try:
                has_turn = self._turns.acquire(timeout=_PATIENCE_SECONDS)
            finally:
                with self._lock:
                    if self._open.get(key) is batch:
                        del self._open[key]
            batch.answers = self._answer(key, batch.questions, batch.deadline)
        except Exception:
            if len(batch.questions) == 1:
                raise
        finally:
            if has_turn:
                self._turns.release()
            batch.done.set()
