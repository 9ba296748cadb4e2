"""Reads a page's content as lines that each make sense alone, such as "Pro | $12" for a row or a card. Pure."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from lxml.html import HtmlElement

from feedweir.model.values import replace
from feedweir.sources.website.watching import noise

_HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_BOXES = frozenset(("div", "li", "section", "article", "a", "label"))
_BLOCK_NAMES = """
    address article aside blockquote br button caption center dd details div dl dt fieldset figcaption figure footer
    form header hr li main ol option p pre section summary table tbody td tfoot th thead tr ul
"""
_BLOCKS = _HEADINGS | frozenset(_BLOCK_NAMES.split())
_STRUCK = ("s", "del", "strike")
_MAX_LINE, _MAX_LABEL, _MAX_CARD_LINES, _MAX_JOINED = 300, 60, 30, 4
_SENTENCE_END = re.compile(r"(?<=[.!?]) |(?<=[。！？])")
_PIECE = re.compile(rf".{{1,{_MAX_LINE}}}(?: |$)|.{{{_MAX_LINE}}}")
_VALUE = re.compile(
    r"(?i)(?:from )?[$€£¥₹v]? ?\d\S*(?: \S+){0,3}|free|yes|no|up|down|ok|open|closed|online|offline|operational"
    r"|all systems operational"
    r"|degraded(?: performance)?|(?:partial |major )?outage|(?:un)?available|(?:in|out of) stock|sold out|[✓✔✗✘×]"
)
_WORDS = re.compile(r"\d+(?:[.,:]\d+)*|[^\W\d_]+|(?<!\w)-(?=\d)|[^\w\s.,:;!?|/()\[\]'\"‘’“”«»·•…–—-]")


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    label: str = ""  # The name of its card, if the card takes several lines.
    section: str = ""  # The heading above it.
    is_heading: bool = False
    is_record: bool = False  # It is a row or part of a card, and so is complete.
    is_offer: bool = False  # Its card or its table has a price.
    names_columns: bool = False  # It is a table's header row.

    def __str__(self) -> str:
        return f"{self.label} | {self.text}" if self.label else self.text


def words_of(text: str) -> tuple[str, ...]:
    """Return what a text says, without the spacing, case and punctuation that a redesign may change."""
    return tuple(_WORDS.findall(text.casefold()))


def read_lines(root: HtmlElement) -> list[Line]:
    """Return the element's lines, with their noise blanked. Those that are only noise are left out."""
    lines, section = [], ""
    for line in _with_values_joined(_lines_in(root)):
        for piece in _pieces(line.text):
            text = noise.blanked(piece, is_offer=line.is_offer)
            if words_of(text):
                lines.append(replace(line, text=text, label=noise.blanked(line.label), section=section))
                section = text[:_MAX_LABEL] if line.is_heading else section
    return lines


def _lines_in(block: HtmlElement) -> list[Line]:
    lines: list[Line] = []
    run: list[str] = []
    for part in (*_parts(block), []):
        if isinstance(part, str):
            run.append(part)
            continue
        joined, run = "".join(run), []
        texts = [" ".join(text.split()) for text in (joined.splitlines() if block.tag == "pre" else [joined])]
        lines += [Line(text, is_heading=block.tag in _HEADINGS) for text in texts if text]
        lines += part
    if block.tag == "tr":
        return _as_header(_row(lines)) if _is_header(block) else _row(lines)
    if block.tag == "table" and any(noise.PRICE.search(line.text) for line in lines):
        return [replace(line, is_offer=True) for line in lines]
    return lines


def _parts(element: HtmlElement) -> Iterator[str | list[Line]]:
    """Yield the element's running text, and the lines of each block within it."""
    yield element.text or ""
    siblings = Counter(child.tag for child in element)
    for child in element:
        if child.tag in _BLOCKS:
            lines = _lines_in(child)
            if child.tag in ("td", "th") and not lines:
                lines = [Line("")]
            elif child.tag == "dd" and lines:
                lines[0] = replace(lines[0], label=lines[0].label or _term_of(child))
            yield _card(lines) if child.tag in _BOXES and siblings[child.tag] > 1 else lines
        elif child.tag in _STRUCK and child.text_content().strip():
            yield f" ~~{child.text_content().strip()}~~ "
        elif not len(child) and not child.text:
            yield _icon_text(child)
        else:
            yield from _parts(child)
        yield child.tail or _gap_after(child)


def _term_of(definition: HtmlElement) -> str:
    term = definition.getprevious()
    return " ".join(term.text_content().split())[:_MAX_LABEL] if term is not None and term.tag == "dt" else ""


