"""`feedweir run`, which is the daemon, and `feedweir demo`, which runs it against a sample site."""

import signal
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import feedweir
from feedweir import urls
from feedweir.cli import options
from feedweir.cli.events import print_event
from feedweir.cli.import_export import read_rows
from feedweir.cli.output import aside, note
from feedweir.cli.session import Session, command
from feedweir.errors import FeedweirError, InvalidInput, NotFound

if TYPE_CHECKING:
    from feedweir.client.run import Run

_DEMO_SECONDS = 15
_LIST_ENDINGS = (".txt", ".opml", ".csv", ".json", ".xml", ".list")


@command(more_options=options.feed_settings)
@click.argument("sources", metavar="[URL|FILE]...", nargs=-1)
@click.option("--once", is_flag=True, help="Poll each given or due feed once, send the webhooks' backlogs, and end.")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="Add this tag to new and listed feeds. Repeatable.")
@click.option("--tenant", "tenant_id", metavar="ID", help="Add the feeds for this tenant, or use those that it has.")
@click.option("--exec", "line", metavar="COMMAND", help="Give each event to this shell command, until it exits 0.")
def run(session: Session, sources: Sequence[str], once: bool, line: str | None, **given: Any) -> None:
    """Subscribe to any feeds given, then poll and print events until stopped.

    A URL is added without a check, and a FILE is any list that "feedweir import" takes. SIGTERM and SIGINT finish the
    polls in flight first. SIGHUP reads the files and the stored settings again. With --exec, each event goes to the
    command's stdin as a line of JSON, and is not printed. On a stack, it prints the stack's events from now on, and
    only --once polls in this process.
    """
    wanted = options.given(given)
    feed_ids = _subscribe(session, sources, wanted)
    if sources and not feed_ids and session.failed:
        return
    running = session.writer.run(*feed_ids, once=once, command=line)

    def reload() -> None:
        running.reload()
        try:
            _subscribe(session, [source for source in sources if _is_file(source)], wanted)
        except FeedweirError as problem:
            note(str(problem), error=True)
        note("Reloaded.")

    _stop_on_signals(running)
    if hasattr(signal, "SIGHUP") and not once:
        # It reloads on a new thread, since the handler may have interrupted a write to the store.
        _on_signal(signal.SIGHUP, lambda: threading.Thread(target=reload, daemon=True).start())
    if not once:
        aside("Polling; Ctrl-C stops.")
    for event in running:
        if line is None:
            print_event(session.out, event)
    for feed_id, error in running.failures.items():
        session.failed = True
        if session.out.as_json:
            session.out.json(_failure({"feed_id": feed_id}) | {"error": error})
    for webhook_id, error in running.webhook_failures.items():
        session.fail(f"webhook {webhook_id[:8]}: {error}", **_failure({"webhook_id": webhook_id}))
    for name, error in running.follower_failures.items():
        session.fail(f"{name}: {error}", **_failure({}))
    if once and running.command_failure:
        session.fail(f"{running.command_failure}; the next run starts with that event", **_failure({}))
    if not once:  # A daemon that was asked to stop has done its job.
        session.failed = False


def _stop_on_signals(running: "Run") -> None:
    def stop() -> None:
        running.stop()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl-C ends it at once, which also loses nothing.

    _on_signal(signal.SIGINT, stop)
    _on_signal(signal.SIGTERM, stop)


def _on_signal(number: signal.Signals, act: Callable[[], None]) -> None:
    signal.signal(number, lambda *_: act())


def _subscribe(session: Session, sources: Sequence[str], wanted: dict[str, Any]) -> list[str]:
    """Subscribe to the addresses and the files' rows, and return their feeds' ids. Each failure is reported."""
    files = [source for source in sources if _is_file(source)]
    addresses, feed_ids = [source for source in sources if source not in files], []
    rows = [row for file in files for row in read_rows(session, file, _failure({"file": file}))]
    if not (rows or addresses):  # A list that cannot be read is no reason to make a store.
        return []
    for row in session.writer.feeds.import_rows(session.out.progress(rows, "Subscribing"), **wanted):
        for warning in row.warnings:
            note(f"warning: {warning}.")
        if row.feed_id:
            feed_ids.append(row.feed_id)
        else:
            session.fail(str(row.error), **_failure({"url": row.url}))
    if "tenant_id" not in wanted:
        followed, addresses = _split_followed(session, addresses)
        feed_ids += followed
    results = session.client.feeds.add_many(session.out.progress(addresses, "Subscribing"), **wanted)
    for address, result in zip(addresses, results, strict=True):
        if isinstance(result, FeedweirError):
            session.fail(str(result), **_failure({"url": urls.split_login(address)[0]}))
        else:
            feed_ids.append(result.id)
    return list(dict.fromkeys(feed_ids))


def _split_followed(session: Session, addresses: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the ids of the tenants' feeds that the addresses name, and the addresses that no tenant's feed has."""
    feed_ids, others = [], []
    for address in addresses:
        try:
            feed = session.client.feeds.get(address)
        except NotFound:
            others.append(address)
        except InvalidInput as problem:
            session.fail(str(problem), **_failure({"url": urls.split_login(address)[0]}))
        else:
            if feed.tenant_id:
                feed_ids.append(feed.id)
            else:
                others.append(address)
    return feed_ids, others


def _is_file(source: str) -> bool:
    """Tell a file from an address. A mistyped file name must not be taken for a domain."""
    if "://" in source or len(source) > 255:
        return False
    host, slash, _ = source.partition("/")
    looks_local = host in ("", ".", "..") or (slash and host.isidentifier()) or host.lower().endswith(_LIST_ENDINGS)
    return bool(looks_local) or Path(source).exists()


def _failure(detail: dict[str, str | None]) -> dict[str, Any]:
    """Shape a failure like an event, so that a reader of the stream can tell it by its type."""
    return {"type": "Error", "cursor": None, "detail": detail}


@command()
def demo(session: Session) -> None:
    """Watch the pipeline follow a sample site for 15 seconds. It runs on this machine, in a temporary store."""
    import tempfile

    from feedweir.cli.sample_site import SampleSite

    with (
        tempfile.TemporaryDirectory(prefix="feedweir-demo-") as folder,
        SampleSite() as site,
        feedweir.open(folder, allow_networks="127.0.0.1", host_rps=20) as client,
    ):
        note(
            f"A sample site at {site.origin} publishes for {_DEMO_SECONDS} seconds. Using a temporary {client.location}"
        )
        for url in site.feeds:
            client.feeds.add(url, tags=["demo"], interval="1s", min_interval="1s")
        running = client.run()
        _stop_on_signals(running)
        timer = threading.Timer(_DEMO_SECONDS, running.stop)
        timer.daemon = True
        timer.start()
        for event in running:
            print_event(session.out, event)
        counts = client.status().last_day
        note(f"{counts['polls']} polls brought {counts['new_entries']} entries. Next: feedweir run URL")
