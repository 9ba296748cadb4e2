"""Finds the rows that match an expression, newest first, across the index's files."""

import heapq
from bisect import insort
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

import apsw

from feedweir.search.expression import Expression
from feedweir.search.files import Files
from feedweir.search.manifest import END, Manifest, Segment

_MATCHES = """
SELECT key, coalesce(high, key), length, {counts} FROM terms CROSS JOIN rows ON id = terms.rowid
WHERE terms MATCH ? AND terms.rowid <= ? ORDER BY terms.rowid DESC
"""
_LAST_ID = 1 << 62
_SAMPLE_ROWS = 10_000
_BATCH = 512


class Span(NamedTuple):
    """The keys from `low` up to `before`, which is not among them."""

    low: str = ""
    before: str = END


class Match(NamedTuple):
    key: str
    length: int  # The words in the entry's text.
    counts: bytes | None  # If they were asked for: for each phrase, its uses in the text and then in other fields.


class Passed(NamedTuple):
    """Says that every match from this key up has been given. A search that is out of time can resume here."""

    key: str


class Reader:
    """One search of the index, as one manifest has it. `threads` is how many files it may read at once.

    Once `must_stop` returns true, it gives up even in the middle of a file.
    """

    def __init__(self, files: Files, manifest: Manifest, threads: int, must_stop: Callable[[], bool]) -> None:
        self._open = partial(files.open, must_stop=must_stop)
        self._manifest, self._threads = manifest, threads

    def newest(
        self, expression: Expression, span: Span, expected: int, *, counted: bool = False
    ) -> Iterator[Match | Passed]:
        """Yield the matches lazily. `expected` is how many the caller is likely to take."""
        search = _FileSearch(self._open, expression, min(expected, _BATCH), counted)
        recent = self._manifest.recent
        of_recent = search.rest(recent, span, search.first(recent, span)) if recent else ()
        return heapq.merge(of_recent, self._of_segments(search, span), key=lambda found: found.key, reverse=True)

    def oldest(self, expression: Expression) -> str | None:
        """Return the key of the match that was indexed first."""
        select = "SELECT key FROM rows WHERE id = (SELECT rowid FROM terms(?) ORDER BY rowid LIMIT 1)"
        for segment in filter(None, (*self._manifest.segments, self._manifest.recent)):
            with self._open(segment) as db:
                if key := db.execute(select, (expression.text,)).get:
                    return str(key)
        return None

    def sample_counts(self, expressions: Sequence[Expression], span: Span) -> list[int]:
        """Count each expression's matches in the span's newest files, which is enough to tell rare from common."""
        totals = [0] * len(expressions)
        segments = self._segments_in(span)
        sample = segments[: 1 if segments and segments[0].count >= _SAMPLE_ROWS else 2]
        for segment in filter(None, (self._manifest.recent, *sample)):
            with self._open(segment) as db:
                for at, expression in enumerate(expressions):
                    totals[at] += db.execute("SELECT count(*) FROM terms(?)", (expression.text,)).get
        return totals

    def _of_segments(self, search: "_FileSearch", span: Span) -> Iterator[Match | Passed]:
        remaining, width = iter(self._segments_in(span)), 1
        with ThreadPoolExecutor(self._threads) as pool:
            map_files = pool.map if self._threads > 1 else map
            # Most searches end in the newest segment, so it is read alone.
            while wave := list(islice(remaining, width)):
                firsts = map_files(lambda segment: search.first(segment, span), wave)
                for segment, first in zip(wave, firsts, strict=True):
                    yield from (match for match in search.rest(segment, span, first) if match.key not in self._replaced)
                    if segment.start > span.low:
                        yield Passed(segment.start)
                width = min(width * 3, self._threads)

    def _segments_in(self, span: Span) -> list[Segment]:
        newest_first = reversed(self._manifest.segments)
        return [each for each in newest_first if each.start < span.before and each.last >= span.low]

    @cached_property
    def _replaced(self) -> set[str]:
        """The keys in the recent file, whose rows in the segments are out of date."""
        if not self._manifest.recent:
            return set()
        with self._open(self._manifest.recent) as db:
            return {str(key) for (key,) in db.execute("SELECT key FROM rows")}


class _FileSearch(NamedTuple):
    """Reads an expression's matches from a file, in batches that grow."""

    open: Callable[[Segment], AbstractContextManager[apsw.Connection]]
    expression: Expression
    expected: int
    counted: bool

    def first(self, segment: Segment, span: Span) -> list[Match]:
        return self._read(segment, span, self.expected)

    def rest(self, segment: Segment, span: Span, first: list[Match]) -> Iterator[Match]:
        """Yield the first matches, and then the file's others a batch at a time."""
        batch, size = first, self.expected
        yield from batch
        while len(batch) == size:
            size = min(size * 4, _BATCH)
            batch = self._read(segment, span._replace(before=batch[-1].key), size)
            yield from batch

    def _read(self, segment: Segment, span: Span, limit: int) -> list[Match]:
        with self.open(segment) as db:
            last_id = _LAST_ID
            if span.before <= segment.last:
                last_id = db.execute("SELECT max(id) FROM rows WHERE key < ?", (span.before,)).get or 0
            if self.counted:
                db.register_fts5_function("counts", _counts)
            select = _MATCHES.format(counts="counts(terms)" if self.counted else "NULL")
            return list(islice(_in_order(db.execute(select, (self.expression.text, last_id)), span), limit))


def _in_order(rows: apsw.Cursor, span: Span) -> Iterator[Match]:
    """Sort rows that come by falling id. One is given as soon as no row to come can have a higher key."""
    held: list[Match] = []
    for key, high, length, counts in rows:
        if high < span.low:
            break
        if span.low <= key < span.before:
            insort(held, Match(key, length, counts))
        while held and held[-1].key >= high:
            yield held.pop()
    yield from reversed(held)


def _counts(row: apsw.FTS5ExtensionApi, *_: object) -> bytes:
    counts: list[int] = []
    for phrase in range(row.phrase_count):
        in_text, *in_others = row.phrase_locations(phrase)
        counts += min(len(in_text), 255), min(sum(map(len, in_others)), 255)
    return bytes(counts)
