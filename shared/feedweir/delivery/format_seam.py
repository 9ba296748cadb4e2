"""The interface through which a format for webhooks is added."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from feedweir.model.event_log import Event
from feedweir.model.jobs import Lane
from feedweir.seams import Lazy, Line

if TYPE_CHECKING:
    from feedweir.delivery.digests.parts import Pages, Story


@dataclass(frozen=True)
class DeliveryFormat(Line):
    """The registry's line for a format in which webhooks are posted."""

    label: str
    body: Lazy[Callable[[Event], dict[str, Any]]]  # The JSON to post for an event, whose secrets are already masked.
    pause: float = 0  # Seconds after each request.
    # A chat's address is a secret, and its 404 is final. By default it gets only new entries and pages' changes.
    is_chat: bool = False
    address: Lazy[Callable[[str], str]] | None = None  # Turns the user's address into the one to post to.
    # This divides a digest's stories among requests. A format that has it must give a body for a Digest event too.
    digest_pages: Lazy[Callable[[Sequence["Story"]], "Pages"]] | None = None

    def runs_in(self, lane: Lane, field: str) -> bool:
        return lane is Lane.WEBHOOKS
