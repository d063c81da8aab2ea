"""A string as someone types it, on the command line or in the workbench."""

import re

from structpr.core.alphabet import Alphabet, String
from structpr.core.errors import InputError
from structpr.dsl.syntax import make_source, parse
from structpr.dsl.tokens import Reader


def typed_string(text: str, alphabet: Alphabet) -> String:
    """The text itself or, where symbols are words, the list that it spells.

    >>> typed_string('("log in", "exit")', Alphabet(words=True))
    ('log in', 'exit')
    >>> typed_string('( "a" )', Alphabet(words=True))
    '( "a" )'
    """
    if not (alphabet.words and re.match(r'\s*\("', text)):
        return text
    source = make_source("", f"accepts {text}")
    syntax = parse(source)
    reader = Reader(source, list(syntax.faults), alphabet=alphabet)
    strings = [string for node in syntax.statements for string, _ in reader.strings(node)]
    if reader.faults or len(strings) != 1:
        raise InputError('write one list, as in ("log in", "exit")')
    return strings[0]
