"""Place/transition nets, and the automaton of their reachable markings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from structpr.automata.finite import ArcList, Automaton
from structpr.core.alphabet import Alphabet
from structpr.core.errors import InputError
from structpr.core.limits import Budget, limit
from structpr.core.symbols import SymbolSet, quote

Tokens: TypeAlias = Mapping[int, int]  # by the index of the place

_GRAPH = "the net's graph of markings"


class Transition(NamedTuple):
    activity: str | None  # None if it is silent
    takes: Tokens
    gives: Tokens


@dataclass(frozen=True)
class PetriNet:
    places: Sequence[str]
    transitions: Sequence[Transition]
    initial: Tokens
    finals: Sequence[Tokens]


class _Packing:
    """A marking as one integer, so that firing is an addition and covering a subtraction.

    Each place has a field that no marking within the limit on states can fill. Its top bit is a
    guard, which a subtraction clears if the place has too few tokens.
    """

    def __init__(self, net: PetriNet) -> None:
        sides = [net.initial, *net.finals]
        sides += (side for each in net.transitions for side in (each.takes, each.gives))
        most = max((count for side in sides for count in side.values()), default=1)
        self.width = (most * (limit("states") + 2)).bit_length() + 1
        self.guards = int("0" + "1".ljust(self.width, "0") * len(net.places), 2)

    def pack(self, tokens: Tokens) -> int:
        return sum(count << (place * self.width) for place, count in tokens.items())

    def covers(self, marking: int, other: int) -> bool:
        return ((marking | self.guards) - other) & self.guards == self.guards

    def last_marked(self, marking: int) -> int:
        return (marking.bit_length() - 1) // self.width


class _Peak(NamedTuple):
    """A marking with more tokens than any before it on the path that first led to it."""

    marking: int
    total: int
    earlier: "_Peak | None"


def marking_automaton(net: PetriNet) -> Automaton:
    """A state for each marking on a way from the initial to a final one.

    An unbounded net has a path with endlessly many peaks, and by Dickson's lemma one of those
    covers an earlier one. So only peaks need to be compared.
    """
    work = Budget("arcs", _GRAPH)
    arcs = Budget("expansion", _GRAPH)
    states = Budget("states", _GRAPH)
    size = 1 + len(net.places) // 100  # the price of one operation on a marking
    sides = (len(each.takes) + len(each.gives) for each in net.transitions)
    work.spend(len(net.places) * (len(net.transitions) + len(net.finals)) + size * sum(sides))
    packing = _Packing(net)
    guards = packing.guards
    steps = [
        (
            packing.pack(each.takes),
            packing.pack(each.gives),
            sum(each.gives.values()) - sum(each.takes.values()),
            None if each.activity is None else SymbolSet.of(each.activity),
        )
        for each in net.transitions
    ]
    start = _Peak(packing.pack(net.initial), sum(net.initial.values()), None)
    numbers = {start.marking: 0}
    found = [(start.marking, start.total, start)]
    made = ArcList()
    for state, (marking, total, peak) in enumerate(found):  # The list grows while it is read.
        states.spend(1)
        work.spend(size * len(steps))
        guarded = marking | guards
        for takes, gives, gain, label in steps:
            if (guarded - takes) & guards != guards:
                continue
            after = marking - takes + gives
            if after not in numbers:
                numbers[after] = len(found)
                work.spend(len(net.places) // 4)
                latest = peak
                if total + gain > peak.total:
                    latest = _Peak(after, total + gain, peak)
                    work.spend(size * _refuse_growth(net, packing, latest))
                found.append((after, total + gain, latest))
            arcs.spend(1)
            made.add(state, numbers[after], label)
    finals = {numbers[each]: 1.0 for each in map(packing.pack, net.finals) if each in numbers}
    if not finals:
        raise InputError(
            f"the net's end cannot be reached: no run leads from {_marking_text(net, net.initial)} "
            f"to {' or '.join(_marking_text(net, each) for each in net.finals[:3])}"
        )
    return made.automaton(finals, [None] * len(found), Alphabet(words=True)).trim()


def _refuse_growth(net: PetriNet, packing: _Packing, peak: _Peak) -> int:
    """Refuse a peak that covers an earlier one. The answer is the number of comparisons."""
    count = 0
    earlier = peak.earlier
    while earlier is not None:
        if packing.covers(peak.marking, earlier.marking):
            place = net.places[packing.last_marked(peak.marking - earlier.marking)]
            raise InputError(
                f"the net is unbounded: the place {quote(place)} can gather any number of tokens"
            )
        earlier = earlier.earlier
        count += 1
    return count


def _marking_text(net: PetriNet, tokens: Tokens) -> str:
    held = ", ".join(f"{count} in {quote(net.places[place])}" for place, count in tokens.items())
    return f"the marking ({held:.200})" if held else "a marking without tokens"
