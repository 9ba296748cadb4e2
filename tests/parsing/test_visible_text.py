"""An entry's text and Markdown have the words that a reader of its HTML would see."""

import re
from types import SimpleNamespace

import pytest

from feedweir.parsing.html.markdown import entry_to_markdown, html_to_markdown
from feedweir.parsing.html.sanitiser import sanitise
from feedweir.parsing.html.text import html_to_text, text_to_html
from tests.parsing import test_articles as pages
from tests.parsing.test_bodies import PICTURE, article, text
from tests.parsing.test_markdown import RENDERER, markdown

LATEX = '<img src="https://s0.wp.com/latex.php?latex=a" alt="a &lt; b^2" class="latex">'
SMILEY = '<img src="https://s.w.org/images/core/emoji/14/72x72/1f642.png" alt="🙂" class="wp-smiley">'
FALLBACK = '<img src="/svg/1" class="mwe-math-fallback-image-inline" aria-hidden="true" alt="y">'
BAR = '<mfrac linethickness="{}"><mi>n</mi><mi>k</mi></mfrac>'


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('a <span style="display:none">x</span>b', "a b"),
        ("a<div style='DISPLAY: none'><div>x</div>y</div> b", "a b"),
        ('a <b style="color:red; visibility: hidden">x</b>b', "a b"),
        ("<p hidden>x</p><p>a</p>", "a"),
        ('<span class="a-offscreen">$19.99</span><span aria-hidden="true">$19<sup>99</sup></span>', "$19.99"),
        ('<i aria-hidden="true">4.5</i> <i class="sr-only">4.5 of 5</i>', "4.5 of 5"),
        ('<mjx-math aria-hidden="true">x</mjx-math><mjx-mml><math><mi>x</mi></math></mjx-mml>', "x"),
    ],
)
def test_hidden_text_and_second_copies_are_left_out(markup, expected):
    assert text(markup) == expected


@pytest.mark.parametrize(
    "markup",
    [
        '<div style="display:none"><p>kept</p></div>',
        f"Loading<div hidden>{'kept ' * 30}</div>",
        f"{'word ' * 200}<div hidden>{'kept ' * 100}</div>",
        'Intro <p hidden="until-found">kept</p>',
        'Intro <span id="more" style="display:none">kept</span>',
        'Intro <div class="spoiler-body" hidden>kept</div>',
        'Intro <button>Zeigen</button><div style="display:none">kept</div>',
        'Intro <a href="#n1">1</a><p id="n1" hidden>kept</p>',
        "Intro <p hidden>x<p>kept</p>",
        'Intro <p style="overflow:hidden" class="hidden-xs" title="a hidden b">kept</p>',
        '<span class="sr-only">Price</span> <span aria-hidden="true">kept</span>',
    ],
)
def test_what_a_reader_may_come_to_see_is_kept(markup):
    assert "kept" in text(markup)


@pytest.mark.parametrize(
    "markup",
    [
        '<div style="display:none"><img src="/p.jpg">x</div>',
        '<img data-src="/p.jpg" style="display:none">',
        '<img src="/p.jpg" style="display:none" onload="show(this)">',
    ],
)
def test_a_picture_that_is_hidden_until_loaded_is_kept(markup):
    assert article(f"Look {markup}").images == (PICTURE,)
    assert PICTURE in markdown(f"Look {markup}")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (f"So {LATEX} {SMILEY}", "So a < b^2 🙂"),
        ('<img alt=":)" src="/smilies/a.gif">', ":)"),
        ('<img src="https://latex.codecogs.com/svg.image?x" alt="a>b"/>', "a>b"),
        (f"If {FALLBACK}", "If y"),
        (f'If <span style="display: none;"><math><mi>y</mi></math></span>{FALLBACK}', "If y"),
        ('A <img src="/math-class.jpg" class="text-center" alt="Pupils">', "A"),
        (f"<math><mo>(</mo>{BAR.format('0px')}<mo>)</mo></math>", "(n choose k)"),
        (f"<math><mfenced>{BAR.format('0')}</mfenced></math>", "(n choose k)"),
        (f"<math>{BAR.format('0')}</math>", "(n; k)"),
        (f"<math>{BAR.format('0.5px')}</math>", "n/k"),
        ("<table><tr><th>A<th>B<th>C<tr><td>1<td>&nbsp;<td><p>3</table>", "A | B | C\n1 | | 3"),
        ('<table><tr><td rowspan="2">A<td>1<tr><td>2</table>', "A | 1\n| 2"),
        ('<table><tr><td><img src="/p.jpg"><td>Story</table>', "Story"),
        ("<ol><li><p>a<ul><li value=7>b</ul><li>c<ol type=a><li>d</ol></ol>", "1. a\nb\n2. c\na. d"),
        ("<ol reversed><li>a<li>b</ol>", "2. a\n1. b"),
        ("<ol start=4 type=I><li>a<li value=9>b<li>c</ol>", "IV. a\nIX. b\nX. c"),
        ("<pre><ol><li>a</li><li> b</li></ol></pre>", "a\n b"),
        ('A <video src="/f.mp4">Your browser <a href="/help">cannot</a> play.</video>', "A"),
        ('<audio>No sound. <a href="/f.mp3">Download</a></audio>', "Download"),
        (text_to_html("if a:\n    b\n\n\tc <\nd"), "if a:\n    b\n    c <\nd"),
        (text_to_html("One\n        two\n          three"), "One\ntwo\n  three"),
    ],
)
def test_text_has_what_the_reader_sees(markup, expected):
    assert text(markup) == expected


