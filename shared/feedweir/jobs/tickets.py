"""Encodes, traces and sends tickets. A ticket is the message that asks for a job's run."""

from contextlib import AbstractContextManager, nullcontext

import msgspec

from feedweir.errors import InvalidInput
from feedweir.jobs.lanes import lane_of
from feedweir.model.jobs import POLL, Job, Lane, Ticket
from feedweir.model.values import replace
from feedweir.ports import Context, Message


def message(ticket: Ticket, delay: float = 0) -> Message:
    fields = {name: value for name, value in msgspec.to_builtins(ticket).items() if value is not None}
    return Message(msgspec.json.encode(fields).decode(), delay)


def begin_trace(ctx: Context, ticket: Ticket, delay: float = 0) -> Ticket:
    """Begin a trace for a poll as it is dispatched, and return the ticket that carries it."""
    if ticket.kind != POLL:
        return ticket
    with ctx.tracer.begin("dispatch", feed_id=ticket.key, delay=delay, resent=ticket.resent):
        trace = ctx.tracer.parent()
    return replace(ticket, trace=trace) if trace else ticket


def continue_trace(ctx: Context, ticket: Ticket, lane: Lane) -> AbstractContextManager[None]:
    if ticket.kind != POLL:
        return nullcontext()
    return ctx.tracer.begin("poll", ticket.trace, feed_id=ticket.key, lane=lane.value)


def read(body: str) -> Ticket:
    try:
        return msgspec.json.decode(body, type=Ticket)
    except msgspec.DecodeError as problem:
        raise InvalidInput(f"not a feedweir job: {problem}", "message") from None


def host_in(body: str) -> str | None:
    """Return the host that a message's poll was planned for. An unreadable message has none, and fails when it runs."""
    try:
        return read(body).host
    except InvalidInput:
        return None


def send(ctx: Context, job: Job) -> None:
    """Send a job straight to its queue, without waiting for the dispatcher."""
    ctx.queue.send(lane_of(ctx, job), [message(begin_trace(ctx, Ticket(job.kind, job.key, job.revision)))])
