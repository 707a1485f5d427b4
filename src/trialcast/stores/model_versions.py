"""What is known of a model version, and the one that needs no store: the bundled model."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

from trialcast.errors import InputError, NotFoundError
from trialcast.inference.manifest import BUNDLED_FORECASTER, Manifest

DEFAULT_MODEL = "default"

# Names and versions become blob keys, folders and Triton model names.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


def check_name(field: str, text: str) -> str:
    if not _NAME.fullmatch(text):
        raise InputError(
            f"{field} must be 1 to 64 letters, digits, dots, dashes or underscores, "
            "starting with a letter or digit"
        )
    return text


def no_such_version(version: str) -> NotFoundError:
    return NotFoundError(f"there is no model version {version}: see `trialcast models list`")


def no_live_version(name: str) -> NotFoundError:
    return NotFoundError(f"no model named {name} has a live version: see `trialcast models list`")


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelVersion:
    name: str  # the model that this is a version of
    version: str
    created: datetime
    scores: Mapping[str, float]  # on the validation split
    live: bool
    bundled: bool  # it came with the installed package
    refusal: str = ""  # why training did not promote it

    @classmethod
    def of(
        cls, manifest: Manifest, name: str, *, live: bool, bundled: bool, refusal: str = ""
    ) -> Self:
        return cls(
            name=name,
            version=manifest.version,
            created=manifest.created,
            scores=manifest.scores,
            live=live,
            bundled=bundled,
            refusal=refusal,
        )


class BundledModel:
    """Reads like a registry in which nothing was ever stored."""

    def __init__(self, folder: Path = BUNDLED_FORECASTER) -> None:
        self._folder = folder
        self.manifest = Manifest.read(folder)

    def live(self, name: str = DEFAULT_MODEL) -> ModelVersion:
        if check_name("model", name) != DEFAULT_MODEL:
            raise no_live_version(name)
        return ModelVersion.of(self.manifest, DEFAULT_MODEL, live=True, bundled=True)

    def histories(self) -> dict[str, list[str]]:
        return {DEFAULT_MODEL: [self.manifest.version]}

    def folder(self, version: str) -> Path:
        if check_name("model_version", version) != self.manifest.version:
            raise no_such_version(version)
        return self._folder

    def list(self) -> list[ModelVersion]:
        return [self.live()]
