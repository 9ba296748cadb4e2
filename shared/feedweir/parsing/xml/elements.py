"""Getting at an element's children, text and addresses."""

from collections.abc import Sequence

from feedweir.parsing.drafts import Person
from feedweir.parsing.limits import VALUES_A_FIELD
from feedweir.parsing.links import mended, resolve
from feedweir.parsing.xml.names import NAMES, name_of
from feedweir.parsing.xml.trees import Element

Relations = dict[str, list[tuple[str | None, Element]]]  # each link with its address

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_OF_A_PERSON = {"name", "email", "uri", "url", "homepage", "itunes:name"}
_MOST_INHERITED = 500  # characters that a relative xml:base takes from the one outside it, since each is a copy


class Children(dict[str, list[Element]]):
    """By name. Where several names are asked for, they are in order of preference."""

    __slots__ = ()

    def __init__(self, parent: Element) -> None:
        for child in parent:
            if (name := NAMES.get(child.tag) or name_of(child)) not in self:
                self[name] = [child]
            elif len(namesakes := self[name]) < VALUES_A_FIELD:
                namesakes.append(child)

    def lift(self, container: str, prefix: str) -> None:
        """Count a container's children with this prefix as the parent's own."""
        for element in self.get(container, [])[:10]:
            if len(element):
                for name, found in Children(element).items():
                    if name.startswith(prefix):
                        self.setdefault(name, []).extend(found)

    def all(self, *names: str) -> list[Element]:
        found = []
        for name in names:
            if name in self:
                found += self[name]
        return found

    def first(self, *names: str) -> Element | None:
        """The first that is not empty, where there is a choice."""
        found = []
        for name in names:
            if name in self:
                found += self[name]
        if len(found) > 1:  # lxml decodes a text anew each time that it is asked for
            found = [element for element in found if len(element) or text_in(element)]
        return found[0] if found else None

    def text(self, *names: str) -> str | None:
        for name in names:
            if name in self:
                for element in self[name]:
                    if text := text_in(element):
                        return text
        return None

    def texts(self, *names: str) -> list[str]:
        found: list[str] = []
        for name in names:
            if name in self:
                found += map(text_in, self[name])
        return found


def text_in(element: Element) -> str:
    return ("".join(element.itertext()) if len(element) else element.text or "").strip()


def base_of(element: Element, outer: str | None, url: str | None) -> str | None:
    """The xml:base in force, if there is one."""
    own = element.get(_XML_BASE)
    return (_nested(own, outer or url) or outer) if own else outer


def address(element: Element, spelled: str | None, base: str | None) -> str | None:
    """An address in an element that may have an xml:base of its own."""
    own = element.get(_XML_BASE)
    nested = _nested(own, base) if own else None
    return resolve(mended(spelled, nested), nested) if nested and spelled else spelled


def _nested(own: str, outer: str | None) -> str | None:
    base = resolve(own, outer)
    return base if base and len(base) <= len(own) + _MOST_INHERITED else None


def links_by_relation(elements: Sequence[Element], base: str | None) -> Relations:
    """RSS's links and Atom's. Among the alternates, RSS's own come first, and then pages."""
    links: Relations = {}
    for link in elements:
        if not link.attrib:
            links.setdefault("alternate", []).append((text_in(link), link))
            continue
        relation = (link.get("rel") or "alternate").strip().lower().rpartition("/")[2]  # RFC 4287 §4.2.7.2
        links.setdefault(relation, []).append((address(link, link.get("href") or text_in(link), base), link))
    if len(alternates := links.get("alternate", [])) > 1:
        alternates.sort(key=lambda each: ("href" in each[1].attrib, "html" not in each[1].get("type", "html")))
    return links


def people(elements: Sequence[Element]) -> list[Person]:
    found = []
    for element in elements:
        if len(element) and (parts := Children(element)).keys() & _OF_A_PERSON:
            name, email = parts.text("name", "itunes:name"), parts.text("email", "itunes:email")
            loose_name = (element.text or "").strip() or None
            found.append(Person(name or loose_name, email, parts.text("uri", "url", "homepage")))
        elif text := text_in(element):
            found.append(Person(text))
    return found


def categories(children: Children) -> list[str | None]:
    return [_term(each) if each.attrib else each.text for each in children.all("category", "dc:subject")]


def media_categories(children: Children) -> list[str | None]:
    return [text_in(each) or each.get("label") for each in children.all("media:category")]


def _term(category: Element) -> str | None:
    if category.get("scheme", "").endswith("#kind"):  # Blogger's mark for "this is a post"
        return None
    return category.get("term") or text_in(category) or category.get("label")
