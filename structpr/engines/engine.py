"""What an engine is."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar, cast

import numpy as np

from structpr.core import decisions
from structpr.core.arrays import Array, Floats
from structpr.core.symbols import SymbolSet

if TYPE_CHECKING:
    from structpr.classes.domain import Packed
    from structpr.engines.compiled import Compiled
    from structpr.engines.fields.found import Decided, Found
    from structpr.engines.search.matcher import Matcher
    from structpr.engines.search.sought import Sought
    from structpr.grammar.trees import Derivation

Inputs = TypeVar("Inputs")


class Task(Enum):
    """What an engine may be asked for. Each value names that in a refusal."""

    ACCEPT = "members"
    DISTANCE = "distances"
    CLOSEST = "a shared index"
    ETALON_DISTANCE = "etalons"
    PROBABILITY = "probabilities"
    GRADE = "grades"
    ALIGN = "alignments"
    FIELDS = "fields"
    NEAREST = "a ranking of nearest strings"
    DERIVE = "derivations"
    PARSE = "parse trees"
    COUNT = "parse counts"
    DEAD_END = "a first wrong position"
    SEARCH = "occurrences"
    WINDOWED_SEARCH = "occurrences within a window"


class DeadEnd(NamedTuple):
    """The first position at which a string cannot go on to become one of the language."""

    position: int  # the string's length if it is a valid beginning that stops too soon
    expected: SymbolSet
    may_end: bool  # whether the string could have ended there


class Engine(Generic[Inputs]):
    """An algorithm that serves a group of classes. It has a method for each of its `tasks`.

    Scores have the shape (classes, inputs), and are NaN where a budget ran out. The methods from
    `align` on are asked of an engine that has one class. `one` is a batch of one input.
    """

    tasks: ClassVar[frozenset[Task]]
    aligns_batches = False
    keeps_parts = False  # whether it honours the costs and limits of the parts of a class
    keeps_long_edits = False  # whether it honours `swap`, `gap` and rewrites

    def __init__(self, classes: Sequence[Compiled]) -> None:
        self.classes = classes
        self.setup = classes[0].setup

    @classmethod
    def serves(cls, compiled: Compiled, task: Task) -> bool:
        return task in cls.tasks

    @classmethod
    def group(cls, compiled: Compiled, task: Task) -> Hashable:
        """Classes with equal values are served together. By default each is alone."""
        return compiled

    def accepts(self, batch: Inputs, n_jobs: int | None) -> Array:
        raise self._unserved(Task.ACCEPT)

    def first_accepting(self, batch: Inputs, n_jobs: int | None) -> decisions.Decisions:
        """Belongs to `Task.ACCEPT`. An engine overrides it if it has a shorter way."""
        return decisions.exact(self.accepts(batch, n_jobs).T)

    def distances(self, batch: Inputs, limit: float, n_jobs: int | None) -> Floats:
        """A distance beyond the limit may be given as any larger one."""
        raise self._unserved(Task.DISTANCE)

    def closest(self, batch: Inputs, limit: float) -> tuple[Array, Floats]:
        """For each input the nearest class within a limit, and its distance or else `inf`.

        The distance is NaN where that class may not be the only one.
        """
        raise self._unserved(Task.CLOSEST)

    def etalon_distances(self, batch: Inputs, limit: float, n_jobs: int | None) -> Floats:
        """As `distances`, with a row for each etalon of each class."""
        raise self._unserved(Task.ETALON_DISTANCE)

    def log_probabilities(self, batch: Inputs, n_jobs: int | None) -> Floats:
        raise self._unserved(Task.PROBABILITY)

    def grades(self, batch: Inputs, n_jobs: int | None) -> Array:
        """Without weights, a member has the grade 1."""
        return self.accepts(batch, n_jobs)

    def align(self, one: Inputs, distance: float) -> Any:
        """The cheapest alignment at a known, finite distance, as its domain's `repair` takes it."""
        raise self._unserved(Task.ALIGN)

    def changes(self, one: Inputs, distance: float) -> Any:
        """As `align`, or for a string its `Changes`, which take no room for what matches."""
        return self.align(one, distance)

    def alignments(self, batch: Inputs, distances: Floats, n_jobs: int | None) -> Sequence[Any]:
        """`align` for each input, if the engine `aligns_batches`. For strings, also `Changes`."""
        raise self._unserved(Task.ALIGN)

    def fields(self, decided: Decided) -> Found:
        """Where the fields lie in the inputs that a decision rule has given to its class."""
        raise self._unserved(Task.FIELDS)

    def is_ambiguous(self, one: Inputs, distance: float) -> bool:
        """Belongs to `Task.NEAREST`: whether several members lie at a known, finite distance."""
        raise self._unserved(Task.NEAREST)

    def nearest(self, one: Inputs, count: int) -> list[tuple[list[str], float]]:
        """The symbols of the nearest members, each with its distance."""
        raise self._unserved(Task.NEAREST)

    def derivations(self, one: Inputs, count: int) -> list[Derivation]:
        """The best ones. Under `Task.PARSE` they have trees."""
        raise self._unserved(Task.DERIVE)

    def counts(self, batch: Inputs) -> list[int | float]:
        raise self._unserved(Task.COUNT)

    def dead_end(self, one: Inputs) -> DeadEnd | None:
        raise self._unserved(Task.DEAD_END)

    def dead_ends(self, batch: Inputs, n_jobs: int | None) -> list[DeadEnd | None]:
        """`dead_end` for each input."""
        packed = cast("Packed", batch)
        rows = np.arange(len(packed))[:, None]
        return [self.dead_end(cast(Inputs, packed.take(row))) for row in rows]

    def matcher(self, sought: Sought) -> Matcher:
        """What finds its occurrences in long texts."""
        raise self._unserved(Task.SEARCH)

    def _unserved(self, task: Task) -> TypeError:
        return TypeError(f"{type(self).__name__} lists {task} among its tasks, but has no method")
