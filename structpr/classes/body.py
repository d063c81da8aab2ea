"""How a class is given."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from structpr.automata.construct import from_grammar
from structpr.core.errors import InputError
from structpr.core.symbols import quote
from structpr.grammar.chomsky import ChomskyType

if TYPE_CHECKING:
    from structpr.automata.finite import Automaton
    from structpr.automata.machine_runs import MachineRun
    from structpr.classes.definitions import ClassDefinition
    from structpr.classes.listing import Listing
    from structpr.core.alphabet import Alphabet, String
    from structpr.core.diagnostics import Diagnostic
    from structpr.draw.diagram import Diagram
    from structpr.engines.compiled import Compiled
    from structpr.engines.engine import Engine, Task
    from structpr.grammar.rules import Grammar, Weighting
    from structpr.model.explanation import Explanation


class Objection(NamedTuple):
    """Why a class cannot be scored in some way. It completes "the class X ..."."""

    reason: str
    mend: str | None = None


class Body(ABC):
    """Rules, a list, a machine, or whatever else says which inputs belong to a class.

    A new kind of body needs `engines` and `lines`. The other members have defaults that suit a
    body without a grammar.
    """

    # How it goes beyond a grammar of plain strings. Whatever needs one refuses it in these words.
    beyond = "has no grammar"
    # For which classes a refusal says that the thing does work.
    works_for = "classes of plain strings"
    # Whether `as_rules` gives anything, so that the rules of other classes can name it.
    has_rules = False
    # Whether its author named the nonterminals or states, so that parse trees show something.
    names_its_parts = False
    in_textbook_notation = False
    # The form in which other tools' files hold it most faithfully.
    usual_form = "nfa"

    @property
    @abstractmethod
    def engines(self) -> Sequence[type[Engine[Any]]]:
        """The engines that can run it. The plan takes the first that serves a task."""

    @abstractmethod
    def lines(self, head: str, settings: list[str], classes: set[str]) -> list[str]:
        """The class as `.spr` text, from the words before its body and its settings' lines."""

    @property
    def weighting(self) -> Weighting:
        """What its own weights mean."""
        return "plain"

    @property
    def etalons(self) -> Sequence[String]:
        """Its members, if it is given by listing them."""
        return ()

    @property
    def listed(self) -> Listing | None:
        """Its etalons as arrays, if they are plain strings."""
        return None

    @property
    def width(self) -> int:
        """How many scores its engines hold for each input of a batch."""
        return 1

    def listing(self, etalons: Sequence[String]) -> Body:
        """The same kind of body with other etalons."""
        raise InputError("only a class of etalons can take others")

    def as_rules(self, definition: ClassDefinition) -> Grammar:
        """Its rules. They say all about it only if it does not go `beyond` them."""
        raise InputError(f"the class {quote(definition.name)} {self.beyond}, and has no rules")

    def automaton(self, compiled: Compiled, weighting: Weighting) -> Automaton:
        return from_grammar(compiled.grammar, weighting)

    def drawn_rules(self, compiled: Compiled, alone: bool) -> Grammar:
        """For a railroad diagram. A class drawn `alone` has the rules of those that it names."""
        compiled.require_grammar()
        return compiled.grammar if alone else compiled.definition.rules

    def unmet(self, compiled: Compiled, one: Any) -> list[str]:
        """The conditions that one packed input fails, in the parse that fails the fewest."""
        return []

    def tree_automaton(self, compiled: Compiled) -> object:
        raise InputError(f"the class {quote(compiled.name)} is not one of trees")

    def run(self, compiled: Compiled, string: String) -> MachineRun | None:
        """The steps that it takes on a string, if it is a machine that has any to show."""
        return None

    def translate(self, compiled: Compiled, string: String) -> str | None:
        raise InputError(f"the class {quote(compiled.name)} is no Mealy machine, so has no output")

    @property
    def chomsky_type(self) -> ChomskyType:
        """That of its own rules as they are written."""
        return ChomskyType(3)

    @property
    def undefined_names(self) -> list[str]:
        """The names that it uses but does not define, which must be those of other classes."""
        return []

    @property
    def anchored(self) -> Grammar | None:
        """Its one rule as a search reads it, if that may have anchors."""
        return None

    @property
    def is_lazy(self) -> bool:
        """Whether it has a lazy repeat."""
        return False

    @property
    def interleaves(self) -> bool:
        """Whether its own rules have a `||`."""
        return False

    @property
    def has_fields(self) -> bool:
        """Whether some item of its rules has a label."""
        return False

    def has_symbol(self, symbol: str) -> bool:
        """Whether a character may be a symbol of its strings."""
        return True

    def seen_from(self, folder: Path) -> Body:
        """The body as it is written into a file of that folder."""
        return self

    def under(self, alphabet: Alphabet) -> Body:
        """The body as one of an importing file, which has a wider alphabet."""
        return self

    def faults(
        self, definition: ClassDefinition, classes: Mapping[str, ClassDefinition], lost: str
    ) -> Iterator[Diagnostic]:
        """The errors that show once all classes are known.

        `lost` is the text of statements that did not parse, whose names get the benefit of doubt.
        """
        yield from ()

    def lint(self, compiled: Compiled) -> Iterator[Diagnostic]:
        """Warnings about what it may say but hardly means."""
        yield from ()

    def lost_mass(self, compiled: Compiled) -> Iterator[Diagnostic]:
        """A warning if its probabilities sum to less than 1."""
        yield from ()

    def objection(self, compiled: Compiled, task: Task) -> Objection | None:
        """A better reason than `beyond` why none of its engines serves a task."""
        return None

    def title(self, compiled: Compiled) -> str:
        """What it is, in a few words."""
        return self.beyond

    def details(self, compiled: Compiled) -> Iterator[str]:
        """The lines that `check` prints below the title."""
        yield from ()

    def generate(self, compiled: Compiled) -> Iterator[String]:
        """Its distinct members, the smallest first, lazily."""
        from structpr.grammar.generation import generate

        return generate(compiled.grammar)

    def sample(self, compiled: Compiled, seed: int | None) -> Iterator[String]:
        from structpr.grammar.sampling import sample

        return sample(compiled.grammar, seed)

    def diagram(self, explanation: Explanation, picture: str | None, font: str) -> Diagram | None:
        """The picture of an explanation, if that is not one of those for strings."""
        return None
