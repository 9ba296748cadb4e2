"""What the log keeps beside its pages, so that a tenant need not read them.

A pointer holds one tenant's lines of one page, under a hash of the tenant's id. A seal is a small record that says that
a page has all its pointers, and gives its length and time. Pages get seals from the first event of any tenant onwards.

A page is sealed before the next is put, so a crash leaves only the newest without its pointers. An earlier release
copied no lines, so each page says in `indexed_from` where the unbroken run of pages that keep this rule begins.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from hashlib import sha256

import msgspec

from feedweir.backends.aws.log_pages import Position, decode, decode_back, end_of, number_of, numbered
from feedweir.model.event_log import Event
from feedweir.model.values import replace
from feedweir.ports import Key, KeyRange, Record, Table

POINTERS = "log#tenants"
_SEAL = "seal#"  # It sorts after every hash.
_EMPTY_POINTER_KEPT = 24 * 3600  # seconds


def indexed_from(newest: Record | None) -> int:
    """Return the number from which on every page has pointers, or will have before another follows it."""
    return int(newest.data.get("indexed_from", number_of(newest) + 1)) if newest else 1


def needs_seal(page: Record | None) -> bool:
    return page is not None and "needs_seal" in page.data


def seal(table: Table, page: Record) -> None:
    """Write the page's missing pointers, and then its seal. Looking first lets a writer catch up with another."""
    if not needs_seal(page) or seal_of(table, number_of(page)):
        return
    pointers = _lines_by_pointer(page)
    missing = [key for key, found in zip(pointers, table.get(list(pointers)), strict=True) if not found]
    table.put([Record(key, {"lines": pointers[key]}) for key in missing])
    summary = {"length": end_of(page).line + 1, "at": page.data["at"], "indexed_from": indexed_from(page)}
    table.put([Record(_seal_key(number_of(page)), summary)])


def seal_of(table: Table, number: int) -> Record | None:
    return table.get([_seal_key(number)])[0]


def last_seal(table: Table) -> Record | None:
    return next(table.query(POINTERS, KeyRange(_SEAL, descending=True, limit=1)), None)


def events_of(table: Table, tenant_id: str, start: Position, last: int, count: int) -> Iterator[Event]:
    """Yield the tenant's events from `start` to the end of page `last`, asking for `count` pointers at first."""
    for pointer in numbered(table, partial(_pointer_key, tenant_id), start.page, last, count):
        for line, text in pointer.data.get("lines", ()):
            position = Position(number_of(pointer), line)
            if position >= start:
                yield decode(text, position)


def events_before(table: Table, tenant_id: str, before: Position, first: int, count: int) -> Iterator[Event]:
    """Yield the tenant's events that precede a position, newest first, down to the start of page `first`."""
    for pointer in numbered(table, partial(_pointer_key, tenant_id), first, before.page, count, descending=True):
        yield from decode_back(number_of(pointer), pointer.data.get("lines", ()), before)


def keys_for(page: Record) -> list[Key]:
    """Return the keys of the page's pointers. A trim's marker lists those that it has yet to clear."""
    return [*(Key(POINTERS, sort) for sort in page.data.get("pointers", ())), *_lines_by_pointer(page)]


def erase(table: Table, page: Record, blanked: Record, now: float) -> None:
    """Take the lines that were blanked out of a sealed page's pointers."""
    before, after = _lines_by_pointer(page), _lines_by_pointer(blanked)
    if not needs_seal(page):
        _delete(table, before.keys() - after.keys())
        return
    for key in before:
        if before[key] != after.get(key):
            _keep_only(table, key, after.get(key, []), now)


def delete(table: Table, page: Record) -> None:
    """Delete the page's seal and then its pointers, since a reader that finds the seal trusts them."""
    if needs_seal(page):
        _delete(table, [_seal_key(number_of(page))])
    _delete(table, keys_for(page))


def clear(table: Table, marker: Record, now: float) -> None:
    """Empty the pointers of the page that a trim's marker has replaced. Its seal stays, and says so first."""
    if not needs_seal(marker):
        _delete(table, keys_for(marker))
        return
    found = seal_of(table, number_of(marker))
    if found:
        table.put([replace(found, data={**found.data, "trimmed": marker.data["trimmed"]})])
    for key in keys_for(marker):
        _keep_only(table, key, [], now)


def _keep_only(table: Table, key: Key, lines: list[tuple[int, str]], now: float) -> None:
    """Cut a pointer down to these lines. An empty one stays for a while, so that a slow `seal` cannot put them back."""
    while True:
        [found] = table.get([key])
        present = {line for line, _ in found.data.get("lines", ())} if found else set()
        kept = [(line, text) for line, text in lines if line in present]
        expires_at = None if kept else int(now) + _EMPTY_POINTER_KEPT
        if table.put([Record(key, {"lines": kept}, found.version if found else None, expires_at=expires_at)])[0]:
            return


def _delete(table: Table, keys: Iterable[Key]) -> None:
    if unwanted := sorted(keys):
        table.delete([record for record in table.get(unwanted) if record])


def _lines_by_pointer(page: Record) -> dict[Key, list[tuple[int, str]]]:
    pointers: dict[Key, list[tuple[int, str]]] = {}
    for line, text in enumerate(page.data["events"]):
        tenant_id = msgspec.json.decode(text)["detail"].get("tenant_id") if text else None
        if tenant_id:
            pointers.setdefault(_pointer_key(tenant_id, number_of(page)), []).append((line, text))
    return pointers


def _pointer_key(tenant_id: str, page: int) -> Key:
    return Key(POINTERS, f"{sha256(tenant_id.encode(errors='replace')).hexdigest()[:32]}#{page:012}")


def _seal_key(page: int) -> Key:
    return Key(POINTERS, f"{_SEAL}{page:012}")
