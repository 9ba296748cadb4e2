"""Recognising a feed that was only built again, so that its poll stores and parses nothing.

A response's gist is a hash of all that its document is made from, except the build stamps. The feed's state keeps the
gist of the last document, as long as taking that document in once more could change nothing.
"""

from datetime import datetime
from hashlib import sha256

from feedweir.identity.seen import PARSER_VERSION, Churn, SeenSet
from feedweir.model.documents import Document
from feedweir.model.feeds import State
from feedweir.model.web import Response
from feedweir.parsing.build_stamps import blank_build_stamps
from feedweir.settings import FEED, Settings


def gist_of(response: Response, state: State, settings: Settings) -> str | None:
    """Return the response's gist, or None if only the same bytes may count as unchanged."""
    if settings.source != FEED or response.status != 200 or response.cut:
        return None
    blanked = blank_build_stamps(response.body)
    if blanked is None:
        return None
    circumstances = (
        (response.url, response.headers.get("content-type"), response.headers.get("link")),
        (settings.encoding, settings.max_items, settings.max_xml_depth, settings.redact_emails, settings.identity),
        PARSER_VERSION,
        state.pushed and int(state.pushed.timestamp()),  # A push changes the seen-set behind the polls' back.
    )
    digest = sha256(repr(circumstances).encode())
    digest.update(blanked)
    return digest.hexdigest()[:16]


def is_at_rest(document: Document, seen: SeenSet, now: datetime) -> bool:
    """Whether the document, which has just been taken in, would teach nothing if it came again with other stamps."""
    if document.warnings or document.truncated or not document.items:
        return False
    if document.complete:  # Its build date decides whether what it leaves out was removed.
        return False
    if seen.unsettled or any(known.churn != Churn() for known in seen.present):  # The next one ends a run of edits.
        return False
    # An item's date begins to count as the feed's latest once it has come.
    return not any(date and date > now for item in document.items for date in (item.published, item.updated))
