"""Upgrading a seen-set that an earlier release wrote.

Its rows hold each item as that release read it. A parser that reads a link, a date or a text better would find the item
edited, or even new. The last document that the set took in lists the same items, and today's parser can read it again.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from operator import attrgetter

from feedweir.identity import matching, removal_evidence
from feedweir.identity.seen import PARSER_VERSION, SeenSet
from feedweir.identity.signals import Signals, details_of, signals_of
from feedweir.model.documents import Document
from feedweir.model.values import replace

# The surest clue comes first. Words come before the id, since format 1 kept ids that the feed had changed.
_CLUES: tuple[Callable[[Signals], Hashable], ...] = (
    lambda signals: signals[:7],
    lambda signals: (signals.id, signals.title, signals.text),
    lambda signals: (signals.title, signals.text),
    *map(attrgetter, ("id", "link", "media", "title", "text", "date")),
)


def is_due(seen: SeenSet) -> bool:
    return seen.parser != PARSER_VERSION


def refresh(seen: SeenSet, last: Document | None, identity: str = "auto") -> SeenSet:
    """Return the seen-set as if today's release had read the document `last`."""
    present = list(seen.present)
    if last:
        listed = [signals_of(item, last.channel.site_url) for item in last.items]
        positions = matching.distinct(listed, identity)
        for row, index in _pair_rows([known.signals for known in present], [listed[at] for at in positions]).items():
            position = positions[index]
            present[row] = present[row]._replace(signals=listed[position], details=details_of(last.items[position]))
        # An upgrade announces nothing, so the tombstones that were there before it count as heeded.
        seen = replace(seen, tombstones=tuple(map(removal_evidence.fingerprint, last.tombstones)))
    return replace(seen, present=tuple(present), outdated=False, parser=PARSER_VERSION)


def _pair_rows(rows: Sequence[Signals], items: Sequence[Signals]) -> dict[int, int]:
    """Map each row to its item. Every item has a row, so the question is only which one."""
    pairs: dict[int, int] = {}
    left = list(range(len(items)))
    for clue in _CLUES:
        waiting: defaultdict[Hashable, list[int]] = defaultdict(list)
        for index in reversed(left):
            waiting[clue(items[index])].append(index)
        for row, signals in enumerate(rows):
            if row not in pairs and clue(signals) and waiting.get(clue(signals)):
                pairs[row] = waiting[clue(signals)].pop()
        taken = set(pairs.values())
        left = [index for index in left if index not in taken]
    # What was misread in every part still has its place. More rows than items mean that some were pushed since.
    unpaired = [row for row in range(len(rows)) if row not in pairs]
    return pairs | dict(zip(unpaired, left, strict=True)) if len(unpaired) == len(left) else pairs
