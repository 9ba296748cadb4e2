"""Formats events and digests as Slack and Discord messages, each within its chat's limits. Pure."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from feedweir.delivery.digests import parts
from feedweir.delivery.digests.parts import DIGEST, Pages, Story
from feedweir.delivery.webhooks.chat_text import Paragraph, paragraph
from feedweir.model.event_log import Event
from feedweir.model.values import replace

MAX_MESSAGES = 20
"""A digest is this many messages at most. The last one counts the stories that are left out."""

_EXCERPTS = (300, 100, 0)  # A message has the longest excerpt that fits.
_STORY_EXCERPT = 200
_PARAGRAPH_ENTRIES = 10  # A story with more goes on in another paragraph, so that links stay near their headlines.
_CUTS = (30, 10, 3, 2)  # A digest that is too long keeps as many entries of each story as fit.
_SLACK_BLOCKS, _SLACK_SECTION, _DISCORD_CONTENT = 50, 3000, 2000
_SLACK_TOTAL = 12_000  # Slack documents no total for blocks, but has been seen to refuse about 13,200 characters.
_MAX_ENTRIES = MAX_MESSAGES * _SLACK_BLOCKS // 2 * _PARAGRAPH_ENTRIES  # A paragraph takes two of Slack's blocks.
_DISCORD_MARKUP = re.compile(r"[\\*_~`|<>\[\]()#:-]|(?<=\n)\+")


def slack(event: Event) -> dict[str, Any]:
    texts = _slack_texts(_SLACK.paragraphs(event))
    blocks = [{"type": "section", "text": text} for text in texts]
    return {"text": texts[0]["text"], "mrkdwn": False, "unfurl_links": False, "unfurl_media": False, "blocks": blocks}


def discord(event: Event) -> dict[str, Any]:
    return {"content": _discord_content(_DISCORD.paragraphs(event)), "allowed_mentions": {"parse": []}}


def slack_pages(stories: Sequence[Story]) -> Pages:
    return _SLACK.pages(stories)


def discord_pages(stories: Sequence[Story]) -> Pages:
    return _DISCORD.pages(stories)


def discord_url(url: str) -> str:
    """Add `wait=true`. Without it, Discord answers 204 before it saves the message, and never reports a failure."""
    address, _, query = url.partition("?")
    kept = [part for part in query.split("&") if part and part.partition("=")[0] != "wait"]
    return f"{address}?{'&'.join([*kept, 'wait=true'])}"


@dataclass(frozen=True, slots=True)
class _Layout:
    """Chooses how much to say, given the test of whether a chat takes some paragraphs as one message."""

    fits: Callable[[Sequence[Paragraph]], bool]

    def paragraphs(self, event: Event) -> list[Paragraph]:
        """Return the paragraphs of the message for an event, or for one part of a digest."""
        if event.type != DIGEST:
            longest_first = [paragraph([event], length) for length in _EXCERPTS]
            return [next((each for each in longest_first if self.fits([each])), longest_first[-1])]
        detail, stories = event.detail, parts.stories_in(event)
        shown = self._fill(stories)  # That is all of them, unless the part was made for another format.
        left_out = len(stories) - len(shown) + (detail["left_out"] if detail["part"] == detail["parts"] else 0)
        place = f" ({detail['part']} of {detail['parts']})" if detail["parts"] > 1 else ""
        return [Paragraph((detail["title"] + place,)), *shown, *([_footer(left_out)] if left_out else [])]

    def pages(self, stories: Sequence[Story]) -> Pages:
        """Divide a digest into messages. One that is too long gives up excerpts, then entries, and stories last."""
        brief = [parts.with_events(story, map(_in_brief, story.events)) for story in stories]
        largest = max((story.size for story in stories), default=0)
        cut = [[_first(story, count) for story in brief] for count in _CUTS if count < largest]
        for version in (stories, brief, *cut):
            if sum(len(story.events) for story in version) > _MAX_ENTRIES:
                continue  # No chat has room for so many, so they need not be laid out.
            pieces = [piece for story in version for piece in self._pieces(story)]
            pages = self._divide(pieces)
            if sum(map(len, pages)) == len(pieces):
                return pages
        return self._divide([_first(story, 1) for story in brief])

    def _pieces(self, story: Story) -> list[Story]:
        """Cut a story into paragraphs that each fit a message. The last one counts any entries that were cut."""
        events = [story.events[0], *map(_without_excerpt, story.events[1:])]
        more, pieces = story.size - len(events), []
        while events:
            count = min(len(events), _PARAGRAPH_ENTRIES)
            while count > 1 and not self.fits([*_FRAME, paragraph(events[:count], _STORY_EXCERPT, more)]):
                count -= 1
            taken, events = events[:count], events[count:]
            pieces.append(replace(story, events=tuple(taken), size=count + (0 if events else more)))
        return pieces

    def _divide(self, stories: list[Story]) -> Pages:
        pages: Pages = []
        while stories and len(pages) < MAX_MESSAGES:
            count = parts.count_storable(stories[: len(self._fill(stories))])
            pages.append(stories[:count])
            stories = stories[count:]
        return pages

    def _fill(self, stories: Sequence[Story]) -> list[Paragraph]:
        """Return the paragraphs of as many stories as one message holds."""
        shown: list[Paragraph] = []
        for story in stories:
            written = self._story(story)
            if shown and not self.fits([*_FRAME, *shown, written]):
                break
            shown.append(written)
        return shown

    def _story(self, story: Story) -> Paragraph:
        """Return the fullest paragraph about the story that fits a message, or else the shortest."""
        counts = range(min(len(story.events), _PARAGRAPH_ENTRIES), 0, -1)
        for count, excerpt_length in [*((count, _STORY_EXCERPT) for count in counts), (1, _STORY_EXCERPT // 4), (1, 0)]:
            events = story.events[:count]
            written = paragraph(events, excerpt_length, more=story.size - len(events))
            if self.fits([*_FRAME, written]):
                break
        return written


def _first(story: Story, count: int) -> Story:
    return parts.with_events(story, story.events[:count])


def _without_excerpt(event: Event) -> Event:
    return Event(event.type, {**event.detail, "excerpt": None})


def _in_brief(event: Event) -> Event:
    """Drop the excerpt, and keep one line from each side of a diff."""
    detail = _without_excerpt(event).detail
    if diff := detail.get("diff"):
        is_cut = diff["truncated"] or len(diff["added"]) > 1 or len(diff["removed"]) > 1
        detail = {**detail, "diff": {"added": diff["added"][:1], "removed": diff["removed"][:1], "truncated": is_cut}}
    return Event(event.type, detail)


def _footer(left_out: int) -> Paragraph:
    return Paragraph((f"Left out for lack of room: {parts.count_of_stories(left_out)}",))


def _slack_texts(paragraphs: Sequence[Paragraph]) -> list[dict[str, Any]]:
    texts: list[dict[str, Any]] = []
    for each in paragraphs:
        # Slack's markup has no escape for * or _, so the words go where it is not read at all.
        texts.append({"type": "plain_text", "text": escape("\n".join(each.lines), quote=False), "emoji": False})
        links = [f"<{escape(link, quote=False)}>" for link in each.links]
        if shown := "\n".join(link for link in links if len(link) <= _SLACK_SECTION):
            texts.append({"type": "mrkdwn", "text": shown, "verbatim": True})
    return texts


def _fits_slack(paragraphs: Sequence[Paragraph]) -> bool:
    lengths = [_length(text["text"]) for text in _slack_texts(paragraphs)]
    return len(lengths) <= _SLACK_BLOCKS and max(lengths) <= _SLACK_SECTION and sum(lengths) <= _SLACK_TOTAL


def _discord_content(paragraphs: Sequence[Paragraph]) -> str:
    def text(each: Paragraph) -> str:
        words = _DISCORD_MARKUP.sub(r"\\\g<0>", "\n".join(each.lines))
        return "\n".join([words, *(f"<{link}>" for link in each.links)])

    return "\n\n".join(map(text, paragraphs))


def _length(text: str) -> int:
    """Count UTF-16 units, which is the strictest way in which a chat may count characters."""
    return len(text.encode("utf-16-le", "replace")) // 2


# Each message of a digest keeps room for the longest heading and footer.
_FRAME = (Paragraph(("Digest: 999,999 stories (9999 of 9999)",)), _footer(999_999))
_SLACK = _Layout(_fits_slack)
_DISCORD = _Layout(lambda paragraphs: _length(_discord_content(paragraphs)) <= _DISCORD_CONTENT)
