"""Finding the language of a block of code, in the ways that the usual highlighters name it."""

import re
from collections.abc import Iterable, Mapping

NAME = r"[a-z0-9][a-z0-9+#._-]{0,29}"  # This matches the name of a language, such as "c++".
# These are the CSS classes of line numbers.
LINE_NUMBERS = r"gutter|rouge-gutter|linenos|lineno|line_numbers|line-numbers-rows|lnt|ln"
_NAME = re.compile(NAME)
_ATTRIBUTES = ("data-language", "data-lang", "data-syntax", "data-code-language", "data-enlighter-language")
# These are the forms of Prism and CommonMark, Prettify and Crayon, SyntaxHighlighter, GitHub and Sphinx, Org, Pandoc.
_IN_CLASS = re.compile(
    rf"(?<!\S)(?:language-|lang[-:]|brush: ?|highlight-(?:source-|text-)?|src-|sourcecode (?!numbersource))({NAME})"
)
# A class or a `lang` by itself can mean anything, so it counts only if it is one of these.
_WELL_KNOWN_NAMES = """
    bash c c# c++ clojure console cpp csharp css dart diff dockerfile elixir erlang go golang graphql groovy haskell
    html ini java javascript js json jsx julia kotlin latex lisp lua makefile markdown matlab nginx objc ocaml perl php
    powershell py python r ruby rust scala scheme scss sh shell sql swift toml ts tsx typescript xml yaml yml zig zsh
"""
_WELL_KNOWN = frozenset(_WELL_KNOWN_NAMES.split())
# These turn up where a language would, as in "language-none" or "highlight-wrapper".
_NO_LANGUAGE = ("none", "default", "undefined", "auto", "wrap", "wrapper", "container", "block", "code", "sourcecode")


def find_language(elements: Iterable[Mapping[str, str]]) -> str | None:
    """Find the language in the attributes of a block's <code>, its <pre> and their wrappers, innermost first."""
    for attributes in elements:
        classes = attributes.get("class", "").lower()
        stated = [attributes[name].lower() for name in _ATTRIBUTES if name in attributes]
        bare = [word for word in (*classes.split(), attributes.get("lang", "").lower()) if word in _WELL_KNOWN]
        for name in (*_IN_CLASS.findall(classes), *stated, *bare):
            if _NAME.fullmatch(name) and name not in _NO_LANGUAGE:
                return name
    return None
