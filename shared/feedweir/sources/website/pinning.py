"""Writes a scraper file whose selectors find what the automatic list found."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from math import inf

import soupsieve

from feedweir.model.scrapers import MAX_LENGTH, Listing
from feedweir.parsing.listings.outline import Node
from feedweir.sources.website.links import ListingPage

# A class with a number, a hash or a state in it will not outlast the next article or the next build.
_STABLE = re.compile(
    r"(?!(?:tag|category|css|sc)-|(?:odd|even|first|last|active)$)[A-Za-z][a-z]*(?:[-_]+[a-z]+|[A-Z][a-z]{2,})*"
)
_TELLING = re.compile(r"(?i)title|head|post|entry|article|story|news|card|item|list|next|older|pag")
_MAX_LEVELS = 12
_MAX_PLACES = 30
_SAMPLE = 20


def pin(page: ListingPage) -> str | None:
    """Return the file as TOML, or None if no selector of a size that a scraper may have gives the same links."""
    found = page.list_links(Listing())
    anchors = [row.anchor for row in page.rows]
    articles = _article_selector(page, anchors)
    pagers = _pager_selectors(page, page.pager) if page.pager else ()
    working = (each for each in pagers if page.next_by(each) == found.onward and len(page.select(each)) <= 2)
    keys = {"article_selector": articles, "pagination_selector": next(working, None)}
    if not articles or len(json.dumps({"list": keys})) > MAX_LENGTH:
        return None
    pinned = page.list_links(Listing(articles, keys["pagination_selector"]))
    if [link.url for link in pinned.articles] != [link.url for link in found.articles] or pinned.onward != found.onward:
        return None
    return "[list]\n" + "".join(f"{key} = {_toml(value)}\n" for key, value in keys.items() if value)


def _article_selector(page: ListingPage, anchors: Sequence[Node]) -> str | None:
    """Join a selector for each place in the markup that has articles."""
    # A second link to an article does no harm inside the article's own row, or after it.
    first = {row.url: row.box.index for row in page.rows}
    outline = page.outline
    harmless = {each for each in outline.anchors if each.index >= first.get(outline.address(each) or "", inf)}
    strays = [each for each in outline.anchors if each not in harmless and outline.address(each)]
    missing, selectors = list(anchors), list[str]()
    while missing and len(selectors) < _MAX_PLACES:
        selectors.append(_best_selector(page, [each for each in missing if each.path == missing[0].path], strays))
        matches = page.matcher(selectors[-1])
        missing = [each for each in missing if not matches(each)]
    return None if missing else ", ".join(selectors)


def _best_selector(page: ListingPage, wanted: Sequence[Node], strays: Sequence[Node]) -> str:
    """Return a selector that matches the first wanted link, as many of the others as it can, and no stray."""
    anchor, partial = wanted[0], []
    strays = sorted(strays, key=lambda each: each.path != anchor.path)  # The likeliest to match are tried first.
    for selector in dict.fromkeys(chain(_structural(anchor), _positional(page, anchor))):
        matches = page.matcher(selector)
        if not any(map(matches, strays)):
            if matches(wanted[-1]) and all(map(matches, wanted)):
                return selector
            partial.append(selector)
    sample = wanted[:: 1 + len(wanted) // _SAMPLE]
    counts = {selector: sum(map(page.matcher(selector), sample)) for selector in partial}
    if counts and 4 * max(counts.values()) > len(sample):
        return max(counts, key=counts.__getitem__)
    # Nothing in the markup tells the strays apart, so they are named.
    *_, exact = _structural(anchor)
    hrefs = {each.get("href") for each in filter(page.matcher(exact), strays)}
    if anchor.get("href") in hrefs:
        return _by_position(page, anchor)
    return exact + "".join(f":not([href={_quote(href)}])" for href in sorted(hrefs))


def _structural(anchor: Node) -> Iterator[str]:
    """Yield selectors for a link, from the shortest to the most exact."""
    lineage = list(anchor.lineage(_MAX_LEVELS))
    own = _names(anchor)
    tails = [*own[:-1], *(f"{name} > a" for node in lineage[1:2] for name in _names(node))] or own
    yield from (tail for tail in tails if "." in tail or tail.startswith("h"))
    for node in lineage[2:]:
        for name in _names(node):
            if name not in ("div", "span", "body", "html"):
                yield from (f"{name} {tail}" for tail in dict.fromkeys((tails[0], tails[-1])))
    for depth in range(2, len(lineage) + 1):
        yield " > ".join(_names(node)[0] for node in reversed(lineage[:depth]))
    yield " > ".join(soupsieve.escape(node.tag) for node in reversed(lineage))


def _positional(page: ListingPage, anchor: Node) -> Iterator[str]:
    """Yield selectors that tell a link from its like by one position, such as a table's column."""
    lineage = list(anchor.lineage(_MAX_LEVELS))
    names = [_names(node)[0] for node in lineage]
    for level, node in enumerate(lineage):
        steps = [*names[:level], f"{names[level]}:nth-child({_position(page, node)})", *names[level + 1 :]]
        yield from (" > ".join(reversed(steps[:length])) for length in (level + 3, len(steps)))


def _pager_selectors(page: ListingPage, pager: Node) -> Iterator[str]:
    """Yield selectors for the link to the next page, with those first that will hold on later pages too."""
    if "next" in pager.get("rel").split():
        yield f"{pager.tag}[rel~=next]"
    named = (f"{name} > a" for node in islice(pager.lineage(1), 1, None) for name in _names(node))
    yield from (name for name in (*_names(pager), *named) if re.search(r"(?i)next|older", name))
    for name in ("aria-label", "title"):
        if pager.get(name) and not re.search(r"\d", pager.get(name)):
            yield f"a[{name}={_quote(pager.get(name))}]"
    text = page.outline.text_of(pager)
    if text and not text.isdigit():
        yield f"a:-soup-contains({_quote(text)})"
    for node, around in pairwise(pager.lineage(2)):
        if node.last == around.last:  # On later pages, a link to the previous one will come first.
            last = f"{_names(around)[0]} > {soupsieve.escape(node.tag)}:last-child"
            yield last if node is pager else f"{last} > a"
    yield from _structural(pager)
    yield f"{pager.tag}[href={_quote(pager.get('href'))}]"
    yield _by_position(page, pager)


def _names(node: Node) -> list[str]:
    """Return the ways to name one element, with its bare tag last."""
    tag = soupsieve.escape(node.tag)
    classes = sorted(filter(_STABLE.fullmatch, node.get("class").split()), key=lambda name: not _TELLING.search(name))
    ids = [f"#{node.get('id')}"] if node.tag != "a" and _STABLE.fullmatch(node.get("id")) else []
    return [*(f"{tag}.{name}" for name in classes[:2]), *ids, tag]


def _by_position(page: ListingPage, anchor: Node) -> str:
    steps = [f"{soupsieve.escape(node.tag)}:nth-child({_position(page, node)})" for node in anchor.lineage(_MAX_LEVELS)]
    return " > ".join(reversed(steps))


def _position(page: ListingPage, node: Node) -> int:
    earlier = page.outline.nodes[node.parent.index if node.parent else 0 : node.index]
    return 1 + sum(each.parent is node.parent for each in earlier)


def _quote(text: str) -> str:
    return '"' + re.sub(r"""["'\\\x00-\x1f\x7f-\x9f]""", lambda match: f"\\{ord(match[0]):x} ", text) + '"'


def _toml(selector: str) -> str:
    return f"'{selector}'" if '"' in selector and "'" not in selector else json.dumps(selector, ensure_ascii=False)
