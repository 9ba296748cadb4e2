"""Works out which watches an edit has made an entry match."""

from collections.abc import Collection

from feedweir.enrichment.decide import unannounced
from feedweir.enrichment.step_seam import Findings
from feedweir.enrichment.steps import Steps, passing_over, subject_of
from feedweir.entries.documents import reread
from feedweir.model.values import replace
from feedweir.parsing.html.sanitiser import sanitise_item
from feedweir.ports import Context
from feedweir.store.entries import StoredEntry
from feedweir.store.readiness import Readiness


def newly_matched(
    ctx: Context, steps: Steps, entry: StoredEntry, found: Findings, stored: Readiness | None
) -> Collection[str]:
    """Return the watches to tell of an edited entry.

    A watch that is younger than the entry may have matched it all along, and a mended comma is no news to it. Such a
    watch is tried on the entry's first version. If that cannot be read the watch is told, since a miss is worse.
    """
    further = set(unannounced(found.watches, stored))
    younger = {name for name in further if found.watches[name] >= entry.first_seen}
    if younger and not entry.restored_at:
        with passing_over(ctx, f"the first version of entry {entry.uid}"):
            if first := _first_version(ctx, entry):
                [at_first] = steps.examine([subject_of(first)], edits=True)
                return further - younger.intersection(at_first.watches)
    return further


def _first_version(ctx: Context, entry: StoredEntry) -> StoredEntry | None:
    ref, article = entry.raw_refs[0], entry.article
    found = reread(ctx, ref.fetch_id)
    for item in found[1].items if found else ():
        is_at_ref = ref.offset is not None and item.offset == ref.offset
        if is_at_ref or (article.native_id and item.native_id == article.native_id):
            return replace(entry, article=sanitise_item(item))
    return None
