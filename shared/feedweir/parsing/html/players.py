"""Turning embedded players into links, because a live frame would run a stranger's code on the reader's page."""

import html
import re
from urllib.parse import quote

from feedweir.parsing.html.pictures import LAZY_SOURCES
from feedweir.parsing.html.tags import ANY_TAG, is_invisible
from feedweir.parsing.links import resolve

LINK_CLASS = "embedded-player"
_FRAMES = ("iframe", "embed", "amp-iframe", "amp-video", "amp-audio", "amp-video-iframe")
# These elements name only the video, and a script makes the frame.
_SERVICES = {
    **dict.fromkeys(("lite-youtube", "amp-youtube"), "https://www.youtube.com/embed/"),
    **dict.fromkeys(("lite-vimeo", "amp-vimeo"), "https://player.vimeo.com/video/"),
    "amp-dailymotion": "https://www.dailymotion.com/embed/video/",
}
_ADDRESS_ATTRIBUTES = {"object": ("data",), "param": ("value",)}
ELEMENTS = frozenset({*_FRAMES, *_SERVICES, *_ADDRESS_ATTRIBUTES})
_PLAYER = re.compile(rf'<(?:a class="{LINK_CLASS}"|video|audio|source)[^>]*? (?:href|src)="(https?://[^"]++)"')
_MAX_FALLBACK_LENGTH = 400  # More characters than this are a transcript, or text that a misplaced end tag took in.
# This captures the start tag of a <video> or an <audio>, its name, and all that it holds.
_MEDIA = re.compile(r"(<(video|audio)\b[^>]*+>)((?:[^<]++|<(?!/?(?:video|audio)\b))*+)(?=</\2>)")
_SOURCE = re.compile(r"<source\b[^>]*+>")
# These are the parts of a fallback that may stay: sources, pictures and links.
_PART = re.compile(r"<(?:source|img)\b[^>]*+>|<a\b[^>]*+>(?:[^<]++|<(?!/?a\b))*+</a>")


def address_of(element: str, attributes: dict[str, str]) -> str | None:
    """Return a player's address, or None for a frame that is hidden or that shows nothing from the web."""
    if element in _SERVICES:
        video = attributes.get("videoid") or attributes.get("data-videoid")
        return _SERVICES[element] + quote(video, safe="", errors="replace") if video else None
    if element == "param" and attributes.get("name", "").lower() not in ("movie", "src", "url"):
        return None
    if is_invisible(attributes):
        return None
    names = _ADDRESS_ATTRIBUTES.get(element, (*LAZY_SOURCES, "src"))
    return next(filter(None, (resolve(attributes.get(name), None) for name in names)), None)


def link_to(address: str, title: str | None) -> str:
    """Return the link that stands for a player."""
    return f' <a class="{LINK_CLASS}" href="{html.escape(address)}">{html.escape(title or address)}</a> '


def players_in(sanitised: str) -> list[str]:
    """Return the addresses of the links that stand for players, and of <video> and <audio> elements."""
    return [html.unescape(address) for address in _PLAYER.findall(sanitised)]


def remove_fallbacks(clean: str) -> str:
    """Remove what <video> and <audio> show in browsers that cannot play. A link stays if it is the only source."""

    def strip_fallback(media: re.Match[str]) -> str:
        opening, fallback = media[1], media[3]
        if len(" ".join(ANY_TAG.sub("", fallback).split())) > _MAX_FALLBACK_LENGTH:
            return media[0]
        parts = _PART.findall(fallback)
        if any(' src="' in tag for tag in (opening, *_SOURCE.findall(fallback))):
            parts = [part for part in parts if not part.startswith("<a") or LINK_CLASS in part]
        return opening + "".join(parts)

    return _MEDIA.sub(strip_fallback, clean)
