"""Converts a record to a DynamoDB item and back, keeping the types of its JSON values."""

import base64
import json
import math
import zlib
from collections.abc import Mapping
from typing import Any, Self

from pynamodb.attributes import Attribute, NumberAttribute, UnicodeAttribute
from pynamodb.indexes import GlobalSecondaryIndex, IncludeProjection, KeysOnlyProjection
from pynamodb.models import Model

from feedweir.backends.aws import clients
from feedweir.backends.aws.resources import index_name
from feedweir.ports import FORMAT, Index, IndexItem, Key, Record

_COMPRESS_OVER = 1000  # In characters. DynamoDB bills a write, a deletion and storage by the kilobyte.
_MAX_ITEM_BYTES = 400 * 1024
_MAX_KEY_BYTES = {"pk": 2048, "sk": 1024}  # They hold for the indexes' keys too.
_INDEX_KEYS = [(index, f"{index}_pk", f"{index}_sk") for index in Index]
COUNTER_PREFIX = "count_"
"""Counters are stored beside `data` under this prefix, as one update cannot both create a map and add inside it."""


class PlainMap(Attribute[Mapping[str, Any]]):
    """A map of JSON values. PynamoDB's own raw map returns 1.0 as 1, and cannot read a stream's binaries."""

    attr_type = "M"

    def serialize(self, value: Mapping[str, Any]) -> Any:
        return {name: _encode(inner) for name, inner in value.items()}

    def deserialize(self, value: Any) -> Any:
        return _decode({"M": value})


class Item(Model):
    """The attributes of every item. `model_for` adds the table's name, and each index with its two keys."""

    pk = UnicodeAttribute(hash_key=True)
    sk = UnicodeAttribute(range_key=True)
    version = UnicodeAttribute(null=True)  # Only a husk has none.
    format = NumberAttribute()
    data = PlainMap(null=True)
    job = PlainMap(null=True)
    expires_at = NumberAttribute(null=True)
    announce = UnicodeAttribute(null=True)
    trace = UnicodeAttribute(null=True)  # The announcer continues the trace of the span that made the write.

    @classmethod
    def from_record(cls, record: Record, version: str | None, trace: str | None = None) -> Self:
        item = cls(
            *record.key,
            version=version,
            format=record.format,
            data=record.data or None,
            job=record.job,
            expires_at=record.expires_at,
            announce="yes" if record.announce else None,
            trace=trace,
        )
        for index, key in record.indexes.items():
            setattr(item, f"{index}_pk", key.partition)
            setattr(item, f"{index}_sk", key.sort)
        return item

    @classmethod
    def husk_of(cls, record: Record, now: int) -> Self:
        """Make what stands in for a deleted record until TTL takes it. It has the record's keys and nothing else."""
        return cls.from_record(Record(record.key, {}, indexes=record.indexes, expires_at=now), None)

    def misfit(self) -> str | None:
        """Say which of DynamoDB's limits the item breaks, if any."""
        attributes = self.serialize()
        for name, attribute in attributes.items():
            limit = _MAX_KEY_BYTES.get(name.rpartition("_")[2])
            if limit and not 0 < _size(attribute) <= limit:
                return f"its key {name} has {_size(attribute):,} bytes, and DynamoDB takes 1 to {limit:,}"
        size = sum(len(name) + _size(attribute) for name, attribute in attributes.items())
        return f"it has {size:,} bytes, and DynamoDB takes {_MAX_ITEM_BYTES:,}" if size > _MAX_ITEM_BYTES else None


def record_of(raw: Mapping[str, Any]) -> Record:
    """Read an item as DynamoDB or its stream sends it. Making a model of it first would cost several times as much."""
    item = {name: _decode(attribute) for name, attribute in raw.items()}
    data = item.get("data") or {}
    for name, count in item.items():
        if name.startswith(COUNTER_PREFIX):
            counter = name.removeprefix(COUNTER_PREFIX)
            data[counter] = data.get(counter, 0) + int(count)
    expires_at = item.get("expires_at")
    return Record(
        Key(item["pk"], item["sk"]),
        data,
        item.get("version"),
        indexes={index: Key(item[pk], item[sk]) for index, pk, sk in _INDEX_KEYS if pk in item},
        job=item.get("job"),
        expires_at=None if expires_at is None else int(expires_at),
        format=int(item.get("format") or FORMAT),
    )


