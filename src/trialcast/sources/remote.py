"""HTTP requests to a public service: paced, retried, and failing with a message."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from queue import Empty, Queue
from typing import Self, TypeVar

import httpx
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_before_delay,
    wait_exponential,
)

from trialcast.errors import InputError, NotFoundError, UnavailableError

PATIENCE_SECONDS = 60.0
_TIMEOUT = httpx.Timeout(60, connect=10)
_TURN_SECONDS = 60.0
_TRY_AGAIN = (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS)

_Result = TypeVar("_Result")


class _ThrottledError(UnavailableError):
    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds


class _Pace:
    """Lets at most `per_second` requests reach a service in any second, from any threads."""

    def __init__(self, per_second: int) -> None:
        self._free_at: Queue[float] = Queue()
        for _ in range(per_second):
            self._free_at.put(time.monotonic())

    @contextmanager
    def turn(self, where: httpx.URL) -> Iterator[None]:
        try:
            free_at = self._free_at.get(timeout=_TURN_SECONDS)
        except Empty:
            raise UnavailableError(f"{where} has too many requests waiting for it") from None
        try:
            time.sleep(max(0, free_at - time.monotonic()))
            yield
        finally:
            # Counted from the reply, so that a slow request cannot arrive close before a fast one.
            self._free_at.put(time.monotonic() + 1)


# A service counts all of a process's requests together, whichever client sent them.
_PACES: dict[tuple[bytes, int], _Pace] = {}


class Remote:
    """One service. A request that fails is tried again for `patience` seconds."""

    def __init__(
        self, base_url: str, patience: float = PATIENCE_SECONDS, per_second: int | None = None
    ) -> None:
        try:
            url = httpx.URL(base_url)
        except httpx.InvalidURL as error:
            raise InputError(f"{base_url!r} is not a web address: {error}") from None
        if url.scheme not in ("http", "https") or not url.host:
            raise InputError(f"{base_url!r} is not a web address: it needs http:// or https://")
        self._client = httpx.Client(
            base_url=url,
            timeout=_TIMEOUT,
            follow_redirects=True,
            headers={"User-Agent": "trialcast"},
        )
        self._patience = patience
        self._pace = (
            _PACES.setdefault((url.netloc, per_second), _Pace(per_second)) if per_second else None
        )

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def request(
        self,
        path: str,
        read: Callable[[httpx.Response], _Result],
        *,
        query: Mapping[str, str] | None = None,
        form: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> _Result:
        """`read` takes the streamed reply, and raises `UnavailableError` to have it sent again."""
        method = "POST" if form else "GET"
        request = self._client.build_request(method, path, params=query, data=form, headers=headers)
        retrying = Retrying(
            retry=retry_if_exception_type(UnavailableError),
            stop=stop_before_delay(self._patience),
            wait=self._wait,
            reraise=True,
        )
        return retrying(lambda: self._send(request, read))

    def save(self, path: str, target: Path, check: Callable[[], None], limit: int) -> None:
        """Writes a file of at most `limit` bytes exactly as served, until `check` accepts it."""

        def write(response: httpx.Response) -> None:
            with target.open("wb") as file:
                # Raw, since some servers label a .gz file as an encoding that clients then undo.
                for chunk in response.iter_raw():
                    if response.num_bytes_downloaded > limit:
                        raise InputError(f"{path}: the download is larger than {limit:,} bytes")
                    file.write(chunk)
            check()

        self.request(path, write, headers={"Accept-Encoding": "identity"})

    def _wait(self, state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        backoff = wait_exponential(self._patience / 120, max=self._patience / 4)(state)
        return max(backoff, error.seconds if isinstance(error, _ThrottledError) else 0)

    def _send(self, request: httpx.Request, read: Callable[[httpx.Response], _Result]) -> _Result:
        where = request.url.copy_with(query=None, userinfo=b"")
        try:
            with self._pace.turn(where) if self._pace else nullcontext():
                response = self._client.send(request, stream=True)
            try:
                _check_status(response, where)
                return read(response)
            finally:
                response.close()
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
            raise UnavailableError(f"{where} could not be fetched: {cause}") from None


def _check_status(response: httpx.Response, where: httpx.URL) -> None:
    if response.is_success:
        return
    # The body stays out: NCBI's refusals repeat the API key.
    message = f"{where} answered {response.status_code} {response.reason_phrase}"
    if response.is_server_error or response.status_code in _TRY_AGAIN:
        seconds = response.headers.get("Retry-After", "")
        raise _ThrottledError(message, int(seconds[:9]) if seconds.isdecimal() else 0)
    if response.status_code == httpx.codes.NOT_FOUND:
        raise NotFoundError(message)
    raise InputError(message)
