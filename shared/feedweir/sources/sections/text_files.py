"""Turning a changelog in Markdown or plain text into HTML."""

import html
import re
from collections import Counter
from itertools import pairwise

from feedweir.errors import Cause, ParseError
from feedweir.parsing.html.text import text_to_html
from feedweir.sources.sections.titles import read_title

_MAX_LENGTH = 2_000_000
_MAX_HEADING = 120
_PAGE_START = re.compile(r"(?is)\s*+(?:<\?[^>]*+>\s*+|<!--.*?-->\s*+)*+<(?:!doctype|html|head|body|meta|title)\b")
_BLOCK_TAG = re.compile(r"(?i)</(?:h[1-6]|p|div|summary|html|body)>")
_MARKDOWN_HEADING = re.compile(r"(?m)^#{1,6} +\S")
_UNDERLINE = re.compile(r"""([-=~^*+#"'`])\1{2,}""")
_CONTROLS = dict.fromkeys(set(range(32)) - {9, 10, 13})


def is_text(text: str) -> bool:
    """Whether a payload is a text file and not HTML. Labels are often wrong, and Markdown may have tags in it."""
    return not _PAGE_START.match(text) and bool(_MARKDOWN_HEADING.search(text) or not _BLOCK_TAG.search(text))


def to_html(text: str) -> str:
    if len(text) > _MAX_LENGTH:
        raise ParseError(Cause.TOO_LARGE, f"the text has over {_MAX_LENGTH:,} characters")
    lines = text.translate(_CONTROLS).splitlines()
    underlined = _underlined(lines)
    ranks = underlined if len(underlined) > 1 else _releases(lines) or underlined  # One may be only the file's title.
    # A comment in a plain file looks like a Markdown heading, so the commoner kind of heading decides.
    if len(_MARKDOWN_HEADING.findall(text)) * 2 > len(ranks):
        return _from_markdown("\n".join(lines))
    return _from_plain_text(lines, ranks)


def _from_markdown(text: str) -> str:
    """Render it with the anchors that GitHub would give its headings."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = markdown.parse(text)
    used: Counter[str] = Counter()
    for token, inline in pairwise(tokens):
        if token.type == "heading_open":
            words = "".join(each.content for each in inline.children or () if each.type in ("text", "code_inline"))
            slug = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
            token.attrSet("id", f"{slug}-{used[slug]}" if used[slug] else slug)
            used[slug] += 1
    return str(markdown.renderer.render(tokens, markdown.options, {}))


def _from_plain_text(lines: list[str], ranks: dict[int, int]) -> str:
    parts = []
    starts = sorted(ranks)
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        parts.append(f"<h{ranks[start]}>{html.escape(lines[start])}</h{ranks[start]}>")
        body = "\n".join(line.rstrip() for line in lines[start + 1 : end] if not _UNDERLINE.fullmatch(line.rstrip()))
        parts += [f"<p>{text_to_html(block.strip(chr(10)))}</p>" for block in body.split("\n\n") if block.strip()]
    return "".join(parts)


def _underlined(lines: list[str]) -> dict[int, int]:
    """Map the numbers of underlined lines to their ranks, which go by the order in which each underline first comes."""
    styles: dict[str, int] = {}
    ranks = {}
    for number, line in enumerate(lines[:-1]):
        underline = _UNDERLINE.fullmatch(lines[number + 1].rstrip())
        is_title = 0 < len(line.strip()) <= _MAX_HEADING and not _UNDERLINE.fullmatch(line.rstrip())
        if underline and is_title and underline[1] != "`" and not line.startswith(("- ", "* ", "  ")):
            ranks[number] = styles.setdefault(underline[1], min(len(styles) + 1, 6))
    return ranks


def _releases(lines: list[str]) -> dict[int, int]:
    """Map the numbers of unindented lines that name a release, or begin with a date, to one rank."""
    ranks = {}
    for number, line in enumerate(lines):
        if len(line) <= _MAX_HEADING and (line[:1].isalnum() or line.startswith("[")) and "://" not in line:
            title = read_title(line)
            is_apart = number == 0 or not lines[number - 1][:1].isalnum()
            is_release = title.version and not line.rstrip().endswith(".")
            if is_apart and (is_release or title.is_unreleased or (title.date and line.startswith(title.date))):
                ranks[number] = 2
    return ranks
