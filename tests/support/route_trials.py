"""Requests for every operation in the OpenAPI document. One that this module cannot fill in raises `KeyError`."""

import base64
import json
import re
from dataclasses import dataclass, field
from urllib.parse import urlencode

from feedweir.model.values import replace
from feedweir.rest import key_auth
from feedweir.rest.gateway import event_for
from feedweir.settings import SPECS
from tests.support.feeds import rss

OPERATORS = {"settings", "blocked-domains", "status", "overview", "metrics", "dead-letters", "keys", "tenants"}

# The kind of id in a path, by what comes before it.
PATH_IDS = {
    "feeds": "feed",
    "push-feeds": "push",
    "entries": "entry",
    "raw": "payload",
    "discover": "search",
    "webhooks": "webhook",
    "outlets": "outlet",
    "watches": "watch",
    "stories": "story",
    "keys": "key",
    "tenants": "tenant",
}
PATH_VALUES = {"media": "1", "settings": "host_rps", "blocked-domains": "zebra.example"}

# The kinds of id that a query parameter or a member of a body can hold. The rest hold none.
SELECTORS = {
    "tenant_id": ["tenant"],
    "tenant_ids": ["tenant"],
    "feed": ["feed", "address"],
    "feeds": ["feed", "address"],
    "watch": ["watch_name", "watch"],
    "watches": ["watch_name"],
    "tag": ["tag"],
    "ids": ["page"],
    "q": ["tenant", "feed", "address"],
}
PLAIN = set(
    """limit cursor since until after include health host status purge dry_run sync encoding again start best backlog
    set_aside url urls tags add_tags remove_tags paused check credentials settings name query preview title format types
    initial per_story no_duplicates digest headers label event sort reverse order before""".split()  # noqa: SIM905
)

MISSING = {
    "tenant": "nobody",
    "tag": "no-tag",
    "watch_name": "no-watch",
    "search": "0" * 32,
    "page": "0" * 32,
    "entry": "no-entry",
    "story": "no-story",
    "payload": f"{'0' * 32}-1-20260101T000000-000000",
} | dict.fromkeys(("feed", "push", "webhook", "outlet", "watch", "key"), "00000000-0000-4000-8000-000000000000")


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict = field(default_factory=dict)
    body: object = None

    def send(self, client, key):
        """Give the status, and the text of the headers and the body, with any cursor decoded."""
        body = self.body.encode() if isinstance(self.body, str) else json.dumps(self.body).encode()
        event = event_for(self.method, self.path, urlencode(self.query), {}, b"" if self.body is None else body)
        reply = key_auth.respond(client, client.keys.check(key), event, base_url="http://api.example")
        text = base64.b64decode(reply["body"]).decode("latin-1") if reply["isBase64Encoded"] else reply["body"]
        for cursor in re.findall(r'"next_cursor":"([A-Za-z][\w-]+)"', text):
            text += base64.urlsafe_b64decode(cursor + "==").decode("latin-1")
        return reply["statusCode"], f"{reply['headers']} {text}"


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    parameters: tuple
    members: dict  # The schemas of the body's members, by name.
    needs_body: bool

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def is_operators(self):
        return self.path.split("/")[1] in OPERATORS

    def request(self, ids, site):
        """Make a valid request about these ids."""

        def filled(match):
            return f"{match[1]}/{PATH_VALUES.get(match[1]) or ids[PATH_IDS[match[1]]]}"

        query = {"/search": {"q": "harbour"}, "/directory": {"q": "wire"}}.get(self.path, {})
        body = _bodies(ids, site)[str(self)] if self.needs_body else None
        if self.members and body is None:
            body = _bodies(ids, site).get(str(self), {})
        return Request(self.method, re.sub(r"([\w-]+)/\{\w+\}", filled, self.path), query, body)

    def trials(self, own, foreign, site):
        """Yield a request for each place that can hold an id, with the foreign id that was put there."""
        for noun in re.findall(r"([\w-]+)/\{", self.path):
            if noun not in PATH_VALUES:
                kind = PATH_IDS[noun]
                for name in (foreign[kind], foreign[kind][:8]):
                    valid = self.request(own, site)
                    yield replace(valid, path=valid.path.replace(own[kind], name)), name
        if self.is_operators:
            return
        for name in (each for each in self.parameters if each not in PLAIN):
            for kind in SELECTORS[name]:
                valid = self.request(own, site)
                yield replace(valid, query=valid.query | {name: foreign[kind]}), foreign[kind]
        for name in (each for each in self.members if each not in PLAIN):
            for kind in SELECTORS[name]:
                valid = self.request(own, site)
                body = {} if self.path == "/outlets" and name != "tenant_id" else valid.body  # It takes one selector.
                value = [foreign[kind]] if "array" in json.dumps(self.members[name]) else foreign[kind]
                yield replace(valid, body=body | {name: value}), foreign[kind]


def _bodies(ids, site):
    number = len(site.pages)
    new = site.serve(f"/new/{number}", rss(9))
    return {
        "POST /feeds": {"url": new},
        "POST /opml": f"url,tenant_id,tags\n{new}?row,Zebra,NEWS\n",
        "POST /discover": {"url": new},
        "POST /discover/articles": {"url": site.serve("/new-page", "<html><body><p>Welcome</p></body></html>")},
        "POST /push-feeds": {"name": f"push {number}"},
        "POST /webhooks": {"url": site.serve("/new-hook", "")},
        "POST /outlets": {"tag": "news"},
        "POST /watches": {"name": "new", "query": "bridge"},
        "POST /watches/preview": {"query": "harbour"},
        "PATCH /watches/{id}": {"query": "bridge"},
        "POST /frontier": {"urls": [site.origin + "/page"], "feed": ids["feed"]},
        "POST /blocked-domains": {"domain": "example.org"},
        "PUT /settings/{name}": {"value": 5},
        "POST /keys": {"tenant_id": ids["tenant"]},
    }


def operations(document):
    """List what a key can call, with reads first and deletions last. The public routes take no key."""
    found = [
        _operation(document, method.upper(), path, described)
        for path, methods in document["paths"].items()
        for method, described in methods.items()
        if described.get("security") != []
    ]
    return sorted(
        found, key=lambda each: (each.method != "GET", each.method == "DELETE", each.path.startswith("/feeds"))
    )


def _operation(document, method, path, described):
    parameters = tuple(each["name"] for each in described.get("parameters", ()) if each["in"] == "query")
    content = described.get("requestBody", {}).get("content", {})
    name = re.search(r'schemas/(\w+)"', json.dumps(content))
    schema = document["components"]["schemas"][name[1]] if name else {}
    members = {key: value for key, value in schema.get("properties", {}).items() if key not in SPECS}
    return Operation(method, path, parameters, members, bool(schema.get("required") or (content and not name)))
