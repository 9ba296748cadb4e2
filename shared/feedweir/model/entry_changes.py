"""A tally of what one poll or reparse did to entries that were stored already."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class EntryChanges:
    """The uids of one feed's entries that were updated or removed. Work that wants them puts this in its Context."""

    feed_id: str
    updated: set[str] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)

    def add(self, feed_id: str, uid: str, *, removed: bool) -> None:
        if feed_id == self.feed_id:  # A removal may also touch its duplicates in other feeds.
            (self.removed if removed else self.updated).add(uid)