def _icon_text(element: HtmlElement) -> str:
    """Return an icon's name if it is a value, such as a tick in a cell. A photograph's description is left out."""
    name = element.get("alt") or element.get("aria-label") or element.get("title") or ""
    parent = element.getparent()
    is_in_cell = parent is not None and parent.tag == "td"
    return f" {name} " if is_in_cell or _VALUE.fullmatch(name) else ""


def _gap_after(element: HtmlElement) -> str:
    """Return a space between spans that a style sheet sets apart. The parts of a price stay together."""
    following = element.getnext()
    if following is None or not (element.text or "")[-1:].isalpha():
        return ""
    return " " if (following.text or "")[:1].strip() and element.tag in ("span", "a") else ""


def _row(cells: list[Line]) -> list[Line]:
    filled = [cell for cell in cells if cell.text]
    if len(filled) > _MAX_CARD_LINES or any(cell.is_record or len(cell.text) > _MAX_LINE for cell in cells):
        return filled  # The table only lays the page out.
    return [Line(" | ".join(cell.text for cell in cells).strip(" |"), is_record=True)] if filled else []


def _is_header(row: HtmlElement) -> bool:
    parent, cells = row.getparent(), [cell.tag for cell in row.iterchildren("td", "th") if cell.text_content().strip()]
    is_first = next(row.itersiblings("tr", preceding=True), None) is None
    return (parent is not None and parent.tag == "thead") or (is_first and len(cells) > 1 and "td" not in cells)


def _as_header(lines: list[Line]) -> list[Line]:
    """Mark a row as naming the columns, unless it has a price, and so says more than that."""
    return [replace(line, names_columns=line.is_record and not noise.PRICE.search(line.text)) for line in lines]


def _card(lines: list[Line]) -> list[Line]:
    """Put a small card on one line, and name a larger one on each of its lines. Any other box stays as it is."""
    if not 2 <= len(lines) <= _MAX_CARD_LINES or len(lines[0].text) > _MAX_LABEL:
        return lines
    if any(line.is_record or line.label for line in lines) or sum(line.is_heading for line in lines) > 2:
        return lines
    lines = _without_clocks(lines)
    is_offer = any(noise.PRICE.search(line.text) for line in lines)
    is_brief = all(len(line.text) <= _MAX_LABEL for line in lines)
    has_value = is_offer or any(_VALUE.fullmatch(line.text) for line in lines)
    if len(lines) < 2 or not (has_value or (is_brief and len(lines) == 2)):
        return lines
    if is_brief and len(lines) <= _MAX_JOINED:
        return [Line(" | ".join(line.text for line in lines), is_record=True, is_offer=is_offer)]
    name = next((line for line in lines if line.is_heading and not _VALUE.fullmatch(line.text)), lines[0])
    label = name.text[:_MAX_LABEL]
    return [Line(line.text, "" if line is name else label, is_record=True, is_offer=is_offer) for line in lines]


def _without_clocks(lines: list[Line]) -> list[Line]:
    befores = ["", *(line.text for line in lines)]
    return [
        line
        for line, before in zip(lines, befores, strict=False)
        if line.label or not noise.is_clock(line.text, before)
    ]


def _with_values_joined(lines: list[Line]) -> list[Line]:
    """Put a bare value, such as "$12" or "Operational", on the short line before it, which says what it is of."""
    joined: list[Line] = []
    for line in _without_clocks(lines):
        last = joined[-1] if joined else None
        if line.label and last and last.text == line.label and not line.is_record:  # A term and its definition.
            joined[-1] = replace(line, text=str(line), label="", is_record=True)
        elif last and _is_name(last) and not line.is_record and _is_value(line):
            joined[-1] = replace(last, text=f"{last.text} | {line.text}", is_record=True)
        else:
            joined.append(line)
    return joined


def _is_name(line: Line) -> bool:
    return not line.is_record and len(line.text) <= _MAX_LABEL and not _VALUE.fullmatch(line.text)


def _is_value(line: Line) -> bool:
    return not line.is_heading and bool(_VALUE.fullmatch(line.text)) and noise.blanked(line.text) == line.text


def _pieces(text: str) -> list[str]:
    """Cut a long paragraph into sentences, so that a diff shows the words that changed."""
    if len(text) <= _MAX_LINE:
        return [text]
    return [piece.strip() for sentence in _SENTENCE_END.split(text) for piece in _PIECE.findall(sentence)]
