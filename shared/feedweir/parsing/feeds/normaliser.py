"""Turning drafts into the model's values, with safe absolute links, dates in UTC and no repeats."""

import hashlib
import re
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from feedweir import urls
from feedweir.model.documents import Channel, Item, Links, Tombstone
from feedweir.model.entries import Author, Enclosure, Extension, Podcast, Transcript
from feedweir.parsing import links
from feedweir.parsing.dates.locales import infer_locale
from feedweir.parsing.dates.parse import Conventions, infer_conventions, is_ambiguous, parse_date
from feedweir.parsing.feeds.authors import normalise_authors, strip_emails
from feedweir.parsing.feeds.drafts import Attachment, Draft, Episode, ItemDraft, Span
from feedweir.parsing.limits import MAX_VALUES_PER_FIELD
from feedweir.parsing.links import MAX_GROWTH, MAX_LENGTH, GrowthBudget, Resolve
from feedweir.parsing.plain_text import clean_text, one_line

_AUDIO = re.compile(r"(?i)\.(?:mp3|m4a|aac|oga|ogg|opus|flac|wav)(?:[?#]|$)")
_EXPLICIT = {"yes": True, "true": True, "explicit": True, "no": False, "false": False, "clean": False}
_NO_PODCAST = Podcast()

# This matches "1234", "1,234" or "1234.0".
_COUNT = re.compile(r"\s*([0-9]{1,15}|[0-9]{1,3}(?:,[0-9]{3}){1,4})(?:\.[0-9]*)?\s*")
# These two match "1:02:03", and "1h 2m 3s" or "PT1H2M3S". Each captures the hours, minutes and seconds.
_CLOCK_DURATION = re.compile(r"(?:([0-9]{1,4}):)??(?:([0-9]{1,6}):)?([0-9]{1,9})(?:\.[0-9]*)?")
_SPELLED_DURATION = re.compile(
    r"(?i)(?:pt)?(?:([0-9]{1,4}) ?h[a-z]* ?)?(?:([0-9]{1,6}) ?m[a-z]* ?)?(?:([0-9]{1,9}) ?s[a-z]*)?",
)


