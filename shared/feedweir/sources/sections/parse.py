"""The parser that turns one page into a document, with an item for each section."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from urllib.parse import quote, urldefrag

from lxml.html import HtmlElement

from feedweir import urls
from feedweir.errors import Cause, ParseError
from feedweir.model.documents import Channel, Document, Item
from feedweir.model.values import replace
from feedweir.parsing.charsets import page_content_type
from feedweir.parsing.dates.locales import infer_locale
from feedweir.parsing.dates.parse import infer_conventions, parse_date
from feedweir.parsing.pages import fetchable_url
from feedweir.settings import Settings
from feedweir.sources.sections import cutting, outline, page, titles
from feedweir.sources.sections.cutting import Cut
from feedweir.sources.sections.datelines import Dateline, find_datelines, first_line

NOTHING_RELEASED = "found no section that is released; if the page has some, name them with sections.selector"

_MAX_ANCHOR = 500


def parse(
    body: bytes, settings: Settings, *, url: str | None = None, content_type: str | None = None, cut: bool = False
) -> Document:
    """Cut a page into sections, newest first. Raises ParseError if it has none."""
    tree = page.read_page(body, page_content_type(content_type, settings.encoding))
    address = urldefrag(url or "").url
    channel = _channel(tree, address)
    cuts, years = _cut_page(tree, settings.scraper.sections.selector if settings.scraper else None)
    items = list(_items(tree, cuts, years, channel, whole=len(cuts) - 1 if cut else len(cuts)))
    if cut and not items:
        raise ParseError(Cause.UNPARSABLE, "the page is cut off before the end of its first section")
    if _runs_oldest_first(items):
        items.reverse()
    capped = len(items) > settings.max_items
    warnings = [f"truncated: only the newest {settings.max_items} sections were read (max_items)"] if capped else []
    if cut:
        warnings.append("truncated: the page is cut off, so only its whole sections were read")
    if not items:
        warnings.append(NOTHING_RELEASED)
    kept = tuple(_told_apart(items[: settings.max_items]))
    return Document(channel, kept, truncated=cut or capped, capped=capped and not cut, warnings=tuple(warnings))


def _channel(tree: HtmlElement, address: str) -> Channel:
    names = (cutting.title_of(each) for tag in ("head/title", "body//h1") for each in tree.iterfind(tag))
    title = next(filter(None, names), None) or urls.hostname(address) or None
    return Channel("sections", title, site_url=address or None, language=tree.get("lang") or None)


def _cut_page(tree: HtmlElement, selector: str | None) -> tuple[list[Cut], dict[HtmlElement, str]]:
    """Return the sections, and the year of each heading that stands under one."""
    selected = page.select(tree, selector) if selector else []
    if selector and not selected:
        raise ParseError(Cause.SELECTOR, f"sections.selector {selector!r} matches nothing")
    # A selector may match the box around a section, and not its heading.
    selected = list(dict.fromkeys(next(each.iter(*page.HEADINGS, "summary"), each) for each in selected))
    page.drop_boilerplate(tree, selected)
    headings = page.find_headings(tree)
    chosen = selected or outline.choose(headings)
    if not chosen:
        advice = "name them with sections.selector; JavaScript is never run"
        raise ParseError(Cause.SELECTOR, f"found no headings that cut the page into sections; {advice}")
    return cutting.cut(chosen, _ends(chosen, headings)), _years(headings)


def _ends(chosen: Sequence[HtmlElement], headings: Sequence[HtmlElement]) -> list[HtmlElement]:
    """Return the other headings that end a section: those of its rank or above, unless they are like "Fixed"."""
    starts, ends = set(chosen), []
    rank = page.rank_of(chosen[0]) if starts.issubset(headings) else 1
    for heading in headings:
        if heading in starts:
            rank = page.rank_of(heading)
        elif page.rank_of(heading) <= rank and not titles.read_title(cutting.title_of(heading)).is_kind_of_change:
            summaries = (box.find("summary") for box in heading.iterancestors("details"))
            is_within_a_summary = rank == page.LOWEST_RANK and any(summary in starts for summary in summaries)
            if not is_within_a_summary:
                ends.append(heading)
    return ends


def _years(headings: Sequence[HtmlElement]) -> dict[HtmlElement, str]:
    years, year = {}, None
    for heading in headings:
        year = titles.read_title(cutting.title_of(heading)).year or year
        if year:
            years[heading] = year
    return years


def _items(
    tree: HtmlElement, cuts: Sequence[Cut], years: dict[HtmlElement, str], channel: Channel, whole: int
) -> Iterator[Item]:
    """Yield an item for each of the first `whole` sections, but for those that are not released yet."""
    address = channel.site_url or ""
    base = next((fetchable_url(address, each.get("href")) for each in tree.iterfind("head/base")), None) or address
    headings = [titles.read_title(cutting.title_of(each.heading)) for each in cuts]
    anchors = [cutting.anchor_of(each) for each in cuts]
    datelines = find_datelines(cuts)
    dates = _dates(headings, datelines, [years.get(each.heading) for each in cuts], channel)
    # A dateline is no part of the text, or "3 days ago" would be an edit every day.
    dated = {each.node for each in datelines if each and not isinstance(each.node, str)}
    bodies = [[node for node in each.after if isinstance(node, str) or node not in dated] for each in cuts]
    for node in dated:
        node.drop_tree()
    for title, anchor, date, body in list(zip(headings, anchors, dates, bodies, strict=True))[:whole]:
        is_unreleased = title.is_unreleased or (title.version and titles.says_unreleased(first_line(body)))
        if title.text and not is_unreleased:
            yield Item(
                native_id=title.version,
                canonical_link=_link(address, anchor, title.text),
                link_moves=True,
                title=title.text,
                content=cutting.markup_of(body) or None,
                published=date,
                language=channel.language and channel.language[:35],
                base=base or None,
            )


def _dates(
    headings: Sequence[titles.Title],
    datelines: Sequence[Dateline | None],
    years: Sequence[str | None],
    channel: Channel,
) -> list[datetime | None]:
    spellings = [
        (line and line.date, f"{title.text} {year}" if year and titles.is_day_of_a_year(title.text) else title.date)
        for title, line, year in zip(headings, datelines, years, strict=True)
    ]
    locale = infer_locale(channel.language, channel.site_url, " ".join(each.text for each in headings[:50]))
    conventions = infer_conventions((text for pair in spellings for text in pair), locale)
    return [parse_date(beside, conventions) or parse_date(within, conventions) for beside, within in spellings]


def _link(address: str, anchor: str | None, title: str) -> str | None:
    """Return a section's address. With no anchor it has a text fragment, by which a browser finds the heading."""
    if not address:
        return None
    if anchor and len(anchor) <= _MAX_ANCHOR:
        return f"{address}#{quote(anchor, safe='/?:@!$&()*+,;=')}"
    return f"{address}#:~:text={quote(title, safe='').replace('-', '%2D')}"


def _runs_oldest_first(items: Sequence[Item]) -> bool:
    dates = [(item.published.timestamp(),) for item in items if item.published]
    versions = [tuple(map(float, re.findall(r"\d+", item.native_id)[:4])) for item in items if item.native_id]
    for values in (dates, versions):
        rises = sum(one < other for one, other in pairwise(values))
        falls = sum(one > other for one, other in pairwise(values))
        if rises != falls:
            return rises > falls
    return False


def _told_apart(items: Sequence[Item]) -> list[Item]:
    """Number the later copies of an undated notice that is repeated word for word, or they would count as one."""
    copies: Counter[tuple[str | None, str | None]] = Counter()
    apart = []
    for item in reversed(items):
        words = (item.title, item.content)
        is_repeat = copies[words] and not (item.published or item.native_id)
        copies[words] += 1
        apart.append(replace(item, native_id=f"repeat-{copies[words]}") if is_repeat else item)
    return apart[::-1]
