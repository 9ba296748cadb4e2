"""The implementations of the ports, and the little that they share.

A back end knows no feature, and only `wiring` chooses one.
"""

from collections.abc import Mapping
from typing import Any

import msgspec

from feedweir.errors import InvalidInput
from feedweir.ports import MAX_DELAY, Message

_JSON = msgspec.json.Encoder(enc_hook=dict)  # The hook converts mappings that are not dicts.


def invalid_cursor(text: str) -> InvalidInput:
    """Build the error for a cursor that the event log did not issue."""
    return InvalidInput(f"{text[:100]!r} is not a cursor of this log; use one that came with an event", "after")


def clamp_delay(message: Message) -> float:
    return min(max(message.delay, 0), MAX_DELAY)


def to_json(value: Mapping[str, Any]) -> str:
    return _JSON.encode(value).decode()
