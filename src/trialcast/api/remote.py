"""Answers made by a gateway."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import grpc

from trialcast.api import messages
from trialcast.domain.evidence import Citation, Query
from trialcast.domain.proposals import Forecast, Proposal
from trialcast.domain.readings import Reading
from trialcast.errors import InputError, NotFoundError
from trialcast.stores.model_versions import ModelVersion
from trialcast.v1 import trial_service_pb2 as pb
from trialcast.v1.trial_service_pb2_grpc import TrialServiceStub

# A long run should outlast a gateway's busy moment.
_RETRIES = {
    "maxAttempts": 4,
    "initialBackoff": "0.2s",
    "maxBackoff": "1s",
    "backoffMultiplier": 2,
    "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED"],
}
_CHANNEL_OPTIONS = [
    # By default gRPC waits up to two minutes before it tries a server that was down.
    ("grpc.max_reconnect_backoff_ms", 1000),
    # A batch's citations can pass the default of 4 MiB.
    ("grpc.max_receive_message_length", 64 * 2**20),
    (
        "grpc.service_config",
        json.dumps({"methodConfig": [{"name": [{}], "retryPolicy": _RETRIES}]}),
    ),
]


class RemoteService:
    def __init__(self, address: str, timeout: float) -> None:
        if not re.fullmatch(r"[^/\s]+:\d{1,5}", address):
            raise InputError(f"the server's address must read HOST:PORT, not {address!r}")
        self._address = address
        self._timeout = timeout
        self._channel = grpc.insecure_channel(address, _CHANNEL_OPTIONS)
        self._stub = TrialServiceStub(self._channel)

    def predict(
        self, proposals: Sequence[Proposal], model: str, version: str, cite: bool
    ) -> list[Forecast]:
        request = pb.BatchPredictTrialsRequest(
            proposals=map(messages.encode_proposal, proposals),
            model=model,
            model_version=version,
            skip_evidence=not cite,
        )
        with self._translating_errors():
            rows = self._stub.BatchPredictTrials(request, timeout=self._timeout).rows
        for row in rows:
            if row.error:  # a gateway of another release may have other limits
                raise InputError(row.error)
        return [messages.decode_forecast(row.forecast) for row in rows]

    def infer(
        self, report: bytes | str, questions: Sequence[Proposal], version: str
    ) -> list[Reading]:
        request = pb.InferEvidenceRequest(
            questions=map(messages.encode_proposal, questions), model_version=version
        )
        if isinstance(report, bytes):
            request.content = report
        else:
            request.article_id = report
        with self._translating_errors():
            answer = self._stub.InferEvidence(request, timeout=self._timeout)
        return list(map(messages.decode_reading, answer.readings))

    def search(self, query: Query) -> list[Citation]:
        request = pb.SearchEvidenceRequest(text=query.text, before=query.before, limit=query.limit)
        with self._translating_errors():
            answer = self._stub.SearchEvidence(request, timeout=self._timeout)
        return list(map(messages.decode_citation, answer.findings))

    def models(self) -> list[ModelVersion]:
        with self._translating_errors():
            answer = self._stub.ListModels(pb.ListModelsRequest(), timeout=self._timeout)
        return [messages.decode_version(model) for model in answer.models]

    def close(self) -> None:
        self._channel.close()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            kind = messages.decode_error(error.code())
            if kind in (InputError, NotFoundError):
                raise kind(error.details()) from None
            raise kind(
                f"no answer from the gateway at {self._address}: {error.details()}"
            ) from None
