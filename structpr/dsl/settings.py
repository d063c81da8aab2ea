"""The statements that are not rules: the alphabet, costs, noise and losses."""

from collections.abc import Sequence
from dataclasses import replace

from lark import Token

from structpr.core.alphabet import BUILT_IN, Alphabet, fold_case
from structpr.core.costs import Costs, Number
from structpr.core.diagnostics import suggest
from structpr.core.symbols import SymbolSet, quote
from structpr.dsl.dialects import OBJECTS, dialect_of
from structpr.dsl.edit_reader import read_edit
from structpr.dsl.syntax import DEFINITIONS, Node
from structpr.dsl.tokens import Reader, subtrees, tokens

_MOST_SYMBOLS = 500_000


class Statements:
    """The statements of a file or a block, by their keywords."""

    def __init__(self, reader: Reader, nodes: Sequence[Node]) -> None:
        self.reader = reader
        self.by_keyword: dict[str, list[Node]] = {}
        for node in nodes:
            self.by_keyword.setdefault(keyword_of(node), []).append(node)

    def all(self, keyword: str) -> list[Node]:
        return self.by_keyword.get(keyword, [])

    def one(self, keyword: str) -> Node | None:
        """The statement that may stand once at most."""
        nodes = self.all(keyword)
        for repeated in nodes[1:]:
            line, _ = self.reader.source.position(self.reader.span(nodes[0]).start)
            self.reader.fault("duplicate", f"`{keyword}` is set already, in line {line}", repeated)
        return nodes[0] if nodes else None

    def number(self, keyword: str, most: float = float("inf")) -> Number | None:
        node = self.one(keyword)
        endless = keyword == "max-distance"
        return self.reader.number(tokens(node)[0], f"`{keyword}`", most, endless) if node else None

    def choice(self, keyword: str, allowed: Sequence[str]) -> str | None:
        node = self.one(keyword)
        return read_choice(self.reader, tokens(node)[0], allowed, f"`{keyword}`") if node else None

    def edits(self, keyword: str) -> Costs | None:
        """The `costs` or `noise` blocks, as one."""
        edits = [edit for block in self.all(keyword) for edit in subtrees(block)]
        entries = [entry for edit in edits for entry in read_edit(self.reader, edit, keyword)]
        return Costs.of(entries) if self.all(keyword) else None


def keyword_of(node: Node) -> str:
    return str(node.data).rstrip("_").replace("_", "-")


def read_choice(reader: Reader, token: Token, allowed: Sequence[str], what: str) -> str | None:
    if token.lower() in allowed:
        return token.lower()
    message = f"{what} is one of {', '.join(allowed)}; not `{token}`"
    reader.fault("choice", message, token, suggest(token, allowed))
    return None


def read_dialect(statements: Statements) -> None:
    """Tell the file's reader what its objects and attributes are, and refuse what they rule out."""
    reader = statements.reader
    names = (reader.text(token) for node in statements.all("attributes") for token in tokens(node))
    reader.attributes = tuple(dict.fromkeys(names))
    reader.attributed = bool(reader.attributes or statements.all("attribute-costs"))
    objects = statements.choice("objects", OBJECTS) or "strings"
    reader.dialect = dialect = dialect_of(objects, bool(reader.attributes))
    plain_strings = objects == "strings" and not reader.attributes
    nodes = [node for group in statements.by_keyword.values() for node in group]
    if not plain_strings:  # What the other dialects have no use for may stand inside a class.
        nodes = [node for top in nodes for node in top.iter_subtrees_topdown()]
    for node in nodes:
        if node.data in dialect.unused:
            message = f"a file of {objects} has no use for this `{keyword_of(node)}`"
            reader.fault("misplaced", message, node, dialect.mend_for_unused)
        elif node.data in DEFINITIONS and not plain_strings and subtrees(node, "etalons"):
            for kind in tokens(subtrees(node)[0]):
                if kind.lower() in ("stochastic", "fuzzy"):
                    reader.fault("choice", f"etalons with structure cannot be `{kind}`", kind)


def read_alphabet(statements: Statements) -> Alphabet:
    """What the file itself says about symbols."""
    words = statements.choice("symbols", ("characters", "words")) == "words"
    words |= statements.reader.dialect.has_words
    plain = Alphabet(words=words, ignore_case=bool(statements.all("ignore-case")))
    node = statements.one("alphabet")
    if node is None:
        return plain
    reader = replace(statements.reader, alphabet=Alphabet(words=words))
    items = tokens(node)
    if len(items) == 1 and items[0].lower() in BUILT_IN:
        return replace(BUILT_IN[items[0].lower()], words=words)
    sets = []
    for item in items:
        if item.type != "NAME":
            sets += reader.row(item)
        elif words or len(reader.text(item)) == 1:
            sets.append(SymbolSet.of(reader.text(item)))
        else:
            mend = f"write {quote(item)} for its characters, or say `symbols words`"
            mend = suggest(item, list(BUILT_IN)) or mend
            reader.fault("alphabet", f"`{item}` is not one character", item, mend)
            return plain
    symbols = SymbolSet.union(sets)
    if not 0 < symbols.size <= _MOST_SYMBOLS:
        reader.fault("alphabet", f"an alphabet lists from 1 to {_MOST_SYMBOLS:,} symbols", node)
        return plain
    if plain.ignore_case:
        symbols = SymbolSet.listing({fold_case(symbol): symbol for symbol in symbols}.values())
    return replace(plain, symbols=symbols)


def read_loss(
    statements: Statements, classes: Sequence[str], lost: str
) -> dict[tuple[str, str], Number] | None:
    reader = statements.reader
    loss = {}
    for mistake in (each for block in statements.all("loss") for each in subtrees(block)):
        first, arrow, second, number = tokens(mistake)
        truth, decided = reader.text(first), reader.text(second)
        for name, token in ((truth, first), (decided, second)):
            if name not in classes and name not in lost:
                message = f"there is no class {quote(name)}"
                reader.fault("undefined", message, token, suggest(name, classes))
        loss[truth, decided] = reader.number(number, "a loss")
        if arrow.type == "BOTH_WAYS":
            loss[decided, truth] = loss[truth, decided]
    return loss if statements.all("loss") else None
