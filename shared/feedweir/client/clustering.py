"""Groups a file of entries into stories, with no store and no network."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

import msgspec

from feedweir.errors import InvalidInput
from feedweir.parsing.lists.reader import decode_file
from feedweir.store import records
from feedweir.stories.clusterer import Clusterer
from feedweir.stories.merges import survivor_of
from feedweir.stories.reports import Report

MAX_BYTES = 500 << 20
_BETWEEN_ENTRIES = re.compile(r"[\s\ufeff,\[\]]*")  # So a JSON array, or files that were joined, read as NDJSON does.


@dataclass(frozen=True, slots=True)
class Clustered:
    """One entry of the file, and the story that it was put in."""

    canonical_link: str | None
    story_id: str


@dataclass(frozen=True, slots=True)
class _Line:
    """The fields of an Entry that matter here."""

    title: str | None = None
    text: str | None = None
    canonical_link: str | None = None
    first_seen: str | None = None
    published: str | None = None
    updated: str | None = None
    initial: bool | None = None
    entry_uid: str | None = None
    duplicate_of: str | None = None
    feed_id: str | int | None = None
    tenant_id: str | int | None = None


def cluster(body: bytes, warn: Callable[[str], object] | None = None) -> list[Clustered]:
    """Group NDJSON entries in order, as the pipeline would. Each gets the id that its story has after all merges."""
    if len(body) > MAX_BYTES:
        raise InvalidInput(f"it is over {MAX_BYTES >> 20} MB; split it")
    clusterers: defaultdict[object, Clusterer] = defaultdict(Clusterer)
    story_ids: dict[tuple[object, str | None], str] = {}  # By tenant and uid.
    merged: dict[str, str] = {}
    placed, times = [], []
    for tenant_id, report in _read_reports(decode_file(body, None)[0]):
        clusterer = clusterers[tenant_id]
        for earlier in (report.uid, report.duplicate_of):
            if earlier and (tenant_id, earlier) in story_ids:
                clusterer.recall(earlier, story_ids[tenant_id, earlier])
        assignment = clusterer.assign(report)
        if assignment.merge:
            merged.update([assignment.merge])
        story_ids[tenant_id, report.uid] = assignment.story_id
        placed.append((report.link, assignment.story_id))
        times.append(report.first_seen)
    if warn and _mostly_falls(times):
        warn("the entries run backwards in time, so these stories may differ from a store's; give the oldest first")
    return [Clustered(link, survivor_of(story_id, merged)) for link, story_id in placed]


def _mostly_falls(times: list[datetime]) -> bool:
    falls = sum(1 for earlier, later in pairwise(times) if later < earlier)
    rises = sum(1 for earlier, later in pairwise(times) if later > earlier)
    return falls > rises


def _read_reports(text: str) -> Iterator[tuple[object, Report]]:
    """Yield each entry's tenant and report. An entry may take several lines, as `jq` prints it."""
    decoder, end, count = json.JSONDecoder(strict=False), 0, 0
    while (start := _skip_gap(text, end)) < len(text):
        count += 1
        try:
            value, end = decoder.raw_decode(text, start)
            line = msgspec.convert(value, _Line)
            report = _report_of(line, count)
        except (ValueError, RecursionError, msgspec.ValidationError) as problem:
            reason = f"it is not JSON: {problem.msg}" if isinstance(problem, json.JSONDecodeError) else problem
            number = text.count("\n", 0, start) + 1
            raise InvalidInput(f"line {number}: {reason}") from None
        yield line.tenant_id or None, report


def _skip_gap(text: str, position: int) -> int:
    gap = _BETWEEN_ENTRIES.match(text, position)
    return gap.end() if gap else position


def _report_of(line: _Line, count: int) -> Report:
    if not line.first_seen:
        raise ValueError("the entry has no first_seen; give a time such as 2026-03-01T12:00:00Z")
    dated = line.initial and (line.published or line.updated)
    return Report(
        uid=line.entry_uid or records.digest(f"{count} {line.canonical_link}"),
        first_seen=_time("first_seen", line.first_seen),
        title=line.title,
        text=line.text,
        link=line.canonical_link,
        feed_id=None if line.feed_id is None else str(line.feed_id),
        published=_time("published", dated) if dated else None,
        initial=bool(line.initial),
        duplicate_of=line.duplicate_of,
    )


def _time(name: str, text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise ValueError(f"{name} is {text[:50]!r}; expected a time such as 2026-03-01T12:00:00Z") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
