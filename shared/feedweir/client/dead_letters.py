"""`client.dead_letters`: listing and resending the messages that kept failing."""

from feedweir.client.base import Api
from feedweir.client.results import DeadLetter, RedriveResult
from feedweir.errors import InvalidInput
from feedweir.jobs import tickets
from feedweir.model.jobs import Lane, Ticket
from feedweir.model.values import replace


class DeadLettersApi(Api):
    """The queue messages that failed at every delivery. Each method covers one `lane`, or all of them."""

    def list(self, lane: str | None = None, *, limit: int = 100) -> tuple[DeadLetter, ...]:
        """Return up to `limit` dead letters, leaving them where they are."""
        queue, found = self._backend.base.queue, list[DeadLetter]()
        for each in _lanes(lane):
            if len(found) < limit and queue.depth(each).dead:  # Reading an empty SQS queue takes a second.
                found += [_dead_letter(each, body) for body in queue.dead_letters(each, limit - len(found))]
        return tuple(found)

    def redrive(self, lane: str | None = None, *, limit: int | None = None) -> RedriveResult:
        """Send dead letters to their lanes again: all of them, or up to `limit`."""
        queue, moved = self._backend.base.queue, 0
        for each in _lanes(lane):
            moved += queue.redrive(each, None if limit is None else limit - moved, _as_resent)
        return RedriveResult(redriven=moved)


def _lanes(lane: str | None) -> list[Lane]:
    lanes = [each for each in Lane if lane in (None, each)]
    if not lanes:
        raise InvalidInput(f"expected one of {', '.join(Lane)}", "lane")
    return lanes


def _dead_letter(lane: Lane, body: str) -> DeadLetter:
    ticket = _parse_ticket(body)
    return DeadLetter(lane=lane, kind=ticket.kind if ticket else None, key=ticket.key if ticket else None, body=body)


def _as_resent(body: str) -> str:
    """Mark the message as resent. It will look like a first delivery, yet a failed run may have left a payload."""
    ticket = _parse_ticket(body)
    return tickets.message(replace(ticket, resent=True, gated=True)).body if ticket else body


def _parse_ticket(body: str) -> Ticket | None:
    try:
        return tickets.read(body)
    except InvalidInput:
        return None
