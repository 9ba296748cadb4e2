from tests.support.api import Api


def test_a_list_is_synced(world):
    api = Api(world.client)
    api("POST", "/opml", b"a.example\nb.example", sync="true")
    rows = api("POST", "/opml", b"a.example", sync="true").json["items"]
    assert [(row["url"], row["status"]) for row in rows] == [
        ("https://a.example/", "exists"),
        ("https://b.example/", "paused"),
    ]


def test_a_guessed_encoding_is_named_and_can_be_stated(embedded):
    api, body = Api(embedded.client), "url,title\na.example,Новости дня".encode("cp1251")
    [guessed] = api("POST", "/opml", body, dry_run="true").json["items"]
    assert guessed["warnings"][0].startswith("read as Windows-1251")
    [stated] = api("POST", "/opml", body, encoding="cp1251").json["items"]
    assert (stated["title"], stated["warnings"]) == ("Новости дня", [])
