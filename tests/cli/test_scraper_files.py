import json

import pytest

from feedweir.cli.scraper_files import read_scraper


def read(tmp_path, text):
    (file := tmp_path / "site.json").write_text(text)
    return json.loads(read_scraper(str(file)))


def test_comments_trailing_commas_and_a_markdown_fence_are_passed_over(tmp_path):
    text = '```json\n{ // C:\\sites\n"spider": {"article_patterns": ["//x/\\\\d",], /* "max_depth": 1 */},}\n```\n'
    assert read(tmp_path, text) == {"spider": {"article_patterns": ["//x/\\d"]}}


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ('"article_patterns": "/\\d+"', "backslash twice"),
        ('"max_depth": 1, "max_depth": 2', "'max_depth' is given twice"),
        ('"max_depth": NaN', "'max_depth' is nan"),
        ('\n"max_depth" 1', "line 2, column 13"),
    ],
)
def test_json_that_would_be_misread_is_refused_with_its_cause(tmp_path, members, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, f'{{"spider": {{{members}}}}}')


@pytest.mark.parametrize(("value", "is_advised"), [('"/\\d+"', True), ("'/\\d+", False)])
def test_doubling_backslashes_is_advised_only_if_that_would_mend_the_toml(tmp_path, value, is_advised):
    (file := tmp_path / "site.toml").write_text(f"[spider]\narticle_patterns = [{value}]")
    with pytest.raises(ValueError, match="not valid TOML") as refusal:
        read_scraper(str(file))
    assert ("backslash twice" in str(refusal.value)) is is_advised
