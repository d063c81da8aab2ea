"""The engine that finds fields, ambiguous repairs and nearest strings in a class of type 2 or 3."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from structpr.classes.definitions import DecisionRule
from structpr.classes.linking import parts_of
from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.errors import InputError, LimitError
from structpr.core.limits import Budget, limit_error
from structpr.core.symbols import quote
from structpr.core.utf8 import Utf8
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.engines.fields.naming import Field, Names, fields_of, names_parts_in_branches
from structpr.engines.fields.network import Style
from structpr.engines.fields.styles import has_long_lists, listed, usable_rules
from structpr.engines.fields.tariffs import Chance, Editing, Matching, Tariff
from structpr.grammar.rules import Weighting

if TYPE_CHECKING:
    from structpr.engines.fields.aligner import Aligner
    from structpr.engines.fields.found import Decided, Found
    from structpr.engines.fields.runner import Aligned

_TARIFFS: dict[str, Callable[[Compiled], Tariff]] = {
    "exact": Matching,
    "nearest": Editing,
    "bayes": Chance,
    "fuzzy": Matching,
}
_WEIGHTINGS: dict[str, Weighting] = {"bayes": "stochastic", "fuzzy": "fuzzy"}
_WHOLE = "the string"


class FieldEngine(Engine[Batch]):
    tasks = frozenset([Task.FIELDS, Task.NEAREST])
    keeps_parts = True

    def __init__(self, classes: Sequence[Compiled]) -> None:
        super().__init__(classes)
        (self.compiled,) = classes
        self.aligner = cache(self._new_aligner)
        steps = self.setup.thresholds.most_uncompiled_steps
        self._uncompiled = Budget("search", "comparing the cheapest repairs", share=0, free=steps)

    @classmethod
    def serves(cls, compiled: Compiled, task: Task) -> bool:
        if task not in cls.tasks or compiled.body.beyond or compiled.type.number < 2:
            return False
        is_too_wide = compiled.forking is not None and not compiled.is_finite_state
        return not is_too_wide and not compiled.derived(names_parts_in_branches)

    def _new_aligner(self, rule: str, grade: float = 0) -> Aligner:
        from structpr.engines.fields.aligner import Aligner

        compiled = self.compiled
        names = Names(compiled) if rule in _WEIGHTINGS else compiled.derived(listed).names
        style = Style(usable_rules(names, _WEIGHTINGS.get(rule, "plain"), grade), fields=True)
        return Aligner(_TARIFFS[rule](compiled), names, style, compiled.derived(fields_of))

    def fields(self, decided: Decided) -> Found:
        from structpr.engines.fields.found import Found, found_by

        parts = [found_by(aligned, decided) for aligned in self._aligned(decided)]
        names = list(self.compiled.derived(fields_of))
        return Found.join(parts, names, decided.text, decided.batch.offsets[:-1])

    def _aligned(self, decided: Decided) -> Iterator[Aligned]:
        """A fuzzy string's best derivations are those without a rule below its grade."""
        batch, _, rows, rule, scores = decided
        if rule != "fuzzy":
            yield self.aligner(rule).align(batch, rows, scores if rule == "nearest" else None)
            return
        for grade in np.unique(scores).tolist():
            yield self.aligner(rule, grade).align(batch, rows[scores == grade], None)

    def decides(self, rule: str, limit: float) -> bool:
        """Whether `found_and_measured` is quicker than the rule's own scores and `fields`."""
        own = self.compiled.derived(listed)
        if rule == "nearest" and own.listings and own.has_other_engine:
            aligner = self.aligner(rule)
            return aligner.is_indexed(aligner.tariff.within(limit))
        if rule == "nearest":
            return bool(own.listings)
        return rule == "exact" and (bool(own.listings) or self.compiled.is_finite_state)

    def found_and_measured(
        self, batch: Batch, text: Utf8, rule: DecisionRule, limit: float
    ) -> tuple[Found, Floats]:
        """The fields of the strings within a distance; and each distance, or `inf` or NaN."""
        from structpr.engines.fields.found import Decided, Found, found_by

        decided = Decided(batch, text, np.arange(len(batch)), rule, np.zeros(0))
        distances = np.full(len(batch), np.inf)
        parts = []
        for aligned in self.aligner(rule).deepening(batch, limit, judged=True):
            aligned.put_distances(distances)
            parts.append(found_by(aligned, decided))
        names = list(self.compiled.derived(fields_of))
        return Found.join(parts, names, text, batch.offsets[:-1]), distances

    @cached_property
    def whole(self) -> Aligner:
        """For which the whole string is the one field."""
        from structpr.engines.fields.aligner import Aligner

        names = self.compiled.derived(listed).names
        style = Style(usable_rules(names), whole=_WHOLE)
        return Aligner(Editing(self.compiled), names, style, {_WHOLE: Field(None, False, False)})

    def is_ambiguous(self, one: Batch, distance: float) -> bool:
        """The first few short strings are not worth the seconds that kernels take to compile."""
        compiled = self.compiled
        has_free_edits = compiled.derived(Editing).free_edits
        if distance == 0 and not has_free_edits:
            return False
        # Only the kernels let a count decide, and a match go before a free substitution.
        if self._uncompiled.left > 0 and not (has_free_edits or compiled.derived(listed).listings):
            from structpr.engines.fields.nearest_strings import are_several_nearest

            style = Style(usable_rules(Names(compiled)))
            with suppress(LimitError):
                symbols = one.symbols(0)
                return are_several_nearest(compiled, style, symbols, distance, self._uncompiled)
        return self._has_several_paths(one, distance)

    def _has_several_paths(self, one: Batch, distance: float) -> bool:
        from structpr.engines.fields.found import Decided, found_by

        text = Utf8.of(one, self.compiled.alphabet.words)
        decided = Decided(one, text, np.arange(1), "nearest", np.array([distance]))
        found = found_by(self.whole.align(one, decided.rows, decided.scores), decided)
        if len(found.unknown):
            raise limit_error("chart", "comparing the cheapest repairs")
        return bool(len(found.ambiguities()[0]))

    def nearest(self, one: Batch, count: int) -> list[tuple[list[str], float]]:
        from structpr.engines.fields.nearest_strings import nearest_strings

        compiled = self.compiled
        if has_long_lists(compiled):
            parts = parts_of(compiled.definition, compiled.file.by_name)
            longest = max(parts, key=lambda part: len(part.body.etalons))
            if len(longest.body.etalons) >= compiled.setup.thresholds.least_listed:
                raise InputError(
                    f"{quote(compiled.name)} holds a list that is too long to search within rules; "
                    f"ask the list itself, as in model[{quote(longest.name)}].nearest(...), "
                    "or take the one nearest string from `explain`"
                )
        style = Style(usable_rules(Names(compiled)))
        return nearest_strings(compiled, style, one.symbols(0), count)
