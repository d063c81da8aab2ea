"""What a search finds."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from structpr.core.alphabet import String
from structpr.core.arrays import Array, Bools, Floats
from structpr.core.longtext import LongText
from structpr.model.language import Language
from structpr.parsing.alignment import Edit
from structpr.parsing.search.texts import reverse_complement

if TYPE_CHECKING:
    import pandas as pd

_OPERATIONS = {"match": "=", "substitute": "X", "extra": "I", "missing": "D"}


@dataclass(frozen=True)
class Hit:
    """A match in 0-based, half-open coordinates of the forward strand.

    On a circle, `end` may lie past the text's length. For a stochastic class, `cost` is minus the
    log-odds in bits.
    """

    start: int
    end: int
    label: str
    cost: float
    strand: str
    record: int  # which of several texts
    _hits: Hits = field(repr=False, compare=False)
    _row: int = field(repr=False, compare=False)

    @property
    def matched(self) -> String:
        """The text of the match as its strand reads it."""
        return self._hits.matched(self._row)

    @property
    def edits(self) -> list[Edit]:
        """The edits that make `matched` from a string of the class, at positions within it."""
        return [edit for edit in self._hits.alignment(self._row) if edit.kind != "match"]

    @property
    def cigar(self) -> str:
        """The alignment of `matched`, as the read, with the class's string, as the reference."""
        runs = groupby(edit.kind for edit in self._hits.alignment(self._row))
        return "".join(f"{len(list(run))}{_OPERATIONS[kind]}" for kind, run in runs)


class Hits(Sequence[Hit]):
    """Hits in the order of record, start and end.

    `records`, `starts`, `ends`, `labels`, `costs` and `strands` are whole columns.
    """

    def __init__(
        self,
        texts: Sequence[Any],
        languages: Sequence[Language],
        wildcard: str | None,
        records: Array,
        starts: Array,
        ends: Array,
        classes: Array,
        minus: Bools,
        costs: Floats,
    ) -> None:
        self._texts, self._languages, self._classes, self._wildcard = (
            texts,
            languages,
            classes,
            wildcard,
        )
        self.records, self.starts, self.ends, self.costs = records, starts, ends, costs
        self.labels = np.array([each.name for each in languages], object)[classes]
        self.strands = np.array(["+", "-"], object)[minus.astype(np.intp)]
        self._symbols = lru_cache(maxsize=1)(
            lambda record: (
                languages[0].alphabet.split(texts[record])
                if languages[0].alphabet.words
                else texts[record]
            )
        )
        self._alignments: dict[tuple[int, Any], list[Edit]] = {}

    def __len__(self) -> int:
        return len(self.costs)

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | list[Hit]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        span = int(self.starts[index]), int(self.ends[index])
        cost, record = float(self.costs[index]), int(self.records[index])
        return Hit(*span, self.labels[index], cost, self.strands[index], record, self, index)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        more = f", ... {len(self) - 5} more" if len(self) > 5 else ""
        return f"Hits([{', '.join(map(repr, self[:5]))}{more}])"

    def matched(self, row: int) -> String:
        record, start, end = int(self.records[row]), int(self.starts[row]), int(self.ends[row])
        text, alphabet = self._texts[record], self._languages[0].alphabet
        split = alphabet.words or not isinstance(text, str | LongText)
        symbols = self._symbols(record) if split else text
        part = symbols[start:end] + symbols[: max(0, end - len(symbols))]
        if self.strands[row] == "-":
            part = (
                reverse_complement(part)
                if isinstance(part, str)
                else list(map(reverse_complement, part[::-1]))
            )
        joined: String = alphabet.join(part) if isinstance(text, str) and alphabet.words else part
        return joined

    def beyond_origin(self) -> Array:
        """How far each hit runs past the origin of its circle; 0 if it does not."""
        records, places = np.unique(self.records, return_inverse=True)
        lengths = np.array([len(self._symbols(record)) for record in records.tolist()], np.int64)
        return np.maximum(0, self.ends - lengths[places])

    def likeness(self, row: int) -> Hashable:
        """A key that is equal for hits that have the same class, text and alignment."""
        matched = self.matched(row)
        return self.labels[row], matched if isinstance(matched, str) else tuple(matched)

    def alignment(self, row: int) -> list[Edit]:
        """Empty for a stochastic class."""
        language, matched = self._languages[self._classes[row]], self.matched(row)
        key = int(self._classes[row]), matched if isinstance(matched, str) else tuple(matched)
        if key not in self._alignments:
            cost = float(self.costs[row]) * (1 + 1e-9)
            found = (
                language.align(matched, cost)
                if language.compiled.weighting != "stochastic"
                else None
            )
            self._alignments[key] = [
                edit._replace(kind="match")
                if edit.kind == "substitute" and self._is_wild(edit)
                else edit
                for edit in found or ()
            ]
        return self._alignments[key]

    def _is_wild(self, edit: Edit) -> bool:
        return self._languages[0].alphabet.canonical(edit.observed or "") == self._wildcard

    def by_text(self) -> list[list[tuple[int, int, str, float, str]]]:
        """For each text, the start, end, label, cost and strand of its hits."""
        lists: list[list[tuple[int, int, str, float, str]]] = [[] for _ in self._texts]
        for hit in self:
            lists[hit.record].append((hit.start, hit.end, hit.label, hit.cost, hit.strand))
        return lists

    def to_pandas(self) -> pd.DataFrame:
        import pandas as pd

        names = "record", "start", "end", "label", "cost", "strand"
        return pd.DataFrame({name: getattr(self, f"{name}s") for name in names})
