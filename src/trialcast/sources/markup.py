"""XML that is parsed with nothing fetched or expanded, and its inline markup as plain text."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html.entities import html5
from io import BufferedIOBase
from pathlib import Path
from typing import Any, Literal, TypeAlias

from isal import igzip, isal_zlib
from lxml import etree

from trialcast.domain.typography import as_seen
from trialcast.errors import InputError
from trialcast.text.sentences import single_spaced

Element: TypeAlias = etree._Element

MAX_RECORD_BYTES = 20 * 2**20
_CHUNK_BYTES = 2**16
_GZIP_MAGIC = b"\x1f\x8b"
_OPTIONS: dict[str, Any] = {
    "resolve_entities": False,
    "load_dtd": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}

_SET_APART = frozenset(
    {"p", "break", "br", "list-item", "title", "label", "term", "def", "td", "th", "disp-formula"}
)
_NOT_TEXT = frozenset({"annotation", "annotation-xml", "object-id", "alt-text", "fn"})
_NEEDS_NO_CARET = re.compile(r"st|nd|rd|th|TM|[^\w+−-]*")
_MATH_OPERATORS = {"msup": "^", "mfrac": "/", "msubsup": "^"}


class IrregularFileError(Exception):
    """The file cannot be read in pieces. Streaming it gives its records, or its fault."""


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Turns any failure to read into an `InputError` that names the source and the cause."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except FileNotFoundError:
        raise InputError(f"{name}: no such file") from None
    except EOFError:
        raise InputError(f"{name}: the compressed file is cut off; download it again") from None
    except (igzip.BadGzipFile, isal_zlib.error) as error:
        raise InputError(f"{name}: the gzip is damaged ({error}); download it again") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror or error}") from None
    except UnicodeError:
        raise InputError(f"{name}: is not UTF-8 text; save it as UTF-8") from None
    except etree.XMLSyntaxError as error:
        if re.search("amplification|entity (reference loop|nesting)", error.msg):
            raise InputError(f"{name}: its XML entities expand without bound") from None
        raise InputError(f"{name}: is cut off or is not well-formed XML: {error.msg}") from None


def decoded(content: bytes) -> str:
    """Text in UTF-8, UTF-16 or Windows' Western encoding. Binary content keeps its NULs."""
    from ftfy import guess_bytes  # it takes a tenth of a second, which XML need not wait for

    return guess_bytes(content)[0].removeprefix("\ufeff")


@contextmanager
def open_xml(path: Path) -> Iterator[BufferedIOBase]:
    """The bytes of a plain or gzipped file. Errors inside the block name the file."""
    with reading(path), path.open("rb") as file:
        start = file.peek(2)
        if not start:
            raise InputError("the file is empty")
        yield igzip.GzipFile(fileobj=file) if start.startswith(_GZIP_MAGIC) else file


def root_name(stream: BufferedIOBase) -> str:
    """The name of the root element. Leaves the stream at its start."""
    name = local_name(next(_parse(stream, "start", None, chunk_bytes=512)))
    stream.seek(0)
    return name


def stream_elements(stream: BufferedIOBase, names: Sequence[str]) -> Iterator[Element]:
    """Each complete element with one of these names, which is freed when the next is asked for."""
    for element in _parse(stream, "end", [f"{{*}}{name}" for name in names], _CHUNK_BYTES):
        yield element
        element.clear()
        if (parent := element.getparent()) is not None:
            del parent[: parent.index(element)]


def parse_whole(document: bytes) -> Element:
    """Nearly twice as fast as streaming."""
    root: Element = etree.fromstring(document, etree.XMLParser(**_OPTIONS))
    return root


def _parse(
    stream: BufferedIOBase, event: Literal["start", "end"], tags: list[str] | None, chunk_bytes: int
) -> Iterator[Element]:
    parser = etree.XMLPullParser([event], tag=tags, **_OPTIONS)
    pending = 0
    while chunk := stream.read(chunk_bytes):
        pending += len(chunk)
        if pending > MAX_RECORD_BYTES:
            raise InputError(f"one record is larger than the limit of {MAX_RECORD_BYTES >> 20} MiB")
        parser.feed(chunk)
        for _, element in parser.read_events():
            pending = 0
            yield element
    parser.close()
    for _, element in parser.read_events():
        yield element


def local_name(element: Element) -> str:
    """The tag without its namespace or prefix; empty for an entity reference."""
    tag = element.tag
    return tag.rpartition("}")[2].rpartition(":")[2] if isinstance(tag, str) else ""


def plain_text(element: Element | None) -> str:
    """All the text in an element, on one line. A superscript is written `10^5`."""
    return "" if element is None else single_spaced(inner_text(element))


def inner_text(element: Element) -> str:
    if len(element) == 0:
        return as_seen(element.text or "")
    pieces = [element.text or ""]
    for child in element:
        text = inline_text(child)
        if child.tag == "sub" and text[:1].isdigit() and pieces[-1][-1:].isdigit():
            text = f"_{text}"
        pieces += text, child.tail or ""
    return as_seen("".join(pieces))


def inline_text(element: Element) -> str:
    """What an element adds to the text around it."""
    name = local_name(element)
    if not name:
        return _character(element.text or "")
    if name in _NOT_TEXT or _is_raised_citation(element):
        return ""
    if name == "math":
        return _formula(element)
    if name == "alternatives":
        formula = element.find("{*}math")
        return inner_text(element) if formula is None else _formula(formula)
    text = inner_text(element)
    if name == "sup":
        return text if _NEEDS_NO_CARET.fullmatch(text.strip()) else f"^{text.lstrip()}"
    if name == "tex-math":
        body, end, _ = text.partition(r"\begin{document}")[2].rpartition(r"\end{document}")
        return (body if end else text).strip().strip("$")
    if element.tag == "xref" and text[:1].isalnum() and _follows_digit(element):
        return f" {text}"
    return f" {text} " if name in _SET_APART else text


def _follows_digit(element: Element) -> bool:
    previous, parent = element.getprevious(), element.getparent()
    before = previous.tail if previous is not None else parent.text if parent is not None else ""
    return (before or "")[-1:].isdigit()


def _is_raised_citation(element: Element) -> bool:
    """A reference number set as a superscript, which would read as a power."""
    if element.tag == "sup":
        return len(element) > 0 and element[0].get("ref-type") == "bibr" and not element.text
    return element.get("ref-type") == "bibr" and len(element) > 0 and element[0].tag == "sup"


def _formula(element: Element) -> str:
    name = local_name(element)
    if not name or name in _NOT_TEXT:
        return inline_text(element)
    if name == "mspace":
        return " "
    operands = [_formula(child) for child in element]
    if name in _MATH_OPERATORS and len(operands) > 1:
        return "".join(operands[:-1]) + _MATH_OPERATORS[name] + operands[-1]
    if name == "mtext" or not operands:
        return inner_text(element)
    return (" " if name in ("mtable", "mtr") else "").join(operands)


def _character(reference: str) -> str:
    """The DTDs define HTML's named characters, so these are known without fetching a DTD."""
    try:
        return html5[reference[1:]]
    except KeyError:
        raise InputError(f"it uses its own XML entity {reference}, which is refused") from None
