"""Equivalent context-free grammars in a wanted form. Probabilities and grades are kept."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from itertools import product
from typing import TypeAlias

import numpy as np

from structpr.core.errors import InputError
from structpr.core.limits import Budget, limit_error
from structpr.core.semirings import MAX_MIN, SUM_PRODUCT, Semiring, components, path_sums
from structpr.grammar.analysis import cycles_of
from structpr.grammar.expressions import Nonterminal, concatenate, literal
from structpr.grammar.fixed_points import given_an_end, totals
from structpr.grammar.plain import PlainGrammar, Production
from structpr.grammar.proper import ProperGrammar
from structpr.grammar.rules import Grammar, Rule, claim_name
from structpr.grammar.weights import SUM_TOLERANCE

# A rule with more symbols that can vanish is cut into pairs, as each of them doubles its copies.
_MOST_VANISHING = 6

Weighted: TypeAlias = tuple[tuple[int, ...], float]  # a body and its weight


def without_empty_rules(grammar: Grammar) -> Grammar:
    """No rule `A -> ε`, except for a start that is on no right side."""
    return _finished(_without_empty(*_lowered(grammar)), grammar)


def without_unit_rules(grammar: Grammar) -> Grammar:
    """No rule `A -> B`."""
    return _finished(_without_units(*_lowered(grammar)), grammar)


def chomsky_normal_form(grammar: Grammar) -> Grammar:
    """Only rules `A -> B C` and `A -> x`, and `S -> ε` for a start that is on no right side."""
    return _finished(_chomsky(*_lowered(grammar)), grammar, in_pairs=True)


def greibach_normal_form(grammar: Grammar) -> Grammar:
    """Only rules `A -> x B C ...`, and `S -> ε` for a start that is on no right side."""
    plain, semiring = _lowered(grammar)
    made = _without_left_recursion(_without_empty(plain, semiring), semiring)
    made = _leaves_first(_without_empty(made, semiring), semiring)
    return _finished(_leaves_wrapped(made, keep_first=True).trimmed(), grammar)


def without_left_recursion(grammar: Grammar) -> Grammar:
    """No nonterminal derives a string that begins with itself.

    `A -> A α | β` becomes `A -> β A'; A' -> α A' | ε`. Mutual recursion takes the same left-corner
    transform, whose size is quadratic where substituting rule into rule is exponential.
    """
    return _finished(_without_left_recursion(*_lowered(grammar)), grammar)


# Each form by its name in `convert --as`.
NORMAL_FORMS = {
    "no-empty": without_empty_rules,
    "no-unit": without_unit_rules,
    "chomsky": chomsky_normal_form,
    "greibach": greibach_normal_form,
    "no-left-recursion": without_left_recursion,
}


def _lowered(grammar: Grammar) -> tuple[PlainGrammar, Semiring]:
    if not grammar.is_context_free or grammar.weighting == "cost":
        raise InputError("this form exists for context-free grammars without costs only")
    semiring = SUM_PRODUCT if grammar.weighting == "stochastic" else MAX_MIN
    return PlainGrammar.of(grammar, grammar.weighting), semiring


def _merged(productions: Iterable[Production], semiring: Semiring) -> list[Production]:
    """Equal productions as one, with the sum of their weights."""
    weights: dict[tuple[int, tuple[int, ...]], float] = {}
    for head, body, weight, _ in productions:
        weights[head, body] = semiring.plus(weights.get((head, body), semiring.zero), weight)
    return [Production(head, body, weight) for (head, body), weight in weights.items()]


def _without_empty(grammar: PlainGrammar, semiring: Semiring) -> PlainGrammar:
    """Each rule has a copy for each choice of the symbols that vanish from it."""
    short: list[Production] = []
    long: list[Production] = []
    for each in grammar.productions:
        count = sum(symbol in grammar.nullable for symbol in each.body)
        (long if count > _MOST_VANISHING else short).append(each)
    cut = grammar.having(long).binarized(semiring.one)
    grammar = cut.having(short + cut.productions)
    empty = totals(grammar, [semiring.zero] * grammar.n_leaves, semiring)
    budget = Budget("expansion", "removing empty rules")
    productions: list[Production] = []
    for head, body, weight, _ in grammar.productions:
        choices: list[list[Weighted]] = [[((symbol,), semiring.one)] for symbol in body]
        for symbol, own in zip(body, choices, strict=True):
            if empty[symbol] != semiring.zero:
                own.append(((), empty[symbol]))
        for chosen in product(*choices):
            kept = tuple(symbol for part, _ in chosen for symbol in part)
            budget.spend(1 + len(kept))
            if kept:
                factors = (factor for _, factor in chosen)
                productions.append(Production(head, kept, reduce(semiring.times, factors, weight)))
    made = _without_loops(grammar.having(_merged(productions, semiring)).trimmed(), semiring)
    start = made.start
    if empty[start] == semiring.zero:
        return made
    if not made.users[start]:
        return made.having([*made.productions, Production(start, (), empty[start])])
    root = len(made.names)
    names = [*made.names, claim_name(made.names[start] or "S", made.taken_names())]
    rooted = [Production(root, (start,), semiring.one), Production(root, (), empty[start])]
    return replace(made, names=names, productions=rooted + made.productions, start=root)


def _without_loops(grammar: PlainGrammar, semiring: Semiring) -> PlainGrammar:
    """The weight of a rule `A -> A` goes to the other rules of `A`."""
    rounds = {
        head: float(semiring.close(np.array([[weight]]))[0, 0])
        for head, body, weight, _ in grammar.productions
        if body == (head,)
    }
    return grammar.having(
        Production(head, body, semiring.times(rounds.get(head, semiring.one), weight))
        for head, body, weight, _ in grammar.productions
        if body != (head,)
    )


def _without_units(
    grammar: PlainGrammar, semiring: Semiring, what: str = "removing unit rules"
) -> PlainGrammar:
    """Each symbol takes the other rules of all that it reaches by unit rules."""
    units = []
    options: list[list[Weighted]] = [[] for _ in grammar.names]
    for head, body, weight, _ in grammar.productions:
        if len(body) == 1:
            units.append((head, body[0], weight))
        else:
            options[head].append((body, weight))
    for leaf in range(grammar.n_leaves):
        options[leaf].append(((leaf,), semiring.one))
    budget = Budget("expansion", what)
    sums = path_sums(len(options), units, semiring, budget.left)
    if sums is None:
        raise limit_error(budget.name, budget.what)
    heads = range(grammar.n_leaves, len(options))
    sizes = [sum(1 + len(body) for body, _ in own) for own in options]
    budget.spend(sum(sizes[symbol] for head in heads for symbol in sums[head]))
    productions = (
        Production(head, body, semiring.times(factor, weight))
        for head in heads
        for symbol, factor in sums[head].items()
        for body, weight in options[symbol]
    )
    return grammar.having(_merged(productions, semiring)).trimmed()


def _leaves_wrapped(grammar: PlainGrammar, keep_first: bool) -> PlainGrammar:
    """In a body of several symbols, a leaf is replaced by a new symbol that derives just it."""
    n_symbols = len(grammar.names)
    productions = []
    for head, body, weight, _ in grammar.productions:
        kept = 1 if keep_first or len(body) == 1 else 0
        rest = (s + n_symbols if s < grammar.n_leaves else s for s in body[kept:])
        productions.append(Production(head, (*body[:kept], *rest), weight))
    leaves = range(len(grammar.labels))
    productions += (Production(n_symbols + leaf, (leaf,), 1.0) for leaf in leaves)
    return grammar.having(productions, len(leaves))


def _leaves_first(grammar: PlainGrammar, semiring: Semiring) -> PlainGrammar:
    """A nonterminal that begins a body is replaced by its own bodies. None may be recursive so."""
    budget = Budget("expansion", "the Greibach normal form")
    corners = [(each.head, each.body[0]) for each in grammar.productions if each.body]
    done: dict[int, list[Production]] = {}
    for (symbol,) in components(len(grammar.names), corners):
        own = []
        for production in grammar.productions_of([symbol]):
            _, body, weight, _ = production
            if not body or body[0] < grammar.n_leaves:
                own.append(production)
                continue
            for _, first, factor, _ in done[body[0]]:
                budget.spend(len(first) + len(body))
                own.append(Production(symbol, first + body[1:], semiring.times(weight, factor)))
        done[symbol] = _merged(own, semiring)
    return grammar.having(each for symbol in sorted(done) for each in done[symbol])


def _chomsky(plain: PlainGrammar, semiring: Semiring) -> PlainGrammar:
    proper = ProperGrammar.of(plain, semiring)
    grammar = _leaves_wrapped(proper.grammar, keep_first=False)
    made = _without_units(grammar, semiring, "the Chomsky normal form")
    if empty := proper.empty[made.start]:
        made = made.having([*made.productions, Production(made.start, (), empty)])
    # The start keeps its name unless the old start is still in use.
    name = plain.names[plain.start] or "S"
    names = list(made.names)
    names[made.start] = claim_name(name, made.taken_names()) if made.users[plain.start] else name
    return replace(made, names=names)


def _left_cycles(grammar: PlainGrammar, vanishing: set[int]) -> list[list[int]]:
    """The groups of symbols that can begin one another's strings."""
    edges = set()
    for head, body, _, _ in grammar.productions:
        for symbol in body:
            edges.add((head, symbol))
            if symbol not in vanishing:
                break
    return cycles_of(len(grammar.names), sorted(edges))


