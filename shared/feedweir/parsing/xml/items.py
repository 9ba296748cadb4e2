"""An RSS item or an Atom entry. One mapping serves both, since each borrows the other's elements."""

from feedweir.parsing.drafts import Attachment, ItemDraft
from feedweir.parsing.xml import constructs, media
from feedweir.parsing.xml.elements import (
    RDF,
    XML_LANG,
    Children,
    Relations,
    address,
    base_of,
    categories,
    links_by_relation,
    people,
)
from feedweir.parsing.xml.extensions import extensions_in
from feedweir.parsing.xml.trees import Element

_PUBLISHED = ("pubdate", "published", "issued", "dcterms:issued", "dc:date", "created", "dcterms:created", "date")
_UPDATED = ("updated", "modified", "dcterms:modified", "dc:modified")
_SUMMARIES = ("description", "summary", "dc:description")
_CONTENTS = ("content:encoded", "content", "xhtml:body", "body", "fulltext", "yandex:full-text")
_AUTHORS = ("author", "dc:creator", "dc:author")
_ORIGINAL_LINKS = ("feedburner:origlink", "pheedo:origlink")  # a feed proxy puts its click counter in <link>
_ORIGINAL_ENCLOSURE = "feedburner:origenclosurelink"
_READ = frozenset(
    {*_PUBLISHED, *_UPDATED, *_SUMMARIES, *_CONTENTS, *_AUTHORS, *_ORIGINAL_LINKS, _ORIGINAL_ENCLOSURE, *media.NAMES}
    | {"guid", "id", "link", "title", "category", "comments", "language", "source", "enclosure", "enc:enclosure"}
    | {"dc:identifier", "dc:title", "dc:subject", "dc:language"}
)
_ENC = "{http://purl.oclc.org/net/rss_2.0/enc#}"


def item_draft(item: Element, atom: bool, outer_base: str | None, url: str | None) -> ItemDraft:
    children = Children(item)
    attributes = bool(item.attrib)
    base = base_of(item, outer_base, url) if attributes else outer_base
    links = links_by_relation(children.get("link", ()), base or url)
    native_id = children.text("guid", "id") or item.get(f"{RDF}about") or children.text("dc:identifier")
    summary = children.first(*_SUMMARIES)
    content = children.first(*_CONTENTS)
    html = summary if content is None else content
    draft = ItemDraft(
        id=native_id,
        links=[href for href, _ in links.get("alternate", ())],
        title=constructs.title(children.first("title", "dc:title"), atom),
        summary=constructs.body(summary, atom),
        content=constructs.body(content, atom),
        authors=people(children.all(*_AUTHORS)),
        categories=categories(children),
        attachments=_enclosures(children, links, base or url),
        comments=children.texts("comments"),
        language=(item.get(XML_LANG) if attributes else None) or children.text("dc:language", "language"),
        published=children.texts(*_PUBLISHED),
        updated=children.texts(*_UPDATED),
        base=base,
        content_base=base if html is None or not html.attrib else base_of(html, base, url),
    )
    if not (draft.links and (draft.links[0] or "").startswith("http")):
        draft.links = [*draft.links, _permalink(children, native_id)]
    if original := children.text(*_ORIGINAL_LINKS):
        draft.links = [original, *draft.links]
    if "content" in children and not draft.content:
        draft.content_source = _content_source(children["content"][0], base or url)
    if "source" in children and not draft.authors:  # RFC 4287 §4.2.1
        draft.authors = people(Children(children["source"][0]).all("author"))
    if "replies" in links:  # RFC 4685 §4
        pages = (href for href, link in links["replies"] if "html" in link.get("type", ""))
        draft.comments = [*draft.comments, *pages]
    if not media.NAMES.isdisjoint(children):
        media.add_to(draft, children)
    if not _READ.issuperset(children):
        draft.extensions = extensions_in(item, children, _READ)
    return draft


def _content_source(content: Element, base: str | None) -> Attachment | None:
    """RFC 4287 §4.1.3.2."""
    source = content.get("src")
    return Attachment(address(content, source, base), content.get("type")) if source else None


def _permalink(children: Children, native_id: str | None) -> str | None:
    """A guid is the item's address unless it says otherwise, but many a bare number forgets to say so."""
    guid = children.first("guid")
    claim = "" if guid is None else (guid.get("isPermaLink") or guid.get("ispermalink") or "").lower()
    starts = ("http://", "https://", "/") if claim == "true" else ("http://", "https://")
    return native_id if native_id and claim != "false" and native_id.startswith(starts) else None


def _enclosures(children: Children, links: Relations, base: str | None) -> list[Attachment]:
    found = []
    for each in children.all("enclosure", "enc:enclosure"):
        spelled = each.get("url") or each.get("href") or each.get(f"{RDF}resource") or each.text
        type, length = each.get("type") or each.get(f"{_ENC}type"), each.get("length") or each.get(f"{_ENC}length")
        found.append(Attachment(address(each, spelled, base), type, length))
    if "enclosure" in links:
        found += [Attachment(href, link.get("type"), link.get("length")) for href, link in links["enclosure"]]
    if found and (original := children.text(_ORIGINAL_ENCLOSURE)):
        found[0] = found[0]._replace(url=original)
    return found