class Normaliser:
    """Builds one document's channel, links and items. Its `size` limits how much the items can inherit."""

    def __init__(self, document: Draft, url: str | None, redact_emails: bool, size: int) -> None:
        self._budget = GrowthBudget(MAX_GROWTH * (size + MAX_LENGTH))
        self._extension_budget = GrowthBudget(MAX_GROWTH * (size + MAX_LENGTH))
        self._document, self._url = document, url
        self._redact = redact_emails
        draft, resolve = document.channel, self._resolve
        own_base = draft.base or url or resolve(draft.links.get("self_url"), None)
        site = _first_address(draft.site, own_base, resolve)
        self._base = draft.base or (site if site and site.startswith(("http://", "https://")) else own_base)
        self.links = Links(**{name: resolve(address, own_base) for name, address in draft.links.items()})
        self.channel = Channel(
            type=draft.type,
            title=draft.title,
            description=draft.description,
            site_url=site,
            image_url=_first_address(draft.images, self._base, resolve),
            language=_short_value(draft.language),
            authors=normalise_authors(draft.authors, self._base, redact_emails, resolve),
            categories=_categories(draft.categories),
            hints=draft.hints,
        )
        # Items inherit authors in Atom (RFC 4287 §4.2.1) and JSON Feed. An RSS channel's editor is not an author.
        self._inherited_authors = self.channel.authors if draft.type in ("atom", "json") else ()
        self._authors_size = sum(len(f"{each.name}{each.email}{each.uri}") for each in self._inherited_authors)

    def item(self, draft: ItemDraft, span: Span | None) -> Item:
        base, resolve = draft.base or self._base, self._resolve
        link, attachments = _first_address(draft.links, base, resolve), draft.attachments
        if draft.content_source:
            link, attachments = _add_content_source(draft.content_source, link, attachments, base, resolve)
        link = link and links.unwrap_redirect(link)
        enclosures = _enclosures(attachments, base, resolve) if attachments else ()
        pictures = [each.url for each in enclosures if (each.type or "").startswith("image/")] if enclosures else ()
        images = _addresses([*draft.images, *pictures], base, resolve) if draft.images or pictures else ()
        authors = normalise_authors(draft.authors, base, self._redact, resolve) if draft.authors else ()
        published = self._first_date(draft.published, draft.language)
        return Item(
            native_id=_native_id(draft.id),
            canonical_link=link and urls.without_tracking(link),
            title=draft.title,
            summary=draft.summary,
            content=draft.content,
            authors=authors or (self._inherit_authors() if self._inherited_authors else ()),
            categories=_categories(draft.categories) if draft.categories else (),
            enclosures=enclosures,
            image_url=images[0] if images else None,
            images=images,
            embeds=_players(draft.embeds, base, resolve) if draft.embeds else (),
            audio_url=next((each.url for each in enclosures if _is_audio(each)), None) if enclosures else None,
            comments_url=_comments_url(draft.comments, base, resolve) if draft.comments else None,
            language=_short_value(draft.language) or self.channel.language,
            podcast=_podcast(draft.episode, base, resolve) if draft.episode else None,
            published=published,
            updated=published if draft.updated == draft.published else self._first_date(draft.updated, draft.language),
            extensions=self._extensions(draft.extensions) if draft.extensions else (),
            base=self._content_base(draft, link),
            offset=span and span[0],
            length=span and span[1] - span[0],
        )

    def tombstones(self) -> tuple[Tombstone, ...]:
        given = self._document.channel.tombstones
        return tuple(Tombstone(_native_id(ref) or ref, self._first_date([when], None)) for ref, when in given)

    def built(self) -> datetime | None:
        """Return when the publisher says that the document was made."""
        return self._first_date(self._document.channel.dates, None)

    def _resolve(self, address: str | None, base: str | None) -> str | None:
        if not address:
            return None
        if address.startswith(("https://", "http://")) and ";" not in address:  # Nearly all need no repair.
            return links.resolve(address, None)
        return self._budget.resolve(links.repair_url(address, base, self._url), base)

    def _first_date(self, texts: Sequence[str | None], language: str | None) -> datetime | None:
        for text in texts:
            if not text:
                continue
            moment = parse_date(text, self._conventions_for(language)) if is_ambiguous(text) else parse_date(text)
            if moment:
                return moment
        return None

    def _conventions_for(self, language: str | None) -> Conventions:
        """Return the feed's date conventions, adjusted if the item has a language of its own."""
        if not language or language == self.channel.language:
            return self._conventions
        return self._conventions._replace(locale=infer_locale(language, self._base, ""))

    @cached_property
    def _conventions(self) -> Conventions:
        channel, items = self._document.channel, [item for item, _ in self._document.items]
        titles = "".join((each.title or "")[:100] for each in items[:10]) + (channel.title or "")[:100]
        dates = [*channel.dates, *(text for each in items for text in (*each.published, *each.updated))]
        return infer_conventions(dates, infer_locale(channel.language, self._base, titles))

    def _extensions(self, found: Sequence[Extension]) -> tuple[Extension, ...]:
        """Keep the extensions if the budget allows. Each repeats a namespace that the document spells only once."""
        if not self._extension_budget.take(sum([len(each.name) + len(each.namespace or "") for each in found])):
            return ()
        return tuple(map(_without_emails, found) if self._redact else found)

    def _inherit_authors(self) -> tuple[Author, ...]:
        return self._inherited_authors if self._budget.take(self._authors_size) else ()

    def _content_base(self, draft: ItemDraft, link: str | None) -> str | None:
        """Return the base for the addresses in an item's HTML: its xml:base, or else its link, or else the feed's."""
        if not draft.content_base and link and link.startswith(("http://", "https://")):
            return link
        base = draft.content_base or draft.base or self._base
        return base if base and self._budget.take(len(base)) else None


def _native_id(given: str | None) -> str | None:
    """Replace a dangerous id with its hash, which is as stable, because consumers often take an id for a link."""
    if given and links.is_dangerous(given):
        return f"sha256:{hashlib.sha256(given.encode()).hexdigest()}"
    return given or None


