"""Choosing the headings at which a page is cut, when no selector says.

Headings that name a release or have a date are the best evidence. Without them, the highest rank is taken whose
headings have text of their own, and do not merely group others.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from lxml.html import HtmlElement

from feedweir.sources.sections import cutting
from feedweir.sources.sections.datelines import find_datelines
from feedweir.sources.sections.page import LOWEST_RANK, rank_of
from feedweir.sources.sections.titles import Title, is_day_of_a_year, read_title


@dataclass(eq=False, slots=True)
class _Heading:
    element: HtmlElement
    title: Title
    rank: int
    has_text: bool  # Something stands between it and the next heading of any rank.
    is_marked: bool  # It names a release or has a date.
    parent: "_Heading | None" = None
    children: list["_Heading"] = field(default_factory=list)

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(str(each.tag) for each in self.element.iterancestors())


def choose(elements: Sequence[HtmlElement]) -> list[HtmlElement]:
    """Return those of a page's headings that begin its sections."""
    outline = _outline(elements)
    candidates = [each for each in outline if not _heads_no_section(each, outline)]
    chosen = _best_rank(candidates)
    if all(each.title.is_unreleased for each in chosen):  # "Unreleased" may outrank the releases.
        chosen |= _best_rank(list(filter(_is_released, candidates)))
    # Among notices of its own rank, "Security" is one more notice, and no part of a release.
    ranks = set() if any(each.title.version or each.title.date for each in chosen) else {each.rank for each in chosen}
    chosen |= {each for each in outline if each.title.is_kind_of_change and each.rank in ranks}
    return [each.element for each in outline if each in chosen]


def _best_rank(candidates: Sequence[_Heading]) -> set[_Heading]:
    by_rank: defaultdict[int, list[_Heading]] = defaultdict(list)
    for heading in sorted(candidates, key=lambda each: each.rank):
        by_rank[heading.rank].append(heading)
    plain = next((group for group in by_rank.values() if not _only_groups(group)), [])
    marked = next((group for group in by_rank.values() if _outweighs(group, plain)), [])
    return _with_other_releases(_like_the_marked(marked), candidates) if marked else _like_most(plain)


def _is_released(heading: _Heading) -> bool:
    """Whether it has a date or names a release. "Python 3.12 support" only mentions one."""
    title = heading.title
    is_mention = bool(title.version and title.product and not title.date) and _has_words_after_version(title)
    return heading.is_marked and not title.is_unreleased and not is_mention


def _has_words_after_version(title: Title) -> bool:
    return title.text.lower().partition(title.version or " ")[2].strip("]) ")[:1].isalpha()


def _outline(elements: Sequence[HtmlElement]) -> list[_Heading]:
    cuts = cutting.cut(elements)
    outline: list[_Heading] = []
    for each, dateline in zip(cuts, find_datelines(cuts), strict=True):
        title = read_title(cutting.title_of(each.heading))
        is_marked = bool(title.version or title.date or title.is_unreleased or dateline or is_day_of_a_year(title.text))
        heading = _Heading(each.heading, title, rank_of(each.heading), cutting.has_text(each.after), is_marked)
        parent = outline[-1] if outline else None
        while parent and parent.rank >= heading.rank:
            parent = parent.parent
        if parent:
            heading.parent = parent
            parent.children.append(heading)
        outline.append(heading)
    return outline


def _heads_no_section(heading: _Heading, outline: Sequence[_Heading]) -> bool:
    """Whether it is the page's title, a signpost, a part of a section, or a year or a month above the sections."""
    title = heading.title
    if not title.text or title.is_signpost or (title.is_kind_of_change and not heading.is_marked):
        return True
    if title.is_period:
        return any(
            child.is_marked or (child.rank < LOWEST_RANK and not child.title.is_kind_of_change)
            for child in heading.children
        )
    is_only_h1 = heading.rank == 1 and not any(each.rank == 1 and each is not heading for each in outline)
    if is_only_h1 or (heading is outline[0] and len(heading.children) > 1 and not heading.is_marked):
        return not (title.version and not title.product)
    return False


def _outweighs(group: Sequence[_Heading], plain: Sequence[_Heading]) -> bool:
    """Whether the group has enough marked headings. One dated subheading among many notices is not enough."""
    count = sum(each.is_marked for each in group)
    is_higher = not plain or group[0].rank < plain[0].rank
    return count > 0 if is_higher else 2 * count >= len(plain)


def _only_groups(group: Sequence[_Heading]) -> bool:
    """Whether these headings are like "Current" and "Past", and not like notices that each have "Impact" below."""
    parents_of = Counter(text for each in group for text in {child.title.text for child in each.children})

    def is_section(heading: _Heading) -> bool:
        parts = [child.title.is_kind_of_change or parents_of[child.title.text] > 1 for child in heading.children]
        return heading.has_text or (bool(parts) and all(parts))

    return 2 * sum(map(is_section, group)) <= len(group) and any(each.children for each in group)


def _like_the_marked(group: Sequence[_Heading]) -> set[_Heading]:
    """Keep the marked headings, and the others that are built like them. "Licence" may follow the last release."""
    marked = [each for each in group if each.is_marked]
    paths = {each.path for each in marked}
    if 2 * sum(bool(each.title.version) for each in marked) > len(marked):
        group = group[: group.index(marked[-1]) + 1]
    return {each for each in group if each.is_marked or each.path in paths}


def _like_most(group: Sequence[_Heading]) -> set[_Heading]:
    """Leave out the headings that follow the run of those that are built alike."""
    paths = [each.path for each in group]
    commonest, count = Counter(paths).most_common(1)[0] if paths else ((), 0)
    return set(group[: len(paths) - paths[::-1].index(commonest)] if count > 1 else group)


def _with_other_releases(chosen: set[_Heading], candidates: Sequence[_Heading]) -> set[_Heading]:
    """Add the product's releases of other ranks, as when patches rank lower, and drop a series such as "2.0"."""
    products = {each.title.product for each in chosen if each.title.version}

    def is_release(heading: _Heading) -> bool:
        title = heading.title
        return bool(title.version) and title.product in products and not _has_words_after_version(title)

    chosen = chosen | set(filter(is_release, candidates))
    return {each for each in chosen if each.has_text or not (each.children and each.children[0] in chosen)}
