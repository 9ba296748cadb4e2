"""Reading lists in CSV, and telling them from lists with one feed a line."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice, takewhile

from feedweir.errors import InvalidInput
from feedweir.model.values import replace
from feedweir.parsing.lists.line_lists import TRAILING_COMMENT, is_styled, parse_lines
from feedweir.parsing.lists.rows import Listed, is_address, may_hold_a_hashtag, names_a_feed, normalise_name, row_from

Line = tuple[int, list[str]]  # A line has its number and its cells.

_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\0"  # A table of one column has this separator.
# Excel takes the separator from a first line such as "sep=;".
_DECLARED = re.compile(r"""(?i)\s*"?sep=(.)"?[,;\t ]*(?=\n)""")
# A whole cell such as "#1", "#1 in jazz", "#python" or "#news #tech" is a value, and not a comment.
_NUMBER_OR_HASHTAGS = re.compile(r"#\d+(?: .*)?|#\w+(?:[ ,;|]+#\w+)*")
_SAMPLE_LINES = 200
_ADD_HEADER = 'add a first line that names the columns, such as "url,title,tags"'


def parse_csv(text: str, name: str) -> list[Listed]:
    """Parse a table, with or without a header. A file that has only one column is read as a list of lines."""
    separators = _SEPARATORS
    if declared := _DECLARED.match(text):
        separators, text = declared[1], "\n" * declared[0].count("\n") + text[declared.end() :]
    headers = [(header, each) for each in separators if (header := _find_header(_lines(text, each)))]
    if headers:
        (after, names), separator = max(headers, key=lambda found: len(found[0][1]))
        separator = separator if len(names) > 1 else _NO_SEPARATOR
    elif declared:
        after, names, separator = 0, [], separators
    else:
        after, names, separator = 0, [], _NO_SEPARATOR if _is_line_list(text) else _guess_separator(text, name)
    if separator == _NO_SEPARATOR:
        numbered = enumerate(text.split("\n"), 1)
        return parse_lines([(at, line) for at, line in numbered if at > after and [line.strip(' \t"')] != names])
    _check_quotes(text, separator)
    lines = _drop_comments([line for line in _lines(text, separator) if line[0] > after], names, text)
    if not lines:
        return []
    if not names:
        first = next((number for number, cells in lines if any(map(is_address, cells))), 0)
        lines = [line for line in lines if line[0] >= first]
        names = _guess_column_names(lines)
    addresses = [normalise_name(each) for each in names if names_a_feed([each])]
    if len(addresses) > len(set(addresses)):
        raise InvalidInput(f"line {after}: two address columns have the same name; rename one")
    return [_row(names, cells, f"line {number}") for number, cells in lines if cells != names]


def _lines(text: str, separator: str) -> Iterator[Line]:
    """Yield the rows that are not blank, each with the number of the line on which it starts."""
    reader, number = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            stripped = [cell.strip() for cell in cells]
            if any(stripped):
                yield number, stripped
            number = reader.line_num + 1
    except csv.Error:
        raise InvalidInput(f"line {number} is too long, or has a quote that is never closed") from None


def _check_quotes(text: str, separator: str) -> None:
    """Refuse a quote that is never closed, which would swallow every row after it."""
    *_, (number, cells) = _lines(f"{text}\nend", separator)
    if cells != ["end"]:
        raise InvalidInput(f"line {number} has a quote that is never closed")


def _drop_comments(lines: list[Line], names: list[str], text: str) -> list[Line]:
    """Drop the rows that begin with "#", unless that is part of the first cell's value."""
    typed = text.split("\n")
    is_free_text = not names or may_hold_a_hashtag(names[0])
    has_plain_numbers = any(cells[0].isdigit() for _, cells in lines)

    def is_comment(number: int, cells: list[str]) -> bool:
        first = cells[0]
        if not first.startswith("#"):
            return False
        is_commented_address = "/" in first and is_address(first.lstrip("#"))
        if not is_free_text or not any(map(is_address, cells)) or is_commented_address:
            return True
        if has_plain_numbers and first[1:].isdigit():  # "#2" between "1" and "3"
            return True
        is_quoted = typed[number - 1].lstrip().startswith('"')
        return not is_quoted and not _NUMBER_OR_HASHTAGS.fullmatch(first)

    return [line for line in lines if not is_comment(*line)]


