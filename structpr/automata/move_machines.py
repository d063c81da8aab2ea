"""What the machines share whose moves do more than read: pushdown, Turing and Mealy machines."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, ClassVar, Protocol

from structpr.automata.machine_runs import MachineRun
from structpr.automata.views import label_items
from structpr.core.alphabet import Alphabet, String, show
from structpr.core.limits import Budget
from structpr.core.symbols import SymbolSet

if TYPE_CHECKING:
    import networkx as nx

_PAIR = 1 / 4  # the price, in the limit `search`, of comparing two moves


class Transition(Protocol):
    @property
    def source(self) -> str: ...

    @property
    def target(self) -> str: ...


class MoveMachine(ABC):
    """A machine that is a list of moves between named states."""

    form: ClassVar[str]  # its name after `--as`

    if TYPE_CHECKING:  # These are fields of each subclass.

        @property
        def moves(self) -> Sequence[Transition]: ...

        @property
        def start(self) -> str: ...

        @property
        def finals(self) -> frozenset[str]: ...

        @property
        def alphabet(self) -> Alphabet: ...

    @property
    def states(self) -> list[str]:
        ends = (state for move in self.moves for state in (move.source, move.target))
        return list(dict.fromkeys([self.start, *ends, *sorted(self.finals)]))

    @cached_property
    def leaving(self) -> dict[str, list[int]]:
        """The places of the moves out of each state. Of equal moves only the first is listed."""
        numbers: dict[str, list[int]] = {state: [] for state in self.states}
        firsts: dict[Transition, int] = {}
        for number, move in enumerate(self.moves):
            if firsts.setdefault(move, number) == number:
                numbers[move.source].append(number)
        return numbers

    def _first_pair(self, clash: Callable[[int, int], bool]) -> tuple[int, int] | None:
        """Two moves out of one state that clash. Raises `LimitError` if there are too many."""
        budget = Budget("search", "looking for a choice of moves")
        for numbers in self.leaving.values():
            for pair in combinations(numbers, 2):
                budget.spend(_PAIR)
                if clash(*pair):
                    return pair
        return None

    @property
    def spelling_states(self) -> Sequence[str]:
        """The states that only spell out a label of several characters."""
        return ()

    @property
    @abstractmethod
    def noun(self) -> str:
        """What it is, as in "Turing machine"."""

    @property
    @abstractmethod
    def caption(self) -> str:
        """How to read its picture."""

    @property
    @abstractmethod
    def choice(self) -> tuple[int, int] | None:
        """The places of two different moves that can apply at once; None if it is deterministic."""

    @abstractmethod
    def label(self, number: int) -> str:
        """The text of the move at a place."""

    @abstractmethod
    def trace(self, string: String) -> MachineRun:
        """Its run on a string, step by step."""

    def to_networkx(self) -> nx.MultiDiGraph:
        """Nodes have `start` and `final`. An edge has a `label`, and its move's place as key."""
        import networkx as nx

        graph = nx.MultiDiGraph(alphabet=self.alphabet)
        for state in self.states:
            graph.add_node(state, start=state == self.start, final=state in self.finals)
        for number, move in enumerate(self.moves):
            graph.add_edge(move.source, move.target, number, label=self.label(number))
        return graph


def one_label(symbols: SymbolSet, alphabet: Alphabet) -> str:
    """A set as one part of a longer label."""
    items = label_items(symbols, alphabet)
    return items[0] if len(items) == 1 else f"{{{', '.join(items)}}}"


def reading_verdict(symbols: Sequence[str], read: int, accepted: bool, alphabet: Alphabet) -> str:
    """For a machine that reads its input once, and has got through `read` symbols of it."""
    shown = f"{show(alphabet.join(symbols)):.80}"
    if accepted:
        return f"{shown} is accepted"
    if read == len(symbols):
        return f"{shown} is rejected: no run that reads all of it accepts"
    return f"{shown} is rejected: no run reads symbol {read + 1}, {show(symbols[read])}"
