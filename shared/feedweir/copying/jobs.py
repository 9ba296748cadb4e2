"""Copies background jobs, so that the target's dispatcher finds them."""

from datetime import datetime
from functools import partial

from feedweir.copying.rules import Group
from feedweir.copying.transfer import Transfer, batches, in_parallel
from feedweir.frontier import CRAWL
from feedweir.frontier.enqueue import RECHECK_AFTER
from feedweir.jobs import timing
from feedweir.model.jobs import Job
from feedweir.model.values import replace
from feedweir.ports import Record
from feedweir.store import feeds, jobs, records


def relisted(transfer: Transfer, job: Job) -> Job:
    """List the job anew. Call it just before the write, as the dispatcher never looks behind its watermarks."""
    if job.due_at is None:
        return job
    now = transfer.target.clock.now()
    look_until = now + RECHECK_AFTER if job.kind == CRAWL else job.look_until  # The index may lag behind the pages.
    return timing.schedule(replace(job, waiting_since=None, look_until=look_until), job.due_at, _earliest(transfer))


def _earliest(transfer: Transfer) -> datetime:
    now = transfer.target.clock.now()
    return max(now, transfer.not_before or now)


def copy_jobs(transfer: Transfer) -> None:
    """Copy the jobs other than polls. They follow their work, since a job that finds nothing to do deletes itself."""
    snapshot = transfer.snapshot
    for batch in batches(transfer.progress("jobs", snapshot.group(Group.JOB), snapshot.count(Group.JOB))):
        offered = [(record, job) for record in batch if (job := jobs.from_record(record))]
        owners = {job.key for _, job in offered} & snapshot.feed_ids
        absent = owners - {feed.id for feed in feeds.read_many(transfer.target.table, owners)}
        wanted = [(record, job) for record, job in offered if job.key not in absent]
        transfer.counts["other_records"] += sum(in_parallel(partial(_copy_job, transfer), wanted))


def _copy_job(transfer: Transfer, offered: tuple[Record, Job]) -> bool:
    """Create the job, or wake the target's own if this run has brought it work. A job only acts on what is stored."""
    record, job = offered

    def merged(present: Record) -> Record | None:
        own, listed = jobs.from_record(present), relisted(transfer, job)
        if own is None:
            return jobs.with_job(replace(record, version=present.version), listed)
        if transfer.chosen and listed.due_at and (own.due_at is None or listed.due_at < own.due_at):
            own = replace(own, look_until=listed.look_until or own.look_until)
            return jobs.with_job(present, timing.wake(own, listed.due_at, _earliest(transfer)))
        return None

    return records.update(transfer.target.table, record.key, merged) is not None
