"""What the machines share whose moves do more than read: pushdown, Turing and Mealy machines."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar, Protocol

from structpr.automata.machine_runs import MachineRun
from structpr.core.alphabet import Alphabet, String, show

if TYPE_CHECKING:
    import networkx as nx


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

    @abstractmethod
    def trace(self, string: String) -> MachineRun:
        """Its run on a string, step by step."""

    @abstractmethod
    def to_networkx(self) -> nx.MultiDiGraph:
        """Nodes have `start` and `final`. An edge has a `label`, and its move's place as key."""

    def _graph(self, labels: Iterable[str]) -> nx.MultiDiGraph:
        import networkx as nx

        graph = nx.MultiDiGraph(alphabet=self.alphabet)
        for state in self.states:
            graph.add_node(state, start=state == self.start, final=state in self.finals)
        for number, (move, label) in enumerate(zip(self.moves, labels, strict=True)):
            graph.add_edge(move.source, move.target, number, label=label)
        return graph


def reading_verdict(symbols: Sequence[str], read: int, accepted: bool, alphabet: Alphabet) -> str:
    """For a machine that reads its input once, and has got through `read` symbols of it."""
    shown = f"{show(alphabet.join(symbols)):.80}"
    if accepted:
        return f"{shown} is accepted"
    if read == len(symbols):
        return f"{shown} is rejected: no run that reads all of it accepts"
    return f"{shown} is rejected: no run reads symbol {read + 1}, {show(symbols[read])}"
