"""The enrichment step that finds the watches that each entry matches."""

from collections.abc import Sequence

from feedweir.enrichment.step_seam import Findings, Step, Subject
from feedweir.ports import Context
from feedweir.queries.fields import words_of
from feedweir.watches import watch_store, watchlist
from feedweir.watches.watchlist import Watchlist


def is_on(ctx: Context) -> bool:
    return watch_store.any_exist(ctx.table)


class WatchStep(Step):
    def examine(self, subjects: Sequence[Subject]) -> list[Findings]:
        tenants = {subject.entry.tenant_id for subject in subjects}
        watchlists = {tenant_id: watchlist.load(self.ctx, tenant_id) for tenant_id in tenants}
        return [_examine(subject, watchlists[subject.entry.tenant_id]) for subject in subjects]


def _examine(subject: Subject, candidates: Watchlist) -> Findings:
    if not candidates.watches:
        return Findings()
    matched = candidates.matching(words_of(subject.entry, language=subject.language))
    return Findings(watches={watch.name: watch.edited_at or watch.added_at for watch in matched})
