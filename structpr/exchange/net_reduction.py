"""The process tree of a Petri net that is built of blocks.

Transitions carry trees, and are joined until one is left. Read backwards, each step refines a net
that is safe and can always end into another such net with the same traces. So a net that comes down
to one transition has that transition's tree, however many markings it has.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

from structpr.core.errors import LimitError
from structpr.core.limits import Budget
from structpr.exchange.petri_nets import PetriNet
from structpr.grammar import process_trees as trees
from structpr.grammar.process_trees import SILENT, ProcessTree

Member = TypeVar("Member")

_SOURCE = -1
_SINK = -2
# A place between several transitions can go only if their trees are copied. The copies may have
# this many leaves for each transition of the net.
_COPIES = 8
# In entries of the limit `arcs`: the price of one look at a place or a transition.
_LOOK = 50


@dataclass(eq=False)
class _Step:
    tree: ProcessTree
    takes: frozenset[int]
    gives: frozenset[int]


def reduced_tree(net: PetriNet) -> ProcessTree | None:
    """None if the net does not come down to one transition."""
    sides = [side for each in net.transitions for side in (each.takes, each.gives)]
    if any(set(side.values()) != {1} for side in (net.initial, *net.finals, *sides)):
        return None
    try:
        return _Reduction(net).tree()
    except LimitError:
        return None


class _Reduction:
    def __init__(self, net: PetriNet) -> None:
        # Dictionaries serve as ordered sets, so that a net always gives the same tree.
        self.steps: dict[_Step, None] = {}
        self.producers: defaultdict[int, dict[_Step, None]] = defaultdict(dict)
        self.consumers: defaultdict[int, dict[_Step, None]] = defaultdict(dict)
        self.new_places = count(len(net.places))
        self.add(SILENT, [_SOURCE], net.initial)
        for name, takes, gives in net.transitions:
            self.add(SILENT if name is None else trees.activity(name), takes, gives)
        for final in net.finals:
            self.add(SILENT, final, [_SINK])
        self.spare_leaves = _COPIES * len(self.steps)

    def add(self, tree: ProcessTree, takes: Iterable[int], gives: Iterable[int]) -> None:
        step = _Step(tree, frozenset(takes), frozenset(gives))
        self.steps[step] = None
        for place in step.takes:
            self.consumers[place][step] = None
        for place in step.gives:
            self.producers[place][step] = None

    def remove(self, steps: Iterable[_Step]) -> None:
        for step in steps:
            del self.steps[step]
            for place in step.takes:
                del self.consumers[place][step]
            for place in step.gives:
                del self.producers[place][step]

    def places(self) -> list[int]:
        """Those that have an arc in and an arc out."""
        return sorted(x for x, steps in self.producers.items() if steps and self.consumers[x])

    def tree(self) -> ProcessTree | None:
        budget = Budget("arcs", "reducing the net")
        # The marking graph of a net without concurrency is no larger than the net.
        concurrent = any(len(step.takes) > 1 for step in self.steps)
        rules = [self.join_choices, self.join_series, self.join_loops, self.drop_twin_places]
        rules += [self.join_branches, self.split_self_loops]
        if concurrent:
            rules.append(self.copy_round_place)
        while len(self.steps) > 1:
            for rule in rules:
                budget.spend(_LOOK * (len(self.steps) + len(self.producers)))
                if rule():
                    break
            else:
                return None
        (step,) = self.steps
        return step.tree if step.takes == {_SOURCE} and step.gives == {_SINK} else None

    def join_choices(self) -> bool:
        groups = _grouped(((step.takes, step.gives), step) for step in self.steps)
        for group in groups:
            self.remove(group)
            self.add(trees.either(step.tree for step in group), group[0].takes, group[0].gives)
        return bool(groups)

    def is_passage(self, place: int) -> bool:
        """Whether a token comes to it alone and leaves it alone, by different steps."""
        before, after = self.producers[place], self.consumers[place]
        sides = [*(step.gives for step in before), *(step.takes for step in after)]
        return all(len(side) == 1 for side in sides) and before.keys().isdisjoint(after)

    def bypass(self, place: int) -> None:
        before, after = list(self.producers[place]), list(self.consumers[place])
        self.remove([*before, *after])
        for first in before:
            for second in after:
                self.add(trees.sequence([first.tree, second.tree]), first.takes, second.gives)

    def join_series(self) -> bool:
        n_steps = len(self.steps)
        for place in self.places():
            alone = len(self.producers[place]) == len(self.consumers[place]) == 1
            if alone and self.is_passage(place):
                self.bypass(place)
        return len(self.steps) < n_steps

    def copy_round_place(self) -> bool:
        """Bypass the place for which the fewest leaves are copied."""

        def copies(place: int) -> int:
            sides = self.producers[place], self.consumers[place]
            before, after = (sum(step.tree.size for step in side) for side in sides)
            return before * (len(sides[1]) - 1) + after * (len(sides[0]) - 1)

        place = min(filter(self.is_passage, self.places()), key=copies, default=None)
        if place is None or copies(place) > self.spare_leaves:
            return False
        self.spare_leaves -= copies(place)
        self.bypass(place)
        return True

    def is_isolated(self, step: _Step) -> bool:
        """Whether it alone empties its one place before, and fills its one place after."""
        if len(step.takes) != 1 or len(step.gives) != 1 or step.takes == step.gives:
            return False
        return len(self.consumers[min(step.takes)]) == len(self.producers[min(step.gives)]) == 1

    def join_loops(self) -> bool:
        n_steps = len(self.steps)
        for body in list(self.steps):
            if body not in self.steps or not self.is_isolated(body):
                continue
            onward = self.consumers[min(body.gives)]
            backs = [x for x in onward if (x.takes, x.gives) == (body.gives, body.takes)]
            if backs:
                self.remove([body, *backs])
                back = trees.either(step.tree for step in backs)
                self.add(trees.loop(body.tree, back), body.takes, body.gives)
        return len(self.steps) < n_steps

    def split_self_loops(self) -> bool:
        """A step from a place to itself becomes one, repeated at will, to a new place."""
        for step in self.steps:
            if step.takes == step.gives and len(step.takes) == 1:
                self.remove([step])
                onward = {next(self.new_places)}
                for other in list(self.consumers[min(step.takes)]):
                    self.remove([other])
                    self.add(other.tree, (other.takes - step.takes) | onward, other.gives)
                self.add(trees.loop(SILENT, step.tree), step.takes, onward)
                return True
        return False

    def ends(self, first: int, last: int) -> Hashable:
        """The steps that fill one place, and those that empty another."""
        return frozenset(self.producers[first]), frozenset(self.consumers[last])

    def drop(self, place: int) -> None:
        """The steps stay the same objects, since `ends` that were found earlier hold them."""
        for step in self.producers.pop(place):
            step.gives -= {place}
        for step in self.consumers.pop(place):
            step.takes -= {place}

    def drop_twin_places(self) -> bool:
        groups = _grouped((self.ends(place, place), place) for place in self.places())
        for group in groups:
            for place in group[1:]:
                self.drop(place)
        return bool(groups)

    def join_branches(self) -> bool:
        """Join one set of steps that begin together and are awaited together."""
        branches: dict[Hashable, list[_Step]] = {}
        for step in filter(self.is_isolated, self.steps):
            first, last = min(step.takes), min(step.gives)
            if self.producers[first] and self.consumers[last]:
                branches.setdefault(self.ends(first, last), []).append(step)
        for place in self.places():
            if self.ends(place, place) in branches:  # It is a branch in which nothing is done.
                self.drop(place)
                return True
        for kept, *others in branches.values():
            if others:
                kept.tree = trees.together(step.tree for step in (kept, *others))
                self.remove(others)
                for place in (place for step in others for place in step.takes | step.gives):
                    self.drop(place)
                return True
        return False


def _grouped(pairs: Iterable[tuple[Hashable, Member]]) -> list[list[Member]]:
    """The groups of two or more members that have the same key."""
    groups: dict[Hashable, list[Member]] = {}
    for key, member in pairs:
        groups.setdefault(key, []).append(member)
    return [group for group in groups.values() if len(group) > 1]