def _without_emails(extension: Extension) -> Extension:
    namespace, text = extension.namespace and strip_emails(extension.namespace), strip_emails(extension.text or "")
    attributes = {name: strip_emails(value) for name, value in extension.attributes.items()}
    return Extension(strip_emails(extension.name), namespace, text or None, attributes)


def _first_address(candidates: Sequence[str | None], base: str | None, resolve: Resolve) -> str | None:
    for candidate in candidates:
        if address := resolve(candidate, base):
            return address
    return None


def _addresses(candidates: Sequence[str | None], base: str | None, resolve: Resolve) -> tuple[str, ...]:
    return tuple(dict.fromkeys([url for each in candidates[:MAX_VALUES_PER_FIELD] if (url := resolve(each, base))]))


def _players(candidates: Sequence[str | None], base: str | None, resolve: Resolve) -> tuple[str, ...]:
    return tuple(url for url in _addresses(candidates, base, resolve) if url.startswith(("http://", "https://")))


def _add_content_source(
    source: Attachment, link: str | None, attachments: Sequence[Attachment], base: str | None, resolve: Resolve
) -> tuple[str | None, Sequence[Attachment]]:
    """Use content given by its address as the link, if it is a page and there is none, or else as an enclosure."""
    address, type = resolve(source.url, base), (source.type or "html").lower()
    if not link and ("html" in type or type.startswith("text")):
        link = address
    return link, attachments if address == link else [*attachments, source]


def _comments_url(candidates: Sequence[str | None], base: str | None, resolve: Resolve) -> str | None:
    """Return the first address, skipping the count of comments that some feeds put there."""
    return _first_address([each for each in candidates if each and not each.isdecimal()], base, resolve)


def _categories(terms: Sequence[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(clean_text, terms[:MAX_VALUES_PER_FIELD]))))


def _short_value(text: str | None) -> str | None:
    """Clean up a short value, such as a language or a media type."""
    return one_line(text) if text and len(text) <= 200 else None


def _enclosures(attachments: Sequence[Attachment], base: str | None, resolve: Resolve) -> tuple[Enclosure, ...]:
    found: dict[str, Enclosure] = {}
    for spelled, type, length in attachments[:MAX_VALUES_PER_FIELD]:
        if (url := resolve(spelled, base)) and url not in found:
            found[url] = Enclosure(url, _short_value(type), parse_count(length) or None)  # RSS has 0 for "unknown"
    return tuple(found.values())


def _is_audio(enclosure: Enclosure) -> bool:
    type = (enclosure.type or "").lower()
    return type.startswith("audio") or (not type.startswith(("video", "image")) and bool(_AUDIO.search(enclosure.url)))


def _podcast(episode: Episode, base: str | None, resolve: Resolve) -> Podcast | None:
    podcast = Podcast(
        duration_sec=parse_duration(episode.duration),
        episode=parse_count(episode.number),
        season=parse_count(episode.season),
        explicit=_EXPLICIT.get((episode.explicit or "").lower()),
        transcripts=tuple(
            Transcript(url, _short_value(type), _short_value(language))
            for spelled, type, language in episode.transcripts
            if (url := resolve(spelled, base))
        ),
        chapters_url=resolve(episode.chapters, base),
    )
    return None if podcast == _NO_PODCAST else podcast


def parse_count(text: str | None) -> int | None:
    """Parse a whole number. The pattern keeps it small enough for a 64-bit column."""
    match = _COUNT.fullmatch(text) if text else None
    return int(match[1].replace(",", "")) if match else None


def parse_duration(text: str | None) -> int | None:
    """Return the seconds in "3723", "62:03", "1:02:03" or "1h 2m 3s". They too fit a 64-bit column."""
    if not text or len(text) > 40:
        return None
    match = _CLOCK_DURATION.fullmatch(text) or _SPELLED_DURATION.fullmatch(text)
    if not match:
        return None
    hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return (hours * 3600 + minutes * 60 + seconds) or None
