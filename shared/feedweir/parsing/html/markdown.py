"""Converting sanitised HTML to Markdown: CommonMark, with GitHub's tables and strikethrough.

markdownify does the converting. It trusts its input, so the methods here replace those that would let a publisher's
text become syntax, or that take quadratic time. Import this only when Markdown is asked for.
"""

import html
import re
import unicodedata
from typing import Any
from urllib.parse import quote

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString
from markdownify import ATX, MarkdownConverter, chomp  # type: ignore[attr-defined]  # its stubs are partial

from feedweir.model.entries import Entry
from feedweir.parsing.html import pictures, players
from feedweir.parsing.html.notation import notation_to_text
from feedweir.parsing.html.tags import SANITISED_TAG

_MAX_DEPTH = 40  # markdownify recurses, and copies the text at each level.
_MAX_SPAN = 20
_BLOCKS = ("p", "div", "pre", "blockquote", "ul", "ol", "li", "table", "hr", "h1", "h2", "h3", "h4", "h5", "h6")
_KEPT = (*_BLOCKS, "a", "b", "i", "del", "code", "q", "br", "img", "video", "source", "tr", "td", "caption")
_DIVISIONS = "article aside center dd details dl dt figcaption figure footer header nav section summary"
# Each element is converted under the name given here. The others leave only their text.
_CONVERTED_AS = (
    {name: name for name in _KEPT}
    | dict.fromkeys(_DIVISIONS.split(), "div")
    | dict.fromkeys(("kbd", "samp", "tt"), "code")
    | {"strong": "b", "em": "i", "s": "del", "strike": "del", "audio": "video", "th": "td"}
)
_VOID = ("br", "hr", "img", "source")
# This matches the characters of a publisher's text that Markdown would read as syntax.
_SYNTAX = re.compile(
    # These count anywhere. A "!" would make a link a picture.
    r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w{0,32}(?:;|$))|!$"
    r"|(?<!\S)#(?=#{0,6} ?$)"  # This would end a heading.
)
# This ends where a backslash keeps a line from becoming a heading, a quotation, a list or a rule.
_LINE_START = re.compile(r"^( ?)(?:(?=[#>+=:-])|(\d{1,9})(?=[.)](?: |$)))")
_END_OF_NUMBER = re.compile(r"[.)](?: |$)")
_BACKTICKS = re.compile("`+")
_UNSAFE_IN_ADDRESS = re.compile(r"[\x00-\x20()<>\\|`\"]|\s")
_ENTITY = re.compile(r"&(?=#?\w{1,32};)")
# Two code spans side by side would run their backticks together. Sanitised HTML never has this character.
_EDGE_OF_CODE = "\0"
# WordPress names a picture's smaller copies like "weir-300x200.jpg".
_SIZE_IN_ADDRESS = re.compile(r"-\d{2,4}x\d{2,4}(?=\.\w+$)")
# These two match a character at either end of emphasised text that can be moved outside the marks.
_FIRST_PUNCTUATION = re.compile(r"\\.|(?!!\[)[^\[`*~\0]")
_LAST_PUNCTUATION = re.compile(r"(?<!\\)(?:\\\\)*(\\.|[^\\`*~\0])$")


def entry_to_markdown(entry: Entry) -> str | None:
    """Convert an entry's body. If a page's article replaced the feed's HTML, append the media that it lacks."""
    markdown = html_to_markdown(entry.content) or html_to_markdown(entry.summary)
    if entry.full_text != "done" or not entry.content:
        return markdown
    shown = set(map(_picture_name, pictures.pictures_in(entry.content)))
    missing = []
    for address in entry.images:
        if _picture_name(address) not in shown:
            shown.add(_picture_name(address))
            missing.append(f'<p><img src="{html.escape(address)}"></p>')
    playing = players.players_in(entry.content)
    missing += [f"<p>{players.link_to(address, None)}</p>" for address in entry.embeds if address not in playing]
    return "\n\n".join(filter(None, (markdown, html_to_markdown("".join(missing))))) or None


def _picture_name(address: str) -> str:
    """Return the part of an address that all the sizes of one picture share."""
    path = address.partition("?")[0]
    return _SIZE_IN_ADDRESS.sub("", path) if path.endswith((".jpg", ".jpeg", ".png", ".webp")) else address


def html_to_markdown(sanitised: str | None) -> str | None:
    if not sanitised:
        return None
    markup = notation_to_text(sanitised) if "<" in sanitised else re.sub(r"\n\s*", _plain_break, sanitised)
    soup = BeautifulSoup(f"<div>{_simplify_tags(markup)}</div>", "html.parser")
    _prepare(soup)
    text = _Converter(heading_style=ATX, wrap=True, wrap_width=None).convert_soup(soup)
    return text.replace(_EDGE_OF_CODE * 2, " ").replace(_EDGE_OF_CODE, "").strip() or None


def _plain_break(space: re.Match[str]) -> str:
    return "<br><br>" if space[0].count("\n") > 1 else "<br>"


