import pytest

from feedweir.model.documents import Item
from feedweir.parsing.html.sanitiser import sanitise_item, sanitise_items
from feedweir.parsing.html.text import html_to_text
from feedweir.parsing.plain_text import clip


def clean(markup):
    return sanitise_item(Item(content=markup, base="https://a.example/posts/1")).content


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<p onclick="x()" style="color:red">a</p><script>x()</script>', "<p>a</p>"),
        ('<img src="../i.png?a=1&amp;b=2">', '<img src="https://a.example/i.png?a=1&amp;b=2">'),
        ('<q cite="/q">a</q>', '<q cite="https://a.example/q">a</q>'),
        ('<code>&lt;a href="x"&gt;</code>', '<code>&lt;a href="x"&gt;</code>'),
        ('<noscript><img src="https://a.example/i"></noscript>', '<img src="https://a.example/i">'),
        ("<scr<noscript>ipt>x()</script>a", "a"),
        ("<p>a\ud800</p>", "<p>a?</p>"),
        ("<script>x()</script>", None),
    ],
)
def test_html_is_made_safe_and_absolute(markup, expected):
    assert clean(markup) == expected


@pytest.mark.slow
@pytest.mark.parametrize("opening", ["<div>", "<b x=1><p>", "<ul><li>", "<table><tr><td>", "<div></b>"])
def test_absurd_nesting_is_flattened_and_its_text_kept(opening):
    assert html_to_text(clean(opening * 30_000 + "end")) == "end"


def test_a_tag_with_endless_attributes_is_left_out():
    assert clean(f"<p {' '.join(f'a{n}' for n in range(100_000))}>end") == "end"


def test_a_long_sloppy_table_keeps_its_rows():
    assert clean("<table>" + "<tr><td>a<td>b" * 1000).count("<tr>") == 1000


def test_text_has_a_line_for_each_block():
    markup = (
        '<h1>A\n <a title="1>2">b</a></h1><p>c&nbsp;&amp;lt; d<br>e</p><table><tr><td>f</td><td>g</td></tr></table>'
    )
    assert html_to_text(clean(markup)) == "A b\nc &lt; d\ne\nf g"


def test_clipping_ends_at_a_word():
    assert clip("one two three four five", 21) == "one two three four…"


def test_a_batch_gives_the_same_articles_as_its_items_one_by_one():
    picture = '<img src="a.png" onerror="x()">'
    items = [
        Item(title="Both", summary=picture, content=picture, base="https://a.example/"),
        Item(title="Neither"),
        Item(summary="Plain", content=picture, base="https://b.example/"),
    ]
    articles = sanitise_items(items)
    assert articles == [sanitise_item(item) for item in items]
    assert [each.images for each in articles] == [("https://a.example/a.png",), (), ("https://b.example/a.png",)]
