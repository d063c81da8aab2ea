"""Why an input got its class."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from structpr.automata.machine_runs import MachineRun
from structpr.classes.domain import Change, Repair, Value
from structpr.core.alphabet import String
from structpr.core.arrays import Floats
from structpr.core.edits import Edit
from structpr.engines.engine import DeadEnd, Task
from structpr.grammar.trees import Derivation, Tree
from structpr.model.language import Language
from structpr.model.results import Result

if TYPE_CHECKING:
    from structpr.model.model import Model


class Explanation:
    """A decision (`label`, `status`, `score`, `tied`), and the string set against one class.

    That class is `language`: the decided one, or for a rejected string the nearest. Each part is
    worked out when it is first asked for, and is None or empty where the class has no such thing.
    """

    def __init__(
        self, string: Value, result: Result, language: Language, cost: float | None = None
    ) -> None:
        self.string = string
        self.language = language
        self.label, self.status, self.score, self.tied = result
        self._cost = cost
        self._offers = language.compiled.offers

    @staticmethod
    def of_nearest(
        string: Value, result: Result, model: "Model", distances: Floats
    ) -> "Explanation":
        """For an input without a class. No class is nearer than one that only a condition bars."""

        def against(index: int) -> Explanation:
            return Explanation(string, result, model[model.classes[index]], float(distances[index]))

        unmeasured = map(against, np.flatnonzero(np.isnan(distances)).tolist())
        barred = min((x for x in unmeasured if x.unmet), key=lambda x: len(x.unmet), default=None)
        return barred or against(int(np.argsort(distances, kind="stable")[0]))  # NaN sorts last.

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

    @cached_property
    def cost(self) -> float:
        """The distance to the class: `inf` if the costs forbid every repair, NaN if unknown."""
        if self._cost is not None:
            return self._cost
        scorer = self.language.scorer
        return float(scorer.known_distances(scorer.pack([self.string]), 1)[0, 0])

    @cached_property
    def repair(self) -> Repair | None:
        found = self.language.align(self.string, self.cost) if self._offers(Task.ALIGN) else None
        if found is None:
            return None
        return self.language.compiled.file.domain.repair(self.string, found, self.language.alphabet)

    @property
    def corrected(self) -> String | None:
        """The nearest member of the class: a list if the input is one."""
        return self.repair.corrected if self.repair else None

    @property
    def edits(self) -> Sequence[Change]:
        """The edits that turn the corrected string into the input."""
        return self.repair.edits if self.repair else []

    @property
    def alignment(self) -> list[Edit] | None:
        """Every position of a string, the matching ones too."""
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
        return self.language.run(self.string)

    @cached_property
    def dead_end(self) -> DeadEnd | None:
        """Where the input first cannot go on. None if it is accepted."""
        return self.language.dead_end(self.string) if self._offers(Task.DEAD_END) else None

    @cached_property
    def unmet(self) -> list[str]:
        """The conditions that keep the input out of the class, if its rules fit it otherwise."""
        language = self.language
        return language.body.unmet(language.compiled, language.scorer.pack([self.string]))
