"""The REST API, called in the test's process or served by the real command."""

import base64
import json
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode

import urllib3

from feedweir.rest import app
from feedweir.rest.gateway import event_for
from feedweir.rest.public_routes import is_public


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Api:
    def __init__(self, client):
        self._client = client

    def __call__(self, method, path, body=None, *, status=200, headers=None, **query):
        sent = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        path, _, given = path.partition("?")
        event = event_for(method, path, given or urlencode(query), headers or {}, sent)
        got = app.respond(self._client, event, public=is_public(method, path), base_url="http://api.example")
        assert got["statusCode"] == status, got["body"]
        assert len(json.dumps(got)) < 6 << 20 or got["isBase64Encoded"]
        decode = base64.b64decode if got["isBase64Encoded"] else str.encode
        return Reply(got["statusCode"], got["headers"], decode(got["body"]))

    def all(self, path, **query):
        """The items of every page."""
        items, cursor = [], ""
        while cursor is not None:
            page = self("GET", path, cursor=cursor, **query).json
            items += page["items"]
            cursor = page["next_cursor"]
        return items


class Served:
    def __init__(self, process):
        self.process = process
        told = json.loads(process.stdout.readline())
        self.url, self.token, self.console = told["url"], told["token"], told["console"]

    def __call__(self, method, path, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        return urllib3.request(method, self.url + path, headers=headers, retries=False, timeout=60, **options)


@contextmanager
def serving(weir, *options):
    process = weir.start(*options, "serve", "--port", 0, "--json", stdout=subprocess.PIPE)
    try:
        yield Served(process)
    finally:
        process.terminate()
        process.communicate(timeout=60)
