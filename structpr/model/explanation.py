"""Why an input got its class."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from os import PathLike
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from structpr.automata.machine_runs import MachineRun
from structpr.classes.definitions import DecisionRule
from structpr.classes.domain import Alignment, Change, Domain, Repair, Value
from structpr.core.alphabet import String
from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.decisions import REJECTED, UNKNOWN
from structpr.core.edits import Changes, Edit
from structpr.core.record_errors import renumbered
from structpr.engines.compiled import Compiled
from structpr.engines.engine import DeadEnd, Task
from structpr.engines.fields.styles import has_long_lists
from structpr.grammar.trees import Derivation, Tree
from structpr.model.extraction import Extractor, Share
from structpr.model.fields import FieldColumns, Occurrence, as_given
from structpr.model.language import Language
from structpr.model.results import Result, Results

if TYPE_CHECKING:
    from structpr.model.model import Model

_BLOCK = 2048
_LONGEST_TOGETHER = 2000


class Explanation:
    """A decision (`label`, `status`, `score`, `tied`), and the string set against one class.

    That class is `language`: the decided one, or for a rejected string the nearest. Each part is
    worked out when it is first asked for, and is None or empty where the class has no such thing.
    """

    def __init__(
        self,
        string: Value,
        result: Result,
        language: Language,
        cost: float | None = None,
        rule: DecisionRule = "nearest",
    ) -> None:
        self.string = string
        self.language = language
        self.label, self.status, self.score, self.tied = result
        self.known_cost = math.nan if self.status == "absent" else cost
        self.rule = rule  # by which it got its class
        self.peers: list[Explanation] = []  # those that are yet to be aligned along with it
        self.aligned: Alignment | None = None

    def _offers(self, task: Task) -> bool:
        compiled = self.language.compiled
        if task in (Task.DERIVE, Task.DEAD_END) and has_long_lists(compiled):
            return False
        return self.status != "absent" and compiled.offers(task)

    def __repr__(self) -> str:
        return f"<Explanation {self.status}: cost {self.cost:g} to {self.language.name}>"

    def draw(
        self, path: str | PathLike[str], picture: str | None = None, font: str | None = None
    ) -> None:
        """Write the repaired `tree`, the edit `lattice`, the `cyk` table or a machine's `run`."""
        from structpr.model.pictures import draw_explanation

        draw_explanation(self, path, picture, font)

    def _repr_svg_(self) -> str | None:
        from structpr.model.pictures import explanation_svg

        return explanation_svg(self)

    @property
    def cost(self) -> float:
        """The distance to the class: `inf` if the costs forbid every repair, NaN if unknown."""
        if self.known_cost is None:
            scorer = self.language.scorer
            self.known_cost = float(scorer.known_distances(scorer.pack([self.string]), 1)[0, 0])
        return self.known_cost

    @cached_property
    def _found(self) -> Alignment | None:
        if self.aligned is None and self._offers(Task.ALIGN):
            if len(self.peers) > 1:
                _align_together(self.peers)
                self.peers.clear()
            if self.aligned is None:
                self.aligned = self._aligned_alone()
        return self.aligned

    def _aligned_alone(self) -> Alignment | None:
        if not self.cost < math.inf:
            return None
        engine = self.language.compiled.engine_for(Task.ALIGN)
        return engine.changes(self.language.scorer.pack([self.string]), self.cost)

    @cached_property
    def repair(self) -> Repair | None:
        language = self.language
        if self._found is None:
            return None
        return language.compiled.file.domain.repair(self.string, self._found, language.alphabet)

    @property
    def corrected(self) -> String | None:
        """The nearest member of the class: a list if the input is one."""
        return self.repair.corrected if self.repair else None

    @property
    def edits(self) -> Sequence[Change]:
        """The edits that turn the corrected string into the input."""
        return self.repair.edits if self.repair else []

    @cached_property
    def alignment(self) -> list[Edit] | None:
        """Every position of a string, the matching ones too."""
        if isinstance(self._found, Changes):
            return self._found.alignment(self.language.alphabet.split(self.string))
        return self.repair.alignment if self.repair else None

    @property
    def matching(self) -> Any:
        """The mapping of the nearest tree or graph to the input."""
        return self.repair.matching if self.repair else None

    @cached_property
    def ambiguous(self) -> bool | None:
        """Whether more than one corrected string is cheapest. Types 1 and 0 cannot tell."""
        language = self.language
        if not self._offers(Task.NEAREST) or not self.cost < np.inf:
            return None
        engine = language.compiled.engine_for(Task.NEAREST)
        return engine.is_ambiguous(language.scorer.pack([self.string]), self.cost)

    @cached_property
    def fields(self) -> list[Occurrence]:
        """Those of the class that it is set against, in the order of the string."""
        compiled = self.language.compiled
        extractor = compiled.derived(_extractor)
        if not extractor.names or not self._offers(Task.FIELDS) or not self.cost < math.inf:
            return []
        rule = self.rule if self.language.name == self.label else "nearest"
        score = self.score if rule == "fuzzy" else self.cost
        batch = Batch.read([self.string], compiled.alphabet)
        found = [extractor.found(batch, [Share(compiled, np.arange(1), rule, np.array([score]))])]
        columns = FieldColumns(extractor, found, as_given([self.string], compiled.alphabet, found))
        return columns.occurrences()

    def derivations(self, n: int = 1) -> list[Derivation]:
        """The best derivations of the corrected string."""
        if self.repair is None or self.repair.parsed is None or not self._offers(Task.DERIVE):
            return []
        return self.language.derivations(self.repair.parsed, n)

    @cached_property
    def derivation(self) -> Derivation | None:
        return next(iter(self.derivations()), None)

    @property
    def tree(self) -> Tree | None:
        """The corrected string's parse tree. Types 1 and 0 have none."""
        return self.derivation.tree if self.derivation else None

    @property
    def attributes(self) -> Mapping[str, float]:
        """What the rules of the parse compute for the start symbol."""
        return self.tree.attributes if self.tree else {}

    @cached_property
    def run(self) -> MachineRun | None:
        """The steps of the class's machine on the input itself, if the class is such a machine."""
        return None if self.status == "absent" else self.language.run(self.string)

    @cached_property
    def dead_end(self) -> DeadEnd | None:
        """Where the input first cannot go on. None if it is accepted."""
        return self.language.dead_end(self.string) if self._offers(Task.DEAD_END) else None

    @cached_property
    def unmet(self) -> list[str]:
        """The conditions that keep the input out of the class, if its rules fit it otherwise."""
        language = self.language
        if self.status == "absent":
            return []
        return language.body.unmet(language.compiled, language.scorer.pack([self.string]))


