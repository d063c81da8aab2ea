"""The body of a class, from its syntax tree. More kinds of body can be registered."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from lark import Token

from structpr.bodies.automaton_block import AutomatonBlock
from structpr.bodies.etalons import Etalons
from structpr.bodies.list_file import ListFile
from structpr.bodies.rules import Pattern, Rules
from structpr.classes.body import Body
from structpr.classes.definitions import ClassDefinition
from structpr.core.alphabet import Alphabet, String
from structpr.core.diagnostics import Span
from structpr.core.errors import InputError
from structpr.core.limits import limit, limit_error
from structpr.core.symbols import SymbolSet, quote
from structpr.dsl.controlled_reader import CONTROLLED
from structpr.dsl.machine_reader import MACHINES
from structpr.dsl.rule_reader import read_arcs, read_regex, read_rule
from structpr.dsl.settings import Statements
from structpr.dsl.syntax import BODY_KEYWORDS, Node
from structpr.dsl.table_reader import read_table
from structpr.dsl.tokens import Reader, subtrees, tokens
from structpr.grammar.expressions import EMPTY, Nonterminal, expanded_size
from structpr.grammar.motifs import parse_iupac, parse_prosite
from structpr.grammar.rules import Grammar, Rule, Weighting, start_name
from structpr.grammar.terminals import within
from structpr.grammar.weights import Alternative

BodyMaker: TypeAlias = Callable[[Sequence[String], Alphabet], Body]


def _array(reader: Reader, node: Node) -> Body:
    return reader.dialect.array(reader, node) or Etalons((), reader.alphabet)


_BLOCKS = MACHINES | CONTROLLED | {"array": _array}
_registered: dict[str, BodyMaker] = {}


def register_kind(keyword: str, make: BodyMaker) -> None:
    """Let files say `class x = KEYWORD "one" "two"`.

    `make` gets those strings and the file's alphabet. It raises `InputError` if they will not do.
    """
    _registered[keyword] = make
    if keyword not in BODY_KEYWORDS:
        BODY_KEYWORDS.append(keyword)


def read_body(
    statements: Statements, name: str, span: Span, node: Node | None, weighting: Weighting
) -> Body:
    """The body that `node` gives after a class's `=`, or else that of the class's rules."""
    reader = statements.reader
    if node is None:
        return _rules(statements, name, span, weighting)
    if node.data == "automaton":
        machine = reader.dialect.machine(reader, node, weighting)
        return machine or _automaton(reader, node, name, weighting)
    if node.data == "etalons":
        etalons = _etalons(reader, node)
        if weighting == "plain":
            return etalons
        return Rules(replace(ClassDefinition(name, etalons).rules, weighting=weighting))
    if node.data in _BLOCKS:
        if weighting != "plain":
            reader.fault("choice", f"this kind of class cannot be `{weighting}`", span)
        return _BLOCKS[str(node.data)](reader, node)
    if node.data == "table":
        return read_table(reader, node, weighting)
    if node.data == "registered":
        return _of_registered_kind(reader, node, weighting)
    return _pattern(reader, node, name, weighting)


def checked_size(grammar: Grammar) -> Grammar:
    total = 0
    for rule in grammar.rules:
        total += expanded_size(rule.right)
        if total > limit("expansion"):
            raise limit_error("expansion", f"{rule.span}: with its repeats written out, the class")
    return grammar


def weighting_of(declared: Weighting, alternatives: Sequence[Alternative]) -> Weighting:
    """A weight makes a class stochastic, unless it is declared fuzzy."""
    weighted = any(each.weight is not None for each in alternatives)
    return "stochastic" if declared == "plain" and weighted else declared


def _start(statements: Statements, first: str | None, name: str) -> str:
    reader = statements.reader
    node = statements.one("start")
    return reader.text(tokens(node)[0]) if node else first or start_name(name, reader.alphabet)


def _rules(statements: Statements, name: str, span: Span, weighting: Weighting) -> Rules:
    reader = statements.reader
    rules = [rule for node in statements.all("rule") for rule in read_rule(reader, node)]
    if not statements.all("rule") and not reader.lost:
        mend = 'add one, as in `S -> "a"`'
        reader.fault("empty", f"the class {quote(name)} has no rules", span, mend)
    start = _start(statements, rules[0].head if rules else None, name)
    weights = weighting_of(weighting, rules), bool(statements.all("normalize"))
    grammar = Grammar(tuple(rules), start, reader.alphabet, *weights)
    return Rules(checked_size(grammar), reader.textbook)


def _automaton(reader: Reader, node: Node, name: str, weighting: Weighting) -> AutomatonBlock:
    statements = Statements(reader, subtrees(node))
    arcs = tuple(read_arcs(reader, subtrees(node)))
    for move in statements.all("rule"):
        mend = 'an arc is written `p -> q: "a"`; for trees say `objects trees`'
        reader.fault("misplaced", "only a tree automaton has such moves", move, mend)
    if not statements.all("start") and "start" not in reader.lost:
        mend = f"add `start {arcs[-1].source if arcs else 'q0'}`, or whichever it is"
        reader.fault("undefined", "the automaton has no start state", node, mend)
    if sum(len(arc.reads) + 1 for arc in arcs) > limit("expansion"):
        raise limit_error("expansion", f"{reader.span(node)}: the automaton")
    start = _start(statements, arcs[0].source if arcs else None, name)
    weights = weighting_of(weighting, arcs), bool(statements.all("normalize"))
    return AutomatonBlock(arcs, start, reader.alphabet, *weights)


def _list_file(reader: Reader, node: Node) -> Etalons:
    """The word `from`, and the name of one file."""
    _, *names = node.children
    try:
        if reader.dialect.objects != "strings":
            raise InputError(f"a file of {reader.dialect.objects} takes no list from another file")
        if len(names) != 1 or not isinstance(names[0], Token) or names[0].type != "STRING":
            raise InputError('`from` takes one file, as in `etalons from "words.txt"`')
        return ListFile.read(reader.locate(reader.text(names[0])), reader.alphabet)
    except (OSError, ValueError, RuntimeError) as error:
        reader.fault("list", str(getattr(error, "strerror", None) or error), node)
    return Etalons((), reader.alphabet)


def _etalons(reader: Reader, node: Node) -> Etalons:
    if node.children[0] == "from":
        return _list_file(reader, node)
    alphabet = reader.alphabet
    strings = []
    known: set[str] = set()
    for string, item in reader.strings(node):
        strings.append(string)
        try:
            symbols = reader.dialect.etalon_symbols(reader, string)
        except InputError as error:
            reader.fault("etalon", str(error), item)
            continue
        if alphabet.symbols is not None and (new := set(symbols) - known):
            known |= new
            with reader.inside(item):
                within(SymbolSet.listing(new), alphabet)
    return Etalons(tuple(strings), alphabet)


def _pattern(reader: Reader, node: Node, name: str, weighting: Weighting) -> Pattern:
    (token,) = tokens(node)
    if node.data == "regex":
        text, right = token[1:-1], read_regex(reader, token)
    else:
        text, right = reader.text(token), EMPTY
        parse = parse_prosite if node.data == "prosite" else parse_iupac
        with reader.inside(token, exact=True):
            right = parse(text, reader.alphabet)
    rule = Rule((Nonterminal(start_name(name, reader.alphabet)),), right, span=reader.span(token))
    grammar = Grammar((rule,), rule.head, reader.alphabet, weighting)
    return Pattern(checked_size(grammar), str(node.data), text)


def _of_registered_kind(reader: Reader, node: Node, weighting: Weighting) -> Body:
    keyword = tokens(node)[0]
    arguments = subtrees(node)[0]
    try:
        if reader.dialect.objects != "strings":
            raise InputError(f"a file of {reader.dialect.objects} has no classes of `{keyword}`")
        if weighting != "plain":
            raise InputError(f"a class of `{keyword}` cannot be `{weighting}`")
        strings = [string for string, _ in reader.strings(arguments)]
        return _registered[keyword](strings, reader.alphabet)
    except InputError as error:
        reader.fault("body", str(error), node)
    return Etalons((), reader.alphabet)
