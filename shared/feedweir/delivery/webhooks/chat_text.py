"""What a chat message says, whichever chat it is for. A publisher's text never becomes a link or a mention. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from feedweir import url_tokens, urls
from feedweir.model.event_log import Event
from feedweir.parsing.plain_text import clip

# Escaped, these stay within Discord's 2,000 characters and the 3,000 of a Slack block. The excerpt gets what is left.
_MAX_SOURCE, _MAX_TEXT, _MAX_WATCHES, _MAX_LINK = 100, 250, 80, 900
_DIFF_ROOM = 4  # A diff may be so many times as long as an excerpt, since it is the whole of the news.
_MIN_DIFF_LINE = 100
_REMOVALS = {
    "tombstone": "its publisher deleted this entry",
    "unlisted": "its feed no longer lists this entry",
    "gone": "this page is gone",
}
_HIDDEN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WOULD_LINK = re.compile(r"(?i)(?<=@)|(?<=:)(?=//)|(?<=\.gg)(?=/)|(?<=www)(?=\.)")


@dataclass(frozen=True, slots=True)
class Paragraph:
    """What is said of one event or story: lines of plain text, and the links that follow them."""

    lines: tuple[str, ...]
    links: tuple[str, ...] = ()


def paragraph(events: Sequence[Event], excerpt_length: int, more: int = 0) -> Paragraph:
    """Describe the first event, and add the headlines of the others in its story. `more` counts those left out."""
    first, *others = events
    lines = [
        _headline(first),
        _inert(first.detail.get("excerpt") or "", excerpt_length) if excerpt_length else "",
        *_diff(first, excerpt_length),
        *(line for event in others for line in (f"Also {_headline(event)}", *_diff(event, excerpt_length))),
        f"and {more:,} more in this story" if more else "",
        _watches(events),
    ]
    return Paragraph(tuple(filter(None, lines)), tuple(dict.fromkeys(filter(None, map(_link, events)))))


def _diff(event: Event, excerpt_length: int) -> list[str]:
    """Show what a watched page lost and gained. Each side has half the room, so neither hides the other."""
    diff = event.detail.get("diff")
    if not diff:
        return []
    sides = {sign: diff[name] for sign, name in (("-", "removed"), ("+", "added")) if diff[name]}
    room = _DIFF_ROOM * excerpt_length // max(len(sides), 1)
    shown = [line for sign, lines in sides.items() for line in _first_lines(sign, lines, room)]
    is_cut = diff["truncated"] or len(shown) < sum(map(len, sides.values()))
    return [*shown, "(more changes on the page)" if is_cut else ""]


def _first_lines(sign: str, lines: Sequence[str], room: int) -> list[str]:
    shown: list[str] = []
    for line in lines:
        if room < min(len(line), _MIN_DIFF_LINE):
            break
        shown.append(f"{sign} {_inert(line, max(room, _MIN_DIFF_LINE))}")
        room -= len(shown[-1]) + 1
    return shown


def _watches(events: Sequence[Event]) -> str:
    names = dict.fromkeys(name for event in events for name in event.detail.get("watches") or ())
    if not names:
        return ""
    after_edit = " (matched after an edit)" if all(event.detail.get("edited") for event in events) else ""
    return f"{'Watch' if len(names) == 1 else 'Watches'}: {_inert(', '.join(names), _MAX_WATCHES)}{after_edit}"


def _headline(event: Event) -> str:
    detail = event.detail
    title = detail.get("title") or "(no title)"
    # The rest of its address may hold a token, and commands take the start of an id.
    feed = f"Feed {(detail.get('feed_id') or '')[:8]} at {urls.hostname(detail.get('url') or '')}"
    match event.type:
        case "NewEntry" | "EntryReady":
            source, words = detail.get("feed_title") or urls.hostname(_link(event)) or "New entry", title
        case "EntryUpdated":
            source, words = "Updated", title
        case "EntryRemoved":
            source, words = "Removed", _REMOVALS[detail["reason"]]
        case "FeedUpdated":
            source, words = feed, f"{title} changed its {' and '.join(detail['changed'])}"
        case "FeedHealthChanged":
            source, words = feed, f"now {detail['health']} ({detail.get('reason') or 'no reason given'})"
        case _:
            source, words = "feedweir", detail.get("title") or event.type
    return f"{_inert(source, _MAX_SOURCE)}: {_inert(words, _MAX_TEXT)}"


def _inert(text: str, max_length: int) -> str:
    """Put the text on one line, with a zero-width space in whatever would become a mention or a link."""
    return clip(_WOULD_LINK.sub("\u200b", " ".join(_HIDDEN.sub(" ", text).split())), max_length)


def _link(event: Event) -> str:
    """Return the entry's link, or "" if it has none that is safe to show. With a token masked, one leads nowhere."""
    url = event.detail.get("canonical_link") or ""
    if not url.lower().startswith(("http://", "https://")) or url_tokens.STARS in url:
        return ""
    quoted = quote(url, safe="%/:?#@!$&'+,;=")
    return quoted if len(quoted) <= _MAX_LINK else ""
