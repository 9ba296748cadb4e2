"""The `copy` command."""

import sys
import time
from typing import TYPE_CHECKING

import click

from feedweir.cli.output import aside, note
from feedweir.cli.session import Session, command

if TYPE_CHECKING:
    from feedweir.copying.summary import CopyProgress

_COUNTS = ("feeds", "entries", "payloads", "files", "secrets", "webhooks", "settings", "events", "feeds_kept")


@command()
@click.option("--to-store", metavar="DIR", help="Copy to the embedded store in this folder, which may be new.")
@click.option("--to-stack", metavar="NAME", help="Copy to this deployed stack.")
def copy(session: Session, to_store: str | None, to_stack: str | None) -> None:
    """Copy this store or stack, whole, to another.

    Feeds keep their ids and what they have seen, so nothing is announced again. The source is left as it is. After an
    interruption, run it again. It exits 1 if anything had to be left out.
    """
    if bool(to_store) == bool(to_stack):
        raise click.UsageError("give either --to-store or --to-stack")
    aside(f"Copying {session.client.location}")
    lines = _ProgressLines()
    summary = session.client.copy(to_store=to_store, to_stack=to_stack, progress=lines.show)
    lines.finish()
    for warning in summary.warnings:
        note(f"warning: {warning}")
    for problem in summary.problems:
        note(problem, error=True)
    session.failed = bool(summary.problems)
    counts = {name.replace("_", " "): f"{getattr(summary, name):,}" for name in _COUNTS}
    session.out.record(summary, {"copied to": summary.target, **counts})


class _ProgressLines:
    """Prints a line when a step ends, and now and then during a long one."""

    def __init__(self) -> None:
        self._every = 2 if sys.stderr.isatty() else 15  # In seconds.
        self._unshown: CopyProgress | None = None
        self._shown_at = time.monotonic()

    def show(self, progress: "CopyProgress") -> None:
        if self._unshown and self._unshown.step != progress.step:
            self.finish()
        self._unshown = progress
        if time.monotonic() - self._shown_at >= self._every:
            self.finish()

    def finish(self) -> None:
        if latest := self._unshown:
            aside(f"{latest.step}: {latest.done:,}" + (f" of {latest.total:,}" if latest.total else ""))
        self._unshown, self._shown_at = None, time.monotonic()
