"""Orders matches by BM25. FTS5 has its own, but that weighs words within one file, so files' scores differ."""

import math
from collections.abc import Mapping, Sequence

from feedweir.queries.tree import Term
from feedweir.search.reader import Match

MAX_RANKED = 1000
"""Only the newest matches are ranked, so that a common word costs no more as the store grows."""

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75  # BM25's k1 and b, at their usual values.
_TITLE_WEIGHT = 4  # A use in the title, or in a field that the query names, counts as this many in the text.


def rarity(having: int, total: int) -> float:
    """Weigh a term by how few of the entries have it."""
    return math.log(1 + (total - having + 0.5) / (having + 0.5))


def best_first(matches: Sequence[Match], phrases: Sequence[Term | None], weights: Mapping[Term, float]) -> list[Match]:
    """Sort the matches. Those with equal scores keep their order."""
    # Each phrase has two bytes in `Match.counts`.
    weighed = [(2 * at, weights[term]) for at, term in enumerate(phrases) if term and term in weights]
    mean_length = sum(match.length for match in matches) / max(len(matches), 1)

    def score(match: Match) -> float:
        counts, total = match.counts or b"", 0.0
        dilution = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * match.length / mean_length
        for at, weight in weighed:
            uses = counts[at] / dilution + _TITLE_WEIGHT * counts[at + 1]
            total += weight * uses / (uses + _SATURATION)
        return total

    return sorted(matches, key=score, reverse=True)
