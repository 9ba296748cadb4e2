"""Bringing a seen-set of format 1 up to date.

Its rules knew items by their words alone, so its rows could keep ids, links and dates that the feed had all changed.
Today's rules would find those items new. The last document that it read has the same words, and the present signals.
"""

from collections import defaultdict
from dataclasses import replace

from feedweir.identity.seen import Known, SeenSet
from feedweir.identity.signals import Signals, signals_of
from feedweir.model.documents import Document


def refreshed(seen: SeenSet, last: Document | None) -> SeenSet:
    listed = [signals_of(item, last.channel.site_url) for item in last.items] if last else []
    unchanged = {known.signals[:7] for known in seen.present} & {signals[:7] for signals in listed}
    by_words: defaultdict[tuple[int, int], list[Signals]] = defaultdict(list)
    for signals in reversed(listed):
        if signals[:7] not in unchanged:
            by_words[signals.title, signals.text].append(signals)

    def current(known: Known) -> Known:
        twins = by_words[known.signals.title, known.signals.text]
        return known._replace(signals=twins.pop()) if twins and known.signals[:7] not in unchanged else known

    return replace(seen, present=tuple(map(current, seen.present)), outdated=False)
