"""The metrics. Each is a sum, and has no dimension but the deployment: CloudWatch bills by the metric."""

from enum import StrEnum
from typing import Literal, Self

from feedweir.model.feeds import Outcome

Unit = Literal["Count", "Seconds", "Bytes"]  # These are CloudWatch's spellings.

QUICK_FETCH_BYTES = 1_000_000
QUICK_FETCH_SECONDS = 5


class Metric(StrEnum):
    description: str
    unit: Unit

    def __new__(cls, name: str, description: str = "", unit: Unit = "Count") -> Self:
        metric = str.__new__(cls, name)
        metric._value_, metric.description, metric.unit = name, description, unit
        return metric

    POLLS = "Polls", "Polls that finished, whatever they found"
    POLLS_WITH_NEWS = "PollsWithNews", "Polls that found new entries"
    POLLS_WITH_EDITS = "PollsWithEdits", "Polls that only edited or removed entries; it is not sent to CloudWatch"
    POLLS_NOT_MODIFIED = "PollsNotModified", "Polls answered with 304"
    POLL_ERRORS = "PollErrors", "Polls that the publisher or the network made fail"
    NEW_ENTRIES = "NewEntries", "Entries stored, from any source"
    TIMED_ENTRIES = "TimedEntries", "New entries with a believable date, first syncs and backfills aside"
    DETECTION_DELAY_SECONDS = "DetectionDelaySeconds", "From publication to first sight, over timed entries", "Seconds"
    BYTES_SAVED = "BytesSaved", "For each 304, the size of the feed's last body", "Bytes"
    JOBS_DISPATCHED = "JobsDispatched", "Jobs sent to the queues; sent even when zero, as the dispatcher's heartbeat"
    EVENTS_ANNOUNCED = "EventsAnnounced", "Events announced"

    # CloudWatch bills a metric for the hours in which it is sent, and in most hours these are not.
    POLLS_DEFERRED = "PollsDeferred", "Polls put off for their host's sake"
    POLL_FAULTS = "PollFaults", "Polls that failed through a fault of ours, to be tried again"
    JOB_FAILURES = "JobFailures", "Jobs of any kind that failed through a fault of ours"
    LARGE_FETCHES = "LargeFetches", "Polls that fetched over 1 MB"
    SLOW_FETCHES = "SlowFetches", "Polls whose fetch of up to 1 MB took over 5 s"
    ANNOUNCEMENT_FAILURES = "AnnouncementFailures", "Batches of events that could not be announced, to be tried again"
    JOBS_LATE = "JobsLate", "Jobs over 20 minutes late at each sweep, or those queued when the queues are too deep"
    DEAD_LETTERS = "DeadLetters", "Dead letters in all the lanes, at each half-hourly count"
    DECLARED_FEEDS_REFUSED = "DeclaredFeedsRefused", "Feeds declared in the stack that could not be added"


BY_OUTCOME = {  # The rest of Polls found the feed unchanged.
    Outcome.NEW_ENTRIES: Metric.POLLS_WITH_NEWS,
    Outcome.UPDATED: Metric.POLLS_WITH_EDITS,
    Outcome.NOT_MODIFIED: Metric.POLLS_NOT_MODIFIED,
    Outcome.ERROR: Metric.POLL_ERRORS,
}

REPORTED = frozenset(
    {
        *BY_OUTCOME.values(),
        *(Metric.POLLS, Metric.POLLS_DEFERRED, Metric.POLL_FAULTS, Metric.LARGE_FETCHES, Metric.SLOW_FETCHES),
        *(Metric.NEW_ENTRIES, Metric.TIMED_ENTRIES, Metric.DETECTION_DELAY_SECONDS, Metric.BYTES_SAVED),
    }
)
"""What `status` and the console show. A stack's table keeps only these, so a tick or an announcement adds no write."""
