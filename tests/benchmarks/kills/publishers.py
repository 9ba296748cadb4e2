"""Feeds whose windows roll at every request, so that an item which is dropped once is never offered again."""

import threading
from email.utils import formatdate
from functools import partial
from random import Random

from tests.support.feeds import post, rss
from tests.support.news import story

WINDOW = 4
_IDS = {
    "stable": lambda number, slot, request: f"id-{number}",
    "churning": lambda number, slot, request: f"id-{number}-{request}",
    "recycled": lambda number, slot, request: f"slot-{slot}",
    "absent": lambda number, slot, request: None,
    "full-text": lambda number, slot, request: f"id-{number}",
}
SITEMAP = "sitemap"
# Without a date, the one item that is left of a window under a new id could as well be a notice issued again.
_LONG_AGO = 1_700_000_000
_APART = 10_000  # so that a number tells its feed


class Publishers:
    def __init__(self, site, seed):
        self._site, self._lock, self.rolling = site, threading.Lock(), True
        self._random = {name: Random(f"{seed} {name}") for name in (*_IDS, SITEMAP)}
        self.newest = {name: _APART * place for place, name in enumerate(self._random, 1)}
        self._first = dict(self.newest)
        self.feeds = {name: {"url": site.serve(f"/{name}", partial(self._answer, name))} for name in self.newest}
        self.feeds["full-text"]["full_text"] = True
        self.feeds[SITEMAP]["type"] = "sitemap"
        for name in self.newest:
            self._publish(name, WINDOW)

    def publish_the_last(self):
        with self._lock:
            for name in self.newest:
                self._publish(name, 1)

    def _publish(self, name, count):
        for _ in range(count):
            self.newest[name] += 1
            self._site.serve(f"/story/{self.newest[name]}", story(self.newest[name]))

    def _answer(self, name, _visit):
        with self._lock:
            if self.rolling:
                self._publish(name, self._random[name].randint(0, 2 if name == SITEMAP else WINDOW))
            numbers = range(self.newest[name], self._first[name], -1)[:WINDOW]
        if name == SITEMAP:
            return f"<urlset>{''.join(f'<url><loc>{self._link(number)}</loc></url>' for number in numbers)}</urlset>"
        request = len(self._site.visits)
        return rss(
            *(
                post(number, title=f"Story {number}", link=self._link(number), guid=_IDS[name](number, slot, request))
                | {"pubDate": formatdate(_LONG_AGO + 61 * number) if name == "churning" else None}
                for slot, number in enumerate(numbers)
            )
        )

    def _link(self, number):
        return f"{self._site.origin}/story/{number}"
