"""What of a class is laid out: which rules can be used, and which lists are looked up."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from structpr.automata.forks import multiplied_out
from structpr.classes.linking import parts_of
from structpr.classes.listing import Listing
from structpr.core.limits import Budget
from structpr.engines.fields.naming import Head, Names
from structpr.engines.fields.network import Network, Style, has_floating_list
from structpr.grammar.rules import Grammar, Rule, Weighting
from structpr.grammar.weights import weigh

if TYPE_CHECKING:
    from structpr.engines.compiled import Compiled


def usable_rules(
    names: Names, weighting: Weighting = "plain", grade: float = 0
) -> Callable[[Head], Sequence[Rule]]:
    """Those of a nonterminal that can be used, and are of at least a grade."""

    @cache
    def weighed(owner: str) -> Grammar:
        return weigh(multiplied_out(names.by_name[owner].rules), weighting)

    def rules(head: Head) -> Sequence[Rule]:
        own = weighed(head[0]).by_head.get(head[1]) or names.forwarding(head)
        return [rule for rule in own if (rule.weight or 0) >= grade]

    return rules


class Listed(NamedTuple):
    """The lists of a class."""

    names: Names  # which knows them as lists, unless they are better laid out
    listings: list[Listing]
    can_be_laid_out: bool = True
    has_other_engine: bool = False  # which is quicker where an index does not help

    @property
    def has_counts(self) -> bool:
        return any(each.counts is not None for each in self.listings)


def listed(compiled: Compiled) -> Listed:
    """Lanes beat lookups on a middling list, if it is alone or can begin at any place."""
    thresholds = compiled.setup.thresholds
    none = Listed(Names(compiled), [])
    if compiled.weighting != "plain" or compiled.interleaves or not _may_have_lists(compiled):
        return none
    names = Names(compiled, thresholds.least_listed)
    budget = Budget("expansion", "the class with its repeats written out")
    network = Network(names, Style(usable_rules(names)), budget)
    found = (link.listing for links in network.links for link in links)
    listings = list(dict.fromkeys(filter(None, found)))
    n_symbols = sum(len(each.spelt.codes) for each in listings)
    is_alone = names.listing(compiled.definition) is not None
    is_small = n_symbols <= thresholds.most_unlisted_symbols
    has_other = bool(compiled.body.etalons) or (is_small and not compiled.pricing_parts)
    own = Listed(names, listings, is_small, has_other)
    if not listings or own.has_counts or not own.can_be_laid_out:
        return own
    if is_alone:
        return own if len(listings[0]) >= thresholds.least_listed_alone else none
    wanted = compiled.pricing_parts or compiled.alphabet.match_n or not has_floating_list(network)
    return own if wanted else none


def _may_have_lists(compiled: Compiled) -> bool:
    """A quick look, which spares most classes a network."""
    least = compiled.setup.thresholds.least_listed
    if least == math.inf:
        return False
    parts = parts_of(compiled.definition, compiled.file.by_name)
    return any(part.body.etalons or part.rules.widest >= least for part in parts)


def has_long_lists(compiled: Compiled) -> bool:
    """Whether its lists would take long to lay out as rules."""
    has_rules = not compiled.body.beyond and compiled.type.number >= 2
    return has_rules and not compiled.derived(listed).can_be_laid_out
