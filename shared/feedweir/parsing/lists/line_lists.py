"""Reading lists with one feed a line: bare addresses, bulleted or numbered lines, and Newsboat's `urls` file."""

import re
from collections.abc import Iterator, Sequence

from feedweir.model.values import replace
from feedweir.parsing.lists.rows import Listed, is_address, row_from
from feedweir.parsing.plain_text import blank_comments

TRAILING_COMMENT = re.compile(r"(?<!\s)\s++#.*")
# This matches a bullet or a number, and any check box after it. Word's bullets are in the private use area.
_BULLET = re.compile(r"(?:[-*+•◦▪‣●○■·–—\uf0b7\uf0a7]|\(?\d{1,6}[.)])(?:\s+|(?=https?://))(?:\[[ xX]\]\s+)?")
_MARKDOWN_LINK = re.compile(r"""\[([^\[\]]*+)\]\(<?((?:[^\s()<>]|\([^\s()]*+\))++)>?(?:\s+"[^"]*+")?\)""")
_QUOTED = r'"((?:[^"\\]|\\.)*+)"'
# This matches a quoted word, a comment or a bare word, each in its own group.
_WORD = re.compile(rf"{_QUOTED}|(#.*)|(\S+)")
# These two match Newsboat's line: an address and its tags. An unquoted separator would make it a table's row.
_TAGGED = re.compile(rf"""[^\s",;|]++(?: ++(?:{_QUOTED}|#.*+|[^\s",;|]++))++""")
_QUOTED_TAGS = re.compile(rf"""[^\s"]++(?<![,;|])(?: ++{_QUOTED})++""")
# Newsboat's file also lists saved searches and programs to run.
_NOT_A_FEED = re.compile(r'"?(query|exec|filter):(?!//)')
# A tag that looks like this is really a second address, or the part of one after a space.
_REST_OF_AN_ADDRESS = re.compile(r"(?i)://|\.(?:xml|rss|atom|rdf|json|php)$|^[/?&]|[?&]\w+=")
_DASHES = ("-", "–", "—")
_AROUND_A_TITLE = " \t-–—:,;|*"
_AROUND_AN_ADDRESS = '<>`"'
_ONE_A_LINE = "expected one address a line; write a space in an address as %20"


def is_styled(line: str) -> bool:
    """Whether a line is bulleted or Newsboat's, so that a comma or a semicolon in it separates no cells."""
    line = line.strip()
    if _NOT_A_FEED.match(line) or _MARKDOWN_LINK.match(line):
        return True
    if bullet := _BULLET.match(line):
        rest = line[bullet.end() :]
        return "\t" not in rest and bool(_MARKDOWN_LINK.search(rest) or _addresses(rest.split()))
    line = TRAILING_COMMENT.sub("", line)
    return bool(_TAGGED.fullmatch(line) or _QUOTED_TAGS.fullmatch(line)) and is_address(line.split()[0])


def parse_lines(lines: Sequence[tuple[int, str]]) -> list[Listed]:
    """Parse (number, line) pairs. Newsboat's lines that name no feed are left out, and the first row says so."""
    text = blank_comments("\n".join(line for _, line in lines))  # It is how Markdown comments out any number of lines.
    numbered = zip((number for number, _ in lines), text.split("\n"), strict=False)
    lines = [(number, line) for number, line in numbered if line.strip() and not line.lstrip().startswith(("#", "// "))]
    left_out = [(number, kind[1]) for number, line in lines if (kind := _NOT_A_FEED.match(line.strip()))]
    rows = list(_rows([(number, line) for number, line in lines if not _NOT_A_FEED.match(line.strip())]))
    if rows and left_out:
        rows[0] = replace(rows[0], left_out=tuple(f"line {number} ({kind}:)" for number, kind in left_out))
    return rows


def _rows(lines: Sequence[tuple[int, str]]) -> Iterator[Listed]:
    is_bulleted = any(_BULLET.match(line.strip()) and is_styled(line) for _, line in lines)
    for at, (number, line) in enumerate(lines):
        text, where = line.strip(), f"line {number}"
        bullet = _BULLET.match(text)
        if not is_bulleted and not _MARKDOWN_LINK.match(text):
            yield _parse_tagged(text, where)
            continue
        row = _parse_titled(text[bullet.end() :] if bullet else text, where)
        # Prose around the bullets, and a bullet with others under it, are headings. Any other is a mistyped address.
        has_children = at + 1 < len(lines) and _indent(lines[at + 1][1]) > _indent(line)
        is_heading = row.error and "://" not in text and (has_children or not bullet)
        if not is_heading:
            yield row


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _addresses(words: Sequence[str]) -> list[str]:
    """Return the words that are addresses. A title may hold a domain, so a scheme, or else a path, is preferred."""
    found = [word for word in words if is_address(word.strip(_AROUND_AN_ADDRESS))]
    return [word for word in found if "://" in word] or [word for word in found if "/" in word] or found


def _parse_titled(text: str, where: str) -> Listed:
    """Parse an address with a title before or after it, or a Markdown link."""
    links = _MARKDOWN_LINK.findall(text)
    words = TRAILING_COMMENT.sub("", text).split()
    found = [url for _, url in links] or _addresses(words)
    if not found:
        return row_from([("url", text)], where)
    if links:
        title = links[0][0]
    else:
        at = words.index(found[0])
        title = " ".join(words[:at] or words[at + 1 :])
    url = found[0].strip(_AROUND_AN_ADDRESS)
    url = url if links else url.rstrip(",;.")  # This punctuation belongs to the sentence.
    row = row_from([("url", url), ("title", title.strip(_AROUND_A_TITLE))], where)
    return replace(row, error=_ONE_A_LINE) if found[1:] else row


def _parse_tagged(text: str, where: str) -> Listed:
    """Parse an address and Newsboat's words: "~Title", "!" (hidden in its own list) and tags, quoted or not."""
    first, *others = text.split(maxsplit=1)
    url, rest = first.strip(_AROUND_AN_ADDRESS), "".join(others)
    if not is_address(url) or rest.startswith(_DASHES):
        if "://" in text:
            return _parse_titled(text, where)
        return row_from([("url", TRAILING_COMMENT.sub("", text))], where)
    if '"' in re.sub(rf"{_QUOTED}|#.*|(\".*)", lambda found: found[2] or "", rest):
        return replace(row_from([("url", url)], where), error="it has a quote that is never closed")
    found = _WORD.findall(rest)
    words = [bare or re.sub(r"\\(.)", r"\1", quoted) for quoted, comment, bare in found if not comment]
    titles = [word[1:] for word in words if word.startswith("~")]
    tags = [word for word in words if not word.startswith(("~", "!"))]
    row = row_from([("url", url), ("title", titles[0] if titles else None), ("tags", tags)], where)
    if any(_REST_OF_AN_ADDRESS.search(bare) for _, _, bare in found):
        return replace(row, tags=(), error=_ONE_A_LINE)
    return row
