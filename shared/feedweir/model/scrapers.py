"""The scraper configuration, which says how to read a site that has no feed. The `scraper` setting holds it as JSON."""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Literal

import msgspec

from feedweir.model import filter_syntax

MAX_LENGTH = 8000
SHORTHANDS = {"auto": '{"mode":"list"}', "sections": '{"mode":"sections"}'}  # Each stands for a whole file.
UNMATCHED = " matches nothing"  # A parser's warning ends so when it names a selector or an expression.


class _Part(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Listing(_Part, frozen=True):
    article_selector: str | None = None  # Without it the articles are found, and so is the next page.
    pagination_selector: str | None = None
    max_pages: Annotated[int, msgspec.Meta(ge=1, le=100)] = 5
    follow: bool = True  # Without it, entries are made from the rows alone.


class Selectors(_Part, frozen=True):
    """CSS selectors for an article's parts. A part that has no selector is extracted automatically."""

    title: str | None = None
    content: str | None = None
    author: str | None = None
    published: str | None = None
    remove: tuple[str, ...] | str = ()


class Spider(_Part, frozen=True):
    article_patterns: tuple[str, ...] | str = ()
    max_depth: Annotated[int, msgspec.Meta(ge=0, le=10)] = 2
    max_pages: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 20


class Sections(_Part, frozen=True):
    selector: str | None = None  # CSS for the headings at which the page is cut. Without it they are found.


class JsonPaths(_Part, frozen=True):
    """JMESPath expressions. `items` and `next` start from the reply, and the others from an item."""

    items: str | None = None
    id: str | None = None
    title: str | None = None
    link: str | None = None
    published: str | None = None
    updated: str | None = None
    summary: str | None = None
    content: str | None = None
    author: str | None = None
    categories: str | None = None
    next: str | None = None
    max_pages: Annotated[int, msgspec.Meta(ge=1, le=100)] = 5


class Scraper(_Part, frozen=True):
    mode: Literal["direct", "list", "spider", "sections", "json"] = "direct"
    list: Listing = Listing()
    article: Selectors = Selectors()
    spider: Spider = Spider()
    sections: Sections = Sections()
    json: JsonPaths = JsonPaths()

    @property
    def source(self) -> str:
        """The name of the kind of source that reads a feed in this mode."""
        return "website" if self.mode in ("direct", "list", "spider") else self.mode


@lru_cache(maxsize=256)
def parse_scraper(text: str) -> Scraper:
    """Parse the setting, or raise ValueError. Every poll does this, so selectors are compiled only by `check`."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"expected at most {MAX_LENGTH} characters")
    try:
        parts = msgspec.json.decode(SHORTHANDS.get(text.strip().lower(), text))
        return msgspec.convert(_spell_out(parts) if isinstance(parts, dict) else parts, Scraper, strict=False)
    except msgspec.DecodeError as problem:
        why = str(problem).replace("`$.", "`")
        if why.endswith("at `mode`"):
            why = "mode must be direct, list, spider, sections or json"
        raise ValueError(why) from None


def _spell_out(parts: dict[str, object]) -> dict[str, object]:
    """Move a `follow` at the top of the file into `list`, and add the mode that a section implies."""
    listing = parts.get("list", {})
    if "follow" in parts and isinstance(listing, dict):
        if "follow" in listing:
            raise ValueError("follow is given twice, at the top and in list")
        others = {key: value for key, value in parts.items() if key != "follow"}
        parts = others | {"list": listing | {"follow": parts["follow"]}}
    implied = (mode for mode in ("json", "sections", "spider", "list") if mode in parts)
    return {"mode": next(implied, "direct")} | parts


def check(scraper: Scraper) -> None:
    """Raise ValueError if a selector or pattern cannot be used, naming it."""
    if scraper.mode != "list" and not scraper.list.follow:
        raise ValueError(f"follow = false is only for the list mode, and this scraper's mode is {scraper.mode}")
    if scraper.mode == "spider" and not _as_tuple(scraper.spider.article_patterns):
        raise ValueError("a spider needs spider.article_patterns, to tell articles from other pages")
    if scraper.mode == "json":
        _check_paths(scraper.json)
    for name in ("article_selector", "pagination_selector"):
        _check_selectors(f"list.{name}", getattr(scraper.list, name))
    _check_selectors("sections.selector", scraper.sections.selector)
    for name in Selectors.__struct_fields__:
        _check_selectors(f"article.{name}", getattr(scraper.article, name))
    try:
        article_matcher(scraper.spider)
    except ValueError as problem:
        raise ValueError(f"spider.article_patterns: {problem}") from None


@lru_cache(maxsize=256)
def article_matcher(spider: Spider) -> Callable[[str], bool]:
    """Return a function that says whether an address matches one of the spider's article patterns."""
    patterns = [filter_syntax.compile_pattern(text) for text in _as_tuple(spider.article_patterns)]
    return lambda address: any(finds(address) for finds in patterns)


def _check_paths(paths: JsonPaths) -> None:
    from feedweir.model import json_paths

    if not (paths.id or paths.title or paths.link):
        raise ValueError("a json scraper needs json.id, json.title or json.link, to tell its items apart")
    for name, expression in msgspec.structs.asdict(paths).items():
        if isinstance(expression, str):
            json_paths.check(f"json.{name}", expression)


def _check_selectors(name: str, selectors: tuple[str, ...] | str | None) -> None:
    for selector in _as_tuple(selectors):
        import soupsieve

        try:
            soupsieve.compile(selector)
        except (soupsieve.SelectorSyntaxError, NotImplementedError, ValueError, RecursionError) as problem:
            why = str(problem).partition("\n")[0][:100]
            raise ValueError(f"{name}: {selector[:100]!r} is not a CSS selector ({why})") from None


def _as_tuple(texts: tuple[str, ...] | str | None) -> tuple[str, ...]:
    if isinstance(texts, tuple):
        return texts
    return (texts,) if texts else ()
