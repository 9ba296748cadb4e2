"""The job that heeds a payload's tombstones for entries that the seen-set has forgotten, or that a backfill made.

Nothing indexes entries by their publishers' ids, so it reads through the feed's, which a poll has no time for.
"""

import uuid
from itertools import islice

from feedweir.entries import removals
from feedweir.entries.documents import reread
from feedweir.identity.removal_evidence import dead_positions, id_signal
from feedweir.identity.seen import entry_uid
from feedweir.model.jobs import Done, Job
from feedweir.ports import Context
from feedweir.store import entries, feeds, seen

MAX_SEARCHED = 20_000  # Only this many of the feed's newest entries are looked through.
_BATCH = 100


def run(base: Context, job: Job) -> Done:
    """Heed the tombstones of one payload. The job's key is its fetch id, which begins with the feed's id."""
    feed = feeds.read(base.table, str(uuid.UUID(job.key.partition("-")[0])))
    if not feed or feed.removed:
        return Done()
    ctx = base.for_feed(feed.profile)
    if not (found := reread(ctx, job.key)):
        return Done()
    _, document = found
    rows, dead = seen.read(ctx, feed.id).seen.rows, dead_positions(document)
    living = {item.native_id for position, item in enumerate(document.items) if position not in dead}
    known_ids, known_uids = {row.signals.id for row in rows}, {entry_uid(feed.id, row.seed) for row in rows}
    unknown = (each for each in document.tombstones if id_signal(each.ref, document) not in known_ids)
    wanted = {each.ref: each for each in unknown if each.ref not in living}
    uids = (uid for uid in islice(entries.uids(ctx.table, feed.id), MAX_SEARCHED) if uid not in known_uids)
    while wanted and (batch := list(islice(uids, _BATCH))):
        for entry in entries.read(ctx, batch):
            if tombstone := wanted.pop(entry.article.native_id or "", None):
                removals.bury(ctx, entry.uid, job.key, tombstone)
    return Done()
