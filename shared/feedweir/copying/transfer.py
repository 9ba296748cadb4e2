"""What the steps of one copy share: both ends, the snapshot, the counts, and ways to write."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import TypeVar

from feedweir.copying.snapshot import Snapshot
from feedweir.copying.summary import CopyProgress
from feedweir.model.values import replace
from feedweir.ports import Context, Record
from feedweir.store import records

T = TypeVar("T")
R = TypeVar("R")
_THREADS = 8
BATCH = 200


@dataclass
class Transfer:
    """One run of a copy, which each step is given."""

    source: Context
    target: Context
    snapshot: Snapshot
    to_stack: bool
    report: Callable[[CopyProgress], None]
    chosen: set[str] = field(default_factory=set)  # The ids of the feeds that this run writes.
    not_before: datetime | None = None  # By then the target's workers have read the copied settings and rules.
    counts: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def progress(self, step: str, values: Iterable[T], total: int | None = None) -> Iterator[T]:
        """Yield the values, and report the progress through them."""
        for done, value in enumerate(values, 1):
            yield value
            self.report(CopyProgress(step, done, total))

    def fits(self, record: Record) -> bool:
        """Say whether the target can hold the record. One that it cannot is reported."""
        if reason := self.target.table.misfit(record):
            self.problems.append(f"the record {record.key.partition[:80]} {record.key.sort[:80]} is left out: {reason}")
        return reason is None

    def write(self, wanted: Iterable[Record], may_replace: Callable[[Record, Record], bool]) -> list[Record]:
        """Write a batch, and return what was written. `may_replace` gets the target's record and then the source's."""
        wanted = list(wanted)
        pairs = zip(self.target.table.get([record.key for record in wanted]), wanted, strict=True)
        return self.put(
            [
                replace(new, version=old.version if old else None)
                for old, new in pairs
                if old is None or (replace(new, version=old.version) != old and may_replace(old, new))
            ]
        )

    def put(self, wanted: Sequence[Record]) -> list[Record]:
        """Make conditional writes, and return those that held. DynamoDB takes one a call, so they go on threads."""
        size = 1 if self.to_stack else BATCH
        results = in_parallel(self.target.table.put, batches(wanted, size))
        return [record for written in results for record in written if record]

    def overwrite(self, record: Record) -> None:
        records.update(self.target.table, record.key, lambda old: replace(record, version=old.version))


def batches(values: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def in_parallel(work: Callable[[T], R], values: Iterable[T]) -> Iterator[R]:
    """Map on threads, a batch at a time, since an executor would take in all the values at once."""
    for batch in batches(values):
        pool = ThreadPoolExecutor(_THREADS)
        try:
            results = list(pool.map(work, batch))
        finally:
            pool.shutdown(cancel_futures=True)
        yield from results
