"""The engine for many classes that differ only in a literal, as those of barcodes do."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.arrays import Array, Floats, ragged_range
from structpr.core.batch import Batch
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.engines.fields.naming import Names
from structpr.engines.fields.network import Style
from structpr.engines.fields.tariffs import Editing
from structpr.grammar.expressions import (
    Choice,
    Concatenation,
    Expression,
    Nonterminal,
    Repeat,
    Terminal,
    concatenate,
    leaves,
    row_of,
)

_LONGEST_LITERAL = 100


class _Family(NamedTuple):
    """Each member is `before`, a literal of its own, and `after`."""

    before: tuple[Expression, ...]
    after: tuple[Expression, ...]
    literals: dict[str, tuple[Expression, ...]]


def _is_literal(item: Expression) -> bool:
    return isinstance(item, Terminal) and item.symbols.size == 1


def _runs(definition: ClassDefinition) -> list[tuple[Expression, ...]]:
    """The one row of a class, cut into literals and what lies between; a literal comes second."""
    body = definition.body
    if body.beyond or body.weighting != "plain" or body.interleaves or len(body.etalons) > 1:
        return []
    rules = definition.rules.rules
    if len(rules) != 1 or any(isinstance(x, Nonterminal) for x in leaves(rules[0].right)):
        return []
    runs = [tuple(run) for _, run in groupby(row_of(rules[0].right), _is_literal)]
    return [(), *runs] if runs and _is_literal(runs[0][0]) else runs


def _families(file: Specification) -> dict[str, _Family]:
    """The family of each class that has one. Its literal must not be free to begin anywhere."""
    alike: dict[Hashable, dict[str, list[tuple[Expression, ...]]]] = {}
    for each in file.classes:
        if runs := _runs(each):
            key = tuple(runs[::2]), len(runs), each.costs, each.max_distance
            alike.setdefault(key, {})[each.name] = runs
    families: dict[str, _Family] = {}
    for members in alike.values():
        columns = list(zip(*members.values(), strict=True))
        differing = [at for at, column in enumerate(columns) if len(set(column)) > 1]
        if len(differing) != 1:
            continue
        literals = columns[differing[0]]
        before = tuple(x for column in columns[: differing[0]] for x in column[0])
        after = tuple(x for column in columns[differing[0] + 1 :] for x in column[0])
        spelt = {tuple(replace(x.symbols, written=None) for x in row) for row in literals}
        is_short = max(map(len, literals)) <= _LONGEST_LITERAL
        if is_short and len(spelt) == len(literals) and not any(map(_is_endless, before)):
            family = _Family(before, after, dict(zip(members, literals, strict=True)))
            families |= dict.fromkeys(members, family)
    return families


def _is_endless(item: Expression) -> bool:
    if isinstance(item, Repeat):
        return item.most is None or _is_endless(item.item)
    return isinstance(item, Choice | Concatenation) and any(map(_is_endless, item.items))


class TemplateEngine(Engine[Batch]):
    """It takes the classes for one, in which a list stands for the literals."""

    tasks = frozenset([Task.CLOSEST])

    def __init__(self, classes: Sequence[Compiled]) -> None:
        from structpr.engines.fields.aligner import Aligner

        super().__init__(classes)
        first = classes[0]
        family = first.file.derived(_families)[first.name]
        literals = Choice(tuple(concatenate(family.literals[each.name]) for each in classes))
        rule = replace(
            first.definition.rules.rules[0],
            right=concatenate([*family.before, literals, *family.after]),
        )
        names = Names(first, least_listed=2)
        self._aligner = Aligner(Editing(first), names, Style(lambda _: [rule]), {})
        self._aligner.counts_ties = True

    @classmethod
    def serves(cls, compiled: Compiled, task: Task) -> bool:
        thresholds = compiled.setup.thresholds
        least = thresholds.least_alike_classes
        if task not in cls.tasks or len(compiled.file.classes) < least or compiled.alphabet.match_n:
            return False
        family = compiled.file.derived(_families).get(compiled.name)
        return family is not None and len(family.literals) >= least

    @classmethod
    def group(cls, compiled: Compiled, task: Task) -> Hashable:
        return id(compiled.file.derived(_families)[compiled.name])

    def closest(self, batch: Batch, limit: float) -> tuple[Array, Floats]:
        from structpr.kernels.fields import graph as g
        from structpr.kernels.lists.tables import FLAG_BITS, UNSURE

        classes = np.full(len(batch), -1)
        distances = np.full(len(batch), np.inf)
        for aligned in self._aligner.deepening(batch, limit, judged=False, indexed_only=True):
            aligned.put_distances(distances)
            steps, begins, ends, rows, answers = aligned.steps
            sizes = np.where(aligned.verdicts == g.FOUND, ends - begins, 0)
            own = ragged_range(begins, sizes)
            is_test = aligned.moves.graph.moves["kind"][steps[own] & g.LOW] == g.TEST
            found = answers[own[is_test], 0]
            classes[np.repeat(rows, sizes)[is_test]] = np.where(
                found & UNSURE, -1, found >> FLAG_BITS
            )
        distances[(classes < 0) & (distances < np.inf)] = np.nan
        return classes, distances
