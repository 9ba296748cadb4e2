"""Reading titles and bodies, which may be text, escaped HTML or inline XHTML (RFC 4287 §3.1)."""

import base64
import re
from html import escape

from lxml import etree

from feedweir.parsing import plain_text
from feedweir.parsing.feeds.xml.trees import Element
from feedweir.parsing.html.text import lines_to_html, text_to_html

_VOID = {"area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_VOID_END = re.compile(f"</(?:{'|'.join(sorted(_VOID))})>")
_PREFIXED = re.compile(r"<[\w.-]+:")
# A body that should be text is taken for HTML only if it has one of these.
_SURELY_HTML = re.compile(r"<(?:/(?:p|a|div|li|strong|em|span)>|img [^<>]*src=|br ?/>|(?<=\S<)br>)")
# A body that should be HTML is taken for text only if it has none of these.
_ANY_TAG = re.compile(
    r"(?i)<(?:/[a-z]|!--|[a-z][\w:-]*+(?:\s++[\w:-]++\s*+=|\s*+/>)|(?:p|br|hr|li|div|pre|tr|td)\s*+>)"
)
_BINARY_TYPES = ("image/", "audio/", "video/", "application/pdf")
_CONTROL = re.compile("[\0-\x08\x0e-\x1f]")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_PLAIN_TYPES = ("text", "text/plain", "plain")


def read_title(element: Element | None, atom: bool) -> str | None:
    """Return a title as one line of text. RSS's may be HTML, but Atom's is text unless it says otherwise."""
    if element is None:
        return None
    if len(element):
        return plain_text.strip_markup(_inner_html(element))
    if not element.attrib:
        return plain_text.clean_text(element.text) if atom else plain_text.strip_markup(element.text)
    type = _type(element)
    text = _text(element, type)
    if type in _PLAIN_TYPES:
        return plain_text.one_line(plain_text.strip_cdata(text))
    return plain_text.clean_text(text) if atom and not type else plain_text.strip_markup(text)


def read_body(element: Element | None, atom: bool) -> str | None:
    """Return a body as HTML. RSS's is HTML unless it says otherwise; Atom's is text unless it says or shows so."""
    if element is None:
        return None
    if len(element):
        return _inner_html(element).strip() or None
    if not atom and not element.attrib:
        return html_or_text((element.text or "").strip())
    type = _type(element)
    if type.startswith(_BINARY_TYPES):
        return None
    text = _text(element, type)
    if "html" in type:
        return _strip_cdata_marks(text) or None
    if not type and not atom:
        return html_or_text(text)
    if (not type or _is_base64(type)) and _SURELY_HTML.search(text):
        return _strip_cdata_marks(text)
    return text_to_html(plain_text.strip_cdata(text).strip())


def html_or_text(text: str) -> str | None:
    """Convert an RSS body, which may be either. One without tags keeps its lines, and its entities stay HTML's."""
    text = _strip_cdata_marks(text)
    if "\n" in text and not _ANY_TAG.search(text):
        return lines_to_html([line.rstrip() for line in _LINE_BREAK.split(text)])
    return text or None


def _strip_cdata_marks(html: str) -> str:
    """Remove the CDATA marks that some generators escape. HTML would take all between them for a comment."""
    if html.startswith("&lt;![CDATA[") and html.endswith("]]&gt;"):
        html = plain_text.unescape(html)
    return html.replace("<![CDATA[", "").replace("]]>", "").strip() if "<![CDATA[" in html else html


def read_notes(element: Element | None) -> str | None:
    """Return an iTunes or Media RSS description as HTML. It is text whose lines matter, unless it is plainly HTML."""
    if element is None or len(element):
        return read_body(element, atom=False)
    text = plain_text.strip_cdata(_text(element, _type(element)))
    is_html = element.get("type") == "html" or _SURELY_HTML.search(text)
    return text if is_html else text_to_html(plain_text.unescape(text))


def _type(element: Element) -> str:
    return element.get("type", "").lower().partition(";")[0].strip()


def _is_base64(type: str) -> bool:
    """Whether a media type is neither text nor XML, and so is sent in Base64 (RFC 4287 §4.1.3.3)."""
    return "/" in type and not type.startswith("text/") and not type.endswith(("/xml", "+xml"))


def _text(element: Element, type: str) -> str:
    """Return an element's text, decoded if it is Base64. Binary data gives an empty string."""
    text = (element.text or "").strip()
    declared = element.get("mode", "").lower() == "base64"  # Only Atom 0.3 has this attribute.
    if not declared and not _is_base64(type):
        return text
    try:
        data = base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        return text
    decoded = data.decode(errors="replace")
    if declared:
        return decoded.replace("\0", "").strip()
    return "" if "\ufffd" in decoded or _CONTROL.search(decoded) else decoded.strip()


def _inner_html(element: Element) -> str:
    """Serialise an element's children as HTML, without namespaces."""
    xhtml = "xhtml" in element.get("type", "")
    only = element[0]
    is_wrapped = xhtml and len(element) == 1 and _local_name(only) == "div"
    if is_wrapped and not f"{element.text or ''}{only.tail or ''}".strip():
        element = only  # The div is no part of the content (RFC 4287 §3.1.1.3).
    if xhtml and element.prefix is None and len(element) and (markup := _serialise(element)):
        return markup
    # Outside XHTML, the text between the publisher's stray elements is escaped HTML as usual.
    parts = [escape(element.text or "", quote=False) if xhtml else element.text or ""]
    pending: list[Element | str] = []
    for child in reversed(element):
        pending += [escape(child.tail or "", quote=False) if xhtml else child.tail or "", child]
    while pending:
        if isinstance(node := pending.pop(), str):
            parts.append(node)
        elif name := _local_name(node):
            # lxml looks each attribute up by its name, which takes quadratic time.
            pairs = node.items() if len(node.attrib) <= 100 else []
            attributes = "".join(f' {key.rpartition("}")[2]}="{escape(value)}"' for key, value in pairs)
            parts.append(f"<{name}{attributes}>{escape(node.text or '', quote=False)}")
            pending.append("" if name in _VOID else f"</{name}>")
            for child in reversed(node):
                pending += [escape(child.tail or "", quote=False), child]
    return "".join(parts)


def _serialise(element: Element) -> str | None:
    """Serialise with libxml2, which is much faster. Return None if there are prefixes or declarations to leave out."""
    outer = etree.tostring(element, method="html", encoding=str, with_tail=False)
    inner = outer[outer.index(">") + 1 : outer.rindex("<")]
    # It knows HTML's void elements only when they have no namespace.
    return None if "xmlns" in inner or _PREFIXED.search(inner) or element.attrib else _VOID_END.sub("", inner)


def _local_name(element: Element) -> str:
    return tag.rpartition("}")[2] if isinstance(tag := element.tag, str) else ""
