"""Settings, read from `TRIALCAST_*` variables."""

from pathlib import Path
from typing import Self

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from trialcast.errors import InputError

PREFIX = "TRIALCAST_"

# State and blobs refer to each other, so they are both shared or both local.
_SHARED_STORES = ("database_url", "s3_endpoint", "s3_access_key", "s3_secret_key")
_NEED_SHARED_STORES = ("kafka_bootstrap_servers", "triton_address", "broker_url")


class Settings(BaseSettings):
    """With nothing set, everything runs in one process and is kept under `home`."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    home: Path = Field(default_factory=lambda: user_data_path("trialcast"))

    database_url: SecretStr | None = None  # postgresql://user:password@host:port/name
    s3_endpoint: str | None = None  # host:port
    s3_access_key: SecretStr | None = None
    s3_secret_key: SecretStr | None = None
    s3_bucket: str = "trialcast"
    s3_secure: bool = False

    kafka_bootstrap_servers: str | None = None  # host:port, separated by commas
    kafka_topic: str = Field(default="trialcast.articles", pattern=r"^[\w.-]+$")
    kafka_partitions: int = Field(default=6, ge=1)
    kafka_replicas: int = Field(default=1, ge=1)
    kafka_session_seconds: float = Field(default=15, ge=6)  # until a dead miner is replaced

    triton_address: str | None = None  # host:port of its gRPC service
    broker_url: SecretStr | None = None  # Celery's, such as redis://host:port/0
    server: str | None = None  # host:port of a gateway that answers instead of this process

    pubmed_url: str = "https://ftp.ncbi.nlm.nih.gov/pubmed/"
    eutils_url: str = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils/"
    pmc_url: str = "https://pmc-oa-opendata.s3.amazonaws.com/"
    ctgov_url: str = "https://clinicaltrials.gov/api/v2/"
    ncbi_api_key: SecretStr | None = None
    ncbi_email: str = ""
    ncbi_patience_seconds: float = Field(default=60, ge=0)  # for retries of one request

    @classmethod
    def load(cls) -> Self:
        """Raises `InputError`, naming each variable at fault and never its value."""
        try:
            return cls()
        except ValidationError as error:
            faults = [
                f"{_variable(str(fault['loc'][0]))}: {fault['msg']}"
                if fault["loc"]
                else str(fault["ctx"]["error"])
                for fault in error.errors()
            ]
            raise InputError("; ".join(faults)) from None

    @property
    def distributed(self) -> bool:
        return self.database_url is not None

    @model_validator(mode="after")
    def _refuse_half_a_cluster(self) -> Self:
        given = [name for name in _SHARED_STORES + _NEED_SHARED_STORES if getattr(self, name)]
        missing = [name for name in _SHARED_STORES if name not in given]
        if given and missing:
            raise InputError(
                f"{_variable(given[0])} asks for the distributed mode, which also needs "
                + ", ".join(map(_variable, missing))
            )
        return self


def reveal(secret: SecretStr | None) -> str:
    return secret.get_secret_value() if secret else ""


def _variable(field: str) -> str:
    return PREFIX + field.upper()
