"""`client.stories`: the groups of entries that report one event."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import islice

from feedweir.client import paging
from feedweir.client.base import Api
from feedweir.client.results import Page
from feedweir.entries import views
from feedweir.errors import InvalidInput, NotFound
from feedweir.model.entries import Entry
from feedweir.model.values import replace
from feedweir.ports import Context, Table
from feedweir.store import readiness
from feedweir.store.token_masks import Masks
from feedweir.stories import members
from feedweir.stories.members import Member
from feedweir.stories.values import HOW_TO_TURN_ON, Story, StoryWithEntries

_BATCH = 50
_Group = tuple[str, Sequence[Member]]


class StoriesApi(Api):
    """The stories of the entries that arrived while the `stories` setting was on."""

    def is_on(self) -> bool:
        """Return whether new entries are being grouped."""
        return self._backend.context().settings.stories

    def list(self, *, since: datetime | None = None, tenant_id: str | None = None) -> Iterator[Story]:
        """Yield the stories that have had an entry since that time, largest first and then latest first."""
        table = self._backend.context().table
        return _stories_of(table, self._ranked(since, tenant_id))

    def page(
        self,
        *,
        since: datetime | None = None,
        tenant_id: str | None = None,
        limit: int = 100,
        cursor: str | None = None,
    ) -> Page[Story]:
        """Return one page of what `list` yields."""
        paging.check_limit(limit)
        after = paging.decode_cursor(cursor, r"\d{9}#\d{12}#\w+") or ""
        groups = [group for group in self._ranked(since, tenant_id) if _rank(group) > after][: limit + 1]
        cursors = (paging.encode_cursor(_rank(group)) for group in groups)
        return paging.page_of(zip(cursors, _stories_of(self._backend.context().table, groups), strict=True), limit)

    def get(self, story_id: str) -> StoryWithEntries:
        """Return a story and its entries, or raise `NotFound`. A story that was merged gives the one that took it.

        A unique prefix of an id that `list` gives will do.
        """
        ctx = self._backend.context()
        if re.fullmatch(r"[\w-]{1,64}", story_id):
            current = members.resolve(ctx.table, story_id)
            found = members.of_story(ctx.table, current)
            if not found:
                current, found = _by_prefix(ctx.table, story_id)
            for story in _stories_of(ctx.table, [(current, found)] if found else []):
                shown = paging.page_of((("", entry) for entry in _entries_of(ctx, current, found)), paging.MAX_LIMIT)
                return StoryWithEntries(**asdict(story), entries=shown.items)
        advice = '"feedweir stories" lists them' if ctx.settings.stories else HOW_TO_TURN_ON
        raise NotFound(f"no story {story_id[:200]!r}; {advice}")

    def _ranked(self, since: datetime | None, tenant_id: str | None) -> Sequence[_Group]:
        if since is not None and not isinstance(since, datetime):
            raise InvalidInput("expected a datetime", "since")
        ctx = self._backend.context()
        groups = members.by_story(ctx.table, since and since.astimezone(UTC), tenant_id)
        if not groups and not ctx.settings.stories:
            raise InvalidInput(HOW_TO_TURN_ON)
        return sorted(groups.items(), key=_rank)


def _by_prefix(table: Table, prefix: str) -> tuple[str, list[Member]]:
    """Return the listed story whose id begins so. It has no members if there is none."""
    ids = [story_id for story_id in members.by_story(table, None, None) if story_id.startswith(prefix)]
    if len(ids) > 1:
        raise InvalidInput(f"{len(ids)} stories have an id that begins with {prefix!r}; give more of it")
    return (ids[0], members.of_story(table, ids[0])) if ids else (prefix, [])


def _rank(group: _Group) -> str:
    """Return a text by which larger and later stories sort first. It is also the position that a cursor holds."""
    story_id, found = group
    return f"{10**9 - len(found):09}#{10**12 - int(found[-1].first_seen.timestamp()):012}#{story_id}"


def _stories_of(table: Table, groups: Sequence[_Group]) -> Iterator[Story]:
    masks, unread = Masks(table), iter(groups)
    while batch := list(islice(unread, _BATCH)):
        firsts = map(readiness.from_record, table.get([readiness.key_of(found[0].uid) for _, found in batch]))
        for (story_id, found), first in zip(batch, firsts, strict=True):
            title = first.entry.article.title if first else None
            yield Story(
                story_id=story_id,
                title=title and masks.hider([found[0].feed_id])(title),
                size=len(found),
                feeds=tuple(dict.fromkeys(member.feed_id for member in found)),
                first_seen=found[0].first_seen,
                last_seen=found[-1].first_seen,
                tenant_id=found[0].tenant_id,
            )


def _entries_of(ctx: Context, story_id: str, found: Sequence[Member]) -> Iterator[Entry]:
    for start in range(0, len(found), _BATCH):
        for entry in views.read(ctx, [member.uid for member in found[start : start + _BATCH]]):
            yield replace(entry, story_id=story_id)
