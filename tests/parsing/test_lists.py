import json
import sys

import pytest

from feedweir.errors import InvalidInput
from feedweir.parsing.lists.reader import parse_list
from feedweir.parsing.lists.rows import EmptyList, list_warnings

A, B = "https://a.example/feed", "https://b.example/rss"


def read(text, name="", encoding="utf-8"):
    return [row.error or (row.url, row.title, row.tags) for row in parse_list(text.encode(encoding), name)]


def opml(outlines, head=""):
    return f"{head}<opml><body>{outlines}</body></opml>"


def test_nested_folders_and_categories_become_tags():
    text = opml(
        f'<outline text="News"><outline title="Empty"/><outline title="A/V">'
        f'<OUTLINE TEXT="A" XMLURL="{A}" category="/Tech/Web,daily"></OUTLINE></outline></outline>'
        f"<!-- <outline xmlUrl='https://old.example/'/> --><outline type=rss url='{B}'/>"
    )
    assert read(text) == [(A, "A", ("News", "A/V", "Tech", "Web", "daily")), (B, None, ())]


def test_a_type_that_names_a_format_is_no_setting():
    text = f"url,type\n{A},RSS\n{A},podcast\n{B},sitemap\n"
    assert [row.settings for row in parse_list(text.encode(), "feeds.csv")] == [{}, {}, {"type": "sitemap"}]


def test_unescaped_ampersands_quotes_and_markup_are_read_as_meant():
    text = opml(f'<outline text="Q&A "live"" description="<a href="x">b</a>" xmlUrl="{A}?a=1&copy=2&amp;b=&#51;"/>')
    assert read(text) == [(f"{A}?a=1&copy=2&b=3", 'Q&A "live"', ())]


def test_declared_entities_are_not_expanded():
    text = opml(f'<outline text="&big;" xmlUrl="{A}"/>', '<!DOCTYPE opml [<!ENTITY big "expanded">]>')
    assert read(text) == [(A, "&big;", ())]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "windows-1251", "koi8-r"])
def test_opml_is_read_in_its_encoding(encoding):
    text = opml(f'<outline text="Новости" xmlUrl="{A}"/>', f'<?xml version="1.0" encoding="{encoding}"?>')
    assert read(text, encoding=encoding) == [(A, "Новости", ())]


def test_opml_that_is_cut_off_says_so_and_gives_no_half_address():
    rows = read(f'<opml><body><outline xmlUrl="{A}"/><outline xmlUrl="{B[:-1]}')
    assert rows == [(A, None, ()), "the file is cut off here, so feeds may be missing"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        f'url,title,tags\n{A},Café,"x, y"\n{B},,\n',
        f"My feeds;;\r\n;;\r\nName;Feed URL;Folder\r\nCafé;{A};x, y\r\n;{B};\r\n;;\r\n",
        f'sep=:\nURL:TITLE:TAGS\n"{A}":Café:x|y\n"{B}"',
        f"URL\tFeed_URL\tTitle\tTags\rhttps://a.example\t{A}\tCafé\tx;y\rhttps://b.example\t{B}",
        f'{A},Café,"x,y"\n{B},,',
        f"Café;{A};x,y\n;{B};",
        f"```csv\nurl,title,tags\n{A},Café,x|y\n{B}\n```\n",
        json.dumps([{"url": A, "title": "Café", "tags": ["x", "y"]}, B]),
        json.dumps({"url": "https://me.example", "feeds": [{"feedUrl": A, "name": "Café", "tags": "x,y"}, B]}),
        f'{{"url": "{A}", "title": "Café", "tags": ["x", "y"], "categories": ["theirs"]}}\n{{"url": "{B}"}}\n',
    ],
)
def test_tables_and_json_give_the_same_rows_however_they_were_saved(text, encoding):
    assert read(text, encoding=encoding) == [(A, "Café", ("x", "y")), (B, None, ())]


def test_a_plain_list_keeps_commas_in_addresses_and_drops_remarks():
    text = f"# RSS\n{A}?in=1,2\n\n  feed://b.example/rss  # daily, mostly\nc.example\nHeading\n"
    *rows, heading = read(text)
    assert [url for url, _, _ in rows] == [f"{A}?in=1,2", "feed://b.example/rss", "c.example"]
    assert heading == "'Heading' is not an address"


