import json

from tests.parsing.samples import rss

BODY = '<h2>Steps</h2><pre class="lang-sh">ls</pre><iframe src="https://v.example/1" title="Film"></iframe>'
FEED = rss(f"<title>A</title><guid>a</guid><description><![CDATA[{BODY}]]></description>")
MARKDOWN = "## Steps\n\n```sh\nls\n```\n\n[Film](https://v.example/1)"


def test_routes_and_exports_give_markdown_when_asked(api, world, site, tmp_path):
    feed = world.feeds.add(site.serve("/feed", FEED))
    world.work()
    [plain] = api.all("/entries")
    assert (plain["markdown"], plain["embeds"]) == (None, ["https://v.example/1"])

    wanted = plain | {"markdown": MARKDOWN}
    assert api.all("/entries", include="markdown") == [wanted]
    assert api.all(f"/feeds/{feed.id}/entries", include="markdown") == [wanted]
    assert api("GET", f"/entries/{plain['entry_uid']}", include="markdown").json == wanted

    world.client.entries.export(tmp_path / "out", markdown=True)
    [file] = (tmp_path / "out").rglob("*.ndjson")
    assert json.loads(file.read_text())["markdown"] == MARKDOWN
