"""The Bus port for an embedded store."""

import threading
from collections.abc import Callable, Sequence

from feedweir.model.event_log import Event


class CallbackBus:
    """A bus inside one process, whose only subscriber is a function."""

    def __init__(self, deliver: Callable[[Event], None]) -> None:
        self._deliver = deliver
        self._lock = threading.RLock()  # With this, the subscriber need not be thread-safe.

    def publish(self, events: Sequence[Event]) -> None:
        with self._lock:
            for event in events:
                self._deliver(event)
