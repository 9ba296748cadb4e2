"""Mapping an XML feed's elements to drafts. One mapping serves RSS and Atom, since each borrows the other's."""

from collections.abc import Sequence

from feedweir.model.documents import Hints
from feedweir.parsing.feeds.drafts import Attachment, ChannelDraft, Episode, ItemDraft, Person
from feedweir.parsing.feeds.normaliser import parse_count
from feedweir.parsing.feeds.xml.elements import (
    RDF,
    XML_LANG,
    Children,
    apply_own_base,
    base_of,
    children_named,
    text_in,
)
from feedweir.parsing.feeds.xml.extensions import read_extensions
from feedweir.parsing.feeds.xml.text_constructs import read_body, read_notes, read_title
from feedweir.parsing.feeds.xml.trees import Element

Relations = dict[str, list[tuple[str | None, Element]]]  # Each link comes with its address.

_RELATIONS = {"hub": "hub", "self": "self_url", "next": "next", "prev-archive": "prev_archive"}
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_PERIODS = {"hourly": 3600, "daily": 86400, "weekly": 7 * 86400, "monthly": 30 * 86400, "yearly": 365 * 86400}

# Each tuple lists the elements that can fill one field, in order of preference.
_PUBLISHED = ("pubdate", "published", "issued", "dcterms:issued", "dc:date", "created", "dcterms:created", "date")
_UPDATED = ("updated", "modified", "dcterms:modified", "dc:modified")
_SUMMARIES = ("description", "summary", "dc:description")
_CONTENTS = ("content:encoded", "content", "xhtml:body", "body", "fulltext", "yandex:full-text")
_AUTHORS = ("author", "dc:creator", "dc:author")
_ORIGINAL_LINKS = ("feedburner:origlink", "pheedo:origlink")  # A feed proxy puts its click counter in <link>.
_ORIGINAL_ENCLOSURE = "feedburner:origenclosurelink"
_PERSON_PARTS = {"name", "email", "uri", "url", "homepage", "itunes:name"}
_EPISODE_NAMES = {
    *(f"itunes:{name}" for name in ("duration", "episode", "season", "explicit")),
    *(f"podcast:{name}" for name in ("episode", "season", "transcript", "chapters")),
}
_MEDIA_NAMES = {
    *_EPISODE_NAMES,
    *(f"itunes:{name}" for name in ("title", "subtitle", "summary", "author", "image")),
    *(
        f"media:{name}"
        for name in ("group", "content", "title", "description", "thumbnail", "category", "player", "embed")
    ),
    "image",  # RSS gives items no image, but many have one.
}
_MAX_TOMBSTONES = 2000
_FLASH = "application/x-shockwave-flash"
_PLAYABLE = (".mp3", ".m4a", ".ogg", ".opus", ".mp4", ".webm", ".m3u8")
_RARE_NAMES = {"comments", "dc:language", "language", "source", *_ORIGINAL_LINKS}
# An element from another namespace that is not among these is kept as an extension.
_KNOWN_NAMES = frozenset(
    {*_PUBLISHED, *_UPDATED, *_SUMMARIES, *_CONTENTS, *_AUTHORS, _ORIGINAL_ENCLOSURE, *_RARE_NAMES, *_MEDIA_NAMES}
    | {"guid", "id", "link", "title", "category", "enclosure", "enc:enclosure"}
    | {"dc:identifier", "dc:title", "dc:subject"}
)
_ABOUT = f"{RDF}about"
_ENC = "{http://purl.oclc.org/net/rss_2.0/enc#}"


def channel_draft(channel: Element, type: str, base: str | None) -> ChannelDraft:
    children, atom = Children(channel), type == "atom"
    links = _links_by_relation(children.all("link"), base)
    root = channel.getroottree().getroot()
    description = children.first("description", "subtitle", "tagline", "dc:description", "itunes:summary")
    authors = children.all(*_AUTHORS) or children.all("itunes:author") or children.all("managingeditor")
    return ChannelDraft(
        type=type,
        title=read_title(children.first("title", "dc:title", "itunes:title"), atom),
        description=read_title(description, atom),
        site=[href for href, _ in links.get("alternate", ())],
        images=[
            *(Children(image).text("url") or image.get(f"{RDF}resource") for image in children.all("image")),
            *(image.get("href") for image in children.all("itunes:image")),
            *children.texts("logo", "icon"),
        ],
        language=children.text("language", "dc:language") or channel.get(XML_LANG) or root.get(XML_LANG),
        authors=_people(authors),
        categories=[
            *_categories(children),
            *_media_categories(children),
            *(each.get("text") for top in children.all("itunes:category") for each in top.iter("*")),
        ],
        hints=_hints(children),
        dates=children.texts("lastbuilddate", "pubdate", "updated", "modified", "dc:date"),
        links={name: links[relation][0][0] for relation, name in _RELATIONS.items() if relation in links}
        | {"moved_to": children.text("itunes:new-feed-url")},
        base=base,
        tombstones=_tombstones(channel) if "at:deleted-entry" in children.by_name else (),
        complete="fh:complete" in children.by_name and "fh:archive" not in children.by_name,
    )


