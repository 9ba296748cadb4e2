"""The steps by which the index changes. Each stores new files and returns the manifest that would publish them.

A contentless index cannot give its rows back, so a row moves between files by being read from the store again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile

from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.search.drafts import Row, digest_of, draft_of, read_rows
from feedweir.search.manifest import END, Manifest, Segment
from feedweir.store import entries

# A search opens every segment in its span, and an edit rewrites a whole one. These sizes keep both quick.
SEGMENT_ROWS, SEGMENT_BYTES = 32_000, 48 << 20
RECENT_ROWS, RECENT_BYTES = 2000, 4 << 20


def build_next(ctx: Context, manifest: Manifest, is_over: Callable[[], bool]) -> Manifest:
    """Make a segment of the newest entries that the build has yet to reach."""
    listed = entries.sort_keys(ctx.table, before_key=manifest.unbuilt)
    rows: list[Row] = []
    size, start = 0, ""
    for row in read_rows(ctx, map(entries.uid_at, listed)):
        if row.key >= manifest.unbuilt:  # The listing lags behind an entry that was pruned and restored.
            continue
        if rows and (len(rows) >= SEGMENT_ROWS or size >= SEGMENT_BYTES or is_over()):
            start = rows[-1].key
            break
        rows.append(row)
        size += sum(map(len, row.words.values()))
    with draft_of(ctx.blobs, None) as draft:
        draft.put(reversed(rows))
        return replace(manifest, segments=(draft.save(start), *manifest.segments), unbuilt=start)


def add_recent(ctx: Context, manifest: Manifest, uids: Iterable[str]) -> Manifest:
    with draft_of(ctx.blobs, manifest.recent) as draft:
        draft.put(read_rows(ctx, uids))
        return replace(manifest, recent=draft.save())


def is_recent_full(manifest: Manifest) -> bool:
    recent = manifest.recent
    return recent is not None and (recent.count >= RECENT_ROWS or recent.size >= RECENT_BYTES)


def merge_next(ctx: Context, manifest: Manifest) -> Manifest:
    """Move rows from the recent file into one segment: the one that gets the most."""
    with draft_of(ctx.blobs, manifest.recent) as recent:
        waiting: defaultdict[int, list[str]] = defaultdict(list)
        for key in recent.keys():  # noqa: SIM118
            waiting[manifest.position_of(key)].append(key)
        if not waiting:
            return replace(manifest, recent=None)
        position = max(waiting, key=lambda each: len(waiting[each]))
        segment, keys = manifest.segments[position], waiting[position]
        if keys[0] < manifest.unbuilt:  # The build will come to these.
            keys = [key for key in keys if key < manifest.unbuilt]
            segments = [segment]
        elif keys[-1] > segment.last and (segment.count >= SEGMENT_ROWS or segment.size >= SEGMENT_BYTES):
            keys = [key for key in keys if key > segment.last]
            segments = [segment, _refreshed(ctx, None, keys, keys[0])]
        else:
            segments = [_refreshed(ctx, segment, keys, segment.start)]
        manifest = _with_segments(manifest, position, 1, segments)
        if len(keys) == sum(map(len, waiting.values())):
            return replace(manifest, recent=None)
        recent.remove(keys)
        return replace(manifest, recent=recent.save())


def check_next(ctx: Context, manifest: Manifest) -> Manifest:
    """Make the next segment hold just the entries that the store has in its span. Pruning logs no events.

    A segment that has become small takes in the one after it.
    """
    position = manifest.position_of(manifest.unchecked or "")
    segment, pair = manifest.segments[position], manifest.segments[position : position + 2]
    fullness = sum(max(each.count / SEGMENT_ROWS, each.size / SEGMENT_BYTES) for each in pair)
    count = len(pair) if fullness < 0.5 else 1
    end = manifest.end_of(position + count - 1)
    stored = set(takewhile(lambda key: key >= segment.start, entries.sort_keys(ctx.table, before_key=end)))
    if count > 1 and pair[1].count:  # Its own keys are read too, in case the listing lacks one.
        with draft_of(ctx.blobs, pair[1]) as absorbed:
            stored.update(absorbed.keys())
    if digest_of(stored) != segment.digest:
        with draft_of(ctx.blobs, segment) as draft:
            # A listing may lag, so it only says which entries to read.
            draft.refresh(ctx, sorted(stored.symmetric_difference(draft.keys())))
            segment = draft.save(segment.start)
    manifest = _with_segments(manifest, position, count, [segment])
    if count > 1:  # It may be small enough to take in another.
        return replace(manifest, unchecked=segment.start)
    return replace(manifest, unchecked=None if end == END else end)


def _refreshed(ctx: Context, segment: Segment | None, keys: Sequence[str], start: str) -> Segment:
    with draft_of(ctx.blobs, segment) as draft:
        draft.refresh(ctx, keys)
        return draft.save(start)


def _with_segments(manifest: Manifest, position: int, count: int, new: Sequence[Segment]) -> Manifest:
    return replace(manifest, segments=(*manifest.segments[:position], *new, *manifest.segments[position + count :]))
