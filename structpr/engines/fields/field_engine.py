"""The engine that finds fields, ambiguous repairs and nearest strings in a class of type 2 or 3."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from structpr.automata.forks import multiplied_out
from structpr.core.arrays import Array
from structpr.core.batch import Batch
from structpr.core.limits import limit_error
from structpr.core.utf8 import Utf8
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.engines.fields.naming import Field, Head, Names, fields_of, names_parts_in_branches
from structpr.engines.fields.network import Style
from structpr.engines.fields.tariffs import Chance, Editing, Matching, Tariff
from structpr.grammar.rules import Grammar, Rule, Weighting
from structpr.grammar.weights import weigh

if TYPE_CHECKING:
    from structpr.engines.fields.aligner import Aligned, Aligner
    from structpr.engines.fields.found import Decided, Found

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
        self._aligner = cache(self._new_aligner)

    @classmethod
    def serves(cls, compiled: Compiled, task: Task) -> bool:
        has_rules = task in cls.tasks and not compiled.body.beyond and compiled.type.number >= 2
        return has_rules and not compiled.derived(names_parts_in_branches)

    def _rules(self, weighting: Weighting, grade: float = 0) -> Callable[[Head], Sequence[Rule]]:
        """Those that can be used, and are of at least a grade."""
        names = Names(self.compiled)

        @cache
        def weighed(owner: str) -> Grammar:
            return weigh(multiplied_out(names.by_name[owner].rules), weighting)

        def rules(head: Head) -> Sequence[Rule]:
            own = weighed(head[0]).by_head.get(head[1]) or names.forwarding(head)
            return [rule for rule in own if (rule.weight or 0) >= grade]

        return rules

    def _new_aligner(self, rule: str, grade: float) -> Aligner:
        from structpr.engines.fields.aligner import Aligner

        style = Style(self._rules(_WEIGHTINGS.get(rule, "plain"), grade), fields=True)
        return Aligner(_TARIFFS[rule](self.compiled), style, self.compiled.derived(fields_of))

    def fields(self, decided: Decided) -> Found:
        from structpr.engines.fields.found import Found

        names = list(self.compiled.derived(fields_of))
        return Found.join(list(self._by_grade(decided)), names, decided.text, _bases(decided))

    def _by_grade(self, decided: Decided) -> Iterator[Found]:
        """A string's best derivations are those without a rule below its grade."""
        batch, _, rows, rule, scores = decided
        if rule != "fuzzy":
            aligner = self._aligner(rule, 0)
            distances = scores if rule == "nearest" else None
            yield _found(aligner, aligner.align(batch, rows, distances), decided)
            return
        for grade in np.unique(scores).tolist():
            aligner = self._aligner(rule, grade)
            yield _found(aligner, aligner.align(batch, rows[scores == grade], None), decided)

    @cached_property
    def _whole(self) -> Aligner:
        from structpr.engines.fields.aligner import Aligner

        style = Style(self._rules("plain"), whole=_WHOLE)
        return Aligner(Editing(self.compiled), style, {_WHOLE: Field(None, False, False)})

    def is_ambiguous(self, one: Batch, distance: float) -> bool:
        from structpr.kernels.fields.graph import LOW, TOO_LARGE, UNSURE

        if distance == 0 and not self._whole.tariff.free_edits:
            return False
        (steps, (begin,), (end,), _), (verdict,) = self._whole.align(
            one, np.arange(1), np.array([distance])
        )
        if verdict == TOO_LARGE:
            raise limit_error("chart", "comparing the cheapest repairs")
        moves = self._whole.moves.graph.moves[steps[begin:end] & LOW]
        return bool(moves["unsure"].any() or (moves["kind"] == UNSURE).any())

    def nearest(self, one: Batch, count: int) -> list[tuple[list[str], float]]:
        from structpr.engines.fields.nearest_strings import nearest_strings

        return nearest_strings(self.compiled, Style(self._rules("plain")), one.symbols(0), count)


def _bases(decided: Decided) -> Array:
    return decided.batch.offsets[:-1]


def _found(aligner: Aligner, aligned: Aligned, decided: Decided) -> Found:
    from structpr.engines.fields.found import Found
    from structpr.kernels.fields.graph import NO_PATH, TOO_LARGE
    from structpr.kernels.fields.occurrences import occurrences, patched

    moves = aligner.moves
    steps = aligned.steps
    text = decided.text
    bases = _bases(decided)
    found, changed = occurrences(moves.graph.moves, moves.prices, steps, len(moves.fields))
    patches = np.zeros(0, np.uint8)
    offsets = np.zeros(1, np.int64)
    if len(changed):
        ideals = Utf8.listing(moves.ideals, text.separator)
        own = bases[found.rows[changed[:, 0]]]
        begins = own + found.starts[changed[:, 0]]
        ends = own + found.ends[changed[:, 0]]
        observed = text.places[ends] - text.places[begins] if len(text.places) else ends - begins
        longest = np.diff(ideals.places).max(initial=0)
        patches = np.empty(observed.sum() + longest * np.diff(changed[:, 1:]).sum(), np.uint8)
        sources = text.text, text.places, ideals.text, ideals.places
        offsets = patched(moves.graph.moves, steps.steps, changed, own, *sources, patches)
    lacking = (steps.rows[aligned.verdicts == verdict] for verdict in (TOO_LARGE, NO_PATH))
    return Found(list(moves.fields), found, patches[: offsets[-1]], offsets, text, bases, *lacking)