def _left_recursive(grammar: PlainGrammar) -> bool:
    return bool(_left_cycles(grammar, grammar.nullable))


def _without_left_recursion(plain: PlainGrammar, semiring: Semiring) -> PlainGrammar:
    made = _left_corner(plain)
    if _left_recursive(made):  # behind symbols that can vanish, or round a cycle of unit rules
        made = _left_corner(_without_units(_without_empty(plain, semiring), semiring))
    return made


def _left_corner(grammar: PlainGrammar) -> PlainGrammar:
    cycles = _left_cycles(grammar, set())
    recursive = {symbol for members in cycles for symbol in members}
    productions = [each for each in grammar.productions if each.head not in recursive]
    names = list(grammar.names)
    taken = grammar.taken_names()
    budget = Budget("expansion", "removing left recursion")
    # A symbol that only ever begins the rules of its own cycle is left with no use.
    cycle_of = {symbol: members[0] for members in cycles for symbol in members}
    used = {grammar.start}
    for head, body, _, _ in grammar.productions:
        inner = body and head in cycle_of and cycle_of.get(body[0]) == cycle_of[head]
        used.update(body[1:] if inner else body)
    for members in cycles:
        own = grammar.productions_of(members)
        goals = [symbol for symbol in members if symbol in used]
        budget.spend(len(goals) * sum(2 + len(each.body) for each in own))
        for goal in goals:
            # rest[B] derives what is left of the goal once a B has been read at its beginning.
            rest = {corner: len(names) + index for index, corner in enumerate(members)}
            for corner in members:
                wanted = names[goal]
                if corner != goal:
                    both = f"{wanted}_{names[corner]}".replace("'", "")
                    wanted = both if wanted and names[corner] else None
                names.append(wanted and claim_name(wanted, taken))
            for head, body, weight, _ in own:
                if body and body[0] in rest:
                    productions.append(Production(rest[body[0]], (*body[1:], rest[head]), weight))
                else:
                    productions.append(Production(goal, (*body, rest[head]), weight))
            productions.append(Production(rest[goal], (), 1.0))
    productions.sort(key=lambda each: each.head)
    return replace(grammar, names=names, productions=productions).trimmed()


