"""The follower that takes each new or edited entry through the steps, and stores the result, which is EntryReady."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import compress

from feedweir.enrichment import decide, edits, switch, waiting
from feedweir.enrichment.step_seam import Subject
from feedweir.enrichment.steps import Steps, passing_over, subject_of
from feedweir.jobs.followers import Follower
from feedweir.model.event_log import Event
from feedweir.model.values import replace
from feedweir.ports import Context, Record
from feedweir.store import entries, readiness, records, watch_matches
from feedweir.store.readiness import Readiness


@dataclass(frozen=True, slots=True)
class _Case:
    """An entry, with the result that is stored for it and that record's version."""

    subject: Subject
    stored: Readiness | None
    version: str | None

    @property
    def uid(self) -> str:
        return self.subject.entry.uid

    @property
    def is_settled(self) -> bool:
        return self.stored is not None and self.stored.settled


class Enricher(Follower):
    """Reads the log, and after it the entries that have waited too long for their full text."""

    batch_size = 100
    lease_seconds = 120

    @classmethod
    def is_needed(cls, ctx: Context) -> bool:
        return switch.is_needed(ctx)

    def has_backlog(self, up_to: str | None = None) -> bool:
        return super().has_backlog(up_to) or bool(waiting.overdue(self.ctx, 1))

    def read(self, is_over: Callable[[], bool]) -> bool:
        self._steps = Steps(self.ctx)
        if not super().read(is_over):
            return False
        while rows := waiting.overdue(self.ctx, self.batch_size):
            cases = self._read_cases([waiting.uid_of(row) for row in rows])
            self._enrich(new=cases, edited=[])
            self.ctx.table.delete(rows)
            if is_over():
                return False
        return True

    def handle(self, events: Sequence[Event]) -> int:
        returned = {event.detail["entry_uid"] for event in events if "removed_at" in event.detail.get("changed", ())}
        removed = {event.detail["entry_uid"] for event in events if event.type == "EntryRemoved"}
        if returned or removed:
            self._note_removals(sorted(returned | removed))
        # An entry that was removed before it was ready has yet to be announced.
        news = returned | {event.detail["entry_uid"] for event in events if event.type == "NewEntry"}
        updates = {event.detail["entry_uid"] for event in events if event.type == "EntryUpdated"}
        uids = [event.detail["entry_uid"] for event in events if event.type in ("NewEntry", "EntryUpdated")]
        cases = self._read_cases(list(dict.fromkeys(uids)))
        listed = self._waiting_rows([case for case in cases if case.uid in updates])

        unsettled = [case for case in cases if case.uid in news or case.uid in listed]
        # These have come too early: their full text is still on its way.
        early = {case.uid: case.subject.entry for case in unsettled if waiting.must_wait(self.ctx, case.subject.entry)}
        waiting.add(self.ctx, early.values())
        self._enrich(
            new=[case for case in unsettled if case.uid not in early],
            edited=[case for case in cases if case.uid in updates and case.uid not in news and case.uid not in listed],
        )
        self.ctx.table.delete([row for uid, row in listed.items() if uid not in early])
        return len(events)

    def _note_removals(self, uids: Sequence[str]) -> None:
        """Take removed entries out of their stories, and put back those that have returned. Neither is announced."""
        results = []
        for case in self._read_cases(uids):
            removal = case.subject.entry.removal
            if case.stored and case.stored.entry.removal != removal:
                ready = replace(case.stored, entry=replace(case.stored.entry, removal=removal))
                results.append((case.uid, replace(readiness.to_record(ready, case.version), announce=False)))
        self._store(results)

    def _read_cases(self, uids: Sequence[str]) -> list[_Case]:
        """Read those of the entries that still exist."""
        found = self.ctx.table.get([key for uid in uids for key in (entries.key_of(uid), readiness.key_of(uid))])
        cases = []
        for uid, record, result in zip(uids, found[::2], found[1::2], strict=True):
            if record is None:
                continue
            with passing_over(self.ctx, f"entry {uid}"):
                subject = subject_of(entries.from_record(self.ctx.blobs, record))
                stored = readiness.from_record(result)
                if stored and stored.entry.first_seen != subject.entry.first_seen:
                    stored = None  # It outlived a pruned entry, which an edit has brought back.
                cases.append(_Case(subject, stored, result.version if result else None))
        return cases

    def _waiting_rows(self, cases: Collection[_Case]) -> dict[str, Record]:
        """Return, by uid, the rows of those entries that are on the waiting list."""
        keys = [waiting.key_of(case.subject.entry) for case in cases if case.subject.entry.page]
        return {waiting.uid_of(row): row for row in self.ctx.table.get(keys) if row}

    def _enrich(self, new: Sequence[_Case], edited: Sequence[_Case]) -> None:
        # An entry that comes again after a fault has no second first event, but may have been edited meanwhile.
        edited = [*edited, *(case for case in new if case.is_settled and case.subject.entry.changed)]
        edited = [case for case in edited if not case.subject.entry.removal]
        new = [case for case in new if not case.is_settled and not case.subject.entry.removal]
        steps, now = self._steps, self.ctx.clock.now()
        results: list[tuple[_Case, Readiness | None]] = []
        for case, found in zip(new, steps.examine([case.subject for case in new]), strict=True):
            results.append((case, decide.for_new_entry(case.subject, found, case.stored, now)))
        for case, found in zip(edited, steps.examine([case.subject for case in edited], edits=True), strict=True):
            watches = edits.newly_matched(self.ctx, steps, case.subject.entry, found, case.stored)
            results.append((case, decide.for_edit(case.subject, watches, case.stored, now)))
        watch_matches.add(self.ctx.table, [ready for _, ready in results if ready])
        self._store([(case.uid, readiness.to_record(ready, case.version)) for case, ready in results if ready])

    def _store(self, results: Sequence[tuple[str, Record]]) -> None:
        table = self.ctx.table
        written = table.put([record for _, record in results])
        # Pruning or a purge may have taken an entry meanwhile, and nothing would come back for its result.
        is_gone = [record is None for record in table.get([entries.key_of(uid) for uid, _ in results])]
        table.delete([record for record in compress(written, is_gone) if record])
        for uid, _ in compress(results, is_gone):
            watch_matches.delete(table, uid)
        for (_, record), stored, gone in zip(results, written, is_gone, strict=True):
            if not stored and not gone:  # A worker that outlived its lease got there first, so the batch comes again.
                raise records.contention_error(record.key)
