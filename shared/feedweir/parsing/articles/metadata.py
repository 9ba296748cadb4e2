"""Reading an article's metadata from JSON-LD, from OpenGraph and other meta tags, or failing those from the markup."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from htmldate import find_date
from lxml.html import HtmlElement
from trafilatura.metadata import extract_author

from feedweir.parsing.dates.parse import first_date
from feedweir.parsing.links import resolve
from feedweir.parsing.plain_text import one_line, strip_markup

# These four list the names of <meta> tags, in order of preference.
_PUBLISHED = (
    "article:published_time",
    "datepublished",
    "parsely-pub-date",
    "pubdate",
    "dc.date.issued",
    "dc.date",
    "date",
)
_UPDATED = ("article:modified_time", "datemodified", "og:updated_time")
_AUTHOR = ("author", "article:author", "parsely-author", "dc.creator", "byl")
_IMAGE = ("og:image", "og:image:secure_url", "og:image:url", "twitter:image", "twitter:image:src")
# It stands between a headline and the site's name, as in "The weir opens | The Gazette".
_SEPARATOR = re.compile(r" (?:[-|–—·•»/]|::) ")
_BY = re.compile(r"(?i)^by:? ")
_MAX_LENGTH = 2000

_MAX_NODES = 500
_ARTICLE_TYPES = ("Article", "Posting", "Report", "Recipe", "Review")


class Metadata:
    """What a page says about its article. Each method tries the most reliable source first."""

    def __init__(self, tree: HtmlElement, url: str | None) -> None:
        self._tree, self._url, self._json_ld = tree, url, _JsonLd(tree)
        self._meta: dict[str, str] = {}
        for tag in tree.iter("meta"):
            for attribute in ("property", "name", "itemprop"):
                if (name := tag.get(attribute)) and (content := tag.get("content", "").strip()):
                    self._meta.setdefault(name.lower(), content)
        self._canonical = [link.get("href") for link in tree.iter("link") if link.get("rel", "").lower() == "canonical"]
        self._canonical.append(self._meta.get("og:url"))
        own = url or _first_address(self._canonical, None)
        self.base = _first_address((tag.get("href") for tag in tree.iter("base")), own) or own

    def address(self) -> str | None:
        """Return the article's canonical address, or else the one that it was fetched from."""
        canonical = _first_address(self._canonical, self.base)
        # Some templates name the home page as every article's canonical address.
        if canonical and self._url and _is_home_page(canonical):
            return self._url
        return canonical or self._url

    def site_title(self) -> str | None:
        return _clean_line(self._meta.get("og:site_name") or self._json_ld.first("publisher"))

    def title(self) -> str | None:
        """Return the headline, without the site's name that is often put before or after it."""
        site = self.site_title()
        headings = [text for tag in self._tree.findall(".//h1")[:10] if (text := _clean_line(tag.text_content()))]
        stated = (
            self._json_ld.first("headline"),
            *self._meta_values("og:title", "twitter:title"),
            self._tree.findtext("head/title"),
        )
        title = next((text for each in (*stated, *headings) if (text := _clean_line(each)) and text != site), None)
        if title is None or title in headings:
            return title
        for gap in reversed(list(_SEPARATOR.finditer(title))):
            before, after = title[: gap.start()], title[gap.end() :]
            if after == site or (before in headings and before != site and after not in headings):
                return before
            if before == site or (after in headings and len(after) > len(before)):
                return after
        return title

    def authors(self) -> list[str]:
        names = _author_names(self._json_ld.all("author")) or _author_names(self._meta_values(*_AUTHOR))[:1]
        return names or _author_names((extract_author(self._tree) or "").split("; "))

    def published(self, now: datetime) -> datetime | None:
        if stated := first_date((self._json_ld.first("datePublished"), *self._meta_values(*_PUBLISHED))):
            return stated
        day = find_date(
            self._tree, extensive_search=False, original_date=True, url=self.address(), max_date=f"{now:%F}"
        )
        times = (tag.get("datetime", "") for tag in self._tree.iter("time"))  # htmldate gives only the day.
        return first_date((*(time for time in times if time.startswith(day)), day)) if day else None

    def updated(self) -> datetime | None:
        return first_date((self._json_ld.first("dateModified"), *self._meta_values(*_UPDATED)))

    def image(self) -> str | None:
        return _first_address((*self._meta_values(*_IMAGE), *self._json_ld.all("image", "url")), self.base)

    def description(self) -> str | None:
        stated = next(self._meta_values("og:description", "description"), None)
        return _clean_line(stated or self._json_ld.first("description"))

    def language(self) -> str | None:
        tag = (self._tree.get("lang") or self._meta.get("og:locale") or "").strip().replace("_", "-")
        return tag if re.fullmatch(r"[A-Za-z]{2,3}(?:-\w{1,8}){0,3}", tag) else None

    def _meta_values(self, *names: str) -> Iterator[str]:
        return (self._meta[name] for name in names if name in self._meta)


def _clean_line(text: str | None) -> str | None:
    return strip_markup((one_line(text) or "")[:_MAX_LENGTH].encode(errors="replace").decode())


def _author_names(texts: Iterable[str]) -> list[str]:
    """Keep the texts that are names. OpenGraph's author is as often the address of a profile."""
    names = filter(None, map(_clean_line, texts))
    return [_BY.sub("", name) for name in names if not name.startswith(("http:", "https:"))]


def _first_address(addresses: Iterable[str | None], base: str | None) -> str | None:
    return next((address for each in addresses if (address := resolve(each, base)) and is_web_address(address)), None)


def _is_home_page(address: str) -> bool:
    parts = urlsplit(address)
    return parts.path in ("", "/") and not parts.query


def is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and address.isprintable()


class _JsonLd:
    """What JSON-LD says of the article. Any value may be text, an object, a reference or a list of those."""

    def __init__(self, tree: HtmlElement) -> None:
        nodes = list(islice(_json_ld_nodes(tree), _MAX_NODES))
        self._by_id = {node["@id"]: node for node in nodes if isinstance(node.get("@id"), str)}
        self._article = next(filter(_is_article, nodes), {})

    def all(self, name: str, inner: str = "name") -> list[str]:
        """Return a property's values. For a value that is an object, return its `inner` property."""
        values = (self._text(value, inner) for value in _as_list(self._article.get(name)))
        return [value for value in values if isinstance(value, str) and value.strip()]

    def first(self, name: str) -> str | None:
        return next(iter(self.all(name)), None)

    def _text(self, value: object, inner: str) -> object:
        if not isinstance(value, dict):
            return value
        return value.get(inner) or self._by_id.get(str(value.get("@id")), {}).get(inner)


def _json_ld_nodes(tree: HtmlElement) -> Iterator[dict[str, Any]]:
    for script in tree.iter("script"):
        if "ld+json" not in script.get("type", "").lower():
            continue
        try:
            text = (script.text or "").strip().removeprefix("<![CDATA[").removesuffix("]]>").rstrip("; \n")
            data = json.loads(text, strict=False)  # Line breaks in strings are common.
        except (ValueError, RecursionError):
            continue
        for top in _as_list(data):
            if isinstance(top, dict):
                nodes = (top, *_as_list(top.get("@graph")), top.get("mainEntity"))
                yield from (node for node in nodes if isinstance(node, dict))


def _is_article(node: dict[str, Any]) -> bool:
    return any(str(kind).endswith(_ARTICLE_TYPES) for kind in _as_list(node.get("@type")))


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
