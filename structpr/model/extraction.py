"""The fields of a model, and the work of finding them in one chunk of strings."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from structpr.classes.domain import Packed
from structpr.core import decisions
from structpr.core.arrays import Array, Bools, Floats
from structpr.core.batch import ASCII, Batch
from structpr.core.decisions import TIE, UNKNOWN, Decisions
from structpr.core.diagnostics import Diagnostic, suggest
from structpr.core.errors import GrammarError, InputError, StructprWarning
from structpr.core.limits import limit_error
from structpr.core.symbols import quote
from structpr.core.utf8 import Utf8
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Task
from structpr.engines.fields.field_engine import FieldEngine
from structpr.engines.fields.naming import Field, fields_of

if TYPE_CHECKING:
    from structpr.classes.definitions import DecisionRule
    from structpr.engines.fields.found import Found

DECISION_COLUMNS = ("class", "status", "score")
AMBIGUOUS_COLUMN = "ambiguous"
DETAILS = ("observed", "start", "end", "cost")


class Share(NamedTuple):
    """The rows of a batch that a rule has given to a class, and their scores."""

    compiled: Compiled
    rows: Array
    rule: DecisionRule
    scores: Floats


class Extracted(NamedTuple):
    made: Decisions
    found: Found

    def spread(self, present: Bools) -> Extracted:
        return Extracted(self.made.spread(present), self.found.spread(present))


class Extractor:
    """A field repeats if it does so in any class."""

    def __init__(self, classes: Sequence[Compiled]) -> None:
        self.classes = classes
        self.fields: dict[str, Field] = {}
        self.bearers = []  # the classes that have fields
        for index, compiled in enumerate(classes):
            own = fields_of(compiled)
            for name, field in own.items():
                first = self.fields.setdefault(name, field)
                self.fields[name] = first._replace(repeats=first.repeats or field.repeats)
            if own:
                self.bearers.append(index)
        self.names = list(self.fields)

    def columns(self, details: bool) -> list[str]:
        """Those of the fields, and then `ambiguous`."""
        endings = ["", *(f"_{detail}" for detail in DETAILS if details)]
        return [*(name + ending for name in self.names for ending in endings), AMBIGUOUS_COLUMN]

    def clashes(self, fixed: Iterable[str] = DECISION_COLUMNS) -> Iterator[Diagnostic]:
        """The fields that are named like another column."""
        taken = dict.fromkeys([*fixed, AMBIGUOUS_COLUMN], "a fixed column")
        for name in self.names:
            taken |= {f"{name}_{x}": f"a column of the field {quote(name)}" for x in DETAILS}
        for name, field in self.fields.items():
            if name in taken:
                message = f"the field {quote(name)} has the name of {taken[name]}"
                mend = f"give it another name or label, such as `{name}_field`"
                yield Diagnostic("field", message, field.span, mend)

    def require_columns(self, fixed: Iterable[str] = DECISION_COLUMNS) -> None:
        """Refuse fields that cannot be found, or cannot stand beside some other columns."""
        if faults := list(self.clashes(fixed)):
            raise GrammarError(faults)
        for index in self.bearers:
            self.classes[index].engine_for(Task.FIELDS)

    def require_some(self) -> None:
        if not self.names:
            raise InputError(
                "--fields: the grammar has no fields; label an item, as in `year:[0-9]{4}`, "
                "name a group of a regular expression, or use a part"
            )

    def require_field(self, name: str, option: str) -> Field:
        if name not in self.fields:
            known = f"the fields are {', '.join(self.names):.200}" if self.names else None
            mend = suggest(name, self.names) or known or f"label an item, as in `{name}:[a-z]+`"
            raise InputError(f"{option}: the grammar has no field {quote(name)}; {mend}")
        return self.fields[name]

    def found(self, batch: Batch, shares: Iterable[Share]) -> Found:
        """The fields of the rows that each class has a share of."""
        from structpr.engines.fields.found import Decided, Found

        text = Utf8.of(batch, self.classes[0].alphabet.words)
        parts = [
            compiled.engine_for(Task.FIELDS).fields(Decided(batch, text, rows, rule, scores))
            for compiled, rows, rule, scores in shares
            if len(rows)
        ]
        return Found.join(parts, self.names, text, batch.offsets[:-1])

    def decides(self, rule: DecisionRule, limit: float) -> bool:
        """Whether finding the fields also gives the decisions, which spares a pass."""
        first = self.classes[0]
        if len(self.classes) > 1 or not self.bearers or first.file.noise is not None:
            return False
        return cast(FieldEngine, first.engine_for(Task.FIELDS)).decides(rule, limit)

    def decided(self, packed: Packed, rule: DecisionRule, limit: float) -> Extracted:
        """In place of the rule and of `extract`, if it `decides`."""
        batch = cast(Batch, packed)
        engine = cast(FieldEngine, self.classes[0].engine_for(Task.FIELDS))
        text = Utf8.of(batch, self.classes[0].alphabet.words)
        found, distances = engine.found_and_measured(batch, text, rule, limit)
        made = decisions.matched(np.where(distances < np.inf, 0, -1), 1)
        if rule == "nearest":
            made = replace(made, score=np.where(made.winner, np.nan, distances))
        return Extracted(_undecided(made, found.unknown), found)

    def extract(self, packed: Packed, made: Decisions, rule: DecisionRule) -> Extracted:
        """A string whose alignment passes a limit becomes `unknown`."""

        def share(index: int, rows: Array) -> Share:
            return Share(self.classes[index], rows, rule, made.score[rows])

        batch = cast(Batch, packed)
        if not self.bearers:  # The inputs need not be strings then.
            batch = Batch(np.zeros(0, np.uint8), np.zeros(len(packed) + 1, np.int64), ASCII)
        winners = self.bearers
        if len(winners) > 1:
            winners = np.intersect1d(made.winner, winners).tolist()
        found = self.found(batch, (share(x, np.flatnonzero(made.winner == x)) for x in winners))
        if len(made.tied) and found.occurrences.costs.any():
            ties = np.flatnonzero(made.status == TIE)
            for index in np.flatnonzero(made.tied.any(axis=0)).tolist():
                rows = ties[made.tied[:, index] & (made.winner[ties] != index)]
                rivals = [share(index, rows)] if index in self.bearers else []
                _doubt(found, self.found(batch, rivals), rows)
        return Extracted(_undecided(made, found.unknown), found)


def _doubt(found: Found, rival: Found, rows: Array) -> None:
    """Where classes tie, a repaired field is ambiguous unless the other has the same values."""
    from structpr.kernels.fields.occurrences import AMBIGUOUS

    for name in found.names:
        own = found.of(name)
        repaired = np.flatnonzero((own.costs > 0) & np.isin(own.rows, rows))
        if len(repaired):
            ours, theirs = found.by_row(name), rival.by_row(name)
            differing = [ours[row] != theirs.get(row) for row in own.rows[repaired].tolist()]
            own.patches[repaired[differing]] = AMBIGUOUS


def _undecided(made: Decisions, rows: Array) -> Decisions:
    if not len(rows):
        return made
    warnings.warn(str(limit_error("chart", "finding the fields of a string")), StructprWarning, 1)
    tied = made.tied[~np.isin(np.flatnonzero(made.status == TIE), rows)]
    made.winner[rows] = -1
    made.status[rows] = UNKNOWN
    made.score[rows] = np.nan
    return replace(made, tied=tied)