def test_the_files_name_settles_a_comma_that_could_be_either():
    assert read(f"{A},1x", "feeds.txt") == [(f"{A},1x", None, ())]
    assert read(f"{A},1x", "feeds.csv") == [(A, "1x", ())]


def test_one_bad_line_spoils_no_other():
    good, bad, last = read(f'{{"url": "{A}"}}\n{{"url": oops}}\n{{"url": "{B}"}}')
    assert (good[0], last[0]) == (A, B)
    assert "not valid JSON at line 2" in bad
    assert "3 cells for 2 columns" in read(f"url,title\n{A},Eggs, ham")[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "empty"),
        ("url,title\n", "no addresses"),
        (opml('<outline text="Folder"/>'), "no addresses"),
        (f"{A},Blog", "cannot tell whether ','"),
        (f"{A},{B}", "names the columns"),
        (f"url,URL\n{A},{B}", "same name"),
        (f'url,title\n{A},"Open\n{B},B', "line 2 has a quote"),
        (f'["{A}",', "not valid JSON at line 1"),
        (f'{{"ours": ["{A}"], "theirs": ["{B}"]}}', "'ours', 'theirs'"),
        ("<rss><channel/></rss>", "a feed, not a list"),
        ("<html></html>", "not OPML"),
        ("PK\x03\x04", "save it as CSV"),
    ],
)
def test_an_ambiguous_or_empty_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(text)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Новости", "cp1251"),
        ("Новости дня", "koi8-r"),
        ("České noviny", "cp1250"),
        ("Günlük haberler ışığında", "cp1254"),
        ("新闻", "gbk"),
        ("新聞", "big5"),
        ("뉴스", "cp949"),
        ("Głos", "cp1250"),
    ],
)
@pytest.mark.parametrize("plain_rows", [0, 10_000])
def test_an_unlabelled_encoding_is_guessed_and_named(title, encoding, plain_rows):
    text = "url,title\r\n" + f"{B},Plain title\r\n" * plain_rows + f"{A},{title}\r\n"
    rows = parse_list(text.encode(encoding))
    assert rows[-1].title == title
    assert list_warnings(rows)[0].startswith(f"read as {rows[0].guessed_encoding}; ")


@pytest.mark.parametrize("saved_as", ["koi8-r", "utf-8-sig", "utf-16"])
def test_a_stated_encoding_is_used_unless_the_file_is_marked(saved_as):
    [row] = parse_list(f"url,title\n{A},Мир".encode(saved_as), encoding="koi8-r")
    assert (row.title, row.guessed_encoding) == ("Мир", None)


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("日本のニュース", "shift_jis"), ("«\xa0Été…\xa0» à Þýðing, informação, 5 m³", "cp1252"), ("Мир", "utf-16-le")],
)
def test_an_encoding_that_can_be_told_is_read(title, encoding):
    assert read(f'url,title\n{A},"{title}"\n', encoding=encoding) == [(A, title, ())]


@pytest.mark.parametrize(("encoding", "why"), [("nope", "no encoding is called"), ("ascii", "it is not in ascii")])
def test_a_wrong_encoding_is_named(encoding, why):
    with pytest.raises(InvalidInput, match=why):
        parse_list(f"{A},é".encode(), encoding=encoding)


def test_newsboat_lines_give_tags_and_titles_and_its_searches_are_left_out():
    text = (
        '"query:Unread, all:unread = \\"yes\\"" mine\n'
        f'{A} "world news" "a, b" tech "~The \\"A\\" blog" ! # daily\n'
        f'# a remark\n{B}?in=1,2 "C#"\n"exec:~/bin/feed.sh --all"\nfilter:~/fix.sh:{B}\nc.example\n'
    )
    assert read(text) == [
        (A, 'The "A" blog', ("world news", "a, b", "tech")),
        (f"{B}?in=1,2", None, ("C#",)),
        ("c.example", None, ()),
    ]
    assert "line 1 (query:), line 5 (exec:), line 6 (filter:)" in list_warnings(parse_list(text.encode()))[0]


@pytest.mark.parametrize("bullet", ["- ", "* ", "  + ", "•\t", "1. ", "12) ", "1.\t", "- [x] "])
@pytest.mark.parametrize("form", ["{t}: {u}", "{u} - {t}", "[{t}]({u})", "**{t}** <{u}>"])
def test_bulleted_lines_give_addresses_and_titles(bullet, form):
    text = f"# Feeds\nThose that I read, daily:\n\n{bullet}{form.format(t='Eggs, ham', u=A)}\n{bullet}{B}\n"
    assert read(text) == [(A, "Eggs, ham", ()), (B, None, ())]


