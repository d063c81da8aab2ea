"""A class as a graph whose links come in the order in which Python's `re` would try them.

As in `re`, a repeat ends after an optional copy that reads nothing. So each item is laid out before
two nodes: one for after that copy has read something, and one for if it has not.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from structpr.classes.definitions import ClassDefinition
from structpr.classes.listing import Listing
from structpr.core.costs import Number
from structpr.core.limits import Budget
from structpr.core.semirings import components
from structpr.core.symbols import SymbolSet
from structpr.engines.edits.model import FREE, Mode, Pricing, within
from structpr.engines.fields.naming import Head, Names
from structpr.grammar.analysis import breadth_first, cycles_of
from structpr.grammar.expressions import (
    Anchor,
    Choice,
    Concatenation,
    Expression,
    Nonterminal,
    Repeat,
    Terminal,
    least_length,
    leaves,
)
from structpr.grammar.rules import Rule

END = 0  # the node at which the class and every call end


class Kind(Enum):
    GO = auto()
    READ = auto()  # a terminal, by a match or by an edit
    EXTRA = auto()
    LIST = auto()  # any entry of a list, with its edits
    TEST = auto()  # of an anchor
    OPEN = auto()  # a field, or a part with costs or a limit, or both
    CLOSE = auto()
    CALL = auto()
    STOP = auto()


_SILENT = (Kind.GO, Kind.TEST, Kind.OPEN, Kind.CLOSE)


@dataclass(frozen=True, eq=False)
class Place:
    """What lies around a link."""

    owner: ClassDefinition
    pricing: Pricing
    fields: frozenset[str]


class Link(NamedTuple):
    kind: Kind
    place: Place
    target: int = END
    if_empty: int = END  # where a call or a terminal goes on if it has read nothing
    probability: float = 1
    terminal: Terminal | None = None
    field: str = ""
    limit: Number = math.inf
    callee: int = END
    anchor: Anchor | None = None
    listing: Listing | None = None
    is_barrier: bool = False  # whether no edit reaches across it

    @property
    def symbols(self) -> SymbolSet:
        return SymbolSet() if self.terminal is None else self.terminal.symbols

    def mode_after(self, mode: Mode) -> Mode | None:
        """For a link that reads nothing. None if it cannot be taken."""
        if self.is_barrier and mode.is_open:
            return None
        # All extra symbols of a run can stand at one node.
        return FREE if self.is_barrier or mode.edit == "extra" else mode


class Next(NamedTuple):
    """The two nodes before which an item is laid out."""

    after: int
    if_empty: int

    @property
    def having_read(self) -> Next:
        return Next(self.after, self.after)


@dataclass(frozen=True)
class Style:
    """What is laid out, and how."""

    rules: Callable[[Head], Sequence[Rule]]  # with probabilities as weights, or without any
    calls: bool = True  # If not, each nonterminal is laid out wherever it is used.
    fields: bool = False
    whole: str = ""  # the name of a field that is the whole string
    # Whether a terminal that is missing counts as having read nothing, which takes more nodes.
    missing_is_empty: bool = False


class Network:
    """`links[node]` are the ways on from a node. An extra symbol is always the last of them."""

    def __init__(self, names: Names, style: Style, budget: Budget) -> None:
        definition = names.definition
        self.names = names
        self.style = style
        self._budget = budget
        self._place = cache(self._new_place)
        self._nodes: dict[Hashable, int] = {}
        self._pending: list[tuple[int, Callable[[], list[Link]]]] = []
        self._nullable: dict[int, bool] = {}
        outside = self._place(definition.name, (), frozenset())
        self.links: list[list[Link]] = [[Link(Kind.STOP, outside)]]
        inside = self._place(definition.name, (), frozenset(filter(None, [style.whole])))
        last = Link(Kind.CLOSE if style.whole else Kind.GO, inside, field=style.whole)
        last = last._replace(is_barrier=True)
        if listing := names.listing(definition):
            self._last = self._only(last)
            self.start = self._only(Link(Kind.LIST, inside, self._last, listing=listing))
        else:
            self._last = self._edge(last, Next(END, END))
            _, start = names.start(definition)
            self.start = self._rules(start, inside, Next(self._last, self._last))
        if style.whole:
            self.start = self._only(Link(Kind.OPEN, outside, self.start, field=style.whole))
        while self._pending:
            node, links = self._pending.pop()
            self.links[node] = links()

    def has_neighbour_after(self, link: Link) -> bool:
        """Whether an edit could reach from a link to a later position, or to the end of a call."""

        def onward(node: int) -> Iterator[int]:
            passing = (x for x in self.links[node] if x.kind in _SILENT and not x.is_barrier)
            return (each.target for each in passing)

        reached = (each for node in breadth_first(link.target, onward) for each in self.links[node])
        return any(each.kind not in (*_SILENT, Kind.EXTRA) for each in reached)

    def _new_place(self, owner: str, pricing: Pricing, fields: frozenset[str]) -> Place:
        return Place(self.names.by_name[owner], pricing, fields)

    def _node(self, key: Hashable, links: Callable[[], list[Link]]) -> int:
        """The one node for a key. Its links are made later, so they can lead back to it."""
        if key not in self._nodes:
            self._budget.spend(1)
            self._nodes[key] = len(self.links)
            self._pending.append((len(self.links), links))
            self.links.append([])
        return self._nodes[key]

    def _only(self, link: Link) -> int:
        return self._node(link, lambda: [link])

    def _edge(self, link: Link, onward: Next) -> int:
        """A node with one link, before which extra symbols may stand."""

        def links() -> list[Link]:
            extra = Link(Kind.EXTRA, link.place, self._edge(link, onward.having_read))
            if link.kind is Kind.CALL:
                return [link._replace(target=onward.after, if_empty=onward.if_empty), extra]
            return [link._replace(target=onward.if_empty), extra]

        return self._node((link, onward), links)

    def _rules(self, name: str, place: Place, onward: Next) -> int:
        def links() -> list[Link]:
            head = place.owner.name, name
            rules = self.style.rules(head)
            if listing := self.names.alternation(head, [rule.right for rule in rules]):
                return [Link(Kind.LIST, place, onward.after, listing=listing)]
            return [self._go(x.right, place, onward, float(x.weight or 1)) for x in rules]

        return self._node((name, place, onward), links)

    def _go(self, item: Expression, place: Place, onward: Next, probability: float) -> Link:
        return Link(Kind.GO, place, self._before(item, place, onward), probability=probability)

    def _before(self, item: Expression, place: Place, onward: Next) -> int:
        """The node at which an item begins."""
        if onward.after != onward.if_empty and not self._may_be_empty(item):
            onward = onward.having_read
        match item:
            case Concatenation(_, label) if label and self.style.fields:
                used = self.names.labelled_use(place.owner, item)
                return self._enclosed(used or item, label, place, onward)
            case Concatenation(items):
                return self._row(items, place, onward)
            case Repeat(inner, least, most):
                spare = None if most is None else most - least
                rest = (self._optional(item, spare, place, x) for x in (onward.having_read, onward))
                return self._row([inner] * least, place, Next(*rest))
            case Nonterminal(name) if used := self.names.used(place.owner, name):
                field = self.names.field(used) if self.style.fields else ""
                return self._enclosed(used, field, place, onward)
            case Nonterminal(name):
                return self._use(name, place, onward)
        return self._node((id(item), place, onward), lambda: self._links(item, place, onward))

    def _may_be_empty(self, item: Expression) -> bool:
        if id(item) not in self._nullable:
            least = least_length(item, lambda leaf: isinstance(leaf, Terminal))
            self._nullable[id(item)] = self.style.missing_is_empty or not least
        return self._nullable[id(item)]

    def _row(self, items: Sequence[Expression], place: Place, onward: Next) -> int:
        for item in reversed(items):
            entry = self._before(item, place, onward)
            same = onward.after == onward.if_empty
            onward = Next(entry if same else self._before(item, place, onward.having_read), entry)
        return onward.if_empty

    def _optional(self, repeat: Repeat, count: int | None, place: Place, onward: Next) -> int:
        """The node before the optional copies of a repeat, which are up to a count."""

        def links() -> list[Link]:
            rest = self._optional(repeat, count and count - 1, place, onward.having_read)
            ending = 0.5 if count is None else 1 / (count + 1)
            more = self._go(repeat.item, place, Next(rest, onward.if_empty), 1 - ending)
            done = Link(Kind.GO, place, onward.if_empty, probability=ending)
            return [done, more] if repeat.lazy else [more, done]

        if count == 0:
            return onward.if_empty
        return self._node((id(repeat), count, place, onward), links)

    def _links(self, item: Expression, place: Place, onward: Next) -> list[Link]:
        match item:
            case Terminal(symbols) if symbols:
                extra = Link(Kind.EXTRA, place, self._before(item, place, onward.having_read))
                return [Link(Kind.READ, place, *onward, terminal=item), extra]
            case Choice(items) if listing := self.names.alternation(id(item), items):
                return [Link(Kind.LIST, place, onward.after, listing=listing)]
            case Choice(items):
                return [self._go(each, place, onward, 1 / len(items)) for each in items]
            case Anchor():
                return [Link(Kind.TEST, place, onward.if_empty, anchor=item)]
        return []

    def _use(self, name: str, place: Place, onward: Next) -> int:
        """A nonterminal that nothing follows needs no call."""
        is_last = onward in (Next(END, END), Next(self._last, self._last))
        if is_last or not self.style.calls:
            return self._rules(name, place, onward)
        callee = self._rules(name, place, Next(END, END))
        return self._only(Link(Kind.CALL, place, *onward, callee=callee))

    def _enclosed(
        self, content: ClassDefinition | Concatenation, field: str, outer: Place, onward: Next
    ) -> int:
        """A use of another class or a labelled row, with the links that mark its edges."""
        fields = outer.fields.union(filter(None, [field]))
        is_row = isinstance(content, Concatenation)
        owner = outer.owner if isinstance(content, Concatenation) else content
        pricing = outer.pricing if is_row else within(outer.pricing, owner)
        limit = math.inf if is_row else owner.limit
        inner = self._place(owner.name, pricing, fields)
        is_priced = not is_row and owner.is_priced
        opening = Link(Kind.OPEN, outer, field=field, is_barrier=is_priced)
        closing = Link(Kind.CLOSE, inner, field=field, is_barrier=is_priced)

        def body(following: Next) -> int:
            if isinstance(content, Concatenation):
                return self._row(content.items, inner, following)
            return self._use(content.rules.start, inner, following)

        if not is_row and (listing := self.names.listing(owner)):
            last = self._only(closing._replace(target=onward.after))
            lookup = Link(Kind.LIST, inner, last, limit=limit, listing=listing)
            entry = self._only(lookup)
            return self._edge(opening, Next(entry, entry))
        if not field and not is_priced:
            return body(onward)
        if limit < math.inf and self.style.calls:  # The call then keeps the limit.
            last = self._edge(closing, Next(END, END))
            callee = self._only(opening._replace(target=body(Next(last, last))))
            return self._edge(Link(Kind.CALL, outer, callee=callee, limit=limit), onward)
        opening = opening._replace(limit=limit)
        closing = closing._replace(limit=limit)
        last_nodes = Next(self._edge(closing, onward.having_read), self._edge(closing, onward))
        return self._edge(opening, Next(body(last_nodes.having_read), body(last_nodes)))


def needs_calls(names: Names, fields: bool) -> bool:
    """Whether a nonterminal leads back to itself with something left to do."""
    heads = {head: number for number, head in enumerate(names.reached())}
    uses: list[tuple[int, int, bool]] = []
    for head, number in heads.items():
        owner = names.by_name[head[0]]
        for rule in names.rights(head):
            for name, is_last in _uses(rule.right, fields):
                is_last = is_last and not names.used(owner, name)
                uses.append((number, heads[names.head(owner, name)], is_last))
    if all(source < target for source, target, _ in uses):  # There is no cycle.
        return False
    groups = components(len(heads), (use[:2] for use in uses))
    group = {member: index for index, members in enumerate(groups) for member in members}
    return any(not is_last and group[source] == group[target] for source, target, is_last in uses)


def _uses(item: Expression, fields: bool) -> Iterator[tuple[str, bool]]:
    """The nonterminals, each with whether nothing follows it."""
    match item:
        case Nonterminal(name):
            yield name, True
        case Choice(items):
            for each in items:
                yield from _uses(each, fields)
        case Concatenation((*earlier, last), label) if not (label and fields):
            yield from _followed(earlier)
            yield from _uses(last, fields)
        case Repeat(inner, _, 1):
            yield from _uses(inner, fields)
        case _:
            yield from _followed([item])


def _followed(items: Sequence[Expression]) -> Iterator[tuple[str, bool]]:
    found = (leaf for item in items for leaf in leaves(item))
    return ((leaf.name, False) for leaf in found if isinstance(leaf, Nonterminal))


def has_floating_list(network: Network) -> bool:
    """Whether a repeat or a recursion can stand before a list, which may then begin anywhere."""
    edges = [
        (node, target)
        for node, links in enumerate(network.links)
        for link in links
        for target in {link.target, link.callee}
        if link.kind not in (Kind.EXTRA, Kind.STOP)
    ]
    onward: dict[int, list[int]] = {}
    for node, target in edges:
        onward.setdefault(node, []).append(target)
    onward[-1] = [node for cycle in cycles_of(len(network.links), edges) for node in cycle]
    reached = (node for node in breadth_first(-1, lambda x: onward.get(x, ())) if node >= 0)
    return any(link.kind is Kind.LIST for node in reached for link in network.links[node])
