"""What process trees and Petri nets share: the class that one is, and a class as a tree."""

import math
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from xml.etree.ElementTree import Element

from structpr.automata.elimination import to_expression
from structpr.automata.forks import Forking
from structpr.bodies.rules import Rules
from structpr.classes.body import Body
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.alphabet import Alphabet
from structpr.core.costs import Costs
from structpr.core.errors import InputError
from structpr.core.limits import check_limit
from structpr.core.symbols import SymbolSet
from structpr.formats.markup import parse_xml
from structpr.formats.tables import composed
from structpr.grammar import process_trees as trees
from structpr.grammar.analysis import useful
from structpr.grammar.expressions import (
    Choice,
    Concatenation,
    Expression,
    Interleaving,
    Nonterminal,
    Repeat,
    Terminal,
)
from structpr.grammar.process_trees import SILENT, ProcessTree
from structpr.grammar.rules import Grammar
from structpr.grammar.weights import weigh

WORDS = Alphabet(words=True)
ALIGNMENT_COSTS = Costs(substitute=math.inf)
_MOST_ACTIVITIES = 1000  # in one set


def process_file(name: str, process: Body | ProcessTree) -> Specification:
    """One class of words, whose distance is the cost of an optimal alignment."""
    body = Rules(trees.rules_of(process, WORDS)) if isinstance(process, ProcessTree) else process
    return Specification((ClassDefinition(name, body),), WORDS, ALIGNMENT_COSTS)


def parse_bare_xml(data: bytes) -> Element:
    """The root, with the namespace taken off every tag."""
    root = parse_xml(data, namespaces=True)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def element_fault(element: Element, fault: str) -> InputError:
    return InputError(f"the <{element.tag}> on line {element.get('line')} {fault}")


def activity_name(text: str) -> str:
    """As a log's reader spells it."""
    return composed([text.strip()])[0]


def activities(symbols: SymbolSet, alphabet: Alphabet) -> Iterator[str]:
    """The members of a set, each of which a file has to name."""
    if symbols.size > _MOST_ACTIVITIES:
        raise InputError(
            f"a process names each activity, and {symbols.notation(alphabet.universe):.60} "
            "has too many; list them in an `alphabet`"
        )
    for symbol in symbols:
        if activity_name(symbol) != symbol:
            raise InputError(f"the activity {symbol!r} would be read back without its blanks")
        yield symbol


def _forking(grammar: Grammar) -> Forking:
    """That of a grammar which has some string."""
    if not grammar.is_context_free:
        raise InputError("a process has a finite automaton, and these rules are not context-free")
    forking = Forking.of(weigh(grammar, "plain"))
    if not forking.automaton.n_states:
        raise InputError("the class has no strings, and a process has at least one")
    return forking


def tree_of(grammar: Grammar) -> ProcessTree:
    """Rules without recursion keep their form. Any others go by way of their automaton."""
    process = process_of(grammar)
    return process if isinstance(process, ProcessTree) else _eliminated(process)


def process_of(grammar: Grammar) -> ProcessTree | Forking:
    """A tree if the rules have no recursion, and else their automaton."""
    forking = _forking(grammar)
    grammar = useful(weigh(grammar, "plain"))
    uses = {
        name: {used.name for rule in rules for used in rule.uses()}
        for name, rules in grammar.by_head.items()
    }
    try:
        order = list(TopologicalSorter(uses).static_order())
    except CycleError:
        return forking
    if not all(name in uses for name in order) or not all(grammar.terminal_sets()):
        return forking  # Some alternative in brackets derives nothing.
    made: dict[str, ProcessTree] = {}
    for name in order:
        rights = (rule.right for rule in grammar.by_head[name])
        made[name] = trees.either(_tree(right, made, grammar.alphabet) for right in rights)
    return made[grammar.start]


def _eliminated(forking: Forking) -> ProcessTree:
    """A fork takes part in the elimination of states as the word that names it."""
    forks = {
        fork.symbols.example(): trees.together(map(_eliminated, fork.branches))
        for fork in forking.forks.values()
    }
    expression = to_expression(forking.automaton)
    assert expression is not None
    return _tree(expression, {}, forking.automaton.alphabet, forks)


def _tree(
    expression: Expression,
    rules: Mapping[str, ProcessTree],
    alphabet: Alphabet,
    forks: Mapping[str, ProcessTree] | None = None,
) -> ProcessTree:
    def inner(item: Expression) -> ProcessTree:
        return _tree(item, rules, alphabet, forks)

    match expression:
        case Terminal(symbols):
            named = forks or {}
            return trees.either(
                named.get(each) or trees.activity(each) for each in activities(symbols, alphabet)
            )
        case Nonterminal(name):
            return rules[name]
        case Concatenation(items):
            return _with_loops([inner(item) for item in items])
        case Choice(items):
            return trees.either(map(inner, items))
        case Interleaving(items):
            return trees.together(map(inner, items))
        case Repeat(item, least, most):
            once = inner(item)
            check_limit("expansion", once.size * max(least, most or 0), "the process tree")
            if most is not None:
                return trees.sequence([once] * least + [trees.optional(once)] * (most - least))
            if least:
                return trees.sequence([*[once] * (least - 1), trees.loop(once)])
            return trees.optional(trees.loop(once))
    return SILENT


def _with_loops(parts: list[ProcessTree]) -> ProcessTree:
    """A sequence in which `x (y x)*` is one loop."""
    done: list[ProcessTree] = []
    for part in parts:
        repeated = _repeated(part)
        body = _steps(done[-1]) if done else ()
        if body and len(repeated) > len(body) and repeated[-len(body) :] == body:
            done[-1] = trees.loop(done[-1], trees.sequence(repeated[: -len(body)]))
        else:
            done.append(part)
    return trees.sequence(done)


def _steps(tree: ProcessTree) -> tuple[ProcessTree, ...]:
    return tree.children if tree.operator == "sequence" else (tree,)


def _repeated(tree: ProcessTree) -> tuple[ProcessTree, ...]:
    """The steps of x, if the tree is `x*`."""
    if tree.operator == "xor" and tree.children[1:] == (SILENT,):
        inner = tree.children[0]
        if inner.operator == "loop" and inner.children[1] == SILENT:
            return _steps(inner.children[0])
    return ()
