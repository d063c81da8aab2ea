"""Why an attributed string, a tree or a graph got its class."""

from __future__ import annotations

from functools import cached_property
from os import PathLike
from typing import Any

from structpr.core.attributes import AttributedString
from structpr.core.errors import InputError
from structpr.grammar.trees import Derivation
from structpr.model.explanation import Explanation
from structpr.model.structure_languages import AttributedLanguage, MatchedLanguage, Repaired
from structpr.parsing.structures.matching import Matching


class _Drawn(Explanation):
    @cached_property
    def dead_end(self) -> None:
        return None

    def _subject(self) -> Any:
        raise NotImplementedError

    def draw(
        self, path: str | PathLike[str], picture: str | None = None, font: str | None = None
    ) -> None:
        """Write a picture of the parse with its attributes, or of the matching."""
        from structpr.draw.structures import draw

        if picture not in (None, "tree"):
            raise InputError(f"only plain strings have the picture {picture!r}")
        if self._subject() is None:
            raise InputError(f"there is nothing to draw: it does not fit `{self.language.name}`")
        draw(self._subject(), path, font)

    def _repr_svg_(self) -> str | None:
        from structpr.draw.structures import notebook_svg

        return None if self._subject() is None else notebook_svg(self._subject())


class AttributedExplanation(_Drawn):
    """A string that needs a repair has no tree, as its new symbols have no attributes."""

    language: AttributedLanguage

    @cached_property
    def cost(self) -> float:
        """The distance; NaN if the class has conditions that the string does not meet."""
        if self.language.part.conditional:
            return 0.0 if self.status != "unknown" and self.derivation else float("nan")
        return self.language.distance(self.string) if self._cost is None else self._cost

    @cached_property
    def derivation(self) -> Derivation | None:
        return self.language.derivation(self.string)

    @property
    def attributes(self) -> dict[str, float]:
        """Those that the parse gives the start symbol."""
        return getattr(self.tree, "attributes", {})

    @cached_property
    def corrected(self) -> str | None:
        """As text: the input if it needs no repair, and else the symbols after the repair."""
        if self.alignment is None:
            return None
        words, given = self.language.alphabet.words, self.string
        if not self.edits:
            return given if isinstance(given, str) else AttributedString.of(given).text(words)
        return Repaired((" " * words).join(e.ideal for e in self.alignment if e.ideal is not None))

    def _subject(self) -> Any:
        return self.tree


class MatchedExplanation(_Drawn):
    """`matching` maps the class's nearest tree or graph, which is `corrected`, to the input."""

    language: MatchedLanguage

    @cached_property
    def matching(self) -> Matching | None:
        return self.language.matching(self.string)

    @cached_property
    def alignment(self) -> None:
        return None

    @property
    def edits(self) -> list[Any]:
        return self.matching.edits if self.matching else []

    @cached_property
    def corrected(self) -> str | None:
        return str(self.matching.ideal) if self.matching else None

    def _subject(self) -> Any:
        return self.matching