def _simplify_tags(markup: str) -> str:
    """Rename each tag to the one that it is converted as, and drop those that are unknown or nested too deep."""
    depth = 0

    def simplify(tag: re.Match[str]) -> str:
        nonlocal depth
        name = _CONVERTED_AS.get(tag[2])
        if not name:
            return ""
        if name in _VOID:
            return f"<{name}{tag[3]}/>"
        level = depth if tag[1] else depth + 1
        depth += -1 if tag[1] else 1
        return f"<{tag[1]}{name}{tag[3]}>" if level <= _MAX_DEPTH else " "

    return SANITISED_TAG.sub(simplify, markup.replace("\r", "\n"))


def _prepare(soup: BeautifulSoup) -> None:
    """Rename what Markdown cannot nest, and number the items of lists."""
    for table in soup.find_all("table"):
        if table.find(["pre", "table"]):  # It is there for the layout.
            for row in table.find_all(["tr", "caption"], recursive=False):
                for part in (row, *row.find_all("td", recursive=False)):
                    part.name = "div"
            table.name = "div"
        else:
            _fill_spanned_rows(soup, table)
    for line in soup.find_all(["div", "p"]):
        if line.find_parent("pre"):  # As a block, it would lose its indentation.
            line.name = "line_of_code"
    for element in soup.find_all(["b", "i", "del", "a", "video"]):
        if element.find(_BLOCKS):
            element.name = f"{element.name}_around_blocks"
    for numbered in soup.find_all("ol"):
        _number_items(numbered)


def _number_items(numbered: Tag) -> None:
    """Give each item its bullet. Markdown only counts up, so a jump starts a new list by swapping "." and ")"."""
    start = str(numbered.get("start", ""))
    expected, end = int(start) if start.isdecimal() and len(start) < 9 else 1, "."
    for place, item in enumerate(numbered.find_all("li", recursive=False)):
        number = int(str(item.get("value") or expected))
        if place and number != expected:
            end = ")" if end == "." else "."
        if not place and number != 1:
            numbered["start"] = str(number)
        item["bullet"] = f"{number}{end} " if number >= 0 else f"- {number}. "
        expected = number + 1


def _fill_spanned_rows(soup: BeautifulSoup, table: Tag) -> None:
    """Add empty cells under a cell that spans rows, which Markdown lacks, to keep the others in their columns."""
    covered_until: dict[int, int] = {}  # For each column, it has the first row that is free again.
    for number, row in enumerate(table.find_all("tr")):
        column = 0
        for cell in row.find_all("td", recursive=False):
            while covered_until.get(column, 0) > number:
                cell.insert_before(soup.new_tag("td"))
                column += 1
            columns, rows = _span(cell, "colspan"), _span(cell, "rowspan")
            if rows > 1 and column < _MAX_SPAN:
                covered_until |= dict.fromkeys(range(column, column + columns), number + rows)
            column += columns


def _span(cell: Tag, name: str) -> int:
    span = str(cell.get(name, ""))
    return max(min(int(span), _MAX_SPAN), 1) if span.isdecimal() and len(span) < 5 else 1


