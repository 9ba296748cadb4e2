"""Leads: addresses that may be feeds. They are apart from `pages` so that using them does not import lxml."""

from dataclasses import dataclass
from enum import StrEnum


class DiscoveredFrom(StrEnum):
    """Where the address of a feed was found."""

    ADDRESS = "address"  # The user gave this address.
    LINK = "link"
    HEADER = "header"
    PLATFORM = "platform"
    ANCHOR = "anchor"
    GUESS = "guess"
    RSSHUB = "rsshub"


@dataclass(frozen=True, slots=True)
class Lead:
    """An address that may be a feed, and where it was found."""

    url: str
    source: DiscoveredFrom
    label: str = ""  # This is what the page calls it.
