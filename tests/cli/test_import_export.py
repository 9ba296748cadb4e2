from tests.support.command import Command
from tests.support.feeds import rss


def test_a_bad_row_or_file_stops_no_other_and_fails_the_command(weir, tmp_path):
    (listed := tmp_path / "feeds.csv").write_text("url;title\nfeed://a.example/rss;A\nnonsense;B\n")
    (empty := tmp_path / "empty.opml").touch()
    unread, added, refused = weir.json("import", empty, listed, "--tag", "new", status=1)
    assert unread["error"].endswith("empty.opml: it is empty")
    assert [added[key] for key in ("url", "title", "tags", "error")] == ["http://a.example/rss", "A", ["new"], None]
    assert "feeds.csv, line 3" in refused["error"]
    assert "1 there already, 1 failed." in weir("import", listed, status=1).stderr


def test_every_form_of_export_imports_into_another_store(weir, tmp_path):
    weir("add", "a.example", "--no-check", "--tag", "é, b", "--tenant", "ours", "--max-items", "5")
    weir("add", "b.example", "--no-check")
    chosen = ["--tenant", "ours"]
    texts = [
        weir("export", "opml", *chosen).stdout,
        weir("export", "opml", *chosen, "--json", "--output", tmp_path / "out.opml").stdout,
        weir("feeds", *chosen, "--json").stdout,
    ]
    assert (tmp_path / "out.opml").read_text() == texts[0]
    assert texts[1].startswith("{")
    for number, text in enumerate(texts):
        (file := tmp_path / f"{number}.list").write_text(text)
        other = Command(tmp_path / str(number))
        other("import", file)
        [feed] = other.json("feeds")
        assert (feed["tags"], feed["tenant_id"], feed["settings"]) == (["é, b"], "ours", {"max_items": "5"})


def test_run_reads_the_same_lists(weir, site, tmp_path):
    (listed := tmp_path / "feeds.csv").write_text(f"Folder,URL\nnews,{site.serve('/feed', rss(1))}\n")
    assert [event["detail"]["tags"] for event in weir.json("run", "--once", listed)] == [["news"]]


def test_filters_survive_export_and_import_and_entries_go_to_a_folder(weir, site, tmp_path):
    rules = '"Post, 1"\ntitle:/\\d/'
    weir("add", url := site.serve("/feed", rss(1)), "--no-check", "--keep", rules)
    weir("export", "opml", "--output", tmp_path / "feeds.opml")
    weir("remove", url, "--yes")
    weir("run", "--once", tmp_path / "feeds.opml")
    assert weir.json("show", url)[0]["settings"] == {"keep": rules}
    assert weir.json("export", "ndjson", tmp_path / "out")[0]["entries"] == 1
    assert weir.json("prune", "--yes") == [{"entries": 0, "payloads": 0, "finished": True}]


def test_unknown_columns_and_a_guessed_encoding_are_named_once_a_file(weir, tmp_path):
    (listed := tmp_path / "a.csv").write_text(
        "url,Notes,max_intervall\na.example,Süddeutsche Zeitung,1h\nb.example,,\n", "cp1252"
    )
    said = weir("import", listed).stderr
    assert said.count("column(s) 'Notes', 'max_intervall' (did you mean max_interval?).") == 1
    assert said.count("read as Windows-1252") == 1
    listed.write_text("url,title,max_interval\nc.example,Новости,2h\n", "cp1251")
    result = weir("import", listed, "--encoding", "cp1251")
    assert "Новости" in result.stdout
    assert "a.csv" not in result.stderr


def test_a_sync_pauses_nothing_while_a_file_is_empty_or_missing(weir, tmp_path):
    (first := tmp_path / "a.txt").write_text("a.example")
    (second := tmp_path / "b.csv").write_text("url,tenant\nb.example,Acme\nc.example,acme")
    result = weir("import", first, second, "--sync")
    assert "Acme" in result.stdout
    assert "'acme' and 'Acme' differ only in case" in result.stderr
    second.write_text("")
    assert "No feed is paused" in weir("import", first, second, "--sync", status=1).stderr
    weir("import", first, tmp_path / "none.csv", "--sync", status=1)
    second.write_text("url,tenant\nb.example,Acme")
    rows = weir.json("import", first, second, "--sync")
    assert [(row["status"], row["tenant_id"]) for row in rows] == [
        ("exists", None),
        ("exists", "Acme"),
        ("paused", "acme"),
    ]
