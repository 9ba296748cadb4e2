"""Keeps an automatic list on the block that it has followed, when the detector picks another or none. Pure."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from lxml.html import HtmlElement

from feedweir.parsing.articles.markup import decode_page, parse_html
from feedweir.parsing.pages import fetchable_url
from feedweir.sources.known_addresses import short_hash
from feedweir.sources.website import traps
from feedweir.sources.website.listings import Link

_MAX_ANCHORS = 2000
_MAX_TITLE = 300


@dataclass(frozen=True, slots=True)
class _Anchor:
    link: Link
    ancestors: tuple[HtmlElement, ...]  # From the root down.

    @property
    def path(self) -> tuple[object, ...]:
        return tuple(each.tag for each in self.ancestors)


class PageAnchors:
    """Every link of a page that has some text, in or out of its list."""

    def __init__(self, body: bytes, url: str, content_type: str | None) -> None:
        tree = parse_html(decode_page(body, content_type))
        base = fetchable_url(url, "".join(tree.xpath("(//base/@href)[1]"))) or url
        self._anchors = []
        for element in islice(tree.iter("a"), _MAX_ANCHORS):
            address = fetchable_url(base, element.get("href"))
            title = " ".join("".join(islice(element.itertext(), 50)).split())[:_MAX_TITLE]
            if address and title:
                ancestors = tuple(element.iterancestors())[::-1]
                self._anchors.append(_Anchor(Link(traps.strip_session(address), title), ancestors))

    def outside(self, listed: Sequence[Link]) -> tuple[str, ...]:
        """Return a mark for each link that is not in the list."""
        return tuple(sorted({mark(each.link) for each in self._anchors} - set(map(mark, listed))))

    def block_of(self, last_shown: Sequence[Link], is_known: Callable[[str], bool]) -> tuple[Link, ...]:
        """Return the links that stand as most of the last reading's do, if the page still has those."""
        wanted = {link.url for link in last_shown}
        found = [each for each in self._anchors if each.link.url in wanted]
        paths = Counter(path for path, _ in dict.fromkeys((each.path, each.link.url) for each in found))
        path, count = paths.most_common(1)[0] if paths else ((), 0)
        if count < max(2, len(wanted) / 2):
            return ()
        levels = zip(*(each.ancestors for each in found if each.path == path), strict=True)
        box = [level[0] for level in levels if len(set(level)) == 1][-1]
        block = [each for each in self._anchors if each.path == path and box in each.ancestors]
        # A row may also link to its author or its tags. Its headline is its known link, or else its longest.
        depth, rows = block[0].ancestors.index(box) + 1, dict[object, list[Link]]()
        for each in block:
            rows.setdefault(each.ancestors[depth] if depth < len(path) else each, []).append(each.link)
        headlines = (max(row, key=lambda link: (is_known(link.url), len(link.title or ""))) for row in rows.values())
        return tuple({link.url: link for link in headlines}.values())


def mark(link: Link) -> str:
    """Return the short hash by which a link outside the list is remembered."""
    return short_hash(link.url).hex()
