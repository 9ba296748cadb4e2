"""The shell command that `run --exec` gives each event to."""

import logging
import subprocess
import tempfile
import time
from collections.abc import Callable

import msgspec

from feedweir.client import run_records
from feedweir.errors import BackendError, InvalidInput
from feedweir.model.event_log import Event
from feedweir.ports import Context

_MAX_BACKOFF = 60  # This many seconds at most pass between two tries of one event.

log = logging.getLogger(__name__)


class EventCommand:
    """A shell command, which acknowledges each event by exiting 0. It backs off after a failure."""

    def __init__(self, ctx: Context, line: str, *, retries: bool) -> None:
        if not line.strip():  # The shell would exit 0 for every event.
            raise InvalidInput("expected a command", "exec")
        self._ctx, self._line, self._retries = ctx, line, retries
        self._may_be_reported = True  # An earlier run may have left a failure for `status`.
        self._failures, self._retry_at = 0, 0.0
        self.error: str | None = None  # It is set if the last try failed.

    def is_ready(self) -> bool:
        """Return False during a back-off, and for good after a failure if there are no retries."""
        return not self.error or (self._retries and time.monotonic() >= self._retry_at)

    def deliver(self, event: Event, should_kill: Callable[[], bool]) -> bool:
        """Run the command with the event as one line of JSON on its stdin. Return whether it exited 0."""
        status = self._run(event, should_kill)
        if status == 0:
            self._failures, self.error = 0, None
            self._report()
            return True
        ending = f"exited {status}" if status > 0 else f"was ended by signal {-status}"
        self.error = f"the command {ending} on event {event.detail['event_id']}"
        wait = min(2**self._failures, _MAX_BACKOFF)
        self._failures, self._retry_at = self._failures + 1, time.monotonic() + wait
        if self._retries:
            log.error("%s, and gets it again in %d s", self.error, wait)
        if not should_kill():  # A command that the run itself ended has not failed.
            self._report()
        return False

    def _report(self) -> None:
        """Tell `status` how the last try went. A full disk must not end the run for that."""
        try:
            if self.error:
                run_records.record_command_failure(
                    self._ctx.table, run_records.CommandFailure(self.error, self._ctx.clock.now())
                )
            elif self._may_be_reported:
                run_records.clear_command_failure(self._ctx.table)
            self._may_be_reported = self.error is not None
        except BackendError as problem:
            log.error("%s", problem)

    def _run(self, event: Event, should_kill: Callable[[], bool]) -> int:
        line = msgspec.json.encode({"type": event.type, "cursor": event.cursor, "detail": event.detail})
        # A pipe would block this process if the command did not read it, so stdin is a file.
        with tempfile.TemporaryFile() as stdin:
            stdin.write(line + b"\n")
            stdin.seek(0)
            with subprocess.Popen(self._line, shell=True, stdin=stdin) as process:
                while True:
                    try:
                        return process.wait(0.1)
                    except subprocess.TimeoutExpired:
                        if should_kill():
                            process.kill()
