"""Carries on, in the target, the erasures of tenants that the source has not finished."""

import math

from feedweir.copying import receipts
from feedweir.copying.receipts import Offer
from feedweir.copying.rules import Action, Group
from feedweir.copying.transfer import Transfer, batches
from feedweir.tenants import erasure


def copy_erasures(transfer: Transfer) -> None:
    """Order each unfinished erasure in the target. Call it last, so that they find all that the copy has brought."""
    for record in list(transfer.snapshot.group(Group.ERASURE)):
        if progress := erasure.progress_in(record):
            lists = (each for each in transfer.snapshot.partition(record.key.partition) if each.key != record.key)
            for batch in batches(lists):
                transfer.write(batch, may_replace=lambda *_: False)
            _carry_on(transfer, progress)


def _carry_on(transfer: Transfer, progress: erasure.Progress) -> None:
    """Order the pass that is due. A first pass takes all that has the id, a later tenant's too, so it is given once."""
    target, tenant_id = transfer.target, progress.tenant_id
    offer = Offer(f"erasure {tenant_id} {progress.begun_at}", "begun", None)
    if progress.second_pass_at or receipts.decide(transfer, [offer]) != [Action.WRITE]:
        erasure.begin_second_pass(target, tenant_id)
        return
    erasure.begin(target, tenant_id)
    receipts.write(transfer, [(offer, Action.WRITE)])
    erasure.erase_now(target, tenant_id, math.inf)
    transfer.warnings.append(f"tenant {tenant_id!r} is being removed at the source, so it is erased at the target too")
