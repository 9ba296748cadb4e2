"""A probe's records and blobs. None is in an index, so no listing, export, repair or dispatch can come upon it.

A probe's id is that of its payload. Its records expire by themselves, in case the doctor is killed.
"""

import uuid
from dataclasses import dataclass
from datetime import timedelta

import msgspec

from feedweir.doctor import DOCTOR, MARKED_ENTRY, RECEIPTS
from feedweir.doctor.values import Report
from feedweir.jobs import timing
from feedweir.model.jobs import Job
from feedweir.model.values import replace
from feedweir.ports import Context, Key, Record, Table
from feedweir.store import jobs, payloads, records
from feedweir.store.entries import StoredEntry

FEED_ID = str(uuid.UUID(int=0))  # No feed has it.
LIFETIME = timedelta(hours=2)
_SPILLED_REPORTS = f"spill/{FEED_ID}/"


@dataclass(frozen=True, slots=True)
class Probe:
    """The data of a probe's job record."""

    deployment: str
    started: bool = False


@dataclass(frozen=True, slots=True)
class MarkedEntry:
    """The entry that a probe stores. Its record's sort key marks it as no real one."""

    probe_id: str
    deployment: str  # Deployments may share a bus, and each one's rule takes only its own.
    entry: StoredEntry


def create(ctx: Context, probe_id: str, deployment: str) -> Job:
    """Store the probe's job. It is left out of the due index, so that only the doctor's own message runs it."""
    job = Job(DOCTOR, probe_id, due_at=ctx.clock.now())
    record = Record(_job_key(probe_id), records.encode(Probe(deployment)), expires_at=_expiry(probe_id))
    ctx.table.put([jobs.with_job(record, job)])
    return job


def read(table: Table, probe_id: str) -> Probe | None:
    return records.read_value(table, _job_key(probe_id), Probe)


def claim(ctx: Context, probe_id: str) -> Probe | None:
    """Mark the probe as started, unless it has been started or withdrawn.

    This also ends its job. The runner would do that by deleting the record, which the poll function may not.
    """

    def claimed(record: Record) -> Record | None:
        job = jobs.from_record(record)
        if job is None or job.due_at is None:
            return None
        started = replace(record, data={**record.data, "started": True})
        return jobs.with_job(started, timing.finish(job, job, None, ctx.clock.now()))

    written = records.update(ctx.table, _job_key(probe_id), claimed)
    return records.decode(Probe, written) if written else None


def withdraw(table: Table, probe_id: str) -> bool:
    """Keep the fetcher from starting the probe. Return False if it has started."""
    record = records.read(table, _job_key(probe_id))
    return record is None or (not records.decode(Probe, record).started and table.delete([record])[0])


def put_entry(table: Table, marked: MarkedEntry) -> None:
    """Put the entry as a real one is put: conditionally, and flagged for the stream's filter."""
    key, expires_at = _entry_key(marked.probe_id), _expiry(marked.probe_id)
    table.put([Record(key, records.encode(marked), expires_at=expires_at, announce=True)])


def read_entry(table: Table, probe_id: str) -> Record | None:
    return records.read(table, _entry_key(probe_id))


def announce_again(table: Table, probe_id: str) -> None:
    if record := read_entry(table, probe_id):
        table.put([replace(record, announce=True)])


def write_fetcher_report(table: Table, probe_id: str, report: Report) -> None:
    records.overwrite(table, _report_key(probe_id), report, _expiry(probe_id))


def read_fetcher_report(table: Table, probe_id: str) -> Report | None:
    return _decode_report(records.read(table, _report_key(probe_id)))


def spill_fetcher_report(ctx: Context, probe_id: str, report: Report) -> None:
    """Leave the report in the bucket, for a fetcher that cannot write to the table."""
    ctx.blobs.put(_SPILLED_REPORTS + probe_id, msgspec.json.encode(report))


def read_spilled_report(ctx: Context, probe_id: str) -> Report:
    with ctx.blobs.open(_SPILLED_REPORTS + probe_id) as blob:
        return msgspec.json.decode(blob.read(), type=Report)


def write_receipt(table: Table, probe_id: str, report: Report) -> None:
    records.overwrite(table, Key(RECEIPTS, probe_id), report, _expiry(probe_id))


def read_receipt(table: Table, probe_id: str) -> Report | None:
    return _decode_report(records.read(table, Key(RECEIPTS, probe_id)))


def has_expired(ctx: Context, probe_id: str) -> bool:
    return ctx.clock.time() > _expiry(probe_id)


def is_over(ctx: Context, probe_id: str) -> bool:
    """Whether no doctor waits for the probe any longer."""
    return not payloads.ID.fullmatch(probe_id) or has_expired(ctx, probe_id) or read(ctx.table, probe_id) is None


def delete_records(ctx: Context, probe_id: str) -> None:
    """Delete the probe's records, and the receipts that came too late for earlier probes."""
    _delete(ctx.table, [_job_key(probe_id), _report_key(probe_id), _entry_key(probe_id)])
    _delete(ctx.table, [receipt.key for receipt in ctx.table.query(RECEIPTS) if is_over(ctx, receipt.key.sort)])


def delete_blobs(ctx: Context, probe_id: str) -> None:
    """Delete the probe's blobs, and those that a killed doctor left, since a blob does not expire."""
    owners = {payloads.key_of(each): each for each in payloads.ids(ctx.blobs, FEED_ID)}
    owners |= {key: key.removeprefix(_SPILLED_REPORTS) for key in ctx.blobs.list(_SPILLED_REPORTS)}
    ctx.blobs.delete([key for key, owner in owners.items() if owner == probe_id or is_over(ctx, owner)])


def _delete(table: Table, keys: list[Key]) -> None:
    for _ in range(records.ATTEMPTS):
        if all(table.delete([record for record in table.get(keys) if record])):
            return
    raise records.contention_error(keys[0])


def _decode_report(record: Record | None) -> Report | None:
    """Decode a report of any format, since it is how the doctor learns that a function's format is not its own."""
    return msgspec.convert(record.data, Report) if record else None


def _expiry(probe_id: str) -> int:
    return int((payloads.time_of(probe_id) + LIFETIME).timestamp())


def _job_key(probe_id: str) -> Key:
    return jobs.key_of(DOCTOR, probe_id)


def _report_key(probe_id: str) -> Key:
    return Key(f"doctor#{probe_id}", "report")


def _entry_key(probe_id: str) -> Key:
    return Key(f"doctor#{probe_id}", MARKED_ENTRY)
