"""A regular expression for an automaton, by eliminating its states one by one."""

import heapq
from typing import NamedTuple

import numpy as np

from structpr.automata.finite import Automaton
from structpr.automata.views import merged_arcs
from structpr.core.limits import check_limit
from structpr.core.symbols import SymbolSet
from structpr.grammar.expressions import (
    EMPTY,
    Choice,
    Expression,
    Repeat,
    Terminal,
    choose,
    concatenate,
    row_of,
)


class _Label(NamedTuple):
    """Parts are shared, so an expression's size and depth are counted as it grows."""

    expression: Expression
    size: int = 1
    depth: int = 0


_NOTHING = _Label(EMPTY, 0)


def to_expression(automaton: Automaton) -> Expression | None:
    """None for the empty language. The state whose removal adds least always goes next."""
    automaton = automaton.trim().unweighted()
    first, last = automaton.n_states, automaton.n_states + 1
    ahead: list[dict[int, _Label]] = [{} for _ in range(last + 1)]
    behind: list[dict[int, _Label]] = [{} for _ in range(last + 1)]
    total = 0

    def link(source: int, target: int, label: _Label) -> None:
        nonlocal total
        old = ahead[source].get(target)
        label = label if old is None else _either(old, label)
        total += label.size - (old.size if old else 0)
        check_limit("expansion", total, "the regular expression")
        check_limit("nesting", label.depth, "the regular expression")
        ahead[source][target] = behind[target][source] = label

    def growth(state: int) -> tuple[int, int]:
        into, out = (
            [x.size for s, x in side[state].items() if s != state] for side in (behind, ahead)
        )
        loop = ahead[state].get(state, _NOTHING).size
        added = sum(into) * (len(out) - 1) + sum(out) * (len(into) - 1)
        # Among equals the shortest go first, so that a long chain is joined by halves.
        return added + loop * (len(into) * len(out) - 1), sum(into) + sum(out)

    link(first, 0, _NOTHING)
    for state in np.flatnonzero(automaton.output >= 0).tolist():
        link(state, last, _NOTHING)
    for source, target, symbols, _ in merged_arcs(automaton):
        link(source, target, _NOTHING if symbols is None else _Label(Terminal(symbols)))
    queue = sorted((growth(state), state) for state in range(first))
    while queue:
        known, state = heapq.heappop(queue)
        if (now := growth(state)) > known:
            heapq.heappush(queue, (now, state))
            continue
        total -= sum(x.size for x in [*ahead[state].values(), *behind[state].values()])
        loop = behind[state].pop(state, _NOTHING)
        ahead[state].pop(state, None)
        total += loop.size
        for target in ahead[state]:
            del behind[target][state]
        for source, before in behind[state].items():
            del ahead[source][state]
            for target, after in ahead[state].items():
                link(source, target, _row(before, _starred(loop), after))
    return ahead[first][last].expression if last in ahead[first] else None


def _starred(label: _Label) -> _Label:
    item = label.expression
    if item == EMPTY:
        return label
    item = item.item if isinstance(item, Repeat) else item  # whose least count is 0 or 1
    return _Label(Repeat(item, 0, None), label.size, label.depth + 1)


def _row(before: _Label, loop: _Label, after: _Label) -> _Label:
    """The three labels one after another, with `x x*` and `x* x` written `x+`."""
    left, right = row_of(before.expression), row_of(after.expression)
    middle = loop.expression
    size = before.size + loop.size + after.size
    if isinstance(middle, Repeat):
        once = row_of(middle.item)
        if left[-len(once) :] == once:
            left, middle = left[: -len(once)], Repeat(middle.item, 1, None)
        elif right[: len(once)] == once:
            right, middle = right[len(once) :], Repeat(middle.item, 1, None)
    depth = max(before.depth, loop.depth, after.depth)
    return _Label(concatenate([*left, middle, *right]), size, depth)


def _either(old: _Label, new: _Label) -> _Label:
    """A choice of two labels, with their symbols in one set and `x | ε` written `x?`."""
    options: list[Expression] = []
    optional = False
    for item in (old.expression, new.expression):
        if isinstance(item, Repeat) and item.most == 1:
            item = item.item
            optional = True
        if item == EMPTY:
            optional = True
        else:
            options += item.items if isinstance(item, Choice) else [item]
    sets = [each.symbols for each in options if isinstance(each, Terminal)]
    options = [each for each in options if not isinstance(each, Terminal)]
    if sets:
        options.insert(0, Terminal(SymbolSet.union(sets)))
    if not options:
        return _NOTHING
    made = choose(options)
    if optional:
        made = Repeat(made.item, 0, made.most) if isinstance(made, Repeat) else Repeat(made, 0, 1)
    whole = old.expression.item if isinstance(old.expression, Repeat) else old.expression
    old_depth = old.depth if isinstance(whole, Choice) else old.depth + 1
    return _Label(made, old.size + new.size, max(old_depth, new.depth + 1))
