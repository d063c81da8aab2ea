"""Whether two Mealy machines give the same outputs."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from structpr.automata.mealy import MealyMachine
from structpr.core.errors import LimitError
from structpr.core.limits import Budget
from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet

_CHARACTER = 1 / 20  # the price, in the limit `search`, of one character of an output


class _Thread(NamedTuple):
    """One run of one of the machines."""

    side: int
    state: str
    unread: tuple[SymbolSet, ...]  # the rest of the move that leads to the state
    ahead: str  # its output beyond what all runs share


class Difference(NamedTuple):
    symbols: list[str] | None  # a shortest string on which they differ, if one was found
    side: int = 0  # the machine that has an output for it which the other lacks
    up_to: int | None = None  # the longest strings that were compared, unless all were


def _advanced(machine: MealyMachine, thread: _Thread, symbol: str) -> Iterator[_Thread]:
    if thread.unread:
        if symbol in thread.unread[0]:
            yield thread._replace(unread=thread.unread[1:])
        return
    gap = " " if machine.alphabet.words else ""
    for move in (machine.moves[number] for number in machine.leaving[thread.state]):
        if symbol in move.reads[0]:
            ahead = thread.ahead + move.output + gap if move.output else thread.ahead
            yield _Thread(thread.side, move.target, move.reads[1:], ahead)


def _settled(threads: list[_Thread]) -> frozenset[_Thread]:
    """Without the output that all share. Once one machine is stuck, no output matters."""
    if len({thread.side for thread in threads}) < 2:
        return frozenset(thread._replace(ahead="") for thread in threads)
    columns = zip(*(thread.ahead for thread in threads), strict=False)
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
    return frozenset(thread._replace(ahead=thread.ahead[shared:]) for thread in threads)


def output_difference(first: MealyMachine, second: MealyMachine) -> Difference:
    """Breadth first over the runs of both. A machine with a choice has the outputs of all runs.

    That ends unless one output can get ever further ahead of another, and then a limit ends it.
    """
    machines = first, second
    labels = {read for machine in machines for move in machine.moves for read in move.reads}
    atoms = Partition(labels)
    used = {atom for label in labels for atom in atoms.atoms_of(label)}
    symbols = sorted(atoms.atoms[atom].example() for atom in used)
    start = frozenset(_Thread(side, each.start, (), "") for side, each in enumerate(machines))
    strings: dict[frozenset[_Thread], list[str]] = {start: []}
    queue = [start]
    budget = Budget("search", "comparing the outputs")
    for threads in queue:  # The list grows while it is read.
        string = strings[threads]
        ended = [x for x in threads if not x.unread and machines[x.side].may_end(x.state)]
        one, other = ({x.ahead for x in ended if x.side == side} for side in (0, 1))
        if one != other:
            return Difference(string, 0 if one - other else 1)
        size = len(string) + sum(len(thread.ahead) for thread in threads)
        try:
            budget.spend(len(symbols) * (len(threads) + size * _CHARACTER))
        except LimitError:
            return Difference(None, up_to=max(0, len(string) - 1))
        for symbol in symbols:
            moved = [x for each in threads for x in _advanced(machines[each.side], each, symbol)]
            if (reached := _settled(moved)) not in strings:
                strings[reached] = [*string, symbol]
                queue.append(reached)
    return Difference(None)
