import base64
import logging
from urllib.parse import quote

import pytest

from feedweir import logs, url_tokens
from feedweir.errors import InvalidInput

TOKEN = "k3Xv9QpL7mZr2TbW8nYc"


@pytest.mark.parametrize(
    ("rest", "shown"),
    [
        (f"feed?token={TOKEN}&v=2", "feed?token=***&v=2"),
        ("feed?api_key=1", "feed?api_key=***"),
        (f"feed?{TOKEN}", "feed?***"),
        (f"feed?{TOKEN}==", "feed?***"),
        (f"feed;u={TOKEN}", "feed;u=***"),
        (f"members/{TOKEN}/feed.xml", "members/***/feed.xml"),
        ("podcast/12345/private/3f2b8c1e-9a4d-4e7b-b6c2-1d5e8f0a7c93.rss", "podcast/12345/private/***.rss"),
        ("premium/kqzt7mwoeaxr/feed", "premium/***/feed"),
        ("members/rss/a81c03377fed.xml", "members/rss/***.xml"),
        ("private/podcast/wuJKaopxReTm", "private/podcast/***"),
        ("private/ab12cd/feed", "private/***/feed"),
        (".rss?feed=9f86d081884c7d659a2feaa0c55ad015&user=ann", ".rss?feed=***&user=ann"),
        ("alerts/feeds/01234567890123456789/rss", "alerts/feeds/***/rss"),
        ("full?url=https%3A%2F%2Fa.example%2Ffeed%3Fkey%3Dabc", "full?url=***"),
        ("f/Zk3x-Q9pL_m2Vt-7Rw", "f/***"),
    ],
)
def test_a_token_is_masked_and_the_rest_stays(rest, shown):
    assert url_tokens.mask_text(f"https://example.org/{rest}") == f"https://example.org/{shown}"
    assert not url_tokens.has_token(f"https://example.org/{shown}")


@pytest.mark.parametrize(
    "text",
    [
        "https://example.org/?feed=rss2&cat=12&paged=2",
        "https://example.org/2026/03/01/top-10-web3-stories-for-b2b-in-4k/feed/",
        "https://example.org/feeds/1234567890123456789/posts/default?alt=rss",
        "https://example.org/rss?code=US&session=119&since=2026-03-01T12:00:00Z&keyword=x&xn_auth=no",
        "https://example.org/feeds/3f9a1c7e-weather_2.0.xml",
        "https://example.org/4c1d9e07-feed.json",
        "https://example.org/members/annsmith1985/activity/feed/",
        "https://example.org/members/AnnMarieSmith/feed/",
        "https://example.org/premium/web3-and-b2b-news/rss",
        "https://example.org/Rss20NewsFromTheLowerValleyAndTheCoast.xml",
        "https://example.org/TheArtOfElectronics/private/feed.xml",
        "https://www.youtube.com/feeds/videos.xml?channel_id=UCsBjURrPoezykLs9EqgamOA",
        "https://hub.example/youtube/channel/UCsBjURrPoezykLs9EqgamOA",
        "https://bsky.app/profile/did:plc:z72i7hdynmk6r22z27h6tvur/rss",
        "no route /feeds/3f2b8c1e-9a4d-4e7b-b6c2-1d5e8f0a7c93; is it there?",
        "store /tmp/my.dir/3f2b8c1e9a4d4e7bb6c2/store",
    ],
)
def test_ordinary_addresses_and_our_own_ids_stay_readable(text):
    assert url_tokens.mask_text(text) == text


def test_addresses_are_found_in_a_sentence_with_or_without_a_scheme():
    text = f"no feed 'example.org/{TOKEN}' (https://ann:pw@example.org/f?key={TOKEN}): GET /f?token={TOKEN}."
    assert (
        url_tokens.mask_text(text) == "no feed 'example.org/***' (https://***@example.org/f?key=***): GET /f?token=***."
    )
    problem = InvalidInput(f"https://example.org/{TOKEN} is paused", "feed")
    assert str(problem) == "feed: https://example.org/*** is paused"


def test_a_known_token_is_hidden_in_any_spelling():
    token = f"{TOKEN}+/="
    mask = url_tokens.Mask([f"https://example.org/feed?token={quote(token, safe='')}"])
    escaped = "".join(f"%{ord(character):02X}" for character in token)
    for spelling in (token, token.lower(), quote(quote(token, safe="")), escaped, f"&#107;{token[1:]}"):
        assert mask.hide(f"<{spelling}>") == "<***>"
    for lead in ("", "a", "ab"):
        assert "***" in mask.hide(base64.urlsafe_b64encode(f"{lead}{token}".encode()).decode())
    assert mask.hide(f"Your key is {token[:12]}…") == "Your key is ***…"


def test_a_short_token_is_hidden_only_after_its_name():
    mask = url_tokens.Mask(["https://example.org/feed?key=1"])
    assert mask.hide("Part 1: /a?p=1&key=1, /b?key=12") == "Part 1: /a?p=1&key=***, /b?key=12"


@pytest.mark.parametrize(
    ("rest", "shown"), [("api/v2/feed-events?a=b", "api/v2/feed-events"), ("catch/123456/b7k2xq/", "catch/***/***/")]
)
def test_strict_masking_leaves_only_plain_words(rest, shown):
    assert url_tokens.mask_strictly(f"https://example.org/{rest}") == f"https://example.org/{shown}"


@pytest.mark.slow
@pytest.mark.parametrize("piece", ["a", "a.", "a-", "?a", "://", "a1", "/a", "x://a@", "http://a/?u=", "%25"])
def test_a_long_run_of_repeats_is_no_trouble(piece):
    text = "https://example.org/" + piece * (200_000 // len(piece))
    assert url_tokens.Mask([f"https://example.org/{TOKEN}"]).message(text).startswith("https://example.org/")


def test_another_programs_handler_gets_our_records_masked_and_its_own_whole(caplog):
    logs.mask_records()
    url = f"https://example.org/{TOKEN}"
    logging.getLogger("feedweir.anywhere").error("%s failed", url, exc_info=OSError(url))
    assert "https://example.org/*** failed" in caplog.text
    assert TOKEN not in caplog.text
    logging.getLogger("theirs").error("%s", url)
    assert TOKEN in caplog.text
    assert logs.json_line({"url": url, "n": 1}) == '{"url":"https://example.org/***","n":1}'


@pytest.mark.parametrize("character", "!$&'()*+,;=@")
def test_a_login_is_masked_whatever_character_its_password_has(character):
    text = f"could not reach 'https://ann:before{character}after@example.org/feed'"
    assert url_tokens.mask_text(text) == "could not reach 'https://***@example.org/feed'"


def test_an_e_mail_address_after_a_quoted_address_is_no_login():
    code = "contacts = ['https://example.org','ann@example.org']"
    assert url_tokens.without_logins(code) == code
