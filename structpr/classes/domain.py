"""What is classified."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias

from structpr.core.alphabet import Alphabet, String, nfc
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch, as_list
from structpr.core.columns import ArrowStrings
from structpr.core.costs import Costs
from structpr.core.edits import Changes, Edit

if TYPE_CHECKING:
    from structpr.classes.definitions import Specification
    from structpr.engines.compiled import Compiled
    from structpr.formats.records import ReadOptions, Records
    from structpr.formats.sources import Source
    from structpr.primitives import Encoder

# One input as the user gives it: text, a list of symbols, or whatever else a domain takes.
Value: TypeAlias = Any
# What a domain's engines give for one input: edits of symbols, or a matching of parts.
Alignment: TypeAlias = Any


class Packed(Protocol):
    """Many inputs, in the form that the engines of their domain read."""

    def __len__(self) -> int: ...

    def take(self, indices: Array) -> Self: ...


class Change(Protocol):
    """One edit of any domain. `str` describes it."""

    @property
    def cost(self) -> float: ...

    def _asdict(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Repair:
    """The member of a class that is nearest to an input, and the edits that lead from it."""

    corrected: String
    edits: Sequence[Change]
    parsed: Value | None = None  # the value whose parse explains the input, if any does
    alignment: list[Edit] | None = None  # of symbols; `Changes` leave out the matching ones
    matching: Any = None  # of the parts of a structure
    exact: bool = True  # or else the cost is only an upper bound


def _corrected_text(value: Value, alignment: Alignment, alphabet: Alphabet) -> str | None:
    """Where text is corrected by slices, since a list of its characters would be far larger."""
    if not isinstance(value, str) or not isinstance(alignment, Changes):
        return None
    if alphabet.words or alphabet.stop is not None:
        return None
    text = alignment.corrected_text(nfc(value))
    return text if text is not None and nfc(text) == text else None


@dataclass(frozen=True)
class Domain:
    """Strings of symbols. Other domains derive from this one, and hold their own settings."""

    noun = "strings"
    implies_words = False  # whether a file need not say `symbols words`
    most_packed = 8192  # at a time: enough to fill lanes, and few enough to stay in cache

    def listed(self, values: Iterable[Value]) -> list[Value]:
        return as_list(ArrowStrings.of(values) or values)

    def packer(self, classes: Sequence[Compiled]) -> Callable[[Sequence[Value]], Packed]:
        """What packs values for some classes, and refuses those that they cannot read."""
        alphabet = classes[0].alphabet
        return lambda values: Batch.read(values, alphabet)

    def symbols(self, value: Value, alphabet: Alphabet) -> list[str]:
        """The symbols of one value."""
        return alphabet.split(value)

    def key(self, value: Value, alphabet: Alphabet) -> Hashable:
        """What all values share that no class can tell apart."""
        return tuple(map(alphabet.canonical, self.symbols(value, alphabet)))

    def symbol_batch(self, values: Sequence[Value], alphabet: Alphabet) -> Batch:
        """The `symbols` of many values."""
        return Batch.read(values, alphabet)

    def format_of(self, source: Source, options: ReadOptions) -> str | None:
        """The format that `read` takes a data file to be in. None is a table of any kind."""
        from structpr.formats.records import format_of

        return format_of(source, options)

    def read(self, source: Source, file: Specification, options: ReadOptions) -> Iterator[Records]:
        """The inputs of a data file, in chunks of which none is empty."""
        from structpr.formats.records import string_records

        return string_records(source, replace(options, padding=file.padding))

    def encode(self, encoder: Encoder, series: list[Floats]) -> list[Value]:
        """The values that an encoder makes of raw series."""
        return encoder.transform(series)

    def repair(self, value: Value, alignment: Alignment, alphabet: Alphabet) -> Repair:
        """From what one of its engines gave as the alignment of a value."""
        corrected: String | None = _corrected_text(value, alignment, alphabet)
        if corrected is None:
            if isinstance(alignment, Changes):
                symbols = alignment.corrected(alphabet.split(value))
            else:
                symbols = [symbol for edit in alignment for symbol in edit.ideal_symbols]
            corrected = alphabet.join(symbols) if isinstance(value, str) else symbols
        edits = [edit for edit in alignment if edit.kind != "match"]
        return Repair(corrected, edits, corrected, alignment)

    @property
    def bounds_distances(self) -> bool:
        """Whether its distances are only upper bounds."""
        return False

    @property
    def distance_settings(self) -> list[str]:
        """The keywords of those of its settings that only `decide nearest` has a use for."""
        return []

    @property
    def keywords(self) -> list[str]:
        """Those of all its settings."""
        return self.distance_settings

    @property
    def cost_blocks(self) -> Mapping[str, Costs | None]:
        """Those of its settings that are written as `costs` is, by their keywords."""
        return {}

    def lines(self) -> Iterator[str]:
        """The statements that give its other settings."""
        yield from ()
