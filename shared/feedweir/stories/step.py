"""The enrichment step that gives each new entry its story."""

from collections.abc import Sequence

from feedweir.enrichment.step_seam import Findings, Step, Subject
from feedweir.ports import Context
from feedweir.store import departures, feeds, readiness
from feedweir.stories import members, state
from feedweir.stories.clusterer import Clusterer
from feedweir.stories.merges import Merge
from feedweir.stories.reports import Report


class StoryStep(Step):
    """The saved state has the latest assignments, so an entry that comes again after a crash gets the same one."""

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._clusterers: dict[str | None, Clusterer] = {}  # Those of the latest batch's tenants.
        self._unsaved: dict[str | None, set[str]] = {}  # Each tenant's feeds that have changed its state.
        self._merges: list[tuple[str | None, Merge]] = []

    def examine(self, subjects: Sequence[Subject]) -> list[Findings]:
        for subject in subjects:
            self._unsaved.setdefault(subject.entry.tenant_id, set()).add(subject.entry.feed_id)
        self._clusterers = {tenant_id: self._clusterer_of(tenant_id) for tenant_id in self._unsaved}
        originals = self._stories_of_originals(subjects)
        findings = []
        for subject in subjects:
            clusterer, original = self._clusterers[subject.entry.tenant_id], subject.entry.duplicate_of
            if original and original in originals:
                clusterer.recall(original, originals[original])
            assignment = clusterer.assign(_report_of(subject))
            if assignment.merge:
                self._merges.append((subject.entry.tenant_id, assignment.merge))
            findings.append(Findings(story_id=assignment.story_id, first_in_story=assignment.is_first))
        return findings

    def save(self) -> None:
        departed = {tenant_id for tenant_id in self._unsaved if self._has_left(tenant_id)}
        for tenant_id in self._unsaved.keys() - departed:
            state.save(self.ctx.blobs, tenant_id, self._clusterers[tenant_id].state)
        # Merges follow the state. A retry that had lost the state could otherwise merge the other way, into a loop.
        members.record_merges(self.ctx, [each for each in self._merges if each[0] not in departed])
        for tenant_id in departed:
            del self._clusterers[tenant_id]
        self._unsaved, self._merges = {}, []

    def _has_left(self, tenant_id: str | None) -> bool:
        """Whether the entries came from a tenant that is erased. A later one of its id must not inherit its stories."""
        left = departures.left_at(self.ctx.table, tenant_id) if tenant_id else None
        if left is None:
            return False
        profiles = feeds.read_profiles(self.ctx.table, sorted(self._unsaved[tenant_id]))
        return any(profile is None or (profile.removed_at and profile.added_at <= left) for profile in profiles)

    def _clusterer_of(self, tenant_id: str | None) -> Clusterer:
        return self._clusterers.get(tenant_id) or Clusterer(state.load(self.ctx.blobs, tenant_id))

    def _stories_of_originals(self, subjects: Sequence[Subject]) -> dict[str, str]:
        keys = [readiness.key_of(subject.entry.duplicate_of) for subject in subjects if subject.entry.duplicate_of]
        found = map(readiness.from_record, self.ctx.table.get(keys))
        return {ready.entry.uid: ready.story_id for ready in found if ready and ready.story_id}


def _report_of(subject: Subject) -> Report:
    entry, article = subject.entry, subject.entry.article
    return Report(
        uid=entry.uid,
        first_seen=entry.first_seen,
        title=article.title,
        text=subject.text,
        link=article.canonical_link,
        feed_id=entry.feed_id,
        published=article.published or article.updated,
        initial=entry.initial,
        duplicate_of=entry.duplicate_of,
    )
