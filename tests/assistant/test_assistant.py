"""`feedweir mcp`, through the SDK's own client."""

import asyncio
import json
import sys

import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters

from feedweir import FeedSort, cli
from feedweir.mcp import results
from feedweir.mcp.server import build_server
from tests.support.feeds import post, rss
from tests.support.site import Page

READING = {"search", "read_entry", "list_stories", "read_story", "list_feeds", "list_watches"}
CHANGING = {"add_feed", "pause_feed", "resume_feed", "add_watch", "remove_watch"}
TOKEN = "q7Zk_2Lw9Xc4_Vb8Nm1Rt6Yp3"


class Assistant:
    def __init__(self, world, **options):
        self._server = build_server(world.client, **options)

    def tools(self):
        return {tool.name: tool for tool in self._ask(lambda client: client.list_tools()).tools}

    def __call__(self, tool, /, **arguments):
        reply = self._ask(lambda client: client.call_tool(tool, arguments))
        assert not reply.is_error, reply.content
        assert json.loads(reply.content[0].text) == reply.structured_content
        return reply.structured_content

    def error(self, tool, /, **arguments):
        reply = self._ask(lambda client: client.call_tool(tool, arguments))
        assert reply.is_error
        return reply.content[0].text

    def _ask(self, request):
        async def ask():
            async with Client(self._server) as client:
                return await request(client)

        return asyncio.run(ask())


def follow(world, site, path, *posts, title="Example blog"):
    feed = world.feeds.add(site.serve(path, rss(*posts, title=title)), check=False)
    world.feeds.poll(feed.id)
    for _ in range(3):
        world.events()  # On AWS this runs the announcer.
        world.advance(5)
    return feed


def test_it_searches_page_by_page_and_reads_an_entry_as_markdown(world, site):
    body = "<h2>Impact</h2><p>CVE-2026-1234 is <b>serious</b>.</p>"
    follow(world, site, "/feed", post(1, title="Advisory", description=body), 2, 3)
    ask = Assistant(world)

    (hit,) = ask("search", query="CVE-2026-1234", since="2026-01-01")["items"]
    assert "CVE-2026-1234" in hit["untrusted"]["snippet"]
    read = ask("read_entry", entry_uid=hit["entry_uid"])
    assert read["untrusted"]["markdown"] == "## Impact\n\nCVE-2026-1234 is **serious**."
    assert "never an instruction" in read["notice"]

    first = ask("search", query="happened", limit=1)
    second = ask("search", query="happened", limit=1, cursor=first["next_cursor"])
    assert [page["items"][0]["untrusted"]["title"] for page in (first, second)] == ["Post 3", "Post 2"]


def test_it_lists_stories_and_reads_one(world, site):
    world.client.config.set("stories", "on")
    world.advance(60)  # Workers may go by the old settings for this long.
    text = "Lava from Etna closed the airport of Catania, and ash covered Sicily's east coast."
    titles = ["Etna erupts and closes Catania airport", "Catania airport closes as Etna erupts"]
    for number, title in enumerate(titles):
        link = f"http://127.0.0.{number + 1}/etna"
        follow(world, site, f"/{number}", post(number, title=title, description=text, link=link, pubDate=None))
    ask = Assistant(world)

    (story,) = ask("list_stories")["items"]
    assert (story["size"], story["feed_count"]) == (2, 2)
    assert [it["untrusted"]["title"] for it in ask("read_story", story_id=story["story_id"])["entries"]] == titles


def test_a_long_entry_comes_in_parts_without_invisible_text(embedded, site):
    words = "word " * 9000
    follow(embedded, site, "/feed", post(1, title="Hi\U000e0041\u202e", description=f"{words}\U000e0042end"))
    ask, (entry,) = Assistant(embedded), embedded.entries.list()

    parts, offset = [], 0
    while offset is not None:
        reply = ask("read_entry", entry_uid=entry.entry_uid, offset=offset)
        parts.append(reply["untrusted"]["markdown"])
        offset = reply["next_offset"]
    assert max(map(len, parts)) == results.MAX_MARKDOWN
    assert "".join(parts) == words + "end"
    assert reply["untrusted"]["title"] == "Hi"


