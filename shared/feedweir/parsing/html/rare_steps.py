"""The steps that few bodies need, and one scan that tells which of them a body may need.

Each step's module gives a `SIGN`: an RE2 pattern that is found in every body which the step would change. RE2 looks
for all of them at once, in less time than the steps take to find that they have nothing to do.
"""

import re2

from feedweir.parsing.html import hidden, pictures, styles

_STEPS = (
    (hidden.SIGN, hidden.remove_hidden_text),
    (pictures.GLYPH_SIGN, pictures.mark_glyphs),
    (styles.SIGN, styles.styles_to_elements),
)


def _compile_signs() -> re2.Set:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # The signs are ASCII, and single bytes make a smaller automaton.
    signs = re2.Set.SearchSet(options)
    for sign, _ in _STEPS:
        signs.Add(sign)
    signs.Compile()
    return signs


_SIGNS = _compile_signs()


def run_rare_steps(markup: str) -> str:
    """Remove hidden text, mark glyphs and turn styles into elements."""
    found = _SIGNS.Match(markup)
    if not found:
        return markup
    scanned = markup
    for index, (_, step) in enumerate(_STEPS):
        if index in found or markup != scanned:  # A change can leave work for a later step.
            markup = step(markup)
    return markup
