"""The tables of a lesson: transitions, the subset construction and minimisation, step by step.

The engines do the same jobs by quicker methods whose steps no textbook shows.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING

from structpr.automata.determinize import label_atoms
from structpr.automata.finite import EPSILON, ArcList, Automaton, MooreMachine
from structpr.automata.views import label_text
from structpr.core.errors import InputError
from structpr.core.limits import Budget

if TYPE_CHECKING:
    from structpr.draw.diagram import Diagram

# Prices in steps of the limit `search`: of a cell, and of looking at one state or arc for it.
_CELL, _LOOK = 1 / 2, 1 / 16


@dataclass(frozen=True)
class Table:
    """Rows of text under a header. `str` aligns them, and adds the notes."""

    header: list[str]
    rows: list[list[str]]
    caption: str
    notes: list[str] = field(default_factory=list)  # lines that belong below the rows

    def __str__(self) -> str:
        rows = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(lines + self.notes)

    def _diagram(self, font: str | None = None) -> Diagram:
        from structpr.draw.tables import table_diagram

        diagram = table_diagram(self, font)
        diagram.captions += self.notes
        return diagram

    def draw(self, path: str | PathLike[str], font: str | None = None) -> None:
        """Write a picture, in the format that the file's extension names."""
        from structpr.draw.render import write_picture

        write_picture(self._diagram(font), path)

    def _repr_svg_(self) -> str | None:
        from structpr.draw.render import svg_or_none

        return svg_or_none(self._diagram)


class _Moves:
    """The targets of each state, in a column for each set of symbols that no arc tells apart."""

    def __init__(self, automaton: Automaton) -> None:
        self.automaton = automaton
        self.names = automaton.state_names()
        partition, first, atoms = label_atoms(automaton)
        of_label = {
            x: atoms[first[x] : first[x + 1]].tolist()
            for x in set(automaton.label.tolist()) - {EPSILON}
        }
        used = {atom for each in of_label.values() for atom in each}
        self.columns = sorted(used, key=lambda atom: partition.atoms[atom].example())
        self.symbols = [partition.atoms[atom] for atom in self.columns]
        self.header = [label_text(each, automaton.alphabet) for each in self.symbols]
        self.budget = Budget("search", "the table")
        self.pay_for(automaton.n_states)
        self.targets: list[dict[int, set[int]]] = [{} for _ in self.names]
        arcs = automaton.source.tolist(), automaton.label.tolist(), automaton.target.tolist()
        for source, label, target in zip(*arcs, strict=True):
            columns = of_label.get(label, [EPSILON])
            self.budget.spend(len(columns) * _LOOK)
            for column in columns:
                self.targets[source].setdefault(column, set()).add(target)

    def pay_for(self, rows: int) -> None:
        self.budget.spend(rows * (len(self.columns) + 1) * _CELL)

    def after(self, states: Collection[int], column: int) -> set[int]:
        targets = [self.targets[state].get(column, ()) for state in states]
        self.budget.spend((1 + len(states) + sum(map(len, targets))) * _LOOK)
        return set[int]().union(*targets)

    def closure(self, states: set[int]) -> frozenset[int]:
        reached = set(states)
        while states := self.after(states, EPSILON) - reached:
            reached |= states
        return frozenset(reached)

    def subsets(self) -> tuple[list[frozenset[int]], list[list[int | None]]]:
        """The sets of states, breadth first, and the number of each one's target in each column."""
        order = [self.closure({0})] if self.names else []
        number = dict.fromkeys(order, 0)
        targets = []
        for subset in order:  # which grows meanwhile
            self.pay_for(1)
            reached = [self.closure(self.after(subset, column)) for column in self.columns]
            for each in reached:
                if each and each not in number:
                    number[each] = len(order)
                    order.append(each)
            targets.append([number.get(each) for each in reached])
        return order, targets

    def listing(self, states: Iterable[int]) -> str:
        names = [self.names[state] for state in sorted(states)]
        return f"{{{', '.join(names)}}}" if names else "∅"

    def final(self, states: Iterable[int]) -> str:
        outputs = [int(x) for state in states if (x := self.automaton.output[state]) >= 0]
        if not outputs:
            return ""
        classes = self.automaton.classes if isinstance(self.automaton, MooreMachine) else ()
        return classes[min(outputs)] if classes else "yes"

    @property
    def final_header(self) -> str:
        return "class" if isinstance(self.automaton, MooreMachine) else "final"