def test_html_that_was_stored_earlier_gains_and_loses_no_word():
    stored = '<ol start="3"><li>a</li></ol><img src="/smilies/a.gif" alt="b"><video src="/f">c</video>'
    assert html_to_text(stored) == "a\nc"


def test_sanitising_twice_changes_nothing():
    once = sanitise(f"<ol reversed type=a><li>{LATEX}<li>b</ol>", None)
    assert sanitise(once, None) == once


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<video><source data-src="/f.mp4">Unsupported</video>', "[https://a.example/f.mp4](https://a.example/f.mp4)"),
        ('A<a href="/t"><img src="/t" width="1" height="1"></a><img src="/pixel.gif">', "A"),
        (text_to_html("a\n  b"), "a  \n\xa0\xa0b"),
    ],
)
def test_markdown_has_what_the_reader_sees(markup, expected):
    assert markdown(markup) == expected


@pytest.mark.parametrize(
    ("markup", "starts"),
    [("<ol reversed start=4><li>a<li>b<li>c</ol>", "432"), ("<ul><li>a<ol><li value=3>b<li>c<li value=8>d", "38")],
)
def test_rendered_markdown_has_the_publishers_numbers(markup, starts):
    assert re.findall(r'<ol start="(\d)"', RENDERER.render(markdown(markup))) == list(starts)


@pytest.mark.parametrize("inner", ["「重要」", "注意：", "(a)", "a!", "*a*", "<i>“甲”</i>", '<a href="/x">甲</a>'])
@pytest.mark.parametrize("name", ["b", "em", "s"])
def test_emphasis_between_letters_leaves_no_stray_marks(name, inner):
    rendered = RENDERER.render(markdown(f"これは<{name}>{inner}</{name}>です"))
    assert re.sub("<[^>]*>", "", rendered).strip() == re.sub("<[^>]*>", "", f"これは{inner}です")
    assert rendered.count("</") > 1


def test_the_feeds_picture_and_player_follow_the_pages_article():
    content = f'<p>Story</p><img src="{PICTURE}">'
    images = ("https://a.example/p-300x200.jpg", "https://a.example/comic.png")
    entry = SimpleNamespace(content=content, full_text="done", images=images, embeds=("https://v.example/1",))
    added = "\n\n![](https://a.example/comic.png)\n\n[https://v.example/1](https://v.example/1)"
    assert entry_to_markdown(entry) == html_to_markdown(content) + added


def test_extraction_keeps_numbers_and_formulas_and_not_hidden_words():
    steps = '<ol start="5"><li><p>Open the gate.</p></li><li value="9">Wait for <b>it</b>.</li></ol>'
    story = f"{pages.prose('weir')}{steps}<p>It holds if {LATEX} {SMILEY}<b hidden>x</b>, they say.</p>"
    found = pages.read(pages.page(story=story + pages.prose("lock")))
    assert '<ol start="5">' in found.item.content
    assert "\n5. Open the gate.\n9. Wait for it.\nIt holds if a < b^2 🙂, they say.\n" in pages.text(found)


@pytest.mark.parametrize(("letters", "is_kept"), [(20, True), (199, True), (200, False), (900, False)])
@pytest.mark.parametrize("shape", ["{words}{tags}", "{tags}{words}"])
def test_hidden_text_is_kept_only_if_it_outweighs_the_whole_of_what_is_shown(shape, letters, is_kept):
    shown = shape.format(words="a" * letters, tags="<br>" * 100)
    assert ("z" in text(f"<div hidden>{'z' * 200}</div>{shown}")) is is_kept
