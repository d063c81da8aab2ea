"""The reader for each kind of grammar file."""

from pathlib import Path

from structpr.core.alphabet import nfc
from structpr.core.errors import InputError
from structpr.dsl.reader import read_bytes, read_specification, read_text
from structpr.dsl.syntax import make_source
from structpr.formats.nltk import read_nltk
from structpr.grammar.definitions import Specification


def read_file(path: Path, encoding: str = "utf-8") -> Specification:
    """By the file's extension; anything unknown is taken for `.spr`, which is always UTF-8."""
    if path.suffix.lower() in (".cfg", ".pcfg"):
        try:  # bytes that do not decode are an error only outside comments
            text = read_bytes(path).decode(encoding, "surrogateescape")
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{path}: cannot read it as {encoding}: {error}") from None
        return read_nltk(make_source(str(path), text), nfc(path.stem))
    return read_specification(read_text(path), path)
