"""A service's log: one JSON object a line, on standard error."""

import logging
import sys
import traceback

import structlog


def configure_logs(service: str, *, confidential: bool = False) -> None:
    """Our own events, and the warnings of the libraries that use `logging`.

    A `confidential` log leaves out the messages of exceptions, which may quote a request.
    """

    def add_service(
        _logger: object, _method: str, event: structlog.typing.EventDict
    ) -> structlog.typing.EventDict:
        return {**event, "service": service}

    shared: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
        add_service,
        structlog.processors.ExceptionRenderer(_without_message)
        if confidential
        else structlog.processors.format_exc_info,
        structlog.processors.JSONRenderer(),
    ]
    structlog.configure(
        processors=shared,
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.stdlib.add_logger_name,
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                *shared,
            ]
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)


def _without_message(exc_info: structlog.typing.ExcInfo) -> str:
    kind, _, stack = exc_info
    return "".join(traceback.format_tb(stack)) + kind.__name__
