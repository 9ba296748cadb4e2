"""Deletes what is kept beside a webhook, which nothing leads to once its record has gone."""

from feedweir.delivery.digests import outbox
from feedweir.delivery.webhooks import set_aside, told
from feedweir.ports import Table


def clear(table: Table, webhook_id: str) -> None:
    set_aside.clear(table, webhook_id)
    outbox.clear(table, webhook_id)
    told.forget(table, webhook_id)
