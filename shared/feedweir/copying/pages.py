"""Copies the frontier. It follows the feeds, since a page worker drops what a missing feed wants."""

from feedweir.copying.rules import Group
from feedweir.copying.shared_data import copy_group
from feedweir.copying.transfer import Transfer
from feedweir.delivery import tenant_lists
from feedweir.frontier import enqueue, page_states
from feedweir.frontier.model import Row
from feedweir.store import feeds, records


def copy_pages(transfer: Transfer) -> None:
    """Copy the rows. Where the target has a page for feeds of its own, the copied feeds ask for it too."""
    for offered, present in copy_group(transfer, Group.PAGE, "pages"):
        row, known = records.decode(Row, offered), records.decode(Row, present).feed_ids
        for want in (*row.wants, *row.unmet):
            if want.feed_id not in known and (feed := feeds.read(transfer.target.table, want.feed_id)):
                enqueue.submit(transfer.target.for_feed(feed.profile), [page_states.resubmission(row, want)])
    tenant_lists.outdate(transfer.target.table)
