"""`run --exec`: a shell command that acknowledges each event by exiting 0."""

import logging
import subprocess
import tempfile
import time
from collections.abc import Callable

import msgspec

from feedweir.errors import InvalidInput
from feedweir.model.events import Event

_LONGEST_WAIT = 60  # seconds between tries of one event

log = logging.getLogger(__name__)


class EventCommand:
    def __init__(self, line: str, *, retries: bool) -> None:
        if not line.strip():  # the shell would exit 0 for every event
            raise InvalidInput("expected a command", "exec")
        self._line, self._retries = line, retries
        self._failures, self._retry_at = 0, 0.0
        self.error: str | None = None  # of the last try

    def is_ready(self) -> bool:
        """False while it backs off, and for good after a failure if it is not retried."""
        return not self.error or (self._retries and time.monotonic() >= self._retry_at)

    def takes(self, event: Event, must_end: Callable[[], bool]) -> bool:
        """Run the command with the event as one line of JSON on its stdin."""
        status = self._run(event, must_end)
        if status == 0:
            self._failures, self.error = 0, None
            return True
        ending = f"exited {status}" if status > 0 else f"was ended by signal {-status}"
        self.error = f"the command {ending} on event {event.detail['event_id']}"
        wait = min(2**self._failures, _LONGEST_WAIT)
        self._failures, self._retry_at = self._failures + 1, time.monotonic() + wait
        if self._retries:
            log.error("%s, and gets it again in %d s", self.error, wait)
        return False

    def _run(self, event: Event, must_end: Callable[[], bool]) -> int:
        # A file and not a pipe, which would block us on a command that does not read it.
        with tempfile.TemporaryFile() as stdin:
            stdin.write(
                msgspec.json.encode({"type": event.type, "cursor": event.cursor, "detail": event.detail}) + b"\n"
            )
            stdin.seek(0)
            with subprocess.Popen(self._line, shell=True, stdin=stdin) as process:
                while True:
                    try:
                        return process.wait(0.1)
                    except subprocess.TimeoutExpired:
                        if must_end():
                            process.kill()
