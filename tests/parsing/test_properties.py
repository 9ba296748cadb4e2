from pathlib import Path

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from feedweir.errors import ParseError
from feedweir.model.values import replace
from feedweir.parsing.html.sanitiser import sanitise_item
from tests.parsing.samples import read

FEEDS = st.sampled_from(
    [path.read_bytes() for path in sorted((Path(__file__).parent / "feeds").iterdir()) if ".expected" not in path.name]
)
SYNTAX = (
    b"< > & \" ' \\ { } [ ] , : \0 \xff <![CDATA[ ]]> <!-- --> <? <item> </item> <entry> </entry> </rss> <x:y> "
    b"&#0; &#xD800; \\ud800 \\u0000 xmlns= xml:base='//[' 99999999999999999999999"
).split()
EDITS = st.lists(
    st.tuples(st.integers(0, 2500), st.integers(0, 30), st.sampled_from(SYNTAX) | st.binary(max_size=4)),
    min_size=1,
    max_size=6,
)


@settings(max_examples=600)
@given(FEEDS, EDITS)
def test_mutated_bytes_give_a_storable_document_or_a_parse_error(body, edits):
    for place, removed, inserted in edits:
        place %= len(body) + 1
        body = body[:place] + inserted + body[place + removed :]
    try:
        document = read(body)
    except ParseError:
        return
    # Encoding refuses lone surrogates.
    stored = msgspec.json.encode([document, [sanitise_item(item) for item in document.items]])
    assert b"\\u0000" not in stored.replace(b"\\\\", b"")


@given(
    FEEDS,
    st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "cp1252", "gb18030"]),
    st.booleans(),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
)
def test_a_feed_saved_another_way_reads_the_same(body, encoding, marked, line_ending, labelled):
    text = ("\ufeff" if marked and encoding.startswith("utf") else "") + body.decode().replace("\n", line_ending)
    header = f"text/xml; charset={encoding}" if labelled or encoding == "gb18030" else None
    assert placeless(read(text.encode(encoding), header)) == placeless(read(body))


def placeless(document):
    items = [replace(item, offset=None, length=None) for item in document.items]
    return replace(document, items=items, warnings=[each for each in document.warnings if "guessed" not in each])
