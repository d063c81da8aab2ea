"""Weka's ARFF files, turned into CSV for the table reader."""

import re
from collections.abc import Iterator
from itertools import chain

from structpr.core.errors import InputError
from structpr.formats.files import Block, with_line_feeds

_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"(?im)^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S+)")
_RELATIONAL = rf"^[ \t]*@attribute\s+(?:{_QUOTED}|[^\s{{]+)\s+relational\b"
# The attributes within a relational one, which is a single column.
_INNER = re.compile(rf"(?ims)({_RELATIONAL}).*?(?:^[ \t]*@end\b|\Z)")
_QUOTED_OR_COMMENT = re.compile(rf"(?<![^,\s])(?:{_QUOTED})|%.*")


def has_channels(head: str) -> bool:
    """Whether a file has a relational attribute. Its cells are rows with `\\n` between them."""
    return bool(re.search(f"(?im){_RELATIONAL}", head))


def arff_as_csv(name: str, blocks: Iterator[Block]) -> tuple[list[str], list[str], Iterator[Block]]:
    """The attributes' names, the last of them again if it is nominal (the class), and the rows."""
    above = ""
    for line, raw in blocks:  # noqa: B007
        text = with_line_feeds(raw)
        if data := re.search(r"(?im)^[ \t]*@data\b.*", text):
            break
        above += text
    else:
        raise InputError(f"{name}: not valid ARFF: there is no line @data")
    attributes = _ATTRIBUTE.findall(_INNER.sub(r"\1", above + text[: data.start()]))
    header = [_unquoted(own) for own, _ in attributes]
    label = header[-1:] if attributes and attributes[-1][1].startswith("{") else []
    first = line + text.count("\n", 0, data.end()), text[data.end() :]
    return header, label, (_as_csv(name, *block) for block in chain([first], blocks))


def _as_csv(name: str, line: int, text: str) -> Block:
    def field(found: re.Match[str]) -> str:
        return "" if found[0][0] == "%" else '"' + _unquoted(found[0]).replace('"', '""') + '"'

    text = with_line_feeds(text)
    if re.search(r"(?m)^[ \t]*\{", text):
        raise InputError(f"{name}: this is sparse ARFF, which is not supported")
    return line, _QUOTED_OR_COMMENT.sub(field, text)


def _unquoted(text: str) -> str:
    return re.sub(r"""\\(['"\\%])""", r"\1", text[1:-1]) if text[0] in "'\"" else text
