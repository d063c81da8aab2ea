"""Why a string got its class."""

from functools import cached_property

from structpr.core.alphabet import String
from structpr.model.language import Language
from structpr.model.results import Result
from structpr.parsing.alignment import Edit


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
    def corrected(self) -> String | None:
        """The nearest string of the class: a list if the input is one. None if there is none."""
        if self.alignment is None:
            return None
        symbols = [edit.ideal for edit in self.alignment if edit.ideal is not None]
        return self.language.alphabet.join(symbols) if isinstance(self.string, str) else symbols
