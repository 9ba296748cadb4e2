"""The tools. An assistant reads their docstrings and their parameters' descriptions."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import Field

from feedweir.client import Client
from feedweir.client.paging import sorted_page
from feedweir.errors import InvalidInput
from feedweir.mcp import results
from feedweir.mcp.results import Result, with_notice
from feedweir.model.time import parse_moment

Limit = Annotated[int, Field(ge=1, le=50)]
Offset = Annotated[int, Field(ge=0, description="The next_offset of the last reply, to read on.")]
Cursor = Annotated[str | None, Field(description="The next_cursor of the last reply, to get the next page.")]
Time = Annotated[str | None, Field(description="A date, an RFC 3339 time, or an age such as 2h or 3d.")]
Tenant = Annotated[str | None, Field(description="Leave it out unless the user names a tenant.")]
FeedName = Annotated[str, Field(description="The feed's id.")]
Sort = Annotated[
    Literal["title", "last_new_entry", "last_poll", "next_poll", "failures", "added"] | None,
    Field(description="Titles go from A to Z. The latest time, the soonest next poll or the most failures come first."),
]
Query = Annotated[
    str,
    Field(
        description='Words side by side must all occur. There are "phrases", OR, -word, parentheses, prefix* and the '
        "fields title:, text:, author:, category:, site:, tag:, feed: and lang:. Case and accents are ignored."
    ),
]

_STORY_ENTRIES = 50
_DISCOVERY_SECONDS = 20  # An assistant gives up on a tool after about a minute.


class Tools:
    """Each public method is a tool. `server.py` says which of them are offered."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def search(
        self,
        query: Query,
        since: Time = None,
        until: Time = None,
        best: Annotated[bool, Field(description="Order by relevance, instead of newest first.")] = False,
        tenant_id: Tenant = None,
        limit: Limit = 10,
        cursor: Cursor = None,
    ) -> Result:
        """Search the stored entries. They go back to `oldest`, and `incomplete` says if some could not be searched."""
        start, end = _moment(since, "since"), _moment(until, "until")
        page = self._client.search(
            query, since=start, until=end, best=best, tenant_id=tenant_id, limit=limit, cursor=cursor
        )
        return with_notice(
            items=[results.of_entry(hit, snippet=hit.snippet) for hit in self._client.entries.masked(page.items)],
            next_cursor=page.next_cursor,
            oldest=results.time(page.oldest),
            incomplete=page.incomplete,
        )

    def read_entry(self, entry_uid: str, offset: Offset = 0) -> Result:
        """Read an entry as Markdown. A long one comes in parts."""
        [entry] = self._client.entries.masked([self._client.entries.get(entry_uid)], markdown=True)
        return results.of_article(entry, offset)

    def list_stories(
        self, since: Time = None, tenant_id: Tenant = None, limit: Limit = 20, cursor: Cursor = None
    ) -> Result:
        """List stories, the most widely reported first."""
        page = self._client.stories.page(since=_moment(since, "since"), tenant_id=tenant_id, limit=limit, cursor=cursor)
        return with_notice(items=[results.of_story(story) for story in page.items], next_cursor=page.next_cursor)

    def read_story(self, story_id: str, offset: Offset = 0) -> Result:
        """List a story's entries, oldest first."""
        story, end = self._client.stories.get(story_id), offset + _STORY_ENTRIES
        entries = [results.of_entry(entry) for entry in self._client.entries.masked(story.entries[offset:end])]
        next_offset = end if end < len(story.entries) else None
        return with_notice(**results.of_story(story), entries=entries, next_offset=next_offset)

    def list_feeds(
        self,
        words: Annotated[str | None, Field(description="Each must be in the title, the address or a tag.")] = None,
        tag: str | None = None,
        health: Literal["healthy", "degraded", "unhealthy", "paused", "pending"] | None = None,
        tenant_id: Tenant = None,
        sort: Sort = None,
        reverse: Annotated[bool, Field(description="Turn the order of `sort` round.")] = False,
        limit: Limit = 50,
        cursor: Cursor = None,
    ) -> Result:
        """List the feeds that are followed, and their health. A page may be empty and still have a next one."""
        page = self._client.feeds.page(
            q=words, tag=tag, health=health, tenant_id=tenant_id, sort=sort, reverse=reverse, limit=limit, cursor=cursor
        )
        return with_notice(items=[results.of_feed(feed) for feed in page.items], next_cursor=page.next_cursor)

    def list_watches(self, tenant_id: Tenant = None, limit: Limit = 50, cursor: Cursor = None) -> Result:
        """List the watches and their queries."""
        page = sorted_page(self._client.watches.list(tenant_id=tenant_id), lambda watch: watch.id, limit, cursor)
        return {"items": [results.of_watch(watch) for watch in page.items], "next_cursor": page.next_cursor}

    def add_feed(self, url: str, tags: tuple[str, ...] = (), tenant_id: Tenant = None) -> Result:
        """Follow a feed. The address is fetched, and if it is a web page then its feed is looked for.

        A feed that is followed already is returned unchanged, with `created` false.
        """
        added = self._client.feeds.subscribe(url, tags=tags, tenant_id=tenant_id, within=_DISCOVERY_SECONDS)
        return with_notice(**results.of_feed(added.feed), created=added.created)

    def pause_feed(self, feed: FeedName) -> Result:
        """Stop polling a feed until it is resumed. Its entries stay."""
        return with_notice(**results.of_feed(self._client.feeds.pause(feed)))

    def resume_feed(self, feed: FeedName) -> Result:
        """Start polling a paused feed again."""
        return with_notice(**results.of_feed(self._client.feeds.resume(feed)))

    def add_watch(self, name: str, query: Query, tenant_id: Tenant = None) -> Result:
        """Add a watch, and count the recent entries that it would have matched. The user connects it to a chat."""
        return results.of_watch(self._client.watches.add(name, query, tenant_id=tenant_id))

    def remove_watch(self, name: str, tenant_id: Tenant = None) -> Result:
        """Remove a watch."""
        return results.of_watch(self._client.watches.remove(name, tenant_id=tenant_id))


def _moment(text: str | None, field: str) -> datetime | None:
    try:
        return parse_moment(text.strip(), datetime.now(UTC)) if text else None
    except ValueError as problem:
        raise InvalidInput(str(problem), field) from None
