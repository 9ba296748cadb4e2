"""The steps of a copy. Their order keeps a running target from acting on anything before all that it needs is there."""

from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from feedweir.copying import entries, erasures, feeds, jobs, pages, readers, shared_data
from feedweir.copying.snapshot import temporary_snapshot
from feedweir.copying.summary import CopyProgress, CopySummary
from feedweir.copying.transfer import Transfer
from feedweir.delivery import tenant_lists
from feedweir.errors import InvalidInput
from feedweir.search import manifest as search_manifest
from feedweir.settings import SPECS, Scope
from feedweir.store import config, cursors
from feedweir.wiring.backend import Backend


def copy(source: Backend, target: Backend, report: Callable[[CopyProgress], None]) -> CopySummary:
    if _data_location(source) == _data_location(target):
        raise InvalidInput(f"{source.location} cannot be copied onto itself; name the source with --store or --stack")
    if next(source.base.table.scan(), None) is None:
        raise InvalidInput(f"{source.location} is empty, so there is nothing to copy; check its name")
    with temporary_snapshot() as snapshot:
        transfer = Transfer(source.context(), target.context(), snapshot, target.has_own_bus, report)
        if source.is_polling():
            transfer.warnings.append(f"{source.location} is still polling; stop it, or both will announce what is new")
        # The source may be running, so its seen-sets are read before its entries. The other way round, a seen-set
        # could know an item whose entry the snapshot lacks, and that item would be lost.
        table = transfer.source.table
        snapshot.add_feeds(transfer.progress("reading feeds", table.scan()))
        planned = feeds.choose_feeds(transfer)
        snapshot.add_the_rest(transfer.progress("reading records", table.scan()), transfer.source.clock.time())

        shared_data.copy_secrets(transfer)
        shared_data.copy_settings(transfer, same_address=not (source.has_own_bus or target.has_own_bus))
        shared_data.copy_blobs(transfer)
        if planned:  # The log lacks the copied entries' events, which `repair` would otherwise take for lost.
            cursors.record_trim(transfer.target.table, transfer.target.clock.now())
        entries.copy_entries(transfer)
        if planned:
            search_manifest.invalidate(transfer.target.table)
        entries.copy_pointers(transfer)
        shared_data.copy_other_records(transfer)
        _take_up_settings(transfer, target)
        _warn_of_unstored_settings(transfer, source)

        # Readers go before feeds, so that they miss nothing that the first polls find.
        readers.copy_readers(transfer, target_is_running=target.is_polling())
        tenant_lists.outdate(transfer.target.table)
        feeds.copy_feeds(transfer, planned)
        pages.copy_pages(transfer)
        jobs.copy_jobs(transfer)
        erasures.copy_erasures(transfer)
    return CopySummary(
        source=source.location,
        target=target.location,
        warnings=tuple(transfer.warnings),
        problems=tuple(transfer.problems),
        **transfer.counts,
    )


def _take_up_settings(transfer: Transfer, target: Backend) -> None:
    """Hold jobs back while running workers may have the old settings. They could prune by a shorter retention."""
    before = transfer.target
    target.reload()
    transfer.target = after = target.context()
    if (before.settings, before.rules) != (after.settings, after.rules) and target.is_polling():
        transfer.not_before = after.clock.now() + timedelta(seconds=target.config_ttl)


def _warn_of_unstored_settings(transfer: Transfer, source: Backend) -> None:
    """Name what the source has from its environment or its deployment, where the target has another value."""
    ours, theirs, stored = transfer.source.settings, transfer.target.settings, config.read(transfer.source.table)
    names = (name for name in source.environment if name in SPECS and name not in (*stored, "public_url"))
    storable = (name for name in names if SPECS[name].scope is not Scope.ENVIRONMENT)
    if differing := [name for name in storable if getattr(ours, name) != getattr(theirs, name)]:
        transfer.warnings.append(f"only stored settings are copied, so the target differs in {', '.join(differing)}")


def _data_location(backend: Backend) -> Path | str:
    """Return where the data is, whatever name or link it was reached by."""
    storage = backend.base.blobs.storage
    return Path(url2pathname(urlsplit(storage).path)).resolve() if storage.startswith("file:") else storage
