"""Letting a tick's routine polls leave together. These are pure decisions.

A small fleet's polls come due one by one, and on a stack each would pay for a whole invocation and its waiting. So they
are put in groups, and a group leaves when its last poll is due.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from feedweir.model.jobs import POLL, Job

LONGEST_DELAY = 20  # No poll waits more seconds than this for its group.
LARGEST_GROUP = 80  # The default workers take so many in a round or two, so a group holds up no refetch for long.


class SendWindow(NamedTuple):
    """The span in which a job may leave, in seconds from now."""

    earliest: float
    latest: float


def is_routine(job: Job) -> bool:
    """Whether the job is a poll that only the schedule asked for, and not a new feed, a refetch or a hub."""
    return job.kind == POLL and job.revision > 0 and not job.wakes and not job.waiting_since


def windows_at_host(slots: Sequence[float], may_wait: Sequence[bool], gap: float) -> list[SendWindow]:
    """Say when each of one host's jobs may leave. One that waits stays `gap` seconds ahead of the host's next."""
    windows, next_slot = {}, float("inf")
    for position in sorted(range(len(slots)), key=slots.__getitem__, reverse=True):
        slot = slots[position]
        latest = min(slot + LONGEST_DELAY, next_slot - gap) if may_wait[position] else slot
        windows[position], next_slot = SendWindow(slot, max(latest, slot)), slot
    return [windows[position] for position in range(len(slots))]


def gather(windows: Sequence[SendWindow]) -> list[float]:
    """Return when each job leaves: with its group if it can wait that long, and otherwise at its earliest."""
    delays = [window.earliest for window in windows]
    for group in _groups(windows):
        leaves_at = windows[group[-1]].earliest
        for position in group:
            if leaves_at <= windows[position].latest:
                delays[position] = leaves_at
    return delays


def _groups(windows: Sequence[SendWindow]) -> Iterator[list[int]]:
    can_wait = [position for position, (earliest, latest) in enumerate(windows) if latest > earliest]
    group: list[int] = []
    for position in sorted(can_wait, key=windows.__getitem__):
        too_late = group and windows[position].earliest > windows[group[0]].earliest + LONGEST_DELAY
        if too_late or len(group) == LARGEST_GROUP:
            yield group
            group = []
        group.append(position)
    if group:
        yield group
