import re

import pytest

from feedweir.errors import InvalidInput
from feedweir.parsing.charsets import page_as_utf8
from feedweir.settings import Settings
from tests.parsing.samples import only, read, rss, titles


@pytest.mark.parametrize(
    ("title", "actual", "header", "declared"),
    [
        ("Привет, мир", "cp1251", None, "windows-1251"),
        ("Привет, мир", "cp1251", "windows-1251", "utf-8"),
        ("Привет, мир", "cp1251", "utf-8", "windows-1251"),
        ("Привет, мир", "koi8-r", "koi8-r", "windows-1251"),
        ("Привет, мир", "cp1251", "ISO-8859-1", "windows-1251"),
        ("Привет, мир", "utf-8", "ISO-8859-1", "windows-1251"),
        ("Привет, мир", "utf-8", None, "utf-16"),
        ("Привет, мир", "utf-16", "utf-8", "utf-8"),
        ("“Café” – 5 €", "cp1252", "ISO-8859-1", "ISO-8859-1"),
        ("“Café” – 5 €", "cp1252", "utf-8", "utf-8"),
        ("“Café” – 5 €", "cp1252", "nonsense", "unicode_escape"),
        ("a+ADw-b", "ascii", "utf-7", "utf-7"),
        ("朱镕基", "gbk", None, "gb2312"),
        ("①日本語", "cp932", '"Shift_JIS"', None),
        ("日本語", "iso2022_jp", None, "ISO-2022-JP"),
    ],
)
def test_header_declaration_and_bytes_are_reconciled(title, actual, header, declared):
    declaration = f'<?xml version="1.0" encoding="{declared}"?>' if declared else ""
    body = (declaration + rss(f"<title>{title}</title>")).encode(actual)
    assert only(body, content_type=header and f"text/xml; charset={header}").title == title


def test_a_stray_byte_does_not_spoil_the_utf8_around_it():
    body = rss("<title>Grüße, süße Öde – schön – X</title>").encode().replace(b"X", b"\xe9t\xe2\x80")
    assert only(body, content_type="text/xml; charset=iso-8859-1").title == "Grüße, süße Öde – schön – ét\ufffd"


UNLABELLED = [
    ("Плотина открыта после ремонта", "cp1251"),
    ("Плотина открыта после ремонта", "koi8-r"),
    ("Přehrada se po opravě znovu otevřela", "cp1250"),
    ("Zażółć gęślą jaźń, śluza została otwarta", "iso8859-2"),
    ("Baraj onarımdan sonra yeniden açıldı, çalışmalar sürdü", "cp1254"),
    ("Le barrage a rouvert après l’été", "cp1252"),
    ("It’s the keeper’s day off", "cp1252"),
    ("水門は修理のあと再び開きました", "cp932"),
    ("大坝维修以后今天重新开放了", "gbk"),
]


@pytest.mark.parametrize(("title", "actual"), UNLABELLED)
def test_an_unlabelled_encoding_is_guessed_and_named(title, actual):
    document = read(rss(f"<description>{'ASCII ' * 50_000}</description><title>{title}</title>").encode(actual))
    assert titles(document) == [title]
    [warning] = document.warnings
    assert title.encode(actual).decode(re.search(r"so (\S+) was guessed", warning)[1]) == title


@pytest.mark.parametrize("meta", ["", '<meta charset="windows-1251">'])
def test_a_page_whose_header_is_no_use_is_read_by_its_meta_or_a_guess(meta):
    page = f"<html>{meta}<p>Плотина открыта после ремонта</p>"
    assert page_as_utf8(page.encode("cp1251"), "text/html; charset=utf-8").decode() == page


@pytest.mark.parametrize("actual", ["koi8-r", "utf-8"])
def test_the_setting_outranks_labels_but_not_valid_utf8(actual):
    body = rss("<title>Мир</title>").encode(actual)
    document = read(body, content_type="text/xml; charset=windows-1251", encoding="koi8-r")
    assert (titles(document), document.warnings) == (["Мир"], ())


def test_the_setting_takes_only_names_that_browsers_know():
    assert Settings().given({"encoding": "CP1251"}).encoding == "windows-1251"
    with pytest.raises(InvalidInput, match="such as windows-1251"):
        Settings().given({"encoding": "rot13"})
