"""Blobs in a bucket of MinIO, or of any other S3 service."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import urllib3
from minio import Minio
from minio.error import MinioException, S3Error

from trialcast.errors import InputError, NotFoundError, UnavailableError
from trialcast.stores.blobs import check_key, replacing

_REFUSALS = {"AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch"}


class MinioBlobs:
    """Its first use creates the bucket, if need be."""

    def __init__(
        self, endpoint: str, access_key: str, secret_key: str, bucket: str, *, secure: bool
    ) -> None:
        self._bucket = bucket
        self._name = f"bucket {bucket} at {endpoint}"
        # The client's own pool waits five minutes for an answer; callers retry instead.
        pool = urllib3.PoolManager(timeout=urllib3.Timeout(connect=5, read=60), retries=1)
        try:
            self._unprepared = Minio(
                endpoint,
                access_key=access_key,
                secret_key=secret_key,
                secure=secure,
                http_client=pool,
            )
        except ValueError as error:
            raise InputError(f"cannot use the S3 endpoint: {error}") from None

    def put(self, key: str, source: Path) -> None:
        with self._translating_errors():
            self._client.fput_object(self._bucket, check_key(key), str(source))

    def get(self, key: str, target: Path) -> None:
        with self._translating_errors(), replacing(target) as partial:
            self._client.fget_object(self._bucket, check_key(key), str(partial))

    def list(self, prefix: str = "") -> Iterator[str]:
        with self._translating_errors():
            for entry in self._client.list_objects(self._bucket, prefix, recursive=True):
                yield str(entry.object_name)

    def delete(self, key: str) -> None:
        with self._translating_errors():
            self._client.remove_object(self._bucket, check_key(key))

    @cached_property
    def _client(self) -> Minio:
        try:
            if not self._unprepared.bucket_exists(self._bucket):
                self._unprepared.make_bucket(self._bucket)
        except ValueError as error:
            raise InputError(f"cannot use {self._name}: {error}") from None
        except S3Error as error:
            if error.code != "BucketAlreadyOwnedByYou":  # another service was quicker
                raise
        return self._unprepared

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except S3Error as error:
            if error.code == "NoSuchKey":
                raise NotFoundError(f"{error.object_name} is not in {self._name}") from None
            if error.code in _REFUSALS:
                raise InputError(f"{self._name} refused the access keys: {error.code}") from None
            raise UnavailableError(f"{self._name} is unavailable: {error.code}") from None
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            raise UnavailableError(f"{self._name} is unavailable: {type(error).__name__}") from None
