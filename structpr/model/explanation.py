"""Why a string got its class."""

from functools import cached_property
from os import PathLike

from structpr.core.alphabet import String
from structpr.grammar.trees import Derivation, Tree
from structpr.model.language import Language
from structpr.model.results import Result
from structpr.parsing.alignment import Edit
from structpr.parsing.deriving import DeadEnd


class Explanation:
    """A decision (`label`, `status`, `score`, `tied`), and the string set against one class.

    That class is `language`: the decided one, or for a rejected string the nearest. Each part is
    worked out when it is first asked for.
    """

    def __init__(
        self, string: String, result: Result, language: Language, cost: float | None = None
    ) -> None:
        self.string, self.language, self._cost = string, language, cost
        self.label, self.status, self.score, self.tied = result

    def __repr__(self) -> str:
        return f"<Explanation {self.status}: cost {self.cost:g} to {self.language.name}>"

    def draw(
        self, path: str | PathLike[str], picture: str | None = None, font: str | None = None
    ) -> None:
        """Write the `tree` with its repairs marked, the edit `lattice`, or the `cyk` table."""
        from structpr.model.pictures import draw_explanation

        draw_explanation(self, path, picture, font)

    def _repr_svg_(self) -> str | None:
        from structpr.model.pictures import explanation_svg

        return explanation_svg(self)

    @cached_property
    def cost(self) -> float:
        """The distance to the class; `inf` if the costs forbid every repair."""
        return self.language.distance(self.string) if self._cost is None else self._cost

    @cached_property
    def alignment(self) -> list[Edit] | None:
        """Every position, the matching ones too. None if there is no repair."""
        return self.language.align(self.string, self.cost)

    @property
    def edits(self) -> list[Edit]:
        """The edits that turn the corrected string into the input."""
        return [edit for edit in self.alignment or () if edit.kind != "match"]

    @cached_property
    def derivation(self) -> Derivation | None:
        """The best derivation of the corrected string."""
        return None if self.corrected is None else self.language.derivation(self.corrected)

    @property
    def tree(self) -> Tree | None:
        """The corrected string's parse tree. None without a repair, and in types 1 and 0."""
        return self.derivation.tree if self.derivation else None

    @cached_property
    def dead_end(self) -> DeadEnd | None:
        """Where the input first cannot go on. None if it is accepted, and in types 1 and 0."""
        return self.language.dead_end(self.string) if self.language.chomsky_type > 1 else None

    @cached_property
    def corrected(self) -> String | None:
        """The nearest string of the class: a list if the input is one. None if there is none."""
        if self.alignment is None:
            return None
        symbols = [edit.ideal for edit in self.alignment if edit.ideal is not None]
        return self.language.alphabet.join(symbols) if isinstance(self.string, str) else symbols
