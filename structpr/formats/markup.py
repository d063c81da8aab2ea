"""XML that is only ever data: a document type, and so any entity or outside file, is refused."""

import re
from collections.abc import Iterable
from itertools import pairwise
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from structpr.core.errors import InputError
from structpr.core.symbols import quote

# A parser would turn the white space into spaces or line feeds.
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {x: f"&#{ord(x)};" for x in "\t\n\r"}
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_parser(namespaces: bool) -> expat.XMLParserType:
    """A parser for `feed_xml`, to be given its handlers."""
    parser = expat.ParserCreate(namespace_separator="}" if namespaces else None)

    def refuse(*_: object) -> None:
        raise InputError(
            f"line {parser.CurrentLineNumber} has a DOCTYPE, which could define entities; remove it"
        )

    parser.StartDoctypeDeclHandler = refuse
    return parser


def feed_xml(parser: expat.XMLParserType, pieces: Iterable[bytes | str]) -> None:
    """Parse a whole document, a piece at a time."""
    try:
        for piece in pieces:
            parser.Parse(piece, False)
        parser.Parse(b"", True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(f"it is not XML: {error}") from None


def parse_xml(data: bytes | str, namespaces: bool = False) -> Element:
    """The root. Each element has its `line` among its attributes.

    Tags stay as they are written, or with `namespaces` become `{namespace}name`.
    """
    builder = TreeBuilder()
    parser = xml_parser(namespaces)

    def qualified(tag: str) -> str:
        return "{" + tag if "}" in tag else tag

    def start(tag: str, attributes: dict[str, str]) -> None:
        builder.start(qualified(tag), attributes | {"line": str(parser.CurrentLineNumber)})

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: builder.end(qualified(tag))
    parser.CharacterDataHandler = builder.data
    feed_xml(parser, [data])
    return builder.close()


def cut_at_children(text: str) -> list[str]:
    """XML that `parse_xml` takes, cut before each child of the root and before the root's end."""
    data = text.encode()
    parser = expat.ParserCreate("utf-8")
    cuts = [0]
    depth = 0

    def step(down: int) -> None:
        nonlocal depth
        if depth == 1:
            cuts.append(parser.CurrentByteIndex)
        depth += down

    parser.StartElementHandler = lambda *_: step(1)
    parser.EndElementHandler = lambda *_: step(-1)
    parser.Parse(data, True)
    return [data[start:end].decode() for start, end in pairwise([*cuts, len(data)])]


def xml_text(text: str) -> str:
    """The text for an element or an attribute in double quotes, if XML can hold it."""
    if found := _NOT_XML.search(text):
        raise InputError(f"XML cannot hold the character {quote(found[0])}")
    return text.translate(_ESCAPES)