def _extractor(compiled: Compiled) -> Extractor:
    return Extractor([compiled])


def explanations(
    model: "Model", strings: Sequence[Value], results: Results, n_jobs: int | None
) -> Iterator[Explanation]:
    """Neighbours that are set against one class are repaired together, once one of them is."""
    made = _explanations(model, strings, results, n_jobs)
    while block := list(islice(made, _BLOCK)):
        peers: dict[Language, list[Explanation]] = {}
        for each in block:
            each.peers = peers.setdefault(each.language, [])
            each.peers.append(each)
        yield from block


def _explanations(
    model: "Model", strings: Sequence[Value], results: Results, n_jobs: int | None
) -> Iterator[Explanation]:
    file = model.specification
    rule = cast(DecisionRule, results.rule)
    languages = [model[name] for name in model.classes]
    rows = np.flatnonzero(np.isin(results.decisions.status, (REJECTED, UNKNOWN)))
    distances: Iterator[Floats] = iter(())
    if len(rows):
        with renumbered(rows.__getitem__):
            undecided = [strings[row] for row in rows.tolist()]
            parts = model.map_packed(model.scorer.known_distances, undecided, n_jobs)
        distances = iter(np.concatenate(parts))
    is_distance = results.rule == "nearest" and file.linkage != "average"
    is_member = results.rule == "exact" and file.noise is None
    for string, result, winner in zip(strings, results, results.decisions.winner, strict=True):
        if winner >= 0:
            cost = result.score if is_distance else 0.0 if is_member else None
            yield Explanation(string, result, languages[winner], cost, rule)
        elif result.status == "absent":
            yield Explanation(string, result, languages[0])
        else:
            yield _against_nearest(string, result, languages, next(distances))


def _against_nearest(
    string: Value, result: Result, languages: Sequence[Language], distances: Floats
) -> Explanation:
    """No class is nearer than one that only a condition bars."""

    def against(index: int) -> Explanation:
        return Explanation(string, result, languages[index], float(distances[index]))

    nearest = int(distances.argmin())
    if not math.isnan(distances[nearest]):  # `argmin` finds any NaN.
        return against(nearest)
    unmeasured = map(against, np.flatnonzero(np.isnan(distances)).tolist())
    barred = min((x for x in unmeasured if x.unmet), key=lambda x: len(x.unmet), default=None)
    return barred or against(int(np.argsort(distances, kind="stable")[0]))  # NaN sorts last.


def _align_together(peers: Sequence[Explanation]) -> None:
    """Give the peers their costs and their alignments, if the engine finds those in batches."""
    compiled = peers[0].language.compiled
    scorer = peers[0].language.scorer
    engine = compiled.engine_for(Task.ALIGN)
    if not engine.aligns_batches or type(compiled.file.domain) is not Domain:
        return
    short = [x for x in peers if x.status != "absent" and len(x.string) <= _LONGEST_TOGETHER]
    if unmeasured := [each for each in short if each.known_cost is None]:
        costs = scorer.known_distances(scorer.pack([each.string for each in unmeasured]), 1)
        for each, cost in zip(unmeasured, costs[:, 0].tolist(), strict=True):
            each.known_cost = cost
    tables = compiled.setup.costs, *(part.costs for part in compiled.pricing_parts)
    free = compiled.alphabet.ignore_case or any(0 in table.values for table in tables if table)
    damaged = []
    for each in short:
        if each.cost == 0 and not free:
            each.aligned = Changes()
        elif each.cost < math.inf:
            damaged.append(each)
    if damaged:
        batch = scorer.pack([each.string for each in damaged])
        found = engine.alignments(batch, np.array([each.cost for each in damaged]), 1)
        for each, alignment in zip(damaged, found, strict=True):
            each.aligned = alignment