def test_a_markdown_comment_and_a_full_stop_are_no_part_of_the_list():
    text = f"- One: {A}.\n<!-- - {B} -->\n<!--\n- {B}?old\n-->\n"
    assert read(text) == [(A, "One", ())]


def test_a_bullet_with_no_address_is_an_error_unless_it_heads_others():
    assert read(f"- News\n  - {A}\n  - oops") == [(A, None, ()), "'oops' is not an address"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{A} {B}", "one address a line"),
        (f"- {A} {B}", "one address a line"),
        (f"{A}/my feed.xml", "%20"),
        (f'{A} "news', "never closed"),
    ],
)
def test_a_line_that_could_be_misread_is_an_error(line, cause):
    assert cause in read(f"{line}\n{B}")[0]


def test_a_table_with_spaces_and_quotes_is_not_taken_for_newsboat_lines():
    assert read(f'{A}, "My blog", news\n{B}, Other one') == [(A, "My blog", ("news",)), (B, "Other one", ())]


@pytest.mark.parametrize(
    "value",
    [
        [{"id": f"feed/{A}", "title": "A", "website": B, "categories": [{"id": "user/1/category/t", "label": "Tech"}]}],
        {"subscriptions": [{"id": f"feed/{A}", "title": "A", "categories": [{"label": "Tech"}]}]},
        {"subscriptions": [{"id": "feed/12", "url": A, "title": "A", "categories": [{"label": "Tech"}]}]},
        [{"label": "Tech", "feeds": [{"feedId": f"feed/{A}", "title": "A"}]}, {"label": "Empty", "feeds": []}],
        {"id": "user/1/category/t", "label": "Tech", "feeds": [{"id": f"feed/{A}", "title": "A"}]},
    ],
)
def test_feedlys_json_gives_addresses_and_tags(value):
    assert read(json.dumps(value)) == [(A, "A", ("Tech",))]


@pytest.mark.parametrize(
    "text",
    [
        f'// from C:\\lists\n[\n{{"url": "{A}", "title": "a // b,]",}}, // first\n"{B}",\n]',
        f'/* mine\n*/ {{"feeds": [{{"url": "{A}", "title": "a // b,]"}}, /* "c.example", */ "{B}"],}}',
        f'// mine\n{{"url": "{A}", "title": "a // b,]",}}\n// more\n{{"url": "{B}"}} // last\n',
    ],
)
def test_json_may_have_comments_and_trailing_commas(text):
    assert read(text) == [(A, "a // b,]", ()), (B, None, ())]


def test_an_unknown_escape_in_json_is_refused_and_not_dropped():
    with pytest.raises(InvalidInput, match=r"line 2, .*\\d.*backslash twice"):
        read(f'[\n{{"url": "{A}", "keep": "/\\d/"}}]')


def test_plain_json_in_utf8_needs_neither_slow_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "json5", None)
    monkeypatch.setitem(sys.modules, "chardet", None)
    assert read(f'[{{"url": "{A}", "title": "é"}}]') == [(A, "é", ())]


def test_a_large_file_of_bad_json_is_refused_at_its_first_fault():
    with pytest.raises(InvalidInput, match=r"line 2, .*up to 1 MB"):
        read("[\n// mine\n" + f'"{A}",' * 50_000 + "]")


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("patience", "0,5", "0.5"),
        ("patience", "5E-01", "0.5"),
        ("max_interval", "1,5h", "1.5h"),
        ("max_items", "20,0", "20"),
        ("max_items", "1.000", "1.000"),
        ("max_body_bytes", "1,500", "1,500"),
        ("keep", "1,5", "1,5"),
    ],
)
def test_numbers_are_read_as_spreadsheets_write_them_unless_in_doubt(name, typed, meant):
    assert parse_list(f"url;{name}\n{A};{typed}".encode())[0].settings == {name: meant}


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "text",
    [
        f"title,url\n# Old,{B}\nNew,{A}",
        f"title,url\n  #Old blog,{B}\nNew,{A}",
        f'title,url\n#"Old, gone",{B}\nNew,{A}',
        f"title,url\n#,{B}\nNew,{A}",
        f"# Old,{B}\ntitle,url\nNew,{A}",
        f"url,title,site_url\n#{B},Old,{B}\n{A},New,",
        f'"#{B}",old.example\n"{A}",New',
        f"tenant,title,url\n#acme,Old,{B}\nacme,New,{A}",
        f"#,title,url\n1,New,{A}\n#2,Old,{B}",
        f"#,title,url\n#1,New,{A}\n##2,Old,{B}",
        f"tags,title,url\n# #news,Old,{B}\n,New,{A}",
        f"# Old,{B}\nNew,{A}",
    ],
)
def test_a_row_that_is_commented_out_is_left_out(text, separator):
    assert read(text.replace(",", separator), "feeds.csv") == [(A, "New", ())]


