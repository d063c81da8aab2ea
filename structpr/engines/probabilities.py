"""The channels of stochastic classes: exact, through noise, and as odds against a background."""

import sys
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Floats
from structpr.core.costs import Costs, Kind, Number
from structpr.core.partition import Partition
from structpr.core.semirings import SUM_PRODUCT
from structpr.core.symbols import SymbolSet
from structpr.engines.channel import (
    POSITION_ROWS,
    Channel,
    ChannelRow,
    channel_of,
    channel_of_sets,
    compressed,
    runs_of,
)
from structpr.engines.cost_table import EditTable
from structpr.engines.uncertain import is_only_for_outsiders


class NoiseTable(EditTable):
    """The rates of a `noise` block, for single symbols. A label chooses uniformly."""

    def __init__(self, noise: Costs, labels: Sequence[SymbolSet], alphabet: Alphabet) -> None:
        size = int(alphabet.universe.size)
        defaults: dict[Kind, Number] = {
            "missing": noise.default("missing", 0),
            "extra": noise.default("extra", 0) / size,
            "substitute": noise.default("substitute", 0) / (size - 1) if size > 1 else 0,
        }
        super().__init__(noise, [*labels, alphabet.universe], Fraction(1), defaults)
        self.alphabet = alphabet
        self.labels = labels
        inside = self.partition.atoms_of(alphabet.universe)
        self.sizes = np.zeros(self.partition.size)  # 0 outside the alphabet
        self.sizes[inside] = [self.partition.atoms[atom].size for atom in inside]
        self.to_self = self.substitute[self.group, self.group]  # as if a symbol were another
        totals = self.substitute @ np.bincount(self.group, self.sizes, len(self.substitute))
        self.kept = 1 - self.missing - (totals[self.group] - self.to_self)
        self.no_extra = 1 - float(self.extra @ self.sizes)

    def channel(self) -> Channel:
        """A symbol outside the alphabet has the default rates, as an extra one or a substitute."""
        rows = [compressed(self.extra)]
        missing = []
        for label in self.labels:
            atoms = self.partition.atoms_of(label)
            sizes = self.sizes[atoms]
            factor = self.no_extra / max(1, label.size)
            rates = (sizes @ self.substitute[self.group[atoms]])[self.group]
            from_others = np.maximum(rates[atoms] - self.to_self[atoms], 0)
            rates[atoms] = from_others + self.kept[atoms].clip(0)
            rows.append(compressed(rates * factor))
            missing.append(float(sizes @ self.missing[atoms]) * factor)
        return channel_of(SUM_PRODUCT, self.partition, self.alphabet, rows, missing, self.no_extra)

    def outsider_channel(self) -> Channel:
        """`channel`, if the noise is only for outsiders. Its time does not grow with the atoms."""
        outside = np.flatnonzero(self.sizes == 0).tolist()
        inside = self.group[self.sizes.argmax()]
        unseen = [(atom, atom, self.substitute[inside, self.group[atom]]) for atom in outside]
        rows: list[ChannelRow] = [(0.0, [])]
        for label in self.labels:
            own = runs_of(self.partition.atoms_of(label), 1 / max(1, label.size))
            rows.append((0.0, [*own, *unseen] if label else []))
        missing = [0.0] * len(self.labels)
        return channel_of(SUM_PRODUCT, self.partition, self.alphabet, rows, missing)


def certain_probability_channel(
    labels: Sequence[SymbolSet], alphabet: Alphabet, noise: Costs | None
) -> Channel:
    """`probability_channel` for strings without uncertain symbols. Its rows are much shorter."""
    if noise is not None:
        table = NoiseTable(noise, labels, alphabet)
        return (
            table.outsider_channel() if is_only_for_outsiders(noise, alphabet) else table.channel()
        )
    shares = [1 / max(1, label.size) for label in labels]
    return channel_of_sets(list(map(alphabet.with_rare, labels)), alphabet, SUM_PRODUCT, shares)


def probability_channel(
    labels: Sequence[SymbolSet], alphabet: Alphabet, noise: Costs | None
) -> Channel:
    """P(observed | label), through the noise if there is any."""
    certain = certain_probability_channel(labels, alphabet, noise)
    return _summed_over_meanings(certain, None) if alphabet.codes else certain


def odds_channel(
    labels: Sequence[SymbolSet],
    alphabet: Alphabet,
    noise: Costs | None,
    background: dict[SymbolSet, float],
) -> Channel:
    """P(observed | label) over P(observed) in a background."""
    return _summed_over_meanings(certain_probability_channel(labels, alphabet, noise), background)


def _summed_over_meanings(certain: Channel, background: dict[SymbolSet, float] | None) -> Channel:
    """With an atom for each uncertain symbol, whose probability is the sum over its meanings."""
    alphabet = certain.alphabet
    shares = background or {}
    codes = {SymbolSet.of(code): meant for code, meant in alphabet.codes.items()}
    partition = Partition([*certain.partition.atoms, *shares, *codes, *codes.values()])
    outer = partition.within(certain.partition)
    sizes = np.array([min(atom.size, sys.maxunicode) for atom in partition.atoms])
    meanings = {partition.atoms_of(code)[0]: partition.atoms_of(codes[code]) for code in codes}

    def summed(values: Floats) -> Floats:
        sums = values.copy()
        for atom, meant in meanings.items():
            sums[atom] = values[meant] @ sizes[meant]
        return sums

    chances = np.ones(partition.size)
    if background is not None:
        # A symbol outside the background is taken to be as likely as the average one within it.
        inside = [atom for symbols in shares for atom in partition.atoms_of(symbols)]
        chances[:] = 1 / max(1, sizes[inside].sum())
        for symbols, share in shares.items():
            chances[partition.atoms_of(symbols)] = share
        chances = summed(chances)
    read = (certain.values(row)[outer] for row in range(POSITION_ROWS - 1, len(certain.defaults)))
    rows = [compressed(summed(values) / chances) for values in read]
    return channel_of(SUM_PRODUCT, partition, alphabet, rows, certain.missing, certain.ending)
