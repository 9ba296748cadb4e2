"""Finds tags and tenants whose names differ only in case."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from feedweir.ports import Table
from feedweir.store import feeds
from feedweir.store.feeds import StoredFeed
from feedweir.store.labels import ids_labelled

LabelKind = Literal["tag", "tenant"]

# No record lists the labels in use, so feeds are read for them. In a larger store the usual spellings are looked up.
MAX_FEEDS_READ = 1000


class CaseChecker:
    """Warns an import of tags and tenants that differ only in case. They stay distinct, but one is usually a slip."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._known: defaultdict[tuple[LabelKind, str], dict[str, None]] = defaultdict(dict)  # By casefolded label.
        self._checked: set[tuple[LabelKind, str]] = set()
        self._warned: set[tuple[LabelKind, frozenset[str]]] = set()
        self._feeds_read: int | None = None

    def warnings(self, tenant_id: str | None, tags: Sequence[str]) -> tuple[str, ...]:
        """Return the warnings about a row's labels. Each is given only for the first row that has the label."""
        found = []
        for kind, label in _labels(tenant_id, tags):
            if (kind, label) in self._checked:
                continue
            self._checked.add((kind, label))
            other = next((each for each in self._spellings_of(kind, label) if each != label), None)
            if other and (kind, frozenset((label, other))) not in self._warned:
                self._warned.add((kind, frozenset((label, other))))
                found.append(f"the {kind}s {label!r} and {other!r} differ only in case, and are kept apart")
            self._known[kind, label.casefold()][label] = None
        return tuple(found)

    def _spellings_of(self, kind: LabelKind, label: str) -> Iterator[str]:
        if self._feeds_read is None:
            self._feeds_read = self._load_labels()
        yield from self._known[kind, label.casefold()]
        if self._feeds_read >= MAX_FEEDS_READ:
            usual = dict.fromkeys((label.lower(), label.upper(), label.capitalize(), label.title()))
            yield from (each for each in usual if each != label and self._is_stored(kind, each))

    def _load_labels(self) -> int:
        ids = list(islice(feeds.ids(self._table), MAX_FEEDS_READ))
        for feed in feeds.read_many(self._table, ids):
            for kind, label in _labels_of(feed):
                self._known[kind, label.casefold()][label] = None
        return len(ids)

    def _is_stored(self, kind: LabelKind, label: str) -> bool:
        labelled = feeds.read_many(self._table, ids_labelled(self._table, kind, label))
        return any((kind, label) in _labels_of(feed) for feed in labelled)


def _labels_of(feed: StoredFeed) -> list[tuple[LabelKind, str]]:
    return [] if feed.removed else _labels(feed.profile.tenant_id, feed.profile.tags)


def _labels(tenant_id: str | None, tags: Sequence[str]) -> list[tuple[LabelKind, str]]:
    tenants: list[tuple[LabelKind, str]] = [("tenant", tenant_id)] if tenant_id else []
    return [*tenants, *(("tag", tag) for tag in tags)]
