"""Writing superscripts, subscripts, ruby and MathML formulas in plain characters."""

import html
import re
from dataclasses import dataclass, field

from feedweir.parsing.html.tags import ANY_TAG, SANITISED_TAG

_MATHML_NAMES = """
    math semantics annotation mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle merror mpadded mphantom mfenced
    menclose msub msup msubsup munder mover munderover mmultiscripts mprescripts none mtable mtr mtd
"""
MATHML = frozenset(_MATHML_NAMES.split())
_MAX_DEPTH = 20  # Each level copies the text inside it.
_MAX_FOOTNOTE_MARK_LENGTH = 4  # A footnote's mark is a raised link.
_MAX_SCRIPT_LENGTH = 24
_HAS_SMALL_FORM = "0123456789+-−=()"
_RAISED = str.maketrans(_HAS_SMALL_FORM, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_HAS_SMALL_FORM, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
_ORDINALS = ("st", "nd", "rd", "th", "e", "er", "re", "ère", "ème", "o", "º", "ª")
# This matches what needs no brackets: a word, a number, something in brackets, or one character.
_ONE_TERM = re.compile(r"[^\W\d_]++|\d++(?:[.,]\d++)?|\([^()]*+\)|.")
_SCRIPT = re.compile(r"<(/?)(su[pb])(?: [^>]*+)?>")
_BLOCK = re.compile(r"<(?:br|p|div|li|img)\b")
_FORMULA = re.compile(r"<math\b([^>]*+)>((?:[^<]++|<(?!/?math\b))*+)</math>")
# Most formulas in prose are a single letter or number, and need no laying out.
_ONE_SYMBOL = re.compile(
    r'<math(?: display="inline")?><semantics><m[in]>([^<]++)</m[in]>'
    r"<annotation[^>]*+>[^<]*+</annotation></semantics></math>"
)
_ANNOTATION = re.compile(r"<annotation[^>]*+>([^<]*+)</annotation>")
# A formula with none of these elements reads correctly with its tags removed.
_LAYOUT = re.compile(r"<m(?:su|frac|sqrt|root|under|over|table|fenced|multi|phantom)")
# A fraction with no bar is a binomial coefficient or a stack.
_NO_BAR = re.compile(r' linethickness="\s*+[0.]++[a-z%]*+\s*+"')
_ALTERNATIVE = re.compile(r' alttext="([^"]*+)"')
# This matches a ruby's reading, or the brackets around it that are meant for old browsers.
_READING = re.compile(r"<(r[tp])(?: [^>]*+)?>([^<]*+)</\1>")
_RUBIES = re.compile(r"(?:<ruby\b(?:[^<]++|<(?!/?ruby\b))*+</ruby>)++")
_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")


def notation_to_text(sanitised: str) -> str:
    """Replace the <ruby>, <math>, <sup> and <sub> elements with text."""
    return scripts_to_text(formulas_to_text(ruby_to_text(sanitised)))


def ruby_to_text(markup: str) -> str:
    """Move a ruby's reading from above its letters to after their word, which it would otherwise cut apart."""

    def flatten(rubies: re.Match[str]) -> str:
        reading = "".join(text for name, text in _READING.findall(rubies[0]) if name == "rt").strip()
        return _READING.sub("", rubies[0]) + (f"({reading})" if reading else "")

    return _RUBIES.sub(flatten, markup)


def formulas_to_text(markup: str) -> str:
    return _FORMULA.sub(_flatten_formula, _ONE_SYMBOL.sub(r"\1", markup))


def scripts_to_text(markup: str) -> str:
    """Replace <sup> and <sub> with text such as "10⁶" or "x_i", innermost first."""
    first, *rest = _SCRIPT.split(markup)
    levels, ignored = [[first]], 0
    for closes, name, following in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        if not closes and len(levels) > _MAX_DEPTH:
            ignored += 1
        elif not closes:
            levels.append([])
        elif ignored:
            ignored -= 1
        elif len(levels) > 1:
            inner = "".join(levels.pop())
            levels[-1].append(_flatten_script(name, inner, before=levels[-1][-1]))
        levels[-1].append(following)
    return "".join(part for level in levels for part in level)


def _flatten_script(name: str, inner: str, *, before: str) -> str:
    text = ANY_TAG.sub("", inner).replace("&nbsp;", " ")
    words = text.strip()
    after_digit = ANY_TAG.sub("", before[-40:])[-1:].isdecimal()
    if not words or words[0] == "[" or (after_digit and (words in _ORDINALS or words[0] in ".,")):
        return inner
    if "<a " in inner and len(words) <= _MAX_FOOTNOTE_MARK_LENGTH:
        return f"[{inner}]"
    if "<a " in inner or len(words) > _MAX_SCRIPT_LENGTH or _BLOCK.search(inner):  # It is small print.
        return f" {inner} "
    # It is a sign, such as ® or $.
    if words.strip(_HAS_SMALL_FORM) and not any(map(str.isalnum, html.unescape(words))):
        return inner
    return text.replace(words, _superscript(words) if name == "sup" else _subscript(words))


def _superscript(text: str) -> str:
    text = "-" + text[1:] if text.startswith("–") else text
    return text.translate(_RAISED) if not text.strip(_HAS_SMALL_FORM) else f"^{_bracket(text)}"


def _subscript(text: str) -> str:
    return text.translate(_LOWERED) if not text.strip(_HAS_SMALL_FORM) else f"_{_bracket(text)}"


def _bracket(text: str) -> str:
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def _flatten_formula(math: re.Match[str]) -> str:
    shown = _ANNOTATION.sub("", math[2])
    text = _lay_out(shown) if _LAYOUT.search(shown) else ANY_TAG.sub("", shown.replace("<mspace", " <mspace"))
    if not text.strip():
        source = _ANNOTATION.search(math[2]) or _ALTERNATIVE.search(math[1])
        text = source[1].replace("&quot;", '"') if source else ""
    text = " ".join(_INVISIBLE_OPERATORS.sub("", text).split())
    return f"<div>{text}</div>" if 'display="block"' in math[1] else text


@dataclass(slots=True)
class _Element:
    name: str
    parts: list[str] = field(default_factory=list)


def _lay_out(markup: str) -> str:
    """Write a formula's MathML on one line, innermost elements first."""
    opened, ignored = [_Element("math")], 0
    pieces = SANITISED_TAG.split(markup)
    for closes, name, rest, following in zip(pieces[1::4], pieces[2::4], pieces[3::4], pieces[4::4], strict=True):
        if name not in MATHML:
            pass
        elif not closes and len(opened) > _MAX_DEPTH:
            ignored += 1
        elif not closes and name == "mfrac" and _NO_BAR.search(rest):
            opened.append(_Element("binomial" if _is_after_bracket(opened) else "stack"))
        elif not closes:
            opened.append(_Element(name))
        elif ignored:
            ignored -= 1
        elif len(opened) > 1:
            element = opened.pop()
            opened[-1].parts.append(_join_parts(element.name, element.parts))
        if following.strip():
            opened[-1].parts.append(following)
    return pieces[0] + "".join(part for element in opened for part in element.parts)


def _is_after_bracket(opened: list[_Element]) -> bool:
    for element in reversed(opened):
        if element.parts:
            return element.parts[-1].strip() == "("
        if element.name == "mfenced":
            return True
    return False


def _join_parts(name: str, parts: list[str]) -> str:
    """Write one MathML element, given the texts of its children."""
    match name, [part.strip() for part in parts]:
        case "binomial", [above, below]:
            return f"{_bracket(above)} choose {_bracket(below)}"
        case "stack", [above, below]:
            return f"({above}; {below})"
        case "mfrac", [above, below]:
            return f" {_bracket(above)}/{_bracket(below)} "
        case "msup" | "mover", [base, above]:
            return _bracket(base) + _pad_script(_superscript(above))
        case "msub" | "munder", [base, below]:
            return _bracket(base) + _pad_script(_subscript(below))
        case "msubsup" | "munderover", [base, below, above]:
            return _bracket(base) + _subscript(below) + _pad_script(_superscript(above))
        case "mroot", [base, degree]:
            return f"{_bracket(base)}^(1/{_bracket(degree)})"
        case "msqrt", _:
            return f"√({''.join(parts).strip()})"
        case "mfenced", _:
            return f"({', '.join(parts)})"
        case "mtable", _:
            return f"[{'; '.join(parts)}]"
        case "mtr", _:
            return ", ".join(parts)
        case "mmultiscripts", _:
            return " ".join(parts)
        case "mspace" | "mphantom", _:
            return " "
    return "".join(parts)


def _pad_script(script: str) -> str:
    """Add a space after a script such as "^n", or the next letter would read as part of it."""
    return f"{script} " if script.startswith(("^", "_")) else script
