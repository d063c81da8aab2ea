"""The fields of what a search has found."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from structpr.bodies.rules import Rules
from structpr.core.alphabet import String
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.limits import limit_error
from structpr.engines.compiled import Compiled
from structpr.grammar.anchors import anchors_of, without
from structpr.model.extraction import Extractor, Share
from structpr.model.fields import FieldColumns, as_given
from structpr.model.hits import Columns


def hit_fields(extractor: Extractor, matched: Sequence[String], hits: Columns) -> FieldColumns:
    """Values are as a hit's strand reads them, and places are those of the forward strand."""
    extractor.require_columns(fixed=())
    alphabet = extractor.classes[0].alphabet
    batch = Batch.pack(matched, alphabet.words)
    shares = []
    bearing = np.isin(hits.classes, extractor.bearers)
    for index, held in np.unique([hits.classes[bearing], hits.held[bearing]], axis=1).T.tolist():
        rows = np.flatnonzero((hits.classes == index) & (hits.held == held))
        compiled = extractor.classes[index].derived(_where_anchors_hold)(held)
        costs: Floats = hits.costs[rows]
        is_stochastic = compiled.weighting == "stochastic"
        shares.append(Share(compiled, rows, "bayes" if is_stochastic else "nearest", costs))
    found = extractor.found(batch, shares)
    if len(found.unknown):
        raise limit_error("chart", "finding the fields of a hit")
    within_match = as_given(matched, alphabet, [found])

    def placing(rows: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
        starts, ends = within_match(rows, starts, ends)
        minus = hits.minus[rows]
        return (
            np.where(minus, hits.ends[rows] - ends, hits.starts[rows] + starts),
            np.where(minus, hits.ends[rows] - starts, hits.starts[rows] + ends),
        )

    return FieldColumns(extractor, [found], placing)


def _where_anchors_hold(compiled: Compiled) -> Callable[[int], Compiled]:
    """The class as it is at a place, given the bits of the anchors that hold there."""

    @cache
    def narrowed(held: int) -> Compiled:
        grammar = compiled.body.anchored
        anchors = anchors_of(grammar.rules[0].right) if grammar else []
        if grammar is None or not anchors:
            return compiled
        failing = {anchor for bit, anchor in enumerate(anchors) if not held >> bit & 1}
        rules = tuple(replace(rule, right=without(rule.right, failing)) for rule in grammar.rules)
        return compiled.with_body(Rules(replace(grammar, rules=rules)))

    return narrowed
