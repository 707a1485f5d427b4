"""A record's JSON, read so that a field of the wrong type is a missing one."""

from collections.abc import Mapping
from functools import lru_cache

from trialcast.text import numbers

Fields = Mapping[str, object]

_LONGEST_READ = 5_000  # characters: the registry's own limit for a summary
_LONGEST_NAME = 300  # the registry allows no title or name more than 255
_LARGEST = 1e30


def at(fields: object, *path: str) -> object:
    for key in path:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields


def text(fields: object, key: str, *path: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    if path:
        value = at(value, *path)
    if isinstance(value, str):
        return value[:_LONGEST_READ]
    return str(value) if isinstance(value, (int, float)) and abs(value) < _LARGEST else ""


def short_text(fields: object, key: str) -> str:
    return text(fields, key)[:_LONGEST_NAME]


def short_texts(fields: object, *path: str) -> list[str]:
    return [one[:_LONGEST_NAME] for one in texts(fields, *path)]


def texts(fields: object, *path: str) -> list[str]:
    values = at(fields, *path)
    return [one for one in values if isinstance(one, str)] if isinstance(values, list) else []


def items(fields: object, key: str, *path: str) -> list[Fields]:
    values = fields.get(key) if isinstance(fields, dict) else None
    if path:
        values = at(values, *path)
    return [one for one in values if isinstance(one, dict)] if isinstance(values, list) else []


def number(fields: object, key: str, *path: str) -> float | None:
    """None for "NA", and for anything else that is not a plain number."""
    if not isinstance(fields, dict) or key not in fields:
        return None
    return _number(text(fields, key, *path) if path else text(fields, key))


@lru_cache(maxsize=20_000)
def _number(written: str) -> float | None:
    value = numbers.number(written) if written else None
    return (
        value if value is not None and (not value or 1 / _LARGEST < abs(value) < _LARGEST) else None
    )
