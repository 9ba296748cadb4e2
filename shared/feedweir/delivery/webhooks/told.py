"""Remembers the stories and articles that a webhook has told, for `--per-story` and `--no-duplicates`.

Only what the receiver has taken is remembered. So an entry that the webhook did not match, or that failed, was set
aside or was skipped, never silences another.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import islice

from feedweir.delivery.webhooks.storage import StoredWebhook
from feedweir.model.event_log import Event
from feedweir.ports import Key, KeyRange, Record, Table

MEMORY = timedelta(days=90)
_BATCH = 100
_STORY, _ARTICLE = "story#", "article#"


def news(table: Table | None, webhook: StoredWebhook, events: Iterable[Event]) -> Iterator[Event]:
    """Yield the events that are no repeats of earlier ones among them. With a table, what has been told counts too."""
    told_by: dict[Key, str] = {}  # The uid of the entry that told each story or article.
    remaining = iter(events)
    while batch := list(islice(remaining, _BATCH)):
        unknown = [key for event in batch for key in _subjects(webhook, event) if key not in told_by]
        if table and unknown:
            told_by |= {record.key: record.data["entry_uid"] for record in table.get(unknown) if record}
        for event in batch:
            subjects = _subjects(webhook, event)
            if not _is_repeat(subjects, told_by):
                told_by |= subjects
                yield event


def is_repeat(table: Table, webhook: StoredWebhook, event: Event) -> bool:
    return not any(news(table, webhook, [event]))


def remember(table: Table, webhook: StoredWebhook, events: Iterable[Event], now: datetime) -> None:
    """Record events that the receiver has taken. A subject that is recorded already stays as it is."""
    subjects = {key: uid for event in events for key, uid in _subjects(webhook, event).items()}
    expires_at = int((now + MEMORY).timestamp())
    if subjects:
        table.put([Record(key, {"entry_uid": uid}, expires_at=expires_at) for key, uid in subjects.items()])


def forget(table: Table, webhook_id: str) -> None:
    found = table.query(_partition(webhook_id))
    while batch := list(islice(found, _BATCH)):
        table.delete(batch)


def forget_stories(table: Table, webhook_id: str, tenant_id: str) -> None:
    prefix = f"{_STORY}{tenant_id}#"
    found = table.query(_partition(webhook_id), KeyRange(prefix, f"{prefix}~"))
    # Another tenant's id may begin with this one and a "#".
    table.delete([record for record in found if "#" not in record.key.sort.removeprefix(prefix)])


def _subjects(webhook: StoredWebhook, event: Event) -> dict[Key, str]:
    """Return the keys of the story and the article that the webhook sends only once, each with the entry's uid."""
    if event.type not in ("NewEntry", "EntryReady") or not (webhook.per_story or webhook.no_duplicates):
        return {}
    uid = event.detail["entry_uid"]
    article = event.detail.get("duplicate_of") or uid
    names = []
    if webhook.per_story:  # An entry from a time when `stories` was off is a story of its own.
        names.append(f"{_STORY}{event.detail.get('tenant_id') or ''}#{event.detail.get('story_id') or article}")
    if webhook.no_duplicates:
        names.append(f"{_ARTICLE}{article}")
    return {Key(_partition(webhook.id), name): uid for name in names}


def _is_repeat(subjects: Mapping[Key, str], told_by: Mapping[Key, str]) -> bool:
    """Whether any subject has been told. The entry that told an article may have further events, which pass."""
    return any(key.sort.startswith(_STORY) or told_by[key] != uid for key, uid in subjects.items() if key in told_by)


def _partition(webhook_id: str) -> str:
    return f"told#{webhook_id}"
