"""Entries as NDJSON, in files by `first_seen`, partitioned by date as Athena and DuckDB expect.

Each entry has a path of ever narrower files: its ten minutes, its minute, its second, and on by its uid. Its line is in
the first that had room, and never moves. So a file stays small, and repeating any part of an export neither drops nor
doubles a line. A target takes one writer at a time.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

import msgspec

from feedweir.errors import InvalidInput, NotFound
from feedweir.model.entries import Entry
from feedweir.ports import Blobs
from feedweir.store import payloads

FILE_BYTES = 4 << 20
"""A file of this size takes no new line."""

_WINDOW = len("entries/date=2026-01-01/0000")
_ENDING = ".ndjson"


class _Known(msgspec.Struct):
    entry_uid: str


class _Line(NamedTuple):
    uid: str
    path: str  # its beginnings are the names of the files that may hold it
    text: bytes
    fetch_ids: list[str]


def write(entries: Iterable[Entry], source: Blobs, target: Blobs, prefix: str, *, raw: bool) -> int:
    """Quickest if the entries are roughly in the order of time, either way. Gives their number."""
    count = 0
    for batch in _batches(map(_line_of, entries)):
        if raw:  # first, so that no line points to a payload that is not there
            for fetch_id in {fetch_id for line in batch for fetch_id in line.fetch_ids}:
                _copy(source, target, fetch_id, prefix)
        _place(target, prefix, batch, _WINDOW)
        count += len(batch)
    return count


def _line_of(entry: Entry) -> _Line:
    seen, uid = entry.first_seen, entry.entry_uid
    window = f"entries/date={seen:%Y-%m-%d}/{seen:%H}{seen.minute // 10}0"
    path = f"{window}-{seen.minute % 10}{seen:%S}{sha256(uid.encode()).hexdigest()}"
    return _Line(uid, path, msgspec.json.encode(entry), [ref.fetch_id for ref in entry.raw_refs])


def _batches(lines: Iterable[_Line]) -> Iterator[list[_Line]]:
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        if (size := size + len(line.text)) >= FILE_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _place(blobs: Blobs, prefix: str, lines: Sequence[_Line], length: int) -> None:
    files: defaultdict[str, list[_Line]] = defaultdict(list)
    for line in lines:
        files[line.path[:length]].append(line)
    for stem, wanted in files.items():
        if rest := _merge(blobs, prefix + stem, wanted):
            _place(blobs, prefix, rest, length + (2 if length == _WINDOW else 1))  # past the hyphen


def _merge(blobs: Blobs, stem: str, lines: Sequence[_Line]) -> list[_Line]:
    """Gives the lines that belong further on."""
    key = stem + _ENDING
    before = _lines_in(blobs, key)
    after, size, rest = dict(before), sum(map(len, before.values())), []
    # Edits can shrink a file that was full, and a line that went past it must not come in as well.
    closed = size >= FILE_BYTES or any(other != key and other.endswith(_ENDING) for other in blobs.list(stem))
    for line in lines:
        if line.uid in after:
            after[line.uid] = line.text
        elif closed or size >= FILE_BYTES:
            rest.append(line)
        else:
            after[line.uid] = line.text
            size += len(line.text)
    if after != before:
        blobs.put(key, b"".join(text + b"\n" for text in after.values()))
    return rest


def _lines_in(blobs: Blobs, key: str) -> dict[str, bytes]:
    try:
        with blobs.open(key) as blob:
            texts = filter(None, map(bytes.strip, blob))
            return {msgspec.json.decode(text, type=_Known).entry_uid: text for text in texts}
    except NotFound:
        return {}
    except msgspec.DecodeError as problem:
        raise InvalidInput(f"{blobs.storage}/{key} has a line that is no entry ({problem}); move it away") from None


def _copy(source: Blobs, target: Blobs, fetch_id: str, prefix: str) -> None:
    with suppress(NotFound):  # pruned this very moment, with its entry
        target.put(prefix + payloads.key_of(fetch_id), payloads.exported(source, fetch_id))
