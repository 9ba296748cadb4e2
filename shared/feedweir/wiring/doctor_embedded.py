"""An embedded store, as the doctor examines it."""

import shutil
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from feedweir.backends.embedded.bus import CallbackBus
from feedweir.backends.embedded.errors import translate_errors
from feedweir.backends.embedded.queue import SqliteQueue
from feedweir.doctor import announcing, storage
from feedweir.doctor.deployment import Deployment, Wait
from feedweir.doctor.values import THIS_RELEASE, DoctorStep, Hop
from feedweir.doctor.verdicts import judge_disk
from feedweir.jobs import runner
from feedweir.model.event_log import Event
from feedweir.model.jobs import Lane
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.store import dispatcher_state

_MAX_TICK_AGE = timedelta(minutes=1)  # A daemon ticks each second.
_RESTART = "Restart `feedweir run`, which may be stuck or of another release, and read what it logs."


class StoreDeployment(Deployment):
    timeout = 60
    release = THIS_RELEASE
    upgrade_advice = "Restart `feedweir run` with this release."

    def __init__(self, ctx: Context, folder: Path, queue: SqliteQueue, has_daemon: Callable[[], bool]) -> None:
        self._folder, self._queue, self._has_daemon = folder, queue, has_daemon
        self._delivered: list[Event] = []
        self._ctx = replace(ctx, bus=CallbackBus(self._delivered.append))  # The store's own bus is stdout.
        self.name = folder.name
        database = (
            f"Check that you may write to {folder / 'feedweir.db'}, and that its disk has room. "
            "If it is damaged, restore a backup."
        )
        self.advice = dict.fromkeys(Hop, database) | {
            Hop.FETCHER: f"If a daemon is running, it did not do the job. {_RESTART}",
            Hop.BUCKET: f"Check that {folder / 'blobs'} is a folder that you may write to, and that its disk has room.",
        }

    def advance(self, probe_id: str, message: str) -> None:
        """Run the probe's job unless a daemon will, and announce its entry. The queue's other messages stay."""
        ctx = self._ctx
        if not self._has_daemon() and self._queue.remove(Lane.POLL, message):
            runner.handle(ctx, Lane.POLL, message, redelivered=False)
        elif storage.read_fetcher_report(ctx.table, probe_id) and (entry := storage.read_entry(ctx.table, probe_id)):
            announcing.announce(ctx, entry)

    def was_delivered(self, probe_id: str) -> bool:
        return any(event.detail["probe_id"] == probe_id for event in self._delivered)

    def discard_messages(self, probe_id: str, message: str) -> None:
        self._queue.remove(Lane.POLL, message)

    def check_quotas(self) -> DoctorStep:
        with translate_errors(self._folder):
            return judge_disk(shutil.disk_usage(self._folder).free)

    def check_schedule(self, wait: Wait) -> DoctorStep:
        if not self._has_daemon():
            advice = "No daemon is running, so feeds are polled only by `feedweir run` or `feedweir run --once`."
            return DoctorStep("schedule", True, advice=advice)
        if wait(self._has_ticked):
            return DoctorStep("schedule", True)
        return DoctorStep("schedule", False, "a daemon is running, and has not dispatched in the last minute", _RESTART)

    def _has_ticked(self) -> bool:
        ticked_at = dispatcher_state.read(self._ctx.table)[0].ticked_at
        return ticked_at is not None and self._ctx.clock.now() - ticked_at < _MAX_TICK_AGE
