"""Turns an entry into a post, the form that an outlet publishes: nothing private, and nothing XML cannot carry."""

import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from html import escape, unescape

import msgspec

from feedweir import url_tokens, urls
from feedweir.model.entries import Article
from feedweir.model.feeds import Profile
from feedweir.model.values import replace
from feedweir.parsing.plain_text import clip
from feedweir.store.entries import StoredEntry, outline
from feedweir.store.token_masks import mask_of

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # XML 1.0 §2.2
_LOGIN = re.compile(r"(?<=://)[^\s/?#@\"'<>]+@")
_PLAIN_ADDRESS = re.compile(r"https?://[^/]+(?:/[a-z]{1,12}){1,2}(?:/|\.[a-z]{1,4})?")  # Too short to hide a secret.
_LINK = re.compile(r'(?i)https?://[^\s"<>]+')
_TAG = re.compile(r'<(\w+)((?: [\w:-]+="[^"]*+")++)\s*/?>')  # A tag as the sanitiser writes it.
_ATTRIBUTE = re.compile(r' ([\w:-]+)="([^"]*+)"')
_ADDRESS_ATTRIBUTES = ("href", "src", "poster", "cite")
_TOKEN_MARK = "\0"  # It marks where a token was. No text has one of its own, after `xml_safe`.
_MAX_LIST_ITEMS = 10  # The most authors, and the most enclosures, in an abridged post.


@dataclass(frozen=True, slots=True)
class Source:
    """The feed that a post came from."""

    id: str
    title: str
    site_url: str | None


@dataclass(frozen=True, slots=True)
class Post:
    """An entry as an outlet publishes it."""

    id: str
    article: Article
    updated: datetime
    source: Source


@dataclass(frozen=True, slots=True, kw_only=True)
class PageHead:
    """The feed-level fields of a page."""

    id: str
    title: str
    updated: datetime
    self_url: str
    first_url: str
    next_url: str | None
    removed: tuple[tuple[str, datetime], ...] = ()  # The id of each removed post, with the time of its removal.


def post_id(uid: str) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, f"feedweir:entry:{uid}").urn


def post_of(entry: StoredEntry, profile: Profile) -> Post:
    fields = msgspec.to_builtins(entry.article, builtin_types=[datetime])
    article = msgspec.convert(url_tokens.map_strings(fields, _cleaner(profile)), Article)
    article = replace(
        article,
        summary=_without_empty_addresses(article.summary),
        content=_without_empty_addresses(article.content),
        enclosures=tuple(each for each in article.enclosures if each.url),
    )
    updated = article.updated or article.published or entry.first_seen
    return Post(post_id(entry.uid), article, updated, source_of(entry.feed_id, profile))


def source_of(feed_id: str, profile: Profile) -> Source:
    title, site_url = url_tokens.map_strings([profile.channel.title, profile.channel.site_url], _cleaner(profile))
    return Source(f"urn:uuid:{feed_id}", clip(title or "Untitled feed", 1000), site_url or None)


def abridged(post: Post) -> Post:
    """Cut a post that would fill a page down to an excerpt and its link."""
    whole = post.article
    enclosures = tuple(replace(it, type=it.type and it.type[:100]) for it in whole.enclosures[:_MAX_LIST_ITEMS])
    named = (it for it in whole.authors[:_MAX_LIST_ITEMS] if it.name)
    authors = tuple(replace(it, name=clip(it.name or "", 200), email=None, uri=None) for it in named)
    return replace(post, article=replace(outline(whole), authors=authors, enclosures=enclosures))


def xml_safe(text: str) -> str:
    return _NOT_XML.sub("", text)


def _cleaner(profile: Profile) -> Callable[[str], str]:
    """Return a function that removes the feed's addresses and any link with their tokens, and masks a bare token."""
    own, mask = _own_addresses(profile), mask_of(profile)
    is_secret = mask.has_tokens or profile.credentials is not None

    def kept(link: re.Match[str]) -> str:
        # A link to `#note` is resolved against a redirect's target, which may have a token that we do not know.
        address, hash_mark, _ = link[0].partition("#")
        is_suspect = is_secret and hash_mark and url_tokens.has_token(unescape(address))
        return "" if _TOKEN_MARK in link[0] or is_suspect else link[0]

    def cleaned(text: str) -> str:
        text = _LOGIN.sub("", xml_safe(text))
        if is_secret:
            text = _LINK.sub(kept, mask.hide(text, _TOKEN_MARK)).replace(_TOKEN_MARK, url_tokens.STARS)
        return own.sub("", text)

    return cleaned


def _without_empty_addresses(html: str | None) -> str | None:
    """Drop what is left where an address was cut out. A reader would take an empty one for the page's own."""

    def mended(tag: re.Match[str]) -> str:
        attributes = dict(_ATTRIBUTE.findall(tag[2]))
        if tag[1] in ("img", "source") and not attributes.get("src"):
            return ""
        kept = (f' {name}="{value}"' for name, value in attributes.items() if value or name not in _ADDRESS_ATTRIBUTES)
        return f"<{tag[1]}{''.join(kept)}>"

    return _TAG.sub(mended, html) if html and '=""' in html else html


def _own_addresses(profile: Profile) -> re.Pattern[str]:
    """Return a pattern for the feed's addresses, any of which may act as its password.

    They turn up in entries because publishers repeat them, and because a link to `#note` is resolved against them.
    """
    addresses = {each for each in (profile.url, *profile.former_urls) if each != urls.origin(each) + "/"}
    if not profile.credentials and "private" not in profile.settings:
        addresses = {each for each in addresses if not _PLAIN_ADDRESS.fullmatch(each)}
    bare = {spelling.partition("://")[2] for each in addresses for spelling in (each, escape(each, quote=False))}
    choices = "|".join(map(re.escape, sorted(bare, key=len, reverse=True))) or "(?!)"
    # An address that only starts the same, as /feedback does with /feed, must not match.
    return re.compile(rf"(?:https?://|(?<![\w.-]))(?:{choices})/?(?![\w%=-]|[./?]\w)(?:#[^\s\"'<>]*)?")