def _escape(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", text)


def _link_text(text: Any) -> str:
    return _escape(" ".join(str(text or "").split()))


def _link_target(address: Any) -> str:
    return _ENTITY.sub("&amp;", _UNSAFE_IN_ADDRESS.sub(lambda unsafe: quote(unsafe[0]), str(address)))


def _fence(code: str, shortest: int) -> str:
    """Return a run of backticks that is longer than any in the code."""
    return "`" * max(shortest, max(map(len, _BACKTICKS.findall(code)), default=0) + 1)


def _wrap(text: str, mark: str) -> str:
    before, after, words = chomp(text)
    return f"{before}{mark}{words}{mark}{after}" if words else text


def _emphasise(element: Tag, text: str, mark: str) -> str:
    """Wrap the text in a mark. Punctuation beside a letter goes outside, or the mark fails (CommonMark §6.2)."""
    before, after, words = chomp(text)
    if words and not before and _is_punctuation(words[0]) and _touches_letter(element, "previous_sibling", -1):
        if first := _FIRST_PUNCTUATION.match(words):
            before, words = first[0], words[first.end() :]
        elif words[0] != mark[0]:
            return text
    if words and not after and _is_punctuation(words[-1]) and _touches_letter(element, "next_sibling", 0):
        last = _LAST_PUNCTUATION.search(words, max(len(words) - 40, 0))
        if last and not (last[1] == ")" and element.find(["a", "img", "video"])):
            words, after = words[: last.start(1)], last[1]
        elif words[-1] != mark[0]:
            return text
    return before + _wrap(words, mark) + after if text.strip() else text


def _is_punctuation(character: str) -> bool:
    return character == _EDGE_OF_CODE or unicodedata.category(character)[0] in "PS"


def _touches_letter(element: Tag, side: str, edge: int) -> bool:
    """Whether the text on that side of the element has a letter next to it. `edge` is that letter's index."""
    while getattr(element, side) is None and element.parent and element.parent.name in ("b", "i", "del"):
        element = element.parent
    neighbour = getattr(element, side)
    if not isinstance(neighbour, NavigableString) or not neighbour:
        return False
    character = str(neighbour)[edge]
    return not character.isspace() and not _is_punctuation(character)


class _Converter(MarkdownConverter):
    """markdownify's converter. `parent_tags` has "_noformat" inside code, and "_inline" in a heading or a cell."""

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return _LINE_START.sub(r"\g<0>\\", _escape(text))

    def process_text(self, el: NavigableString, parent_tags: set[str]) -> str:
        text: str = super().process_text(el, parent_tags)  # type: ignore[misc]
        if "_noformat" in parent_tags:
            return text
        if _END_OF_NUMBER.match(text) and (el.find_previous(string=True) or "")[-1:].isdecimal():
            text = f"\\{text}"
        return _wrap(text, "~~") if "del_around_blocks" in parent_tags else text

    def convert_del(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        # Four tildes at the start of a line would open a block of code.
        return text if parent_tags & {"_noformat", "del", "del_around_blocks"} else _emphasise(el, text, "~~")

    def convert_b(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text if parent_tags & {"_noformat", "b"} else _emphasise(el, text, "**")

    def convert_i(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text if parent_tags & {"_noformat", "i"} else _emphasise(el, text, "*")

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        before, after, words = chomp(text)
        if "_noformat" in parent_tags or not words or not el.get("href"):
            return text
        return f"{before}[{' '.join(words.split())}]({_link_target(el['href'])}){after}"

    def convert_a_around_blocks(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "pre" in parent_tags:
            return text
        return f"{text} {self.convert_a(el, _link_text(el.get('href')), parent_tags)} "

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_noformat" in parent_tags or not el.get("src"):
            return ""
        size = {side: str(el.get(side, "")) for side in ("width", "height")}
        if pictures.is_pixel(size) or pictures.is_spacer(str(el["src"])):
            return ""
        title = _link_text(el.get("title")).replace('"', '\\"')
        return f"![{_link_text(el.get('alt'))}]({_link_target(el['src'])}" + (f' "{title}")' if title else ")")

    def convert_video(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        address = next(filter(None, (each.get("src") for each in (el, *el.find_all("source")))), None)
        if not address or "_noformat" in parent_tags:
            return text
        return f" [{_link_text(address)}]({_link_target(address)}) "

    convert_video_around_blocks = convert_video

    def convert_br(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return "\n" if "pre" in parent_tags else " " if "_inline" in parent_tags else "  \n"

    def convert_code(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        code = " ".join(text.split())
        if "_noformat" in parent_tags or not code:
            return text
        if "td" in parent_tags:
            code = code.replace("|", "\\|")
        before, after, _ = chomp(text)
        fence, pad = _fence(code, 1), " " if "`" in code else ""
        return f"{before}{_EDGE_OF_CODE}{fence}{pad}{code}{pad}{fence}{_EDGE_OF_CODE}{after}"

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if parent_tags & {"_noformat", "_inline"}:
            return self.convert_code(el, text, parent_tags)
        code = text.replace("\xa0", " ").rstrip().lstrip("\n")
        inner = el.find("code", class_=True)
        language = inner.get_attribute_list("class")[0].removeprefix("language-") if inner else ""
        fence = _fence(code, 3)
        return f"\n\n{fence}{language}\n{code}\n{fence}\n\n" if code else ""

    def convert_line_of_code(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text.removesuffix("\n") + "\n"

    def convert_div(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "pre" in parent_tags:
            return self.convert_line_of_code(el, text, parent_tags)
        return str(super().convert_div(el, text, parent_tags))  # type: ignore[misc]

    convert_p = convert_caption = convert_div

    def convert_ul(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        before = "\n" if "li" in parent_tags else "\n\n"
        return before + text.lstrip("\n") + "\n" if el.get("start") is None else f"\n\n{text}\n"

    convert_ol = convert_ul

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if parent_tags & {"_noformat", "_inline"} or not text.strip():
            return self.convert_div(el, text, parent_tags)
        bullet = str(el.get("bullet", "- "))
        first, *others = text.strip().split("\n")
        item = "\n".join([bullet + first, *(line and " " * len(bullet) + line for line in others)])
        # Without a blank line, an item can run into the text beside it, and a fence in it would not count.
        is_plain = el.parent is not None and el.parent.name in ("ul", "ol") and "```" not in item
        return f"\n{item}\n" if is_plain else f"\n\n{item}\n\n"

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {' '.join(text.split())}" + " |" * _span(el, "colspan")

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n|{text}\n" if text.strip() else ""

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Make the first row the heading, as Markdown must have one, and widen it so that no cell is lost."""
        if parent_tags & {"_noformat", "_inline"}:
            return f" {text} "
        lines = text.split("\n")
        rows = [line for line in lines if line.startswith("| ")]
        caption = "\n".join(line for line in lines if not line.startswith("| ")).strip()
        if not rows:
            return f"\n\n{caption}\n\n"
        widths = [row.count(" |") for row in rows]
        heading = rows[0] + " |" * (max(widths) - widths[0])
        table = "\n".join([heading, "|" + " --- |" * max(widths), *rows[1:]])
        return f"\n\n{caption}\n\n{table}\n\n" if caption else f"\n\n{table}\n\n"
