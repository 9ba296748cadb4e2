"""Decides what to store, and so to announce, about an entry that the steps have examined. Pure."""

from collections.abc import Iterable
from datetime import datetime

from feedweir.enrichment.step_seam import Findings, Subject
from feedweir.model.values import replace
from feedweir.store import entries
from feedweir.store.entries import FullTextState, StoredEntry
from feedweir.store.readiness import Readiness


def combine(first: Findings, second: Findings) -> Findings:
    story = first if first.story_id else second
    return replace(story, watches={**first.watches, **second.watches})


def for_new_entry(subject: Subject, found: Findings, stored: Readiness | None, now: datetime) -> Readiness:
    """Return the result for a new entry. One is stored already only if a `repair` put its NewEntry after an edit."""
    return Readiness(
        entry=_for_events(subject.entry),
        changed_at=now,
        language=subject.language,
        story_id=found.story_id,
        first_in_story=found.first_in_story,
        watches=unannounced(found.watches, stored),
        earlier_watches=stored.all_watches if stored else (),
        settled=True,
    )


def for_edit(subject: Subject, watches: Iterable[str], stored: Readiness | None, now: datetime) -> Readiness | None:
    """Return the result for an edited entry that matches these watches, or None if all have been announced."""
    further = unannounced(watches, stored)
    if not further:
        return None
    before = stored or Readiness(entry=subject.entry, changed_at=now)
    return replace(
        before,
        entry=_for_events(subject.entry),
        changed_at=now,
        language=subject.language,
        watches=further,
        earlier_watches=before.all_watches,
        edited=True,
    )


def unannounced(watches: Iterable[str], stored: Readiness | None) -> tuple[str, ...]:
    return tuple(sorted(set(watches).difference(stored.all_watches if stored else ())))


def _for_events(entry: StoredEntry) -> StoredEntry:
    """Cut an entry down to what its event needs."""
    return replace(
        entry,
        article=entries.outline(entry.article),
        raw_refs=entry.raw_refs[:1],
        page=entry.page and FullTextState(entry.full_text),
        copies={},
        changed=(),
        changed_at=None,
        diff=None,
    )
