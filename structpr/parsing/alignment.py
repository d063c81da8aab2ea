"""An input beside its corrected string, position by position."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

from structpr.core.alphabet import Alphabet
from structpr.core.costs import Costs
from structpr.core.symbols import quote
from structpr.parsing.channels import CostTable


class Edit(NamedTuple):
    """One position of an alignment. `position` counts the input's symbols before it."""

    kind: Literal["match", "substitute", "missing", "extra"]
    position: int
    ideal: str | None  # None if the symbol is extra
    observed: str | None  # None if the symbol is missing
    cost: float

    def __str__(self) -> str:
        symbols = " -> ".join(
            quote(each) for each in (self.ideal, self.observed) if each is not None
        )
        return f"{self.kind} {symbols} at {self.position}"


def align(
    steps: Iterable[tuple[int, bool]], symbols: list[str], table: CostTable, alphabet: Alphabet
) -> list[Edit]:
    """The alignment for steps (label, whether a symbol is read); label -1 is an extra symbol."""
    alignment, position = [], 0
    ideals: dict[tuple[int, str | None], tuple[str, float]] = {}
    for label, reads in steps:
        observed = symbols[position] if reads else None
        canonical = observed and alphabet.canonical(observed)
        if label < 0:
            cost = table.cost(table.extra[table.partition.atom_of(canonical or "")])
            alignment.append(Edit("extra", position, None, observed, float(cost)))
        elif canonical and canonical in alphabet.matching(table.labels[label]):
            alignment.append(Edit("match", position, observed, observed, 0.0))
        else:
            if (label, canonical) not in ideals:
                ideals[label, canonical] = table.ideal(label, canonical)
            ideal, cost = ideals[label, canonical]
            alignment.append(
                Edit("substitute" if reads else "missing", position, ideal, observed, cost)
            )
        position += reads
    return alignment


def edit_surcharge(costs: Costs) -> float:
    """So small a part of a unit that adding it to each edit only breaks ties."""
    least = min((float(value) for value in costs.values if 0 < value < math.inf), default=1.0)
    return 2.0**-24 if costs.unit else least * 2.0**-50
