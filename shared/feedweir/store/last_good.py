"""Finding the last payload that a feed served while it still worked."""

from collections.abc import Sequence

from feedweir.model.entries import RawFetch
from feedweir.model.feeds import State
from feedweir.ports import Blobs
from feedweir.store import payloads

_MAX_READS = 20


def find(blobs: Blobs, state: State, fetch_ids: Sequence[str]) -> RawFetch | None:
    """Find it among the feed's payloads, which are given oldest first.

    A parked domain answers 200 too, so the body with the last committed hash is best. The hash may have been dropped,
    or be that of a body that was not worth storing, and then the latest 2xx up to the last success serves.
    """
    if state.succeeded is None:
        return None
    early = [each for each in fetch_ids if payloads.time_of(each) <= state.succeeded and not payloads.is_archive(each)]
    latest = None
    for fetch_id in reversed(early[-_MAX_READS:]):
        fetch = payloads.read_metadata(blobs, fetch_id)
        if fetch and 200 <= fetch.http_status < 300:
            if not state.hash or fetch.body_sha256.startswith(state.hash):
                return fetch
            latest = latest or fetch
    return latest
