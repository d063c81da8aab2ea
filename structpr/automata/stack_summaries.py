"""What a pushdown automaton can do between pushing a symbol and popping it again.

A *triple* (p, stack, q) says that from state p the machine can take exactly these symbols off the
stack and be in q. The textbook makes a nonterminal of every triple; only those are found here that
the start can reach and that can happen. They give both the grammar and the run on a string.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from structpr.core.alphabet import String
from structpr.core.limits import Budget
from structpr.grammar.expressions import Expression, Nonterminal, Terminal, concatenate
from structpr.grammar.rules import Grammar, Rule, claim_name, is_free_name

if TYPE_CHECKING:
    from structpr.automata.pushdown import Move, PushdownAutomaton

Stack: TypeAlias = tuple[str, ...]
Goal: TypeAlias = tuple[Hashable, Stack]
Triple: TypeAlias = tuple[Hashable, Stack, Hashable]
# A move, or None for bookkeeping; the state that it leads to; what replaces the top symbol.
Step: TypeAlias = tuple["Move | None", Hashable, Stack]
Way: TypeAlias = tuple["Move | None", tuple[Triple, ...]]


# Under the bottom lies a floor, so that moves which pop nothing work on an empty stack.
_FLOOR = ""
_DONE = None
# Prices in symbols of the limit `expansion`: of an entry of the agenda, of a move that is looked
# at, and of each stack symbol that either copies.
_ENTRY = 2
_MOVE = 1 / 8
_COPY = 1 / 32


class Waiter(NamedTuple):
    """A goal that is partly met, and waits for the goal of popping its next symbols."""

    goal: Goal
    move: Move | None
    done: tuple[Triple, ...]
    rest: Stack


def _stepper(
    machine: PushdownAutomaton, budget: Budget
) -> Callable[[Hashable, str], Iterator[Step]]:
    """The machine with exactly one symbol popped a step, accepting by popping the floor."""
    moves: dict[tuple[Hashable, Stack], list[Move]] = {}
    for move in dict.fromkeys(machine.moves):
        moves.setdefault((move.source, move.pop[:1]), []).append(move)

    inner = set(machine.inner)

    def popping(rest: Stack, target: str, push: Stack) -> tuple[Hashable, Stack]:
        return ((rest, target, push), ()) if rest else (target, push)

    def steps(state: Hashable, top: str) -> Iterator[Step]:
        if isinstance(state, tuple):  # halfway through popping several symbols
            rest, target, push = state
            budget.spend((len(rest) + len(push)) * _COPY)
            if rest[0] == top:
                yield None, *popping(rest[1:], target, push)
            return
        for move in moves.get((state, (top,)), ()):
            budget.spend(_MOVE + len(move.pop) * _COPY)
            yield move, *popping(move.pop[1:], move.target, move.push)
        for move in moves.get((state, ()), ()):
            budget.spend(_MOVE + len(move.push) * _COPY)
            yield move, move.target, (*move.push, top)
        ends = top == _FLOOR if machine.by_empty_stack else state in machine.finals
        if (ends and state not in inner) or state is _DONE:
            yield None, _DONE, ()

    return steps


def _ways(
    start: Goal, steps: Callable[[Hashable, str], Iterable[Step]], budget: Budget
) -> dict[Triple, list[Way]]:
    """The ways to each triple. The first uses only triples that were found before it."""
    ways: dict[Triple, list[Way]] = {}
    ends: dict[Goal, list[Hashable]] = {}
    waiting: dict[Goal, list[Waiter]] = {}
    agenda: list[tuple[Waiter, Hashable]] = []

    def open_goal(goal: Goal) -> None:
        state, stack = goal
        ends[goal] = []
        waiting[goal] = []
        if len(stack) > 1:
            agenda.append((Waiter(goal, None, (), stack), state))
        else:
            for move, target, push in steps(state, stack[0]):
                agenda.append((Waiter(goal, move, (), push), target))

    open_goal(start)
    paid = 0
    for (goal, move, done, rest), state in agenda:  # which grows meanwhile
        budget.spend((len(agenda) - paid) * _ENTRY + (len(goal[1]) + len(rest)) * _COPY)
        paid = len(agenda)
        if rest:
            size = 1 if len(goal[1]) > 1 and not done else len(rest)
            wanted = (state, rest[:size])
            waiter = Waiter(goal, move, done, rest[size:])
            if wanted not in ends:
                open_goal(wanted)
            waiting[wanted].append(waiter)
            pairs = [(waiter, (*wanted, end)) for end in ends[wanted]]
        else:
            triple = (*goal, state)
            pairs = []
            if triple not in ways:
                ends[goal].append(state)
                pairs = [(waiter, triple) for waiter in waiting[goal]]
            ways.setdefault(triple, []).append((move, done))
        for (greater, its_move, so_far, left), found in pairs:
            agenda.append((Waiter(greater, its_move, (*so_far, found), left), found[2]))
    return ways


def accepting_moves(machine: PushdownAutomaton, string: String) -> list[Move] | None:
    symbols = list(map(machine.alphabet.canonical, machine.alphabet.split(string)))
    budget = Budget("expansion", "the run of the pushdown automaton")
    own = _stepper(machine, budget)
    matching = machine.alphabet.matching

    def steps(place: Hashable, top: str) -> Iterator[Step]:
        assert isinstance(place, tuple)
        state, position = place
        for move, target, push in own(state, top):
            if move is None or move.read is None:
                yield move, (target, position), push
            elif position < len(symbols) and symbols[position] in matching(move.read):
                yield move, (target, position + 1), push

    start: Goal = (machine.start, 0), (machine.bottom, _FLOOR)
    ways = _ways(start, steps, budget)
    moves: list[Move] = []
    pending: list[Triple] = [(*start, (_DONE, len(symbols)))]
    if pending[0] not in ways:
        return None
    while pending:
        budget.spend(_MOVE * 2)
        move, parts = ways[pending.pop()][0]
        if move:
            moves.append(move)
        pending += reversed(parts)
    return moves


def pushdown_grammar(machine: PushdownAutomaton) -> Grammar:
    start: Goal = machine.start, (machine.bottom, _FLOOR)
    budget = Budget("expansion", "the grammar of the pushdown automaton")
    ways = _ways(start, _stepper(machine, budget), budget)
    root: Triple = (*start, _DONE)
    taken: set[str] = set()

    def name(wanted: str) -> Nonterminal:
        free = wanted if is_free_name(wanted, machine.alphabet) else f"_{wanted}"
        return Nonterminal(claim_name(free, taken))

    def text(part: Hashable) -> str:
        words = part if isinstance(part, str) else "end" if part is _DONE else "pop"
        return re.sub(r"\W", lambda found: f"x{ord(found[0]):x}", words)

    first = name("S")
    if root not in ways:
        return Grammar((Rule((first,), first),), first.name, machine.alphabet)
    names = {root: first}
    order = [root]
    rules = list[Rule]()
    uses = Counter(part for options in ways.values() for _, parts in options for part in parts)

    def body(way: Way) -> Expression:
        items: list[Expression] = []
        pending: list[Way | Triple] = [way]
        while pending:
            budget.spend(_MOVE * 2)
            item = pending.pop()
            if len(item) == 2:
                move, parts = item
                if move and move.read is not None:
                    items.append(Terminal(move.read))
                pending += reversed(parts)
            # A triple with one way is written out in place, unless that would copy much.
            elif len(own := ways[item]) == 1 and (
                uses[item] == 1 or len(item[1]) > 1 or not own[0][1]
            ):
                pending.append(own[0])
            else:
                if item not in names:
                    stack = "".join(map(text, item[1]))[:40] or "empty"
                    names[item] = name(f"{text(item[0])}_{stack}_{text(item[2])}")
                    order.append(item)
                items.append(names[item])
        return concatenate(items)

    for triple in order:  # which grows meanwhile
        rules += (Rule((names[triple],), right) for right in dict.fromkeys(map(body, ways[triple])))
    return Grammar(tuple(rules), first.name, machine.alphabet)