def transition_table(automaton: Automaton) -> Table:
    """A row for each state, and a column for each symbol.

    >>> import structpr
    >>> print(transition_table(structpr.loads('S -> "a" S | "b" T; T -> ε')["main"].automaton()))
    state  a  b  final
    S      S  T
    T      -  -  yes
    """
    moves = _Moves(automaton)
    columns = list(moves.columns)
    header = ["state", *moves.header]
    if (automaton.label == EPSILON).any():
        columns.append(EPSILON)
        header.append("ε")

    def cell(targets: set[int]) -> str:
        if not automaton.is_deterministic:
            return moves.listing(targets)
        return moves.names[min(targets)] if targets else "-"

    rows = [
        [name, *(cell(moves.after([state], x)) for x in columns), moves.final([state])]
        for state, name in enumerate(moves.names)
    ]
    return Table([*header, moves.final_header], rows, "the first state is the start")


def subset_steps(automaton: Automaton) -> Table:
    """A row for each set of states, in the order in which the subset construction finds them."""
    moves = _Moves(automaton)
    subsets, targets = moves.subsets()
    names = [f"D{number} = {moves.listing(subset)}" for number, subset in enumerate(subsets)]
    rows = [
        [name, *("∅" if target is None else names[target] for target in own), moves.final(subset)]
        for name, subset, own in zip(names, subsets, targets, strict=True)
    ]
    header = ["state", *moves.header, moves.final_header]
    return Table(header, rows, "each subset is closed under empty arcs; D0 is the start")


def minimization_steps(automaton: Automaton) -> Table:
    """A row for each round of Moore's refinement of the live states, until no block splits.

    An automaton that is not deterministic is first made so, with the names of `subset_steps`.
    """
    if not automaton.is_deterministic:
        automaton = _from_subsets(automaton)
    moves = _Moves(replace(automaton, names=automaton.state_names()).trim())
    states = range(len(moves.names))
    rows = list[list[str]]()
    keys: list[object] = moves.automaton.output.tolist()
    reason = f"by {moves.final_header}"
    count = -1
    while True:
        blocks: dict[object, list[int]] = {}
        for state in states:
            blocks.setdefault(keys[state], []).append(state)
        rows.append([str(len(rows)), " ".join(map(moves.listing, blocks.values())), reason])
        if len(blocks) == count:
            return Table(["round", "blocks", "split"], rows, "each last block is one state")
        moves.pay_for(len(states))
        count = len(blocks)
        block = {state: own[0] for own in blocks.values() for state in own}
        goes = [
            [block.get(min(moves.after([state], x), default=-1)) for x in moves.columns]
            for state in states
        ]
        keys = [(block[state], *goes[state]) for state in states]
        splitters = [
            symbol
            for column, symbol in enumerate(moves.header)
            if any(goes[state][column] != goes[block[state]][column] for state in states)
        ]
        reason = f"on {', '.join(splitters)}" if splitters else "none"


def make_table(automaton: Automaton, kind: str) -> Table:
    makers = {
        "transitions": transition_table,
        "subsets": subset_steps,
        "minimize": minimization_steps,
    }
    if kind not in makers:
        raise InputError(f"the table is one of {', '.join(makers)}; not {kind!r}")
    return makers[kind](automaton)


def _from_subsets(automaton: Automaton) -> Automaton:
    moves = _Moves(automaton)
    arcs = ArcList()
    subsets, targets = moves.subsets()
    for source, own in enumerate(targets):
        for symbols, target in zip(moves.symbols, own, strict=True):
            if target is not None:
                arcs.add(source, target, symbols)
    finals = {number: 1.0 for number, subset in enumerate(subsets) if moves.final(subset)}
    return arcs.automaton(finals, (f"D{n}" for n in range(len(subsets))), automaton.alphabet)
