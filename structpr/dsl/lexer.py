"""`.spr` for Pygments, which finds the lexer by its entry point, and for the terminal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pygments.lexer import Lexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, Text, _TokenType

if TYPE_CHECKING:
    import rich.text

_TOKENS = {
    "comment": Comment.Single,
    "keyword": Keyword,
    "option": Name.Builtin,
    "class": Name.Class,
    "name": Name,
    "terminal": String,
    "pattern": String.Regex,
    "number": Number,
    "operator": Operator,
}


class SprLexer(Lexer):
    """Grammar files of structpr.

    >>> [(str(kind), text) for kind, text in SprLexer().get_tokens("prior .5")][::2]
    [('Token.Keyword', 'prior'), ('Token.Literal.Number', '.5')]
    """

    name = "structpr"
    aliases = ("spr", "structpr")
    filenames = ("*.spr",)
    mimetypes = ("text/x-structpr",)

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, _TokenType, str]]:
        # Pygments imports every registered lexer, whichever language it is asked for.
        from structpr.core.diagnostics import Source
        from structpr.dsl.colours import stretches
        from structpr.dsl.names import Outline

        done = 0
        for start, end, role in stretches(Outline.of(Source("main", text))):
            if done < start:
                yield done, Text, text[done:start]
            yield start, _TOKENS[role], text[start:end]
            done = end
        if done < len(text):
            yield done, Text, text[done:]


def coloured(text: str) -> rich.text.Text:
    """Grammar text in the terminal's own colours."""
    from rich.syntax import ANSI_DARK, ANSISyntaxTheme
    from rich.text import Text

    style = ANSISyntaxTheme(ANSI_DARK).get_style_for_token
    tokens = SprLexer().get_tokens_unprocessed(text)
    return Text.assemble(*((piece, style(kind)) for _, kind, piece in tokens))


def print_grammar(text: str) -> None:
    """Write grammar text to standard output: coloured on a terminal, else exactly as it is."""
    from rich.console import Console

    console = Console()
    if console.is_terminal:
        console.print(coloured(text), end="", soft_wrap=True)
    else:
        print(text, end="")
