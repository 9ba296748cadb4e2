import json

import pytest

from feedweir.cli.scraper_files import read_scraper
from feedweir.client.previews import Previews
from feedweir.errors import Cause, FetchError, InvalidInput, PublisherError
from feedweir.model.scrapers import Scraper, parse_scraper
from feedweir.settings import Scope, validate_settings
from tests.support.site import Page

STORY = "<title>The weir opens</title><article><p>It opened on Monday.</p><img src='/w.jpg'></article>"
FRONT = "<title>News</title><h2><a href='/news/1'>One</a></h2><a class='next' href='/page/2'>Older</a>"
TOML = '# Café\n[list]\narticle_selector = "h2 a"\npagination_selector = ".next"\n'
JSON = '{\n// Café\n"list": {"article_selector": "h2 a", "pagination_selector": ".next",}\n}'


@pytest.fixture
def previews(monkeypatch):
    monkeypatch.setenv("FEEDWEIR_ALLOW_NETWORKS", "127.0.0.0/8")
    monkeypatch.setenv("FEEDWEIR_HOST_RPS", "1000")
    with Previews() as opened:
        yield opened


def test_each_file_and_address_gets_a_line_and_no_store_is_made(weir, site, tmp_path):
    (saved := tmp_path / "saved.html").write_text(STORY)
    url = site.serve("/a", STORY)
    first, missing, last = weir.json("extract", saved, tmp_path / "none.html", url, status=1)
    assert (first["file"], first["title"], first["text"]) == (str(saved), "The weir opens", "It opened on Monday.")
    assert "cannot read it" in missing["error"]
    assert last["canonical_link"] == url
    assert [visit.path for visit in site.visits] == ["/robots.txt", "/a"]
    assert not any(weir.store.iterdir())


