"""The conversion between records and the rows of SQLite's `records` table."""

from collections.abc import Iterable
from itertools import chain

import msgspec

from feedweir.backends import to_json
from feedweir.backends.embedded.database import Row, from_json
from feedweir.ports import Index, Key, Record

_INDEXES = tuple(Index)
_NO_KEY = (None, None)
_UNINDEXED = _NO_KEY * len(_INDEXES)

COLUMNS = (
    *("pk", "sk", "version", "format", "expires_at", "job", "data", "binaries"),
    *(f"{index}_{part}" for index in _INDEXES for part in ("pk", "sk")),
)


def to_row(record: Record) -> Row:
    plain, binaries = record.data, None
    if bytes in map(type, plain.values()):
        binaries = {name: value for name, value in plain.items() if type(value) is bytes}
        plain = {name: value for name, value in plain.items() if name not in binaries}
    index_keys: Iterable[str | None] = _UNINDEXED
    if record.indexes:
        index_keys = chain(*[record.indexes.get(index, _NO_KEY) for index in _INDEXES])
    return (
        *record.key,
        record.version,
        record.format,
        record.expires_at,
        None if record.job is None else to_json(record.job),
        to_json(plain),
        msgspec.msgpack.encode(binaries) if binaries else None,
        *index_keys,
    )


def from_row(row: Row) -> Record:
    partition, sort, version, format_, expires_at, job, plain, binaries = row[:8]
    data = from_json(plain)
    if binaries:
        data.update(msgspec.msgpack.decode(binaries))
    indexes = {}
    if row[8:] != _UNINDEXED:
        listed = zip(_INDEXES, row[8::2], row[9::2], strict=True)
        indexes = {index: Key(pk, sk) for index, pk, sk in listed if pk is not None}
    job = None if job is None else from_json(job)
    return Record(Key(partition, sort), data, version, indexes, job, expires_at, format=format_)