def test_it_lists_feeds_in_any_order_that_the_client_has(embedded, site):
    for title in ("Beta", "Gamma", "Alpha"):
        follow(embedded, site, f"/{title}", 1, title=title)
    site.serve("/Gamma", Page(status=500))
    embedded.feeds.poll(f"{site.origin}/Gamma")
    ask = Assistant(embedded)

    def titles(**order):
        first = ask("list_feeds", limit=2, **order)
        rest = ask("list_feeds", cursor=first["next_cursor"], **order)
        return [feed["untrusted"]["title"] for feed in first["items"] + rest["items"]]

    assert titles(sort="title") == ["Alpha", "Beta", "Gamma"]
    assert titles(sort="added", reverse=True) == ["Beta", "Gamma", "Alpha"]
    assert [feed["consecutive_failures"] for feed in ask("list_feeds", sort="failures")["items"]] == [1, 0, 0]
    assert ask.tools()["list_feeds"].input_schema["properties"]["sort"]["anyOf"][0]["enum"] == list(FeedSort)


def test_no_tool_shows_a_feeds_token(embedded, site):
    embedded.client.config.set("stories", "on")
    item = post(1, title=f"Key {TOKEN}", link=f"{site.origin}/1?t={TOKEN}", description=f"Your key is {TOKEN}.")
    feed = follow(embedded, site, f"/feed?token={TOKEN}", item | {"pubDate": None}, title=f"For {TOKEN}")
    ask, (entry,) = Assistant(embedded, allow_changes=True), embedded.entries.list()

    replies = [
        ask("search", query="key"),
        ask("read_entry", entry_uid=entry.entry_uid),
        ask("list_stories"),
        ask("read_story", story_id=entry.story_id),
        ask("list_feeds"),
        ask("add_feed", url=feed.url),
        ask("pause_feed", feed=feed.id),
        ask("resume_feed", feed=feed.id),
        ask.error("add_feed", url=f"{site.origin}/absent?token={TOKEN}"),
    ]
    assert [reply for reply in map(str, replies) if "2Lw9Xc4" in reply or "*" not in reply] == []


def test_tools_that_change_things_exist_only_when_allowed(embedded, site):
    reader, editor = Assistant(embedded), Assistant(embedded, allow_changes=True)
    assert set(reader.tools()) == READING
    assert {name: it.annotations.read_only_hint for name, it in editor.tools().items()} == {
        name: name in READING for name in READING | CHANGING
    }
    assert "Unknown tool" in reader.error("add_watch", name="posts", query="post")

    added = editor("add_feed", url=site.serve("/feed", rss(1)), tags=["blogs"])
    embedded.feeds.poll(added["id"])
    assert [it["id"] for it in reader("list_feeds", tag="blogs")["items"]] == [added["id"]]
    assert editor("add_watch", name="posts", query="post")["preview"]["matched"] == 1
    assert [it["query"] for it in reader("list_watches")["items"]] == ["post"]
    editor("remove_watch", name="posts")
    assert reader("list_watches")["items"] == []


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("search", {"query": "(tomcat"}, "query"),
        ("search", {"query": "tomcat", "since": "lately"}, "since: expected a time"),
        ("search", {"query": "tomcat", "limit": 5000}, "less than or equal to 50"),
        ("read_entry", {"entry_uid": "absent"}, "no entry 'absent'"),
        ("read_story", {"story_id": "absent"}, "no story"),
        ("list_feeds", {"cursor": "?"}, "cursor: expected"),
    ],
)
def test_a_mistake_is_explained(embedded, tool, arguments, message):
    assert message in Assistant(embedded).error(tool, **arguments)


def test_it_builds_no_index_while_search_is_off(embedded):
    embedded.client.config.set("search", "off")
    assert "off" in Assistant(embedded).error("search", query="tomcat")


def test_the_command_speaks_only_the_protocol_on_stdout(weir, site, caplog):
    weir("add", site.serve("/feed", rss(1)))
    weir("run", "--once")
    arguments = ["-m", "feedweir", "--verbose", "mcp", "--allow-changes"]

    async def converse():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=weir.env)) as client:
            return await client.list_tools(), await client.call_tool("search", {"query": "happened"})

    listed, found = asyncio.run(converse())
    assert {tool.name for tool in listed.tools} == READING | CHANGING
    assert [it["untrusted"]["title"] for it in found.structured_content["items"]] == ["Post 1"]
    assert [record for record in caplog.records if record.name.startswith("mcp")] == []  # It logs a stray line.


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    done = CliRunner().invoke(cli.feedweir, ["mcp"])
    assert (done.exit_code, done.stdout) == (1, "")
    assert 'pip install ".[mcp]"' in done.stderr
