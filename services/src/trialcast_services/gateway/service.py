"""`trialcast.v1.TrialService`: translates each call, and logs it without its text."""

import re
import time
import traceback
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import grpc
import structlog

from trialcast.api import messages
from trialcast.domain.proposals import Proposal
from trialcast.errors import InputError, TrialcastError
from trialcast.inference.calls import Deadline, DeadlineError
from trialcast.inference.scorer import MAX_BATCH_ROWS
from trialcast.stores.model_versions import DEFAULT_MODEL
from trialcast.v1 import trial_service_pb2 as pb
from trialcast.v1.trial_service_pb2_grpc import TrialServiceServicer
from trialcast_services.gateway.admission import Admission
from trialcast_services.gateway.models import ServedModels

MAX_BATCH_PROPOSALS = 256
MAX_MESSAGE_BYTES = 32 * 2**20  # holds a full batch with every field at its limit
MAX_CALL_SECONDS = 300
REQUEST_ID = "x-request-id"

_log = structlog.get_logger()


class TrialService(TrialServiceServicer):
    def __init__(self, models: ServedModels, admission: Admission) -> None:
        self._models = models
        self._admission = admission

    def PredictTrial(  # noqa: N802
        self, request: pb.PredictTrialRequest, context: grpc.ServicerContext
    ) -> pb.PredictTrialResponse:
        with self._call("PredictTrial", context):
            return self._predict([messages.decode_proposal(request)], request, context)[0]

    def BatchPredictTrials(  # noqa: N802
        self, request: pb.BatchPredictTrialsRequest, context: grpc.ServicerContext
    ) -> pb.BatchPredictTrialsResponse:
        with self._call("BatchPredictTrials", context):
            if len(request.proposals) > MAX_BATCH_PROPOSALS:
                raise InputError(
                    f"proposals has {len(request.proposals):,} rows; "
                    f"the limit is {MAX_BATCH_PROPOSALS}"
                )
            response = pb.BatchPredictTrialsResponse()
            proposals = []
            for message in request.proposals:
                row = response.rows.add()
                try:
                    proposals.append(messages.decode_proposal(message))
                except InputError as error:
                    row.error = str(error)
            forecasts = self._predict(proposals, request, context)
            good_rows = [row for row in response.rows if not row.error]
            for row, forecast in zip(good_rows, forecasts, strict=True):
                row.forecast.CopyFrom(forecast)
            return response

    def ListModels(  # noqa: N802
        self, request: pb.ListModelsRequest, context: grpc.ServicerContext
    ) -> pb.ListModelsResponse:
        with self._call("ListModels", context):
            versions = self._models.versions()
            return pb.ListModelsResponse(models=map(messages.encode_version, versions))

    def _predict(
        self,
        proposals: Sequence[Proposal],
        request: pb.PredictTrialRequest | pb.BatchPredictTrialsRequest,
        context: grpc.ServicerContext,
    ) -> list[pb.PredictTrialResponse]:
        deadline = Deadline(min(context.time_remaining(), MAX_CALL_SECONDS))
        forecaster = self._models.forecaster(request.model or DEFAULT_MODEL, request.model_version)
        structlog.contextvars.bind_contextvars(
            model_version=forecaster.manifest.version, rows=len(proposals)
        )
        forecasts = []
        # In slices, so that work stops soon after the caller has gone.
        for start in range(0, len(proposals), MAX_BATCH_ROWS):
            if not context.is_active():
                raise DeadlineError("the caller stopped waiting")
            part = proposals[start : start + MAX_BATCH_ROWS]
            forecasts += self._models.forecast(forecaster, part, deadline)
        return [messages.encode_forecast(forecast) for forecast in forecasts]

    @contextmanager
    def _call(self, method: str, context: grpc.ServicerContext) -> Iterator[None]:
        started = time.monotonic()
        request_id = _request_id(context)
        context.set_trailing_metadata(((REQUEST_ID, request_id),))
        structlog.contextvars.clear_contextvars()
        structlog.contextvars.bind_contextvars(request_id=request_id, method=method)
        code, cause = grpc.StatusCode.OK, ""
        try:
            with self._admission.place():
                yield
        except TrialcastError as error:
            code, cause = messages.encode_error(error), str(error)
        except Exception as error:
            # A library's own message may quote the proposal.
            stack = "".join(traceback.format_tb(error.__traceback__))
            _log.error("bug", kind=type(error).__name__, stack=stack)
            code, cause = grpc.StatusCode.INTERNAL, f"request {request_id} failed in the gateway"
        milliseconds = round((time.monotonic() - started) * 1000, 1)
        _log.info("request", code=code.name, cause=cause, milliseconds=milliseconds)
        if code != grpc.StatusCode.OK:
            context.abort(code, cause)


def _request_id(context: grpc.ServicerContext) -> str:
    """The caller's own, if it sent one that is fit for a log."""
    for key, value in context.invocation_metadata():
        if key == REQUEST_ID and re.fullmatch(r"[\w.-]{1,64}", str(value)):
            return str(value)
    return uuid.uuid4().hex
