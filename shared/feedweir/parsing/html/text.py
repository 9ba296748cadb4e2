"""Converting sanitised HTML to plain text, and plain text to HTML."""

import html
import re
from itertools import repeat
from operator import itemgetter
from string import ascii_lowercase

from feedweir.parsing.html.notation import formulas_to_text, ruby_to_text, scripts_to_text
from feedweir.parsing.html.ordered_lists import list_numbers_to_text
from feedweir.parsing.html.pictures import GLYPH_CLASS, glyphs_to_text
from feedweir.parsing.html.tags import ANY_TAG

_BLOCKS = """
    p div br hr li dd dt tr h1 h2 h3 h4 h5 h6 blockquote pre figure figcaption table caption ul ol dl
    article aside center details footer header nav section summary
"""
# A tag's replacement is looked up by its first three bytes, which tell apart all the tags that are left by then.
_TAG_REPLACEMENTS = {b"/td": b" ", b"/th": b" "} | {
    start.encode()[:3]: b"\n"
    for name in _BLOCKS.split()
    for start in (name, f"/{name}", *(f"{name} {letter}" for letter in ascii_lowercase))
}
_start_of = itemgetter(slice(3))
# The sanitiser escapes "<" and ">" wherever they are not a tag's own, so they cut it into text and tags in turn.
_FOR_SPLITTING = bytes.maketrans(b"\n\t\r\f>", b"    <")
_SPACES = re.compile(rb"   *")
_AMPERSAND = ord("&")
# One search for these tells which steps of `html_to_text` a body needs.
_SPECIAL_ELEMENTS = re.compile(r"<(pre|math|ruby|su(?=[pb])|del|s(?=[ >]|trike)|ol|table|br(?=>&nbsp;))")
# This matches the no-break spaces with which `lines_to_html` indents a line.
_INDENTATION = re.compile(rb"(?:^|(?<=<br>))(?:&nbsp;)++(?=[^\s<])")
_XML_MARGIN = 6  # Lines this many columns in are only indented as the feed's XML is.
_STRIKE = re.compile(r"<(/?)(?:del|s|strike)(?: [^>]*+)?>")
_BLOCK_TAG = re.compile(rf"(</?(?:{'|'.join(_BLOCKS.split())}|td|th)(?: [^>]*+)?>)")
_LINE_END_IN_CODE = re.compile(rb"<br[^>]*+>(?:</(?:div|p|li)>)?|</(?:div|p|li|tr)>\n?")
_TAG_IN_CODE = re.compile(rb"<[^>]*+>")
# The white space of preformatted text is hidden from the tidying as bytes that UTF-8 never has.
_HIDE_SPACE = bytes.maketrans(b" \t\n", b"\xfd\xfe\xff")
_HIDDEN_SPACE = b" ".translate(_HIDE_SPACE)
_SHOW_SPACE = bytes.maketrans(b"\xfd\xfe\xff", b" \t\n")

_MAX_SPAN = 20  # It also limits the columns in which a span of rows counts.
_MAX_CELL_LENGTH = 500  # A cell with more characters is there for the layout.
_INNERMOST_TABLE = re.compile(r"<table\b[^>]*+>(?:[^<]++|<(?!/?table\b))*+</table>")
# Only a table with such a cell may need bars between its cells.
_EMPTY_OR_SPANNING_CELL = re.compile(
    r"<t[dh](?:[^>]*? (?:row|col)span=|\b[^>]*+>(?:\s|&nbsp;|<(?!/?t[dhr]\b)[^>]*+>)*+</t[dh]>)"
)
# A table that holds one of these lays out a page, and is no table of data.
_LAYOUT_CONTENT = re.compile(r"<(?:pre|li|h[1-6]|blockquote)\b")
_ROW = re.compile(r"<tr\b[^>]*+>((?:[^<]++|<(?!/?tr\b))*+)</tr>")
_CELL = re.compile(r"<t[dh]\b([^>]*+)>((?:[^<]++|<(?!/?t[dh]\b))*+)</t[dh]>")
_SPAN = re.compile(r' (row|col)span="([0-9]{1,4})"')
_BREAK_IN_CELL = re.compile(r"</?(?:p|div|br|hr|d[dt]|fig\w++|center|summary)\b[^>]*+>|&nbsp;")


def html_to_text(sanitised: str | None) -> str | None:
    """Return the text, with a line for each block. Preformatted text and text without tags keep their own lines."""
    if not sanitised:
        return None
    if "<" not in sanitised:
        return _tidy(sanitised.encode(errors="replace").replace(b"\t", b" ")).decode() or None
    present = _SPECIAL_ELEMENTS.findall(sanitised)
    if GLYPH_CLASS in sanitised:
        sanitised = glyphs_to_text(sanitised)
    if "ol" in present:
        sanitised = list_numbers_to_text(sanitised)
    if "math" in present:
        sanitised = formulas_to_text(sanitised)
    if "ruby" in present:
        sanitised = ruby_to_text(sanitised)
    if "su" in present:
        sanitised = scripts_to_text(sanitised)
    if "s" in present or "del" in present:
        sanitised = _mark_strikethrough(sanitised)
    if "table" in present and _EMPTY_OR_SPANNING_CELL.search(sanitised):
        sanitised = _INNERMOST_TABLE.sub(lambda table: _add_bars(table[0]), sanitised)
    markup = sanitised.encode(errors="replace")
    if "br" in present:
        markup = _INDENTATION.sub(lambda spaces: spaces[0].replace(b"&nbsp;", _HIDDEN_SPACE), markup)
    if "pre" not in present and "br" not in present:
        return _tidy(_replace_tags(markup)).decode() or None
    first, *blocks = markup.split(b"<pre")
    markup = b"<pre".join([first, *map(_protect_code_spaces, blocks)])
    return _tidy(_replace_tags(markup)).translate(_SHOW_SPACE).decode() or None