def listing_of(raw: Mapping[str, Any], index: Index) -> IndexItem:
    job = _decode(raw["job"]) if index is Index.DUE and "job" in raw else None
    return IndexItem(Key(raw["pk"]["S"], raw["sk"]["S"]), raw[f"{index}_sk"]["S"], job)


def model_for(table_name: str) -> type[Item]:
    """Make the model class for one table, since PynamoDB keeps a table's name and connection on the class."""
    members: dict[str, Any] = {
        "Meta": _meta(
            table_name=table_name,
            region=clients.region(),
            connect_timeout_seconds=clients.CONNECT_TIMEOUT,
            read_timeout_seconds=clients.READ_TIMEOUT,
            max_retry_attempts=clients.RETRIES,
            max_pool_connections=clients.MAX_CONNECTIONS,
        )
    }
    for index in Index:
        members[f"{index}_pk"] = UnicodeAttribute(null=True)
        members[f"{index}_sk"] = UnicodeAttribute(null=True)
        members[index.value] = _make_index(index)
    return type("Item", (Item,), members)


def _make_index(index: Index) -> Any:
    projection = IncludeProjection(["job"]) if index == Index.DUE else KeysOnlyProjection()
    members = {
        "Meta": _meta(index_name=index_name(index), projection=projection),
        f"{index}_pk": UnicodeAttribute(hash_key=True),
        f"{index}_sk": UnicodeAttribute(range_key=True),
    }
    return type(index.name, (GlobalSecondaryIndex,), members)()


def _meta(**settings: object) -> type:
    return type("Meta", (), settings)


def _encode(value: object) -> dict[str, Any]:
    """Convert a record's value. One with much text is compressed whole, so words that its parts share are kept once."""
    if _text_length(value) <= _COMPRESS_OVER:
        return _encode_plain(value)
    as_json = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=dict)
    return {"BS": [zlib.compress(as_json.encode(errors="surrogatepass"))]}  # A set of binaries has no other use.


def _text_length(value: object) -> int:
    match value:
        case str():
            return len(value)
        case dict():
            return sum(map(_text_length, value.values()))
        case list() | tuple():
            return sum(map(_text_length, value))
        case _:
            return 0


def _encode_plain(value: object) -> dict[str, Any]:
    match value:
        case str():
            return {"S": value}
        case None:
            return {"NULL": True}
        case bool():
            return {"BOOL": value}
        case int() | float():
            return _encode_number(value)
        case bytes():
            return {"B": value}
        case Mapping():
            return {"M": {name: _encode_plain(inner) for name, inner in value.items()}}
        case list() | tuple():
            return {"L": [_encode_plain(inner) for inner in value]}
        case _:
            raise TypeError(f"a record holds JSON's types, not {type(value).__name__}")


def _encode_number(number: int | float) -> dict[str, Any]:
    if isinstance(number, int):
        survives = abs(number) < 10**38
    elif math.isfinite(number):
        survives = not number.is_integer() and abs(number) > 1e-100
    else:
        return {"NULL": True}  # JSON has no infinity or NaN either.
    # DynamoDB trims 1.0 to 1 and has a narrower range. Such a number is spelt out in a set, a type with no other use.
    return {"N": json.dumps(number)} if survives else {"SS": [json.dumps(number)]}


def _decode(attribute: Mapping[str, Any]) -> Any:
    ((kind, value),) = attribute.items()
    match kind:
        case "S":
            return value
        case "M":
            return {name: _decode(inner) for name, inner in value.items()}
        case "L":
            return [_decode(inner) for inner in value]
        case "N":
            return json.loads(value)
        case "SS":
            return json.loads(value[0])
        case "B" if isinstance(value, str):  # It is base64 text when it arrives in JSON.
            return base64.b64decode(value)
        case "BS":
            return json.loads(zlib.decompress(_decode({"B": value[0]})), parse_constant=lambda _: None)
        case "NULL":
            return None
        case _:
            return value


def _size(attribute: Mapping[str, Any]) -> int:
    """Count a value's bytes as DynamoDB does. A map or a list takes three more, and one more for each element."""
    ((kind, value),) = attribute.items()
    match kind:
        case "M":
            return 3 + sum(1 + _size({"S": name}) + _size(inner) for name, inner in value.items())
        case "L":
            return 3 + sum(1 + _size(inner) for inner in value)
        case "S":
            return len(value.encode(errors="surrogatepass"))
        case "N":
            return len(value) // 2 + 2
        case "B":
            return len(value)
        case "SS" | "BS":
            return sum(map(len, value))
        case _:
            return 1
