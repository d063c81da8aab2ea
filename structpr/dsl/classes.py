"""One class, from its syntax tree."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from structpr.core.diagnostics import Diagnostic, Span
from structpr.core.limits import limit, limit_error
from structpr.core.symbols import SymbolSet, quote
from structpr.dsl.rules import read_arcs, read_regex, read_rule
from structpr.dsl.settings import Statements, keyword_of, read_choice
from structpr.dsl.structures import etalon_symbols, read_tree_automaton
from structpr.dsl.syntax import Node
from structpr.dsl.tokens import Reader, subtrees, tokens
from structpr.grammar.chomsky import TYPE_NAMES
from structpr.grammar.definitions import ClassDefinition, Etalons, Example, Form, start_name
from structpr.grammar.expressions import EMPTY, Nonterminal, expanded_size
from structpr.grammar.motifs import parse_iupac, parse_prosite
from structpr.grammar.rules import Grammar, Rule, Weighting
from structpr.grammar.terminals import within

# What a class may say beside its rules. At the top of a file, the last two are the file's.
CLASS_KEYWORDS = (
    "rule",
    "start",
    "normalize",
    "prior",
    "accepts",
    "rejects",
    "costs",
    "max-distance",
)
KINDS = (*TYPE_NAMES, "stochastic", "fuzzy")


def read_class(reader: Reader, node: Node) -> ClassDefinition:
    """A `class` statement."""
    token, (kinds_node, *parts) = tokens(node)[0], subtrees(node)
    if not reader.text(token).strip():
        reader.fault("name", "a class needs a name", token)
    kinds = [read_choice(reader, kind, KINDS, "a class's kind") for kind in tokens(kinds_node)]
    types = [TYPE_NAMES.index(kind) for kind in kinds if kind in TYPE_NAMES]
    weightings: list[Weighting] = [kind for kind in ("stochastic", "fuzzy") if kind in kinds]
    if len(set(types)) > 1 or len(weightings) > 1:
        reader.fault("choice", "these kinds exclude each other", kinds_node)
    pattern = next((part for part in parts if part.data != "block"), None)
    nodes = [each for part in parts if part.data == "block" for each in subtrees(part)]
    for each in nodes:
        keyword = keyword_of(each)
        if keyword not in CLASS_KEYWORDS:
            reader.fault(
                "misplaced",
                f"`{keyword}` cannot stand inside a class",
                each,
                "move it to the top of the file, or close the class before it",
            )
        elif pattern and keyword in CLASS_KEYWORDS[:3]:
            reader.fault("misplaced", "a class with `=` has no rules of its own", each)
    weighting = weightings[0] if weightings else "plain"
    definition = define_class(
        reader, reader.text(token), reader.span(token), nodes, pattern, weighting
    )
    return replace(definition, declared_type=types[0] if types else None)


def define_class(
    reader: Reader,
    name: str,
    span: Span,
    nodes: Sequence[Node],
    pattern: Node | None = None,
    weighting: Weighting = "plain",
) -> ClassDefinition:
    """A class from the statements of its block, and what follows its `=`."""
    statements = Statements(reader, nodes)
    form, text = cast(Form, str(pattern.data)) if pattern else "rules", ""
    body: Grammar | Etalons
    if pattern is None:
        rules = [rule for node in statements.all("rule") for rule in read_rule(reader, node)]
        body = _grammar(statements, rules, name, weighting)
        if not statements.all("rule") and not reader.lost:
            message, mend = f"the class {quote(name)} has no rules", 'add one, as in `S -> "a"`'
            reader.faults.append(Diagnostic("empty", message, span, mend))
    elif form == "automaton" and reader.objects == "trees":
        form, body = "rules", read_tree_automaton(reader, pattern, weighting)
    elif form == "automaton":
        body = _automaton(reader, pattern, name, weighting)
    elif form == "etalons" and weighting != "plain":
        body = ClassDefinition(name, _etalons(reader, pattern)).grammar
        form, body = "rules", replace(body, weighting=weighting)
    elif form == "etalons":
        body = _etalons(reader, pattern)
    else:
        text, rule = _pattern(reader, pattern, name)
        body = Grammar((rule,), rule.head, reader.alphabet, weighting)
    total = 0
    for rule in body.rules if isinstance(body, Grammar) else ():
        total += expanded_size(rule.right)
        if total > limit("expansion"):
            raise limit_error("expansion", f"{rule.span}: with its repeats written out, the class")
    examples = (
        Example(string, node.data == "accepts", reader.span(item))
        for node in nodes
        if node.data in ("accepts", "rejects")
        for string, item in reader.strings(node)
    )
    return ClassDefinition(
        name,
        body,
        form,
        text,
        prior=statements.number("prior", most=1),
        costs=statements.edits("costs"),
        max_distance=statements.number("max-distance"),
        examples=tuple(examples),
        span=span,
        textbook=reader.textbook and pattern is None,
    )


def _grammar(statements: Statements, rules: list[Rule], name: str, weighting: Weighting) -> Grammar:
    reader, node = statements.reader, statements.one("start")
    start = rules[0].head if rules else start_name(name, reader.alphabet)
    normalize = bool(statements.all("normalize"))
    if weighting == "plain" and any(rule.weight is not None for rule in rules):
        weighting = "stochastic"
    return Grammar(
        tuple(rules),
        reader.text(tokens(node)[0]) if node else start,
        reader.alphabet,
        weighting,
        normalize,
    )


def _automaton(reader: Reader, node: Node, name: str, weighting: Weighting) -> Grammar:
    statements = Statements(reader, subtrees(node))
    rules = list(read_arcs(reader, node))
    for move in statements.all("rule"):
        mend = 'an arc is written `p -> q: "a"`; for trees say `objects trees`'
        reader.fault("misplaced", "only a tree automaton has such moves", move, mend)
    if not statements.all("start") and "start" not in reader.lost:
        mend = f"add `start {rules[-1].head if rules else 'q0'}`, or whichever it is"
        reader.fault("undefined", "the automaton has no start state", node, mend)
    return _grammar(statements, rules, name, weighting)


def _etalons(reader: Reader, node: Node) -> Etalons:
    alphabet, strings = reader.alphabet, []
    known: set[str] = set()
    for string, item in reader.strings(node):
        strings.append(string)
        symbols = etalon_symbols(reader, string, item)
        if alphabet.symbols is not None and (new := set(symbols) - known):
            known |= new
            with reader.inside(item):
                within(SymbolSet.listing(new), alphabet)
    return Etalons(tuple(strings), alphabet)


def _pattern(reader: Reader, node: Node, name: str) -> tuple[str, Rule]:
    (token,) = tokens(node)
    if node.data == "regex":
        text, right = token[1:-1], read_regex(reader, token)
    else:
        text, right = reader.text(token), EMPTY
        with reader.inside(token, exact=True):
            right = (parse_prosite if node.data == "prosite" else parse_iupac)(
                text, reader.alphabet
            )
    left = (Nonterminal(start_name(name, reader.alphabet)),)
    return text, Rule(left, right, span=reader.span(token))
