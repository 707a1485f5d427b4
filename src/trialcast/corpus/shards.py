"""The layout of example shards."""

import uuid

import pyarrow as pa

from trialcast.domain.examples import Example
from trialcast.stores.parquet import Row

SHARDS = "shards/"
EXAMPLE_FIELDS = [
    pa.field(name, pa.string())
    for name in ("background", "sentence", "masked", "reversed", "label")
]
SHARD_SCHEMA = pa.schema([("extract", pa.int64()), ("owner", pa.string()), *EXAMPLE_FIELDS])


def new_shard_key() -> str:
    # Never used twice, so a blob that a crash left behind can be deleted without a race.
    return f"{SHARDS}{uuid.uuid4().hex}.parquet"


def row_of(example: Example, **columns: object) -> Row:
    return {
        "background": example.background,
        "sentence": example.sentence,
        "masked": example.masked,
        "reversed": example.reversed,
        "label": example.label,
        **columns,
    }


def example_of(row: Row) -> Example:
    return Example(row["background"], row["sentence"], row["masked"], row["reversed"], row["label"])