def _tombstones(channel: Element) -> list[tuple[str, str | None]]:
    found = children_named(channel, "at:deleted-entry")[:_MAX_TOMBSTONES]
    return [(ref, each.get("when")) for each in found if (ref := each.get("ref", "").strip())]


def _hints(children: Children) -> Hints:
    """Read what the channel says about how often to poll it."""
    hours = {parse_count(text) for each in children.all("skiphours") for text in Children(each).texts("hour")}
    days = {text.title() for each in children.all("skipdays") for text in Children(each).texts("day")}
    period = _PERIODS.get((children.text("sy:updateperiod") or "").lower())
    return Hints(
        ttl_minutes=parse_count(children.text("ttl")) or None,
        # RSS 0.91 counted the hours from 1 to 24.
        skip_hours=tuple(sorted({hour % 24 for hour in hours if hour is not None and hour <= 24})),
        skip_days=tuple(day for day in _DAYS if day in days),
        update_period_sec=period and max(1, period // (parse_count(children.text("sy:updatefrequency")) or 1)),
    )


def item_draft(item: Element, atom: bool, outer_base: str | None, url: str | None) -> ItemDraft:
    """Map one item or entry. It runs for every item, so each rarer part is read only if its elements are there."""
    children = Children(item)
    by_name = children.by_name
    has_attributes = bool(item.attrib)
    base = base_of(item, outer_base, url) if has_attributes else outer_base
    links = _links_by_relation(by_name.get("link", ()), base or url)
    summary, content = children.first(*_SUMMARIES), children.first(*_CONTENTS)
    html = summary if content is None else content
    draft = ItemDraft(
        id=children.text("guid", "id") or item.get(_ABOUT) or children.text("dc:identifier"),
        links=[href for href, _ in links.get("alternate", ())],
        title=read_title(children.first("title", "dc:title"), atom),
        summary=read_body(summary, atom),
        content=read_body(content, atom),
        authors=_people(children.all(*_AUTHORS)),
        language=item.get(XML_LANG) if has_attributes else None,
        published=children.texts(*_PUBLISHED),
        updated=children.texts(*_UPDATED),
        base=base,
        content_base=base if html is None or not html.attrib else base_of(html, base, url),
    )
    if not (draft.links and (draft.links[0] or "").startswith("http")):
        draft.links = [*draft.links, _permalink(children, draft.id)]
    if "category" in by_name or "dc:subject" in by_name:
        draft.categories = _categories(children)
    if "enclosure" in by_name or "enc:enclosure" in by_name or "enclosure" in links:
        draft.attachments = _enclosures(children, links, base or url)
    if "content" in by_name and not draft.content:
        given = by_name["content"][0]
        if address := given.get("src"):  # Content may be given by its address (RFC 4287 §4.1.3.2).
            draft.content_source = Attachment(apply_own_base(given, address, base or url), given.get("type"))
    if not _RARE_NAMES.isdisjoint(by_name):
        _add_rare_fields(draft, children)
    if "replies" in links:  # Such a link leads to the comments (RFC 4685 §4).
        pages = (href for href, link in links["replies"] if "html" in link.get("type", ""))
        draft.comments = [*draft.comments, *pages]
    if not _MEDIA_NAMES.isdisjoint(by_name):
        _add_media(draft, children)
    if not _KNOWN_NAMES.issuperset(by_name):
        draft.extensions = read_extensions(item, children, _KNOWN_NAMES)
    return draft


def _add_rare_fields(draft: ItemDraft, children: Children) -> None:
    """Add what the elements in `_RARE_NAMES` say. Most items have none of them."""
    draft.comments = children.texts("comments")
    draft.language = draft.language or children.text("dc:language", "language")
    if original := children.text(*_ORIGINAL_LINKS):
        draft.links = [original, *draft.links]
    if "source" in children.by_name and not draft.authors:  # A copied entry has its source's authors (RFC 4287 §4.2.1).
        draft.authors = _people(Children(children.by_name["source"][0]).all("author"))


def _links_by_relation(elements: Sequence[Element], base: str | None) -> Relations:
    """Group RSS and Atom links by relation. Among the alternates, RSS's own come first, and then HTML pages."""
    links: Relations = {}
    for link in elements:
        if not link.attrib:
            links.setdefault("alternate", []).append((text_in(link), link))
            continue
        # A relation may be written as a full address (RFC 4287 §4.2.7.2).
        relation = (link.get("rel") or "alternate").strip().lower().rpartition("/")[2]
        links.setdefault(relation, []).append((apply_own_base(link, link.get("href") or text_in(link), base), link))
    if len(alternates := links.get("alternate", [])) > 1:
        alternates.sort(key=lambda each: ("href" in each[1].attrib, "html" not in each[1].get("type", "html")))
    return links


def _people(elements: Sequence[Element]) -> list[Person]:
    found = []
    for element in elements:
        if len(element) and (parts := Children(element)).by_name.keys() & _PERSON_PARTS:
            name, email = parts.text("name", "itunes:name"), parts.text("email", "itunes:email")
            loose_name = (element.text or "").strip() or None
            found.append(Person(name or loose_name, email, parts.text("uri", "url", "homepage")))
        elif text := text_in(element):
            found.append(Person(text))
    return found


def _categories(children: Children) -> list[str | None]:
    return [_category_term(each) if each.attrib else each.text for each in children.all("category", "dc:subject")]


def _media_categories(children: Children) -> list[str | None]:
    return [text_in(each) or each.get("label") for each in children.all("media:category")]


def _category_term(category: Element) -> str | None:
    if category.get("scheme", "").endswith("#kind"):  # Blogger's mark for "this is a post"
        return None
    return category.get("term") or text_in(category) or category.get("label")


def _permalink(children: Children, native_id: str | None) -> str | None:
    """Return the guid if it is the item's address. It is by default, but many a bare number forgets to opt out."""
    guid = children.first("guid")
    claim = "" if guid is None else (guid.get("isPermaLink") or guid.get("ispermalink") or "").lower()
    starts = ("http://", "https://", "/") if claim == "true" else ("http://", "https://")
    return native_id if native_id and claim != "false" and native_id.startswith(starts) else None


def _enclosures(children: Children, links: Relations, base: str | None) -> list[Attachment]:
    found = []
    for each in children.all("enclosure", "enc:enclosure"):
        spelled = each.get("url") or each.get("href") or each.get(f"{RDF}resource") or each.text
        type, length = each.get("type") or each.get(f"{_ENC}type"), each.get("length") or each.get(f"{_ENC}length")
        found.append(Attachment(apply_own_base(each, spelled, base), type, length))
    if "enclosure" in links:
        found += [Attachment(href, link.get("type"), link.get("length")) for href, link in links["enclosure"]]
    if found and (original := children.text(_ORIGINAL_ENCLOSURE)):
        found[0] = found[0]._replace(url=original)
    return found


def _add_media(draft: ItemDraft, children: Children) -> None:
    """Add what Media RSS, iTunes and the podcast namespace say. The item's own elements win over these."""
    children.lift("media:group", "media:")  # YouTube has its description and thumbnail there.
    children.lift("media:content", "media:")
    pictures, files = [], []
    players = [each.get("url") for each in children.all("media:player", "media:embed")]
    for each in children.all("media:content"):
        url, type = each.get("url"), each.get("type")
        if type in (_FLASH, "text/html") and each.get("medium") != "document":
            players.append(url)
        if _is_picture(each):
            pictures.append(url)
        elif type != _FLASH:
            files.append(Attachment(url, type, each.get("fileSize")))
    if files:
        # Podcast hosts repeat the enclosure here, behind another counter's address.
        enclosed = {(each.type, each.length) for each in draft.attachments if parse_count(each.length)}
        draft.attachments = [*draft.attachments, *(each for each in files if (each.type, each.length) not in enclosed)]
    draft.embeds = players
    if "media:category" in children.by_name:
        draft.categories = [*draft.categories, *_media_categories(children)]
    draft.images = [*map(_image, children.all("itunes:image", "media:thumbnail", "image")), *pictures]
    draft.title = draft.title or read_title(children.first("itunes:title", "media:title"), atom=False)
    draft.authors = draft.authors or _people(children.all("itunes:author"))
    if not draft.summary:
        draft.summary = read_notes(children.first("itunes:summary", "media:description", "itunes:subtitle"))
    elif not draft.content and len(children.text("itunes:summary") or "") > len(draft.summary):
        draft.content = read_notes(children.first("itunes:summary"))  # These are the show notes, behind a short teaser.
    if not _EPISODE_NAMES.isdisjoint(children.by_name):
        draft.episode = _episode(children)


def _is_picture(content: Element) -> bool:
    if kind := content.get("medium") or content.get("type"):
        return kind.startswith("image")
    # News sites leave out both for photographs.
    return not content.get("url", "").partition("?")[0].lower().endswith(_PLAYABLE)


def _image(image: Element) -> str | None:
    return image.get("url") or image.get("href") or (Children(image).text("url") if len(image) else image.text)


def _episode(children: Children) -> Episode:
    return Episode(
        duration=children.text("itunes:duration"),
        number=children.text("itunes:episode", "podcast:episode"),
        season=children.text("itunes:season", "podcast:season"),
        explicit=children.text("itunes:explicit"),
        transcripts=[(t.get("url"), t.get("type"), t.get("language")) for t in children.all("podcast:transcript")],
        chapters=next((each.get("url") or each.get("href") for each in children.all("podcast:chapters")), None),
    )