def _replace_tags(markup: bytes) -> bytes:
    parts = markup.translate(_FOR_SPLITTING).split(b"<")  # Bytes are searched faster than text.
    parts[1::2] = map(_TAG_REPLACEMENTS.get, map(_start_of, parts[1::2]), repeat(b""))
    return b"".join(parts)


def _tidy(text: bytes) -> bytes:
    """Decode entities, trim each line, drop the blank ones, and collapse runs of spaces."""
    if _AMPERSAND in text:
        # These are all that the sanitiser writes in text.
        text = text.replace(b"&nbsp;", b" ").replace(b"&lt;", b"<").replace(b"&gt;", b">").replace(b"&amp;", b"&")
    return _SPACES.sub(b" ", b"\n".join(filter(None, map(bytes.strip, text.split(b"\n")))))


def _protect_code_spaces(block: bytes) -> bytes:
    """Hide a code block's white space from `_tidy`. `block` is what follows a "<pre", up to the next."""
    inside, end, after = block.partition(b">")[2].partition(b"</pre>")
    code = _TAG_IN_CODE.sub(b"", _LINE_END_IN_CODE.sub(b"\n", inside)).replace(b"&nbsp;", b" ").rstrip()
    first_line = code.rfind(b"\n", 0, len(code) - len(code.lstrip())) + 1
    return b">" + code[first_line:].translate(_HIDE_SPACE) + end + after


def _mark_strikethrough(markup: str) -> str:
    """Put each line of struck-out text between "~~" and "~~", as Markdown does."""
    first, *rest = _STRIKE.split(markup)
    parts, struck, depth = [first], [], 0
    for closes, following in zip(rest[::2], rest[1::2], strict=True):
        depth = max(depth - 1, 0) if closes else depth + 1
        if depth:
            struck.append(following)
        else:
            parts += [*map(_wrap_in_tildes, _BLOCK_TAG.split("".join(struck))), following]
            struck = []
    return "".join(parts + struck)


def _wrap_in_tildes(markup: str) -> str:
    text = ANY_TAG.sub("", markup).replace("&nbsp;", " ")
    words = text.strip()
    return text.replace(words, f"~~{words}~~") if words else markup


def text_to_html(text: str | None) -> str | None:
    """Convert plain text to HTML that keeps its lines and their indentation."""
    return lines_to_html(html.escape(text, quote=False).splitlines()) if text else None


def lines_to_html(lines: list[str]) -> str:
    """Join lines that are already escaped into HTML."""
    is_indented = any(line.startswith((" ", "\t")) for line in lines[1:])
    return "<br>".join(_keep_indentation(lines) if is_indented else lines)


def _keep_indentation(lines: list[str]) -> list[str]:
    """Indent with no-break spaces. The first line has often lost its own indentation, so it sets no margin."""
    depths = [len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4)) for line in lines]
    margin = min((depth for depth, line in zip(depths[1:], lines[1:], strict=True) if line.strip()), default=0)
    if margin < _XML_MARGIN:
        margin = min(margin, depths[0])
    return [
        "\xa0" * (depth - margin) + line.lstrip(" \t") if line.strip() else ""
        for depth, line in zip(depths, lines, strict=True)
    ]


def _add_bars(table: str) -> str:
    """Put bars between the cells of a table that has gaps, since spaces cannot show that a cell is empty."""
    if _LAYOUT_CONTENT.search(table):
        return table
    rows = _cell_texts(table)
    if not any(map(_has_gap, rows)) or any(len(cell) > _MAX_CELL_LENGTH for row in rows for cell in row):
        return table
    if all(sum(map(bool, row)) < 2 for row in rows):  # It only places a text beside a picture or a margin.
        return table
    lines = iter(" | ".join(row) if any(row) else "" for row in rows)
    return _ROW.sub(lambda _: f"<tr>{next(lines)}</tr>", table)


def _has_gap(row: list[str]) -> bool:
    """Whether an empty cell comes before a filled one."""
    return "" in row and any(row[row.index("") :])


def _cell_texts(table: str) -> list[list[str]]:
    """Return the text in each column of each row."""
    rows: list[list[str]] = []
    covered_until: dict[int, int] = {}  # For each column, it has the first row that is free again.
    for number, row in enumerate(_ROW.findall(table)):
        cells: list[str] = []
        for rest, content in _CELL.findall(row):
            while covered_until.get(len(cells), 0) > number:
                cells.append("")
            first = len(cells)
            is_plain = "<" not in content and "&" not in content
            cells.append((content if is_plain else ANY_TAG.sub("", _BREAK_IN_CELL.sub(" ", content))).strip())
            if "span" in rest:
                spans = {side: int(span) for side, span in _SPAN.findall(rest)}
                cells += [""] * (min(spans.get("col", 1), _MAX_SPAN) - 1)
                covered_until |= dict.fromkeys(range(first, min(len(cells), _MAX_SPAN)), number + spans.get("row", 1))
        rows.append(cells)
    return rows