def _sample(text: str) -> list[str]:
    """Return the first lines that are surely rows. If all begin with "#", they may be rows "#1", "#2" and so on."""
    lines = [line for line in text.split("\n") if line.strip()]
    return ([line for line in lines if not line.lstrip().startswith("#")] or lines)[:_SAMPLE_LINES]


def _find_header(lines: Iterator[Line]) -> Line | None:
    """Find the widest line above the data that names an address column. Titles and comments may come before it."""

    def is_above_the_data(line: Line) -> bool:
        cells = line[1]
        return cells[0].startswith("#") or not any("/" in cell and is_address(cell) for cell in cells)

    above = takewhile(is_above_the_data, lines)
    found = [
        (number, cells)
        for number, cells in islice(above, _SAMPLE_LINES)
        if names_a_feed(cells) and not any(map(is_address, cells)) and (cells[1:] or not cells[0].startswith("#"))
    ]
    return max(found, key=lambda line: sum(map(bool, line[1])), default=None)


def _is_line_list(text: str) -> bool:
    """Whether bulleted or Newsboat lines are at least as many as those that could be rows of a table."""
    sample = _sample(text)
    others = [line for line in sample if not is_styled(line)]
    styled = len(sample) - len(others)
    if not styled:
        return False
    rows = sum(any(_splits(TRAILING_COMMENT.sub("", line), each) for each in _SEPARATORS) for line in others)
    return styled >= rows


def _guess_separator(text: str, name: str) -> str:
    """Guess the separator of a file with no header. Addresses may hold commas and semicolons too."""
    sample = [TRAILING_COMMENT.sub("", line).strip(" ") for line in _sample(text)]
    split = {each: [line for line in sample if _splits(line, each)] for each in _SEPARATORS}
    separator = max(split, key=lambda each: len(split[each]))
    lines = split[separator]
    if any(re.search(r'[\s"]|[,;|]$|[,;|]\w+://', line) or not is_address(line) for line in lines):
        return separator
    if not lines or len(lines) < sum(map(is_address, sample)) or name.lower().endswith((".txt", ".list")):
        return _NO_SEPARATOR
    if name.lower().endswith(".csv"):
        return separator
    raise InvalidInput(f"cannot tell whether {separator!r} is part of the addresses or ends them; {_ADD_HEADER}")


def _splits(line: str, separator: str) -> bool:
    """Whether the separator cuts the line into several cells, one of which is an address."""
    return any(len(cells) > 1 and any(map(is_address, cells)) for _, cells in _lines(line, separator))


def _guess_column_names(lines: list[Line]) -> list[str]:
    """Name the columns in one of the usual orders: an address and a title either way round, then tags."""
    width = max((len(cells) for _, cells in lines), default=0)
    columns = {at: [cells[at] for _, cells in lines if cells[at:] and cells[at]] for at in range(width)}
    # Columns that are empty, or only number the rows, are left out.
    used = [at for at, cells in columns.items() if not all(map(str.isdigit, cells))]
    found = [at for at in used if 2 * sum(map(is_address, columns[at])) >= len(columns[at])]
    # A title may be a domain, so a column with paths is preferred.
    found = [at for at in found if any("/" in cell for cell in columns[at])] or found
    if not found:
        raise InvalidInput("it lists no addresses")
    if len(found) > 1 or len(used) > 3 or found[0] not in used[:2]:
        raise InvalidInput(f"cannot tell what its {len(used)} columns are; {_ADD_HEADER}")
    names = {found[0]: "url", **dict(zip((at for at in used if at != found[0]), ("title", "tags"), strict=False))}
    return [names.get(at, "") for at in range(width)]


def _row(names: list[str], cells: list[str], where: str) -> Listed:
    row = row_from(zip(names, cells + [""] * len(names), strict=False), where)
    if any(cells[len(names) :]):
        return replace(row, error=f"it has {len(cells)} cells for {len(names)} columns; quote those with a separator")
    return row
