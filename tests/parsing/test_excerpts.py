"""An excerpt is the start of the whole body's text, though only the opening is converted."""

from random import Random

from feedweir.parsing.excerpts import excerpt_of
from feedweir.parsing.html.sanitiser import sanitise
from feedweir.parsing.html.text import html_to_text
from feedweir.parsing.plain_text import clip

PIECES = [
    *["word ", "Fish &amp; chips ", "&nbsp;&nbsp;", "1 &lt; 2", "é ", "<p>", "</p>", "<br>", "<b>x</b>"] * 4,
    '<a href="https://example.org/a/long/address">link</a>',
    '<img src="https://example.org/a.png" alt="a picture">',
    "<ol reversed><li>one<li>two<li>three</ol>",
    "<table><tr><td>a<td><td>b</tr><tr><td>c<td>d<td>e</tr></table>",
    "<del>struck out for a good while</del>",
    "x<sup>2</sup>",
    "<pre>  indented\n    code</pre>",
]


def test_an_excerpt_is_the_start_of_the_whole_text():
    chance = Random(1)
    for _ in range(500):
        body, length = sanitise("".join(chance.choices(PIECES, k=40)), None), chance.randint(2, 40)
        assert excerpt_of(body, length) == clip(" ".join(html_to_text(body).split()), length), body


def test_a_body_without_text_has_no_excerpt():
    assert excerpt_of(None, 10) is None
    assert excerpt_of("<p></p>" * 100, 10) is None
