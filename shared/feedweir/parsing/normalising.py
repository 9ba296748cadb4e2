"""From drafts to the model: safe absolute links, dates in UTC, and no repeats."""

import hashlib
import re
from collections.abc import Sequence

from feedweir import urls
from feedweir.model.documents import Channel, Item, Links
from feedweir.model.entries import Author, Enclosure, Podcast, Transcript
from feedweir.parsing.authors import authors
from feedweir.parsing.dates import first_date
from feedweir.parsing.drafts import Attachment, ChannelDraft, Episode, ItemDraft, Span
from feedweir.parsing.limits import VALUES_A_FIELD
from feedweir.parsing.links import GROWTH, MAX_LENGTH, Allowance, Resolve, is_dangerous
from feedweir.parsing.numbers import seconds, whole
from feedweir.parsing.titles import one_line, plain

_AUDIO = re.compile(r"(?i)\.(?:mp3|m4a|aac|oga|ogg|opus|flac|wav)(?:[?#]|$)")
_EXPLICIT = {"yes": True, "true": True, "explicit": True, "no": False, "false": False, "clean": False}
_NO_PODCAST = Podcast()


class Normaliser:
    def __init__(self, draft: ChannelDraft, url: str | None, redact_emails: bool, size: int) -> None:
        """`size` is the document's, and limits how much its items can inherit."""
        self._allowance = Allowance(GROWTH * (size + MAX_LENGTH))
        resolve = self._allowance.resolve
        self._redact = redact_emails
        own_base = draft.base or url or resolve(draft.links.get("self_url"), None)
        sites = [f"https://{each}" if each and each.startswith("www.") else each for each in draft.site]
        site = _first_address(sites, own_base, resolve)
        self._base = draft.base or (site if site and site.startswith(("http://", "https://")) else own_base)
        self.links = Links(**{name: resolve(address, own_base) for name, address in draft.links.items()})
        self.channel = Channel(
            type=draft.type,
            title=draft.title,
            description=draft.description,
            site_url=site,
            image_url=_first_address(draft.images, self._base, resolve),
            language=_token(draft.language),
            authors=authors(draft.authors, self._base, redact_emails, resolve),
            categories=_categories(draft.categories),
            hints=draft.hints,
        )
        # RFC 4287 §4.2.1, and JSON Feed likewise. An RSS channel's editor is not its items' author.
        self._inherited_authors = self.channel.authors if draft.type in ("atom", "json") else ()
        self._authors_size = sum(len(f"{each.name}{each.email}{each.uri}") for each in self._inherited_authors)

    def item(self, draft: ItemDraft, span: Span | None) -> Item:
        base, resolve = draft.base or self._base, self._allowance.resolve
        link = _first_address(draft.links, base, resolve)
        enclosures = _enclosures(draft.attachments, base, resolve) if draft.attachments else ()
        image, audio = _image_and_audio(enclosures) if enclosures else (None, None)
        return Item(
            native_id=_native_id(draft.id),
            canonical_link=link and urls.without_tracking(link),
            title=draft.title,
            summary=draft.summary,
            content=draft.content,
            authors=authors(draft.authors, base, self._redact, resolve) or self._feeds_authors(),
            categories=_categories(draft.categories),
            enclosures=enclosures,
            image_url=_first_address(draft.images, base, resolve) or image,
            audio_url=audio,
            comments_url=_comments_url(draft.comments, base, resolve) if draft.comments else None,
            language=_token(draft.language) or self.channel.language,
            podcast=_podcast(draft.episode, base, resolve) if draft.episode else None,
            published=first_date(draft.published),
            updated=first_date(draft.updated),
            base=self._content_base(draft, link),
            offset=span and span[0],
            length=span and span[1] - span[0],
        )

    def _feeds_authors(self) -> tuple[Author, ...]:
        return self._inherited_authors if self._allowance.take(self._authors_size) else ()

    def _content_base(self, draft: ItemDraft, link: str | None) -> str | None:
        if not draft.content_base and link and link.startswith(("http://", "https://")):
            return link
        base = draft.content_base or draft.base or self._base
        return base if base and self._allowance.take(len(base)) else None


def _native_id(given: str | None) -> str | None:
    """Consumers often take an id for a link, so a dangerous one gives way to its hash, which is as stable."""
    if given and is_dangerous(given):
        return f"sha256:{hashlib.sha256(given.encode()).hexdigest()}"
    return given or None


def _first_address(candidates: Sequence[str | None], base: str | None, resolve: Resolve) -> str | None:
    for candidate in candidates:
        if address := resolve(candidate, base):
            return address
    return None


def _comments_url(candidates: Sequence[str | None], base: str | None, resolve: Resolve) -> str | None:
    """Some feeds put the number of comments there."""
    return _first_address([each for each in candidates if each and not each.isdecimal()], base, resolve)


def _categories(terms: Sequence[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(plain, terms[:VALUES_A_FIELD])))) if terms else ()


def _token(text: str | None) -> str | None:
    """A language or a media type."""
    return one_line(text) if text and len(text) <= 200 else None


def _enclosures(attachments: Sequence[Attachment], base: str | None, resolve: Resolve) -> tuple[Enclosure, ...]:
    found: dict[str, Enclosure] = {}
    for spelled, type, length in attachments[:VALUES_A_FIELD]:
        if (url := resolve(spelled, base)) and url not in found:
            found[url] = Enclosure(url, _token(type), whole(length) or None)  # RSS has 0 for "unknown"
    return tuple(found.values())


def _image_and_audio(enclosures: Sequence[Enclosure]) -> tuple[str | None, str | None]:
    images = [each.url for each in enclosures if (each.type or "").startswith("image/")]
    sounds = [each.url for each in enclosures if _is_audio(each)]
    return images[0] if images else None, sounds[0] if sounds else None


def _is_audio(enclosure: Enclosure) -> bool:
    type = (enclosure.type or "").lower()
    return type.startswith("audio") or (not type.startswith(("video", "image")) and bool(_AUDIO.search(enclosure.url)))


def _podcast(episode: Episode, base: str | None, resolve: Resolve) -> Podcast | None:
    podcast = Podcast(
        duration_sec=seconds(episode.duration),
        episode=whole(episode.number),
        season=whole(episode.season),
        explicit=_EXPLICIT.get((episode.explicit or "").lower()),
        transcripts=tuple(
            Transcript(url, _token(type), _token(language))
            for spelled, type, language in episode.transcripts
            if (url := resolve(spelled, base))
        ),
        chapters_url=resolve(episode.chapters, base),
    )
    return None if podcast == _NO_PODCAST else podcast