def _finished(plain: PlainGrammar, original: Grammar, in_pairs: bool = False) -> Grammar:
    """As rules. Probabilities are moved so that each left side's sum to 1, which keeps products.

    A rule that never ends begins with a terminal, or is a pair of nonterminals if `in_pairs`.
    """
    step = literal([plain.alphabet.universe.example()])
    if not plain.productions and not in_pairs:
        only = Nonterminal(plain.names[plain.start] or "S")
        rule = Rule((only,), concatenate([step, only]))
        return Grammar((rule,), only.name, plain.alphabet, original.weighting)
    if original.weighting != "stochastic" or not plain.productions:
        return plain.to_grammar(original.weighting)
    ending, mass = given_an_end(plain)
    if mass > 1 - SUM_TOLERANCE:
        return ending.to_grammar("stochastic")
    # A new start gives the share of the derivations that never ended to a symbol that never ends.
    start = len(plain.names)
    productions = ending.productions + [
        Production(start, p.body, p.weight * mass)
        for p in ending.productions
        if p.head == plain.start
    ]
    made = replace(plain.having(productions, 1), start=start).trimmed().to_grammar("stochastic")
    taken = set(made.nonterminals)
    endless = Nonterminal(claim_name("Endless", taken))
    wrapping = []
    if in_pairs:
        wrapper = Nonterminal(claim_name("Step", taken))
        wrapping.append(Rule((wrapper,), step, 1.0))
        step = wrapper
    rules = (
        Rule((Nonterminal(made.start),), concatenate([step, endless]), 1 - mass),
        Rule((endless,), concatenate([step, endless]), 1.0),
        *wrapping,
    )
    return replace(made, rules=made.rules + rules)
