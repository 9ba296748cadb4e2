import json

import pytest
from aws_cdk import Aws

from feedweir.errors import InvalidInput
from feedweir.settings import Settings
from feedweir_infra.declared_feeds import read_declared_feeds
from tests.infra.templates import of_root_app

URL = "https://blog.example/feed"


def source(template):
    return template["DispatcherFunction"]["Environment"]["Variables"].get("FEEDWEIR_DECLARED")


def shipped(template):
    return json.loads((template.path.parent / f"asset.{key(template)}").read_text())


def key(template):
    return source(template)["Fn::Sub"].rpartition("/")[2]


def test_thousands_of_feeds_travel_as_an_asset_that_only_chores_may_read(template, tmp_path):
    (file := tmp_path / "feeds.txt").write_text("".join(f"{URL}/{number}\n" for number in range(5000)))
    declared = of_root_app(tmp_path / "out", feeds=str(file))
    assert len(shipped(declared)) == 5000
    assert URL not in declared.path.read_text()
    assert declared.resources.keys() == template.resources.keys()
    assert source(template) is None
    assert [id for id, policy in declared.all("IAM::Policy").items() if key(declared) in str(policy)] == [
        "ChoresRoleDefaultPolicy"
    ]
    assert [actions for arn, actions in declared.allowed("ChoresRole").items() if key(declared) in arn] == [
        {"s3:GetObject"}
    ]


def test_context_takes_addresses(tmp_path):
    declared = of_root_app(tmp_path, feeds=f"{URL}/a, {URL}/b")
    assert [row["url"] for row in shipped(declared)] == [f"{URL}/a", f"{URL}/b"]


def test_only_an_explicit_empty_list_ships_a_list_of_no_feeds(tmp_path):
    assert shipped(of_root_app(tmp_path / "emptied", feeds="[]")) == []
    assert source(of_root_app(tmp_path / "unset", feeds="")) is None


def test_a_feed_listed_twice_has_the_tags_and_settings_of_both():
    (row,) = read_declared_feeds(
        [{"url": URL, "tags": ["a"]}, URL, {"url": URL, "tags": "b", "interval": "2h"}], Settings()
    )
    assert (row.tags, row.settings) == (("a", "b"), {"policy": "fixed", "interval": "2h"})


@pytest.mark.parametrize("text", ["", "[]", "<opml><body/></opml>"])
def test_a_file_may_be_emptied(tmp_path, text):
    (file := tmp_path / "feeds").write_text(text)
    assert read_declared_feeds(file, Settings()) == []


@pytest.mark.parametrize("text", ['{"message": "Not Found"}', '{"feeds": [{"where": "https://blog.example/feed"}]}'])
def test_a_file_that_is_not_understood_is_refused_and_so_pauses_no_feed(tmp_path, text):
    (file := tmp_path / "feeds").write_text(text)
    with pytest.raises(InvalidInput, match="lists no addresses"):
        read_declared_feeds(file, Settings())


@pytest.mark.parametrize(
    ("feeds", "complaint"),
    [
        ([URL, "https://me:hunter2@blog.example/"], "item 2: url: its login"),
        ([{"url": URL, "proxy": "http://me:hunter2@proxy.example"}], "proxy: its password"),
        (["ftp://blog.example/"], "not an http or https address"),
        (["news"], "not an address"),
        ([{"url": URL, "intervall": "1h"}], "intervall: no such setting"),
        ([{"url": URL, "host_rps": 2}], "cannot be set for a single feed"),
        ([{"url": URL, "min_interval": "2d"}], "longer than max_interval"),
        ([{"url": URL, "tags": 5}], "expected a list of strings"),
        ([{"url": URL, "max_items": 1}, {"url": URL, "max_items": 2}], "listed earlier"),
        ([{"tags": ["a"]}], "expected an address"),
        ([f"{URL}/{Aws.REGION}"], "not known until the deploy"),
        ("missing.opml", "cannot read missing.opml"),
        (URL, "put addresses in a list"),
    ],
)
def test_a_bad_row_is_named(feeds, complaint):
    with pytest.raises(InvalidInput, match=complaint) as caught:
        read_declared_feeds(feeds, Settings())
    assert "hunter2" not in str(caught.value)
