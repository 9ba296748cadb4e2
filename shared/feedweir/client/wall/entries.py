"""What a tenant may read: its entries, payloads, media, events, stories and search results."""

import re
import uuid
from contextlib import suppress

from feedweir.client.wall.feeds import own_feed, own_feed_if_any
from feedweir.client.wall.rules import BoundTenant, as_filter, reads
from feedweir.errors import InvalidInput, NotFound
from feedweir.store import feeds, payloads
from feedweir.stories import members


def _own_entry(tenant: BoundTenant, entry_uid: str) -> str:
    with suppress(NotFound):
        if tenant.operator.entries.get(entry_uid).tenant_id == tenant.id:
            return entry_uid
    raise NotFound(f"no entry {entry_uid[:200]!r}")


def is_own_payload(tenant: BoundTenant, fetch_id: str) -> bool:
    """Say whether the payload is of one of the tenant's feeds. Its id begins with its feed's."""
    parts = payloads.ID.fullmatch(fetch_id)
    feed = feeds.read(tenant.table, str(uuid.UUID(parts[1]))) if parts else None
    return feed is not None and feed.profile.tenant_id == tenant.id


def _own_payload(tenant: BoundTenant, fetch_id: str) -> str:
    if not is_own_payload(tenant, fetch_id):
        raise NotFound(f"no payload {fetch_id[:200]!r}")
    return fetch_id


def _own_story(tenant: BoundTenant, story_id: str) -> str:
    table, ids = tenant.table, []
    if re.fullmatch(r"[\w-]{1,64}", story_id):
        found = members.of_story(table, members.resolve(table, story_id))
        if found and found[0].tenant_id == tenant.id:
            return story_id
        ids = [each for each in members.by_story(table, None, tenant.id) if each.startswith(story_id)]
    if len(ids) > 1:
        raise InvalidInput(f"{len(ids)} stories have an id that begins with {story_id!r}; give more of it")
    if not ids:
        raise NotFound(f"no story {story_id[:200]!r}")
    return ids[0]


RULES = {
    "entries.list": reads("since limit markdown", feed=own_feed_if_any, tenant_id=as_filter),
    "entries.page": reads("since tag limit cursor markdown", feed=own_feed_if_any, tenant_id=as_filter),
    "entries.get": reads("markdown", entry_uid=_own_entry),
    "entries.copy": reads("number", entry_uid=_own_entry),
    "entries.media": reads("number start", entry_uid=_own_entry),
    "entries.media_link": reads("number", entry_uid=_own_entry),
    "entries.fetches": reads("limit cursor", feed=own_feed),
    "entries.fetch": reads(fetch_id=_own_payload),
    "entries.raw": reads(fetch_id=_own_payload),
    "entries.raw_text": reads(fetch_id=_own_payload),
    "entries.last_good_fetch": reads(feed=own_feed),
    "entries.raw_link": reads(fetch_id=_own_payload),
    "events.page": reads("after since tag limit with_entries", tenant_id=as_filter),
    "events.read": reads("after", tenant_id=as_filter),
    "events.page_back": reads("before tag limit with_entries", tenant_id=as_filter),
    "events.read_back": reads("before", tenant_id=as_filter),
    "events.follow": reads("after every", tenant_id=as_filter),
    "events.between": reads("since until", tenant_id=as_filter),
    "stories.list": reads("since", tenant_id=as_filter),
    "stories.page": reads("since limit cursor", tenant_id=as_filter),
    "stories.get": reads(story_id=_own_story),
    "search": reads("query since until limit cursor best markdown wait", tenant_id=as_filter),
}
