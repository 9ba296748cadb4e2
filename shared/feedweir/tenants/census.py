"""The census reads each feed's profile once, to find the tenants whose feeds were stored before tenants had records."""

from dataclasses import dataclass
from itertools import islice

from feedweir.ports import Context, Key
from feedweir.store import feeds, records
from feedweir.tenants import known_tenants

_KEY = Key("census", "tenants")
_BATCH = 500


@dataclass(frozen=True, slots=True)
class _Progress:
    after: str | None = None
    finished: bool = False


def take(ctx: Context, until: float) -> bool:
    """Go on with the census, and return whether it is finished."""
    table, noted = ctx.table, set[str]()
    progress, _ = records.read_versioned(table, _KEY, _Progress)
    if progress.finished:
        return True
    feed_ids = feeds.ids(table, after=progress.after)
    while batch := list(islice(feed_ids, _BATCH)):
        found = {profile.tenant_id for profile in feeds.read_profiles(table, batch) if profile and profile.tenant_id}
        for tenant_id in found - noted:
            known_tenants.ensure(table, tenant_id)
        noted |= found
        progress = _Progress(after=batch[-1])
        if ctx.clock.time() > until:
            records.overwrite(table, _KEY, progress)
            return False
    if progress.after:
        records.overwrite(table, _KEY, _Progress(finished=True))
    return True
