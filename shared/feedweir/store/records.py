"""Converts values to and from records, and updates a record that others may be changing too."""

from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any, TypeVar

import msgspec

from feedweir.errors import BackendError
from feedweir.model.values import replace
from feedweir.ports import FORMAT, Key, Record, Table

T = TypeVar("T")
ATTEMPTS = 50
_LEFT_OUT_IF_EMPTY = frozenset({type(None), tuple, list, dict})


def encode(value: object) -> dict[str, Any]:
    """Convert a value to a record's data. Empty fields are left out, so a stored field's default must be empty."""
    return _compact(msgspec.to_builtins(value, builtin_types=(bytes,)))


def _compact(data: Mapping[str, Any]) -> dict[str, Any]:
    kept = {}
    for name, value in data.items():
        if type(value) is dict:
            value = _compact(value)
        if value or type(value) not in _LEFT_OUT_IF_EMPTY:
            kept[name] = value
    return kept


def decode(kind: type[T], record: Record) -> T:
    check_format(record.format)
    return msgspec.convert(record.data, kind)


def check_format(version: int) -> None:
    if version > FORMAT:
        raise BackendError(f"this data has format {version} and this feedweir reads up to {FORMAT}; upgrade it")


def read(table: Table, key: Key) -> Record | None:
    return table.get([key])[0]


def read_value(table: Table, key: Key, kind: type[T]) -> T | None:
    record = read(table, key)
    return decode(kind, record) if record else None


def read_versioned(table: Table, key: Key, kind: type[T]) -> tuple[T, str | None]:
    """Return the stored value and its version, or the type's defaults and None."""
    record = read(table, key) or Record(key, {})
    return decode(kind, record), record.version


def overwrite(table: Table, key: Key, value: object, expires_at: int | None = None) -> None:
    """Store a value whatever is there now. Without `expires_at`, the record keeps its expiry."""
    update(table, key, lambda record: replace(record, data=encode(value), expires_at=expires_at or record.expires_at))


def update(table: Table, key: Key, change: Callable[[Record], Record | None]) -> Record | None:
    """Apply `change` to the latest record (a blank one if absent) until the write succeeds or `change` returns None."""
    for _ in range(ATTEMPTS):
        current = read(table, key) or Record(key, {})
        check_format(current.format)
        if (wanted := change(current)) is None:
            return None
        if written := table.put([wanted])[0]:
            return written
    raise contention_error(key)


def contention_error(key: Key) -> BackendError:
    return BackendError(f"{key.partition} kept changing during {ATTEMPTS} attempts to write it; try again")


def digest(text: str) -> str:
    """Hash a text of any length for use in a key."""
    return sha256(text.encode(errors="replace")).hexdigest()[:32]
