"""The two programs behind one face: subscribe, poll every feed once, and count each feed's entries."""

import os
import threading

import reader

from feedweir.client import Client
from feedweir.model.time import HOUR
from feedweir.ports import Clock
from feedweir.wiring.embedded import EmbeddedBackend

_PATIENCE = 120  # seconds for a round
_SETTINGS = {
    "first_sync_limit": "all",
    "allow_networks": "127.0.0.1/32",
    "allow_domains": "127.0.0.1",  # some feeds name a new address of theirs
    "autodiscover": "off",
    "host_rps": "100000",  # one server stands in for every publisher
    "max_interval": "1h",
}


class Reader:
    name = "reader"

    def __init__(self, folder, urls):
        # Its own copy of feedparser imports sgmllib, which the feedparser that we pin no longer brings along.
        os.environ["READER_NO_VENDORED_FEEDPARSER"] = "1"
        self._reader = reader.make_reader(str(folder / "reader.db"))
        for url in urls:
            self._reader.add_feed(url)

    def poll(self, publisher):
        """Gives the number of new entries that it reported."""
        return self.poll_by_hand()

    def poll_by_hand(self):
        results = self._reader.update_feeds_iter(scheduled=False)
        return sum(result.updated_feed.new for result in results if result.updated_feed)

    def entries(self):
        """Of the feeds that it could read."""
        read = (feed for feed in self._reader.get_feeds() if not feed.last_exception)
        return {feed.url: self._reader.get_entry_counts(feed=feed).total for feed in read}

    def close(self):
        self._reader.close()


class _Skipping(Clock):
    ahead = 0

    def time(self):
        return super().time() + self.ahead


class Feedweir:
    """The daemon, as `feedweir run` has it: dispatcher, queue, threads, the host's gate and the event log."""

    name = "feedweir"

    def __init__(self, folder, urls):
        self._clock = _Skipping()
        self._backend = EmbeddedBackend(folder, _SETTINGS, self._clock)
        self._client = Client(self._backend)
        list(self._client.feeds.add_many(urls))
        self._ids = [feed.id for feed in self._client.feeds.list()]

    def poll(self, publisher):
        self._clock.ahead += 2 * HOUR
        run = self._client.run()
        stopper = threading.Thread(target=lambda: (publisher.all_answered.wait(_PATIENCE), run.stop()), daemon=True)
        stopper.start()
        return sum(event.type == "NewEntry" for event in run)

    def poll_by_hand(self):
        """As `feedweir poll` does: each feed in turn, within its host's budget, and with a report on it."""
        self._clock.ahead += 2 * HOUR
        return sum(len(self._client.feeds.poll(feed_id).new_entries) for feed_id in self._ids)

    def entries(self):
        read = (feed for feed in self._client.feeds.list() if not feed.stats.last_error)
        return {feed.url: sum(1 for _ in self._client.entries.list(feed=feed.id)) for feed in read}

    def close(self):
        self._client.close()
