"""Equivalent context-free grammars in a wanted form. Probabilities and grades are kept."""

from dataclasses import replace

from structpr.core.errors import InputError
from structpr.core.limits import Budget, limit_error
from structpr.core.semirings import MAX_MIN, SUM_PRODUCT, Semiring, path_sums
from structpr.grammar.analysis import cycles_of
from structpr.grammar.expressions import Nonterminal, concatenate, literal
from structpr.grammar.fixed_points import given_an_end
from structpr.grammar.plain import PlainGrammar, Production
from structpr.grammar.proper import ProperGrammar
from structpr.grammar.rules import Grammar, Rule, claim_name
from structpr.grammar.weights import SUM_TOLERANCE


def chomsky_normal_form(grammar: Grammar) -> Grammar:
    """Only rules `A -> B C` and `A -> x`, and `S -> ε` for a start that is on no right side."""
    plain, semiring = _lowered(grammar)
    return _finished(_normal(plain, semiring), grammar)


def without_left_recursion(grammar: Grammar) -> Grammar:
    """No nonterminal derives a string that begins with itself.

    `A -> A α | β` becomes `A -> β A'; A' -> α A' | ε`. Mutual recursion takes the same left-corner
    transform, whose size is quadratic where substituting rule into rule is exponential.
    """
    plain, semiring = _lowered(grammar)
    made = _left_corner(plain)
    if _left_recursive(made):  # behind symbols that can vanish, or round a cycle of unit rules
        made = _left_corner(_normal(plain, semiring))
    return _finished(made, grammar)


def _lowered(grammar: Grammar) -> tuple[PlainGrammar, Semiring]:
    if not grammar.is_context_free or grammar.weighting == "cost":
        raise InputError("this form exists for context-free grammars without costs only")
    semiring = SUM_PRODUCT if grammar.weighting == "stochastic" else MAX_MIN
    return PlainGrammar.of(grammar, grammar.weighting), semiring


def _normal(plain: PlainGrammar, semiring: Semiring) -> PlainGrammar:
    proper = ProperGrammar.of(plain, semiring)
    grammar = proper.grammar
    n_symbols = len(proper.grammar.names)
    units = [(p.head, p.body[0], p.weight) for p in grammar.productions if len(p.body) == 1]
    weights: dict[tuple[int, tuple[int, ...]], float] = {}
    budget = Budget("expansion", "the Chomsky normal form")
    sums = path_sums(n_symbols, units, semiring, budget.left)
    if sums is None:
        raise limit_error(budget.name, budget.what)
    # In a pair, a leaf is replaced by a new symbol that derives just it.
    options: list[list[tuple[tuple[int, ...], float]]] = [[] for _ in range(n_symbols)]
    for leaf in range(grammar.n_leaves):
        options[leaf].append(((leaf,), 1.0))
    for head, body, weight, _ in grammar.productions:
        if len(body) == 2:
            pair = tuple(s + n_symbols if s < grammar.n_leaves else s for s in body)
            options[head].append((pair, weight))
    heads = range(grammar.n_leaves, n_symbols)
    sizes = [sum(1 + len(body) for body, _ in own) for own in options]
    budget.spend(sum(sizes[symbol] for head in heads for symbol in sums[head]))
    for head in heads:
        for symbol, factor in sums[head].items():
            for body, weight in options[symbol]:
                earlier = weights.get((head, body), semiring.zero)
                weights[head, body] = semiring.plus(earlier, semiring.times(factor, weight))
    weights |= {(n_symbols + leaf, (leaf,)): 1.0 for leaf in range(len(grammar.labels))}
    if proper.empty[grammar.start]:
        weights[grammar.start, ()] = proper.empty[grammar.start]
    productions = (Production(head, body, weight) for (head, body), weight in weights.items())
    made = grammar.having(productions, len(grammar.labels)).trimmed()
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
    return bool(_left_cycles(grammar, {each.head for each in grammar.deriving(())}))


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


def _finished(plain: PlainGrammar, original: Grammar) -> Grammar:
    """As rules. Probabilities are moved so that each left side's sum to 1, which keeps products."""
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
    endless, step = (Nonterminal(claim_name(name, taken)) for name in ("Endless", "Step"))
    rules = (
        Rule((Nonterminal(made.start),), concatenate([step, endless]), 1 - mass),
        Rule((endless,), concatenate([step, endless]), 1.0),
        Rule((step,), literal([plain.alphabet.universe.example()]), 1.0),
    )
    return replace(made, rules=made.rules + rules)