@pytest.mark.parametrize(
    ("text", "title", "tags"),
    [
        (f"#,title,url\n#1,New,{A}", "New", ()),
        (f"#1,{A}", "#1", ()),
        (f"title,url\n#1 in jazz,{A}", "#1 in jazz", ()),
        (f"title,url\n#python,{A}", "#python", ()),
        (f'title,url\n"# of the day",{A}', "# of the day", ()),
        (f"tags,url\n#news;#tech,{A}", None, ("#news", "#tech")),
    ],
)
def test_a_number_a_hashtag_or_a_quoted_cell_comments_nothing_out(text, title, tags):
    assert read(text, "feeds.csv") == [(A, title, tags)]


def test_a_remark_like_a_row_does_not_make_a_table_of_a_plain_list():
    assert read(f"#old, {B}\n{A}?in=1,2\n{B}") == [(f"{A}?in=1,2", None, ()), (B, None, ())]


@pytest.mark.parametrize(
    ("text", "paused"),
    [
        (f"url,paused\n{A},TRUE\n{B},FALSE\n", [True, False]),
        (f"url,paused\n{A},yes\n{B},\n", [True, False]),
        (f"url,Health\n{A},Paused\n{B},Healthy\n", [True, False]),
        (json.dumps([{"url": A, "paused": each} for each in (True, 1, "true", False, 0)]), [True] * 3 + [False] * 2),
    ],
)
def test_a_row_can_say_that_it_is_paused_in_any_format(text, paused):
    assert [row.error or row.paused for row in parse_list(text.encode())] == paused


def test_a_paused_cell_that_is_neither_yes_nor_no_is_an_error():
    assert read(f"url,paused\n{A},soon\n{B},no\n") == ["paused: expected yes or no", (B, None, ())]


def test_a_json_false_is_no_title_tag_or_tenant():
    [row] = parse_list(json.dumps([{"url": A, "title": False, "folder": False, "tenant": False, "tag": 7}]).encode())
    assert (row.title, row.tags, row.tenant_id) == (None, ("7",), None)


@pytest.mark.parametrize(
    "text",
    [
        *("", "# none yet\n", f"# Blog,{A}\n", "url,title\n", f"url,title\n#{A},A\n", "sep=;\n"),
        *("[]", "{}", '{"feeds": []}', '{"data": {"feeds": []}, "next": null}', opml('<outline text="News"/>')),
    ],
)
def test_a_file_with_no_rows_is_an_empty_list(text):
    with pytest.raises(EmptyList):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        *('{"message": "Not Found"}', '{"data": null}', f'{{"feeds": [{{"location": "{A}"}}]}}'),
        *(f'{{"items": [], "blogs": [{{"location": "{A}"}}]}}', "sep=;\nBlog;news\n", "url,title\n,Blog\n"),
        '<opml><body><outline text="News">',
    ],
)
def test_a_file_that_is_not_understood_is_refused_but_not_as_empty(text):
    with pytest.raises(InvalidInput, match="lists no addresses") as refusal:
        read(text)
    assert not isinstance(refusal.value, EmptyList)


@pytest.mark.parametrize(
    ("cell", "tags"),
    [
        ('["News, Politics & Law", "daily"]', ("News, Politics & Law", "daily")),
        ('daily, "News, Politics & Law"', ("daily", "News, Politics & Law")),
        ("“News; Law” | daily", ("News; Law", "daily")),
        ("[]", ()),
        ('12" records, "Best" of 2026; [draft]', ('12" records', '"Best" of 2026', "[draft]")),
    ],
)
def test_a_cell_keeps_a_tag_whole_if_it_is_quoted_or_in_an_array(cell, tags):
    escaped = cell.replace('"', '""')
    assert read(f'url,tags\n{A},"{escaped}"\n') == [(A, None, tags)]