def test_robots_txt_and_http_errors_stop_a_preview(previews, site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /private")
    with pytest.raises(FetchError) as refusal:
        previews.of(site.serve("/private", STORY), Scraper())
    assert (refusal.value.cause, site.visits_to("/private")) == (Cause.ROBOTS, [])
    with pytest.raises(PublisherError, match="404"):
        previews.of(site.serve("/gone", Page(STORY, 404)), Scraper())


@pytest.mark.parametrize("scraper", [JSON, '{"spider": {"article_patterns": "/news/"}}'])
def test_a_listing_shows_its_links(previews, site, scraper):
    preview = previews.of(site.serve("/", FRONT), parse_scraper(read_scraper(scraper)))
    assert (preview.links, preview.next_pages) == ((f"{site.origin}/news/1",), (f"{site.origin}/page/2",))


def test_a_list_selector_that_finds_nothing_is_named(previews, site):
    preview = previews.of(site.serve("/", STORY), parse_scraper(read_scraper(JSON)))
    assert preview.unmatched == ("list.article_selector (h2 a)",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", [TOML, JSON], ids=["toml", "json"])
def test_a_scraper_file_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    (file := tmp_path / "site.txt").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert json.loads(read_scraper(str(file))) == {"list": {"article_selector": "h2 a", "pagination_selector": ".next"}}


def test_add_takes_a_scraper_file_and_refuses_a_bad_one(weir, site, tmp_path):
    (file := tmp_path / "site.toml").write_text(TOML.replace("h2 a", "h2["))
    assert "list.article_selector" in weir("add", site.origin, "--no-check", "--scraper", file, status=2).stderr
    file.write_text(TOML)
    [feed] = weir.json("add", site.origin, "--no-check", "--scraper", file)
    assert parse_scraper(feed["settings"]["scraper"]).mode == "list"


@pytest.mark.parametrize(
    ("scraper", "named"),
    [
        ({"list": {"article_selector": "h2["}}, "list.article_selector"),
        ({"sections": {"selector": "h2["}}, "sections.selector"),
        ({"follow": False, "list": {"follow": True}}, "follow is given twice"),
        ({"follow": False, "mode": "direct"}, "only for the list mode"),
        ({"spider": {}}, "spider.article_patterns"),
        ({"spider": {"article_patterns": ["(?=x)"]}}, "spider.article_patterns"),
        ({"article": {"title": "h1::text"}}, "article.title"),
        ({"article": {"remove": [".ad", "//div"]}}, "article.remove"),
        ({"article": {"body": "p"}}, "unknown field `body`"),
    ],
)
def test_an_unusable_scraper_is_refused_by_name(scraper, named):
    with pytest.raises(InvalidInput, match=named):
        validate_settings({"scraper": scraper}, Scope.FEED)


def test_an_automatic_list_prints_a_scraper_that_finds_the_same(weir, tmp_path):
    rows = "".join(f"<li><a href='{n}'>The weir opens, part {n}</a> {n} May 2024</li>" for n in (3, 2, 1))
    (saved := tmp_path / "saved.html").write_text(f"<ul class='news'>{rows}</ul><a href='?page=2'>Older</a>")
    base = "https://example.org/news/"
    [found] = weir.json("extract", saved, "--scraper", "auto", "--base", base)
    assert (found["links"], found["next_pages"]) == ([f"{base}{n}" for n in (3, 2, 1)], [f"{base}?page=2"])
    assert (found["items"][0]["title"], found["items"][0]["published"][:10]) == ("The weir opens, part 3", "2024-05-03")
    (file := tmp_path / "pinned.toml").write_text(found["scraper"])
    assert weir.json("extract", saved, "--scraper", file, "--base", base) == [found | {"scraper": None}]
    assert found["scraper"].strip() in weir("extract", saved, "--scraper", "auto", "--base", base).stdout


def test_a_page_with_no_list_says_so(previews, site):
    preview = previews.of(site.serve("/", STORY), parse_scraper("auto"))
    assert (preview.links, preview.scraper, preview.unmatched) == ((), None, ("list.article_selector (automatic)",))


@pytest.mark.parametrize("text", ['{"follow": false}', '{"list": {"follow": false}}'])
def test_follow_may_stand_at_the_top_or_in_list(text):
    assert (parse_scraper(text).mode, parse_scraper(text).list.follow) == ("list", False)


def test_an_api_is_previewed_with_credentials_and_names_what_found_nothing(weir, site):
    url = site.serve("/api", '{"posts": [{"name": "The weir opens"}]}')
    scraper = '{"json": {"items": "posts", "title": "name", "link": "url"}}'
    [found] = weir.json("extract", url, "--scraper", scraper, "--bearer", "s3cret")
    assert ([item["title"] for item in found["items"]], found["unmatched"]) == (["The weir opens"], ["json.link (url)"])
    [visit] = site.visits
    assert "Bearer s3cret" in dict(visit.headers).values()


def test_sections_are_previewed(weir, tmp_path):
    (saved := tmp_path / "saved.html").write_text("<h2>1.1.0</h2><p>Adds a gate.</p><h2>1.0.0</h2><p>Opens.</p>")
    [found] = weir.json("extract", saved, "--scraper", "sections")
    assert [item["text"] for item in found["items"]] == ["Adds a gate.", "Opens."]


def test_a_watched_page_needs_text_but_no_title(previews, site):
    assert previews.of(site.serve("/a", "<html><p>Open</p>"), Scraper()).invalid is None
    assert "no text" in previews.of(site.serve("/b", "<html><title>App</title><div></div>"), Scraper()).invalid


def test_with_no_scraper_a_page_is_judged_as_an_article(previews, site):
    assert "title" in previews.of(site.serve("/a", "<html><p>Open</p>"), None).invalid


def test_a_changelog_with_no_release_says_so(previews, site):
    preview = previews.of(site.serve("/", "# Changes\n## Unreleased\nSoon"), parse_scraper('{"mode": "sections"}'))
    assert "found no section" in preview.warnings[0]


def test_a_changelog_with_no_release_is_added_with_a_warning(weir, site):
    url = site.serve("/", "# Changes\n## Unreleased\nSoon")
    assert "found no section" in weir("add", url, "--scraper", "sections").stderr
