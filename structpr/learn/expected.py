"""How often each rule of a class is expected to be used in some strings.

Each rule gets a mark, a terminal of its own that reads nothing. The marks survive linking and the
expansion of groups and repeats, and so tell which arcs or productions stand for which rule.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from structpr.automata.construct import from_grammar
from structpr.automata.finite import Automaton
from structpr.bodies.rules import Rules
from structpr.classes.definitions import ClassDefinition
from structpr.classes.linking import link
from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.core.errors import InputError
from structpr.core.limits import check_limit
from structpr.core.semirings import SUM_PRODUCT, path_sums
from structpr.core.symbols import SymbolSet
from structpr.engines.channel import POSITION_ROWS
from structpr.engines.compiled import Compiled
from structpr.engines.probabilities import probability_channel
from structpr.grammar.expressions import Terminal, concatenate
from structpr.grammar.plain import PlainGrammar, Production

Edges = list[tuple[int, int, float]]


class _Reading:
    """P(observed symbol | label) as `table[label, code]`, with a last row for an extra symbol."""

    def __init__(
        self, labels: Sequence[SymbolSet], alphabet: Alphabet, noise: Costs | None, batch: Batch
    ) -> None:
        channel = probability_channel(labels, alphabet, noise)
        atoms = channel.lookup(batch)
        rows = [*range(POSITION_ROWS, POSITION_ROWS + len(labels)), 1]
        self.table = np.array([channel.values(row)[atoms] for row in rows])
        self.missing = channel.missing
        self.ending = channel.ending
        self.noisy = noise is not None


def expected_counts(
    compiled: Compiled, classes: Mapping[str, ClassDefinition], batch: Batch, scores: Floats
) -> Floats:
    """A count for each of the class's own rules. `scores` are the strings' finite ln P."""
    grammar = compiled.definition.rules
    marks = {SymbolSet.of(f"\0{index}"): index for index in range(len(grammar.rules))}
    # An automaton needs the marks on the side away from the recursion.
    for side in (1, -1):
        rules = tuple(
            replace(rule, right=concatenate([Terminal(mark), rule.right][::side]))
            for rule, mark in zip(grammar.rules, marks, strict=True)
        )
        body = Rules(replace(grammar, rules=rules))
        marked = link(replace(compiled.definition, body=body), classes)
        if compiled.is_finite_state:
            try:
                automaton = from_grammar(marked, "stochastic")
            except InputError:
                continue
            return _baum_welch(automaton, marks, compiled.setup.noise, batch)
    plain = PlainGrammar.of(marked, "stochastic")
    return _inside_outside(plain, marks, compiled.setup.noise, batch, scores)


def _columns(edges: Edges) -> tuple[Array, Array, Floats]:
    sources, targets, weights = np.array(edges, float).reshape(-1, 3).T.copy()
    return sources.astype(np.int64), targets.astype(np.int64), weights


def _closure(size: int, edges: Edges) -> tuple[Array, Array, Floats]:
    sums = path_sums(size, [edge for edge in edges if edge[2]], SUM_PRODUCT) or []
    return _columns([(node, *pair) for node, row in enumerate(sums) for pair in row.items()])


def _unmarked(labels: Sequence[SymbolSet], marks: Mapping[SymbolSet, int]) -> list[SymbolSet]:
    return [SymbolSet() if label in marks else label for label in labels]


def _baum_welch(
    automaton: Automaton, marks: Mapping[SymbolSet, int], noise: Costs | None, batch: Batch
) -> Floats:
    from structpr.kernels.learning.expectations import arc_counts

    assert automaton.weight is not None
    assert automaton.final_weight is not None
    reading = _Reading(_unmarked(automaton.labels, marks), automaton.alphabet, noise, batch)
    finals: list[float] = automaton.final_weight.tolist()
    arcs: Edges = []
    empty: Edges = []
    counted: Edges = []
    labels, rules = [], []

    def waiting(source: int, weight: float, final: float) -> int:
        """A new state after `source`, in which extra symbols are read."""
        finals.append(final)
        empty.append((source, state := len(finals) - 1, weight))
        arcs.append((state, state, 1))
        labels.append(-1)
        return state

    for state in np.flatnonzero(finals).tolist() if reading.noisy else ():
        waiting(state, finals[state], reading.ending)
        finals[state] = 0
    columns = automaton.source, automaton.target, automaton.label, automaton.weight
    for source, target, label, weight in zip(*(each.tolist() for each in columns), strict=True):
        if label < 0:
            empty.append((source, target, weight))
        elif automaton.labels[label] in marks:
            counted.append((source, target, weight))
            rules.append(marks[automaton.labels[label]])
        else:
            if reading.noisy:
                source = waiting(source, weight, 0)
                weight = 1
                empty.append((source, target, reading.missing[label]))
            arcs.append((source, target, weight))
            labels.append(label)
    check_limit("chart", 8 * len(finals) * batch.lengths.max(), "the table for the longest string")
    tables = _columns(arcs), reading.table[labels].T.copy(), _columns(counted)
    closure = _closure(len(finals), empty + counted)
    ends = np.array(finals)
    counts = np.zeros(len(rules))
    for string in np.split(batch.codes, batch.offsets[1:-1]):
        arc_counts(*tables, closure, ends, string, counts)
    return np.bincount(rules, counts, len(marks)).astype(float)


def _with_noise(grammar: PlainGrammar, reading: _Reading) -> PlainGrammar:
    """Each leaf becomes extra symbols and then itself or nothing; more extra symbols end it all."""
    extra = grammar.n_leaves - 1
    base = len(grammar.names)
    tail = base + extra
    start = base + extra + 1
    productions = [
        each._replace(body=tuple(base + s if s < extra else s for s in each.body))
        for each in grammar.productions
    ]
    for leaf, absent in enumerate([*reading.missing, reading.ending]):
        productions += (
            Production(base + leaf, (extra, base + leaf), 1),
            Production(base + leaf, (), absent),
        )
        if leaf < extra:
            productions.append(Production(base + leaf, (leaf,), 1))
    productions.append(Production(start, (grammar.start, tail), 1))
    return replace(grammar.having(productions, extra + 2), start=start)


def _inside_outside(
    marked: PlainGrammar,
    marks: Mapping[SymbolSet, int],
    noise: Costs | None,
    batch: Batch,
    scores: Floats,
) -> Floats:
    """A production's expected count is its weight times d ln P / d weight.

    Empty derivations are summed beforehand, as `null`; a rule with a part that derives nothing
    passes its span on whole, like a unit rule. The last step takes the gradient back through both.
    """
    from structpr.kernels.learning.expectations import rule_gradients

    reading = _Reading(_unmarked(marked.labels, marks), marked.alphabet, noise, batch)
    rule_of = {leaf: marks[label] for leaf, label in enumerate(marked.labels) if label in marks}
    owners = [
        next((rule_of[s] for s in p.body if s in rule_of), len(marks)) for p in marked.productions
    ]
    grammar = marked.having(
        each._replace(body=tuple(s for s in each.body if s not in rule_of))
        for each in marked.productions
    )
    grammar = (_with_noise(grammar, reading) if reading.noisy else grammar).binarized(1.0)
    # The symbol numbered `size` pads short bodies, and derives just the empty string.
    size = len(grammar.names)
    rules = np.array([(p.head, *p.body, size, size)[:3] for p in grammar.productions]).T
    head, left, right = rules
    weight = np.array([p.weight for p in grammar.productions], float)
    null = np.append(np.zeros(size), 1)
    for _ in range(10_000):
        before = null
        null = np.append(np.bincount(head, weight * null[left] * null[right], size), 1)
        if np.allclose(before, null, 1e-13, 0):
            break
    heads = np.tile(head, 2)
    parts = np.append(left, right)
    others = np.append(right, left)
    passing = np.flatnonzero((parts < size) & (null[others] > 0))
    units = (heads[passing], parts[passing])
    owner = passing % len(head)
    others = others[passing]
    steps = zip(*(each.tolist() for each in (*units, weight[owner] * null[others])), strict=True)
    closure = _closure(size, list(steps))
    binary = np.flatnonzero(right < size)
    by_binary = np.zeros(len(binary))
    by_unit = np.zeros(len(owner))
    tables = rules[:, binary].copy()
    longest = float(batch.lengths.max())
    check_limit("chart", 16 * size * longest**2, "the chart of the longest string")
    for string, score in zip(np.split(batch.codes, batch.offsets[1:-1]), scores, strict=True):
        if len(string):
            leaves = np.zeros((len(string), size))
            # Scaled so that the whole string weighs about 1, and nothing underflows.
            scale = np.exp(-score / len(string))
            leaves[:, : grammar.n_leaves] = reading.table[:, string].T * scale
            rule_gradients(
                tables, weight[binary], closure, units, leaves, grammar.start, by_binary, by_unit
            )
    by_null = np.bincount(others, by_unit * weight[owner], size + 1).astype(float)
    by_null[grammar.start] += (batch.lengths == 0).sum() / (null[grammar.start] or 1)
    # The Jacobian of the equations of `null` is the matrix of the unit steps, closed already.
    by_null = np.bincount(closure[1], by_null[closure[0]] * closure[2], size)
    slopes = by_null[head] * null[left] * null[right]
    slopes += np.bincount(owner, by_unit * null[others], len(head))
    slopes[binary] += by_binary
    return np.bincount(owners, (slopes * weight)[: len(owners)], len(marks) + 1)[:-1].astype(float)
