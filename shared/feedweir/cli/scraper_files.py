"""Reading a scraper file, however an editor saved it, into the `scraper` setting."""

import json
import math
import re
import tomllib
from pathlib import Path

from feedweir.cli.output import note
from feedweir.errors import InvalidInput
from feedweir.model import scrapers
from feedweir.parsing import commented_json
from feedweir.parsing.lists.reader import FENCE, decode_file

_MAX_BYTES = 1 << 18
_LOOKS_LIKE_JSON = re.compile(r"(?s)(?:\s++|//[^\n]*+|/\*.*?\*/)*+\{")


def read_scraper(name: str) -> str:
    """Read a scraper from a file's name, a shorthand, or the JSON itself as `show` prints it. It raises ValueError."""
    if name.strip().lower() in scrapers.SHORTHANDS:
        return scrapers.SHORTHANDS[name.strip().lower()]
    text = name if name.lstrip().startswith("{") else _read(Path(name).expanduser())
    if not text.strip():
        raise ValueError("the file is empty")
    text = FENCE.sub("", text).replace("\xa0", " ")  # Text pasted from a web page has these.
    is_json = bool(_LOOKS_LIKE_JSON.match(text)) or name.lower().endswith(".json")
    try:
        parts = commented_json.loads(text, _object) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as problem:
        raise ValueError(f"not valid {'JSON' if is_json else 'TOML'}: {problem}{_advice(text, problem)}") from None
    if isinstance(parts, dict) and isinstance(mode := parts.get("mode"), str):
        parts["mode"] = mode.strip().lower()
    setting = json.dumps(parts, default=str, ensure_ascii=False, separators=(",", ":"))
    scrapers.check(scrapers.parse_scraper(setting))
    return setting


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            body = file.read(_MAX_BYTES + 1)
    except OSError as problem:
        raise ValueError(f"cannot read it ({problem.strerror})") from None
    if len(body) > _MAX_BYTES:
        raise ValueError(f"over {_MAX_BYTES >> 10} KiB, so it is no scraper file")
    try:
        text, guessed = decode_file(body, None)
    except InvalidInput:
        raise ValueError("it is not text; save it as UTF-8") from None
    if guessed:
        note(f"{path}: read as {guessed}; if that is wrong, save it as UTF-8.")
    return re.sub(r"\r+\n?", "\n", text.removeprefix("\ufeff")).rstrip("\x1a\0")


def _object(pairs: commented_json.Pairs) -> dict[str, object]:
    parts: dict[str, object] = {}
    for key, value in pairs:
        if key in parts:
            raise ValueError(f"{key!r} is given twice")
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError(f"{key!r} is {value}, which is not a number")
        parts[key] = value
    return {key: value for key, value in parts.items() if value is not None}


def _advice(text: str, problem: Exception) -> str:
    if isinstance(problem, tomllib.TOMLDecodeError) and _is_toml(text.replace("\\", "\\\\")):
        return "; between double quotes, write each backslash twice"
    return '; use straight quotes ("), not curly ones' if "“" in text else ""


def _is_toml(text: str) -> bool:
    try:
        tomllib.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
