"""The lists of one class with their costs and their index, as the arrays of the kernels."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from threading import Lock
from typing import NamedTuple, TypeAlias

import numpy as np

from structpr.classes.listing import Listing, first_copies
from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Floats, offsets_of
from structpr.core.batch import ASCII, Batch, code_dtype
from structpr.core.costs import Costs
from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet
from structpr.core.utf8 import Utf8
from structpr.engines.cost_table import EditTable, named_sets
from structpr.engines.fields.tariffs import Tariff
from structpr.engines.lists.folding import Folding, Prices, best_folding, best_shape
from structpr.engines.lists.long_prices import LongPrices
from structpr.engines.lists.lookups import Use
from structpr.kernels.lists import keys
from structpr.kernels.lists.tables import NEVER, RESPELT, USE, Lists

MOST_EDITS = 4  # for which a level is ever built
_SAMPLE = 200_000

# The number of an entry, and its symbols with what it costs to miss each.
Missed: TypeAlias = tuple[int, list[tuple[str, int]]]


class _Entries:
    """The distinct entries of a list in canonical spelling, which all its uses share."""

    def __init__(self, listing: Listing, alphabet: Alphabet) -> None:
        self.is_canonical = all(alphabet.canonical(x) == x for x in listing.spelt.vocabulary)
        self.batch = listing.spelt if self.is_canonical else listing.spelt.canonical(alphabet)
        self.spelt = listing.spelt
        self.counts = listing.counts

    def numbered(self, numbers: dict[str, int]) -> tuple[Batch, Array]:
        """Over the symbols of all lists, and with the table of whole entries."""
        recode = np.array([numbers[x] for x in self.batch.vocabulary], code_dtype(len(numbers)))
        same = (recode == np.arange(len(recode))).all() and recode.dtype == self.batch.codes.dtype
        batch = Batch(
            self.batch.codes if same else recode[self.batch.codes], self.batch.offsets, ()
        )
        firsts, slots = first_copies(batch)
        kept = np.flatnonzero(firsts == np.arange(len(firsts)))
        if len(kept) == len(firsts):
            return batch, slots
        self.batch = self.batch.take(kept)
        self.spelt = self.spelt.take(kept)
        if self.counts is not None:
            self.counts = np.bincount(firsts, self.counts)[kept]
        return self.numbered(numbers)


class _Level(NamedTuple):
    record: Array
    masks: Array
    firsts: Array
    slots: Array


class Index:
    """Levels are built when a slack first calls for them. It may be shared between threads."""

    def __init__(self, uses: Sequence[Use], tariff: Tariff) -> None:
        self.uses = uses
        self.tariff = tariff
        self.alphabet = alphabet = tariff.compiled.alphabet
        self._thresholds = tariff.compiled.setup.thresholds
        self._entries = {use.listing: _Entries(use.listing, alphabet) for use in uses}
        symbols = sorted({x for each in self._entries.values() for x in each.batch.vocabulary})
        self.numbers = {symbol: number for number, symbol in enumerate(symbols)}
        self._filed = {x: each.numbered(self.numbers) for x, each in self._entries.items()}
        self._tables = list(dict.fromkeys((use.listing, use.pricing) for use in uses))
        costs = [tariff.model(pricing).costs for _, pricing in self._tables]
        named = [each for table in costs for each in named_sets(table.entries)]
        codes = alphabet.codes if alphabet.match_n else {}
        self._groups = Partition([*named, *map(SymbolSet.of, codes), *codes.values()])
        self._group = np.array(list(map(self._groups.atom_of, symbols)), np.uint32)
        self._meets = np.zeros((self._groups.size, self._groups.size), bool)
        for code, meant in codes.items():
            fitting = [number for number, atom in enumerate(self._groups.atoms) if atom & meant]
            self._meets[fitting, self._groups.atom_of(code)] = True
        self.prices = list(map(self._prices, costs))
        self.long = LongPrices(costs, self._groups, self.numbers, self._units)
        self._foldings = list(map(self._folding, range(len(self._tables))))
        self._levels: list[dict[int, _Level | None]] = [{} for _ in self._tables]
        self._lock = Lock()
        self._lists = self._assembled()
        self._of_ascii = self._of_codes(ASCII)

    def table_of(self, use: Use) -> int:
        return self._tables.index((use.listing, use.pricing))

    def _prices(self, costs: Costs) -> Prices:
        atoms = self._groups.atoms
        table = EditTable(costs, atoms, Fraction(1))
        own = np.array([table.partition.atom_of(atom.example()) for atom in atoms])
        substitute = table.substitute[np.ix_(table.group[own], table.group[own])]
        substitute[self._meets] = 0
        is_alone = np.array([atom.size == 1 for atom in atoms])
        substitute[is_alone, is_alone] = np.inf  # No other symbol of its group can be read for it.
        return Prices(*map(self._units, (substitute, table.missing[own], table.extra[own])))

    def _units(self, prices: Floats) -> Array:
        return np.rint(np.minimum(prices / float(self.tariff.unit), NEVER)).astype(np.int64)

    def _folding(self, table: int) -> Folding:
        codes = self._filed[self._tables[table][0]][0].codes
        counts = np.bincount(codes[:: 1 + len(codes) // _SAMPLE], minlength=len(self._group))
        return best_folding(self.prices[table], self._group, counts / max(1, counts.sum()))

    def least_gaps(self, use: int) -> tuple[int, int]:
        """The least cost for each symbol that a stretch has less than its entry, and more."""
        record = self._lists.uses[use]
        return int(record["least_missing"]), int(record["least_extra"])

    def least_counted(self) -> int:
        """The least cost of an edit for which any lookup needs a further level."""
        return min(each.least_counted for each in self._foldings)

    def edits_within(self, use: Use, units: float) -> float:
        """How many of the edits that the index counts an amount allows."""
        return min(units, NEVER - 1) // self._foldings[self.table_of(use)].least_counted

    def prepared(self, budgets: Sequence[float], batch: Batch) -> Lists:
        """With the levels for the greatest budget of each use, and for the codes of a batch."""
        symbol_of, group_of, respelt = (
            self._of_ascii if batch.vocabulary is ASCII else self._of_codes(batch.vocabulary)
        )
        with self._lock:
            wanted = set()
            for use, record, budget in zip(self.uses, self._lists.uses, budgets, strict=True):
                table = self.table_of(use)
                if budget or record["free_edits"]:
                    edits = int(min(self.edits_within(use, budget), MOST_EDITS))
                    wild = self._foldings[table].wild[group_of] & (symbol_of == len(self.numbers))
                    edits += int(wild.any() and wild[batch.codes].any())
                    wanted |= {(table, each) for each in range(min(1, edits), edits + 1)}
            new = sorted(x for x in wanted if x[1] not in self._levels[x[0]] and x[1] <= MOST_EDITS)
            for table, edits in new:
                self._levels[table][edits] = self._level(table, edits)
            if new:
                self._lists = self._with_levels(self._lists)
            return self._lists._replace(symbol_of=symbol_of, group_of=group_of, respelt=respelt)

    def _of_codes(self, vocabulary: Sequence[str]) -> tuple[Array, Array, Array]:
        spelt = list(map(self.alphabet.canonical, vocabulary))
        symbols = [self.numbers.get(symbol, len(self.numbers)) for symbol in spelt]
        groups = list(map(self._groups.atom_of, spelt))
        is_plain = all(each.is_canonical for each in self._entries.values())
        kept = (is_plain and a == b for a, b in zip(vocabulary, spelt, strict=True))
        respelt = np.array([0 if each else RESPELT for each in kept], np.uint8)
        return np.array(symbols, np.uint32), np.array(groups, np.uint32), respelt

    def _level(self, table: int, edits: int) -> _Level | None:
        listing = self._tables[table][0]
        batch = self._filed[listing][0]
        folding = self._foldings[table]
        shape = self._thresholds.list_shape or best_shape(
            edits, batch, folding, self._thresholds.most_list_keys
        )
        if shape is None or not self._thresholds.most_list_keys:
            return None
        window, both_ends, *_ = shape
        masks = keys.deletion_masks(window, edits // 2 if both_ends else edits, MOST_EDITS)
        n_buckets = 1 << (len(masks) * len(batch) // 2).bit_length()
        spare = edits % 2 and self.long.swap[table].min() < NEVER
        values = edits, window, both_ends, spare, 0, len(masks), 0, n_buckets - 1
        record = np.array([values], keys.LEVEL)
        made = keys.filed(record, masks, batch.codes, batch.offsets, folding.fold, listing.longest)
        return _Level(record, masks, *made)

    def _assembled(self) -> Lists:
        batches = [batch for batch, _ in self._filed.values()]
        tables = [slots for _, slots in self._filed.values()]
        first_entry = offsets_of(np.array(list(map(len, batches))))
        first_slot = offsets_of(np.array(list(map(len, tables))))
        uses = np.zeros(len(self.uses), USE)
        for record, use in zip(uses, self.uses, strict=True):
            at = list(self._filed).index(use.listing)
            record["first_entry"], record["end_entry"] = first_entry[at : at + 2]
            record["first_slot"] = first_slot[at]
            record["slot_mask"] = len(tables[at]) - 1
            record["table"] = table = self.table_of(use)
            record["least_counted"] = self._foldings[table].least_counted
            record["least_missing"] = self.prices[table].missing[self._group].min(initial=NEVER)
            record["least_extra"] = self.prices[table].extra.min()
            record["gap_tie"] = use.gap_tie
            record["extra_tie"] = use.extra_tie
            record["free_edits"] = _has_free_edits(self.prices[table], self._group)
            is_even = use.listing.shortest == use.listing.longest
            record["width"] = use.listing.longest if is_even else 0
            record["counted"] = use.listing.counts is not None
            self.long.describe(record, table)
        counts = [
            np.zeros(len(each.batch)) if each.counts is None else each.counts
            for each in (self._entries.values() if uses["counted"].any() else ())
        ]
        none = np.zeros(0, np.uint32)
        # The kernels read the first symbol even of a list that has only the empty string.
        spare = np.zeros(1, batches[0].codes.dtype)
        lists = Lists(
            uses=uses,
            symbols=np.concatenate([*(each.codes for each in batches), spare]),
            offsets=offsets_of(np.concatenate([each.lengths for each in batches])),
            counts=np.concatenate([np.zeros(0), *counts]),
            whole=np.concatenate(tables),
            levels=none,
            masks=none,
            buckets=none,
            slots=none,
            group=np.append(self._group, np.uint32(0)),
            fold=np.array([each.fold for each in self._foldings]),
            substitute=np.array([each.substitute for each in self.prices]),
            missing=np.array([each.missing for each in self.prices]),
            extra=np.array([each.extra for each in self.prices]),
            wild=np.array([each.wild for each in self._foldings]),
            long=self.long.arrays(self._meets),
            symbol_of=none,
            group_of=none,
            respelt=none,
        )
        return self._with_levels(lists)

    def _with_levels(self, lists: Lists) -> Lists:
        """The first level is an empty one, which no use has."""
        records = [np.zeros(1, keys.LEVEL)]
        masks = [np.zeros((0, 1 + MOST_EDITS), np.int64)]
        buckets = [np.zeros(0, np.uint32)]
        slots = [np.zeros(0, np.uint32)]
        uses = lists.uses.copy()
        for table, levels in enumerate(self._levels):
            own = uses["table"] == table
            uses["first_level"][own] = len(records)
            for level in filter(None, map(levels.get, sorted(levels))):
                record = level.record.copy()
                record["first_mask"] = sum(map(len, masks))
                record["end_mask"] += record["first_mask"]
                record["first_bucket"] = sum(map(len, buckets))
                records.append(record)
                masks.append(level.masks)
                buckets.append(level.firsts + np.uint32(sum(map(len, slots))))
                slots.append(level.slots)
            uses["end_level"][own] = len(records)
        return lists._replace(
            uses=uses,
            levels=np.concatenate(records),
            masks=np.concatenate(masks),
            buckets=np.concatenate(buckets),
            slots=np.concatenate(slots),
        )

    def cheapest_to_miss(self, use: Use, budget: float, gap: float) -> list[Missed]:
        """For an empty stretch: the best entry, and a second if it is as good."""
        entries = self._entries[use.listing]
        batch = self._filed[use.listing][0]
        prices = self.prices[self.table_of(use)].missing[self._group].astype(float)
        short = np.flatnonzero(batch.lengths * prices.min(initial=NEVER) <= min(budget, NEVER - 1))
        some = batch.take(short)
        owners = np.repeat(np.arange(len(some)), some.lengths)
        totals = np.bincount(owners, prices[some.codes], len(some))
        totals = totals + np.where(some.lengths > 0, gap, 0)
        best = short[totals <= min(totals.min(initial=NEVER), budget, NEVER / 2)]
        if entries.counts is not None:
            best = best[entries.counts[best] == entries.counts[best].max(initial=0)]
        chosen = best[np.argsort(batch.lengths[best], kind="stable")[:2]].tolist()
        own = (prices[batch.codes[batch.offsets[x] : batch.offsets[x + 1]]] for x in chosen)
        first = int(self._lists.uses[self.uses.index(use)]["first_entry"])
        return [
            (first + entry, list(zip(entries.spelt.symbols(entry), map(int, costs), strict=True)))
            for entry, costs in zip(chosen, own, strict=True)
        ]

    @cached_property
    def spelt(self) -> list[Batch]:
        """The entries of each list, in the order of their numbers."""
        return [each.spelt for each in self._entries.values()]

    def symbols(self, entry: int) -> list[str]:
        for batch in self.spelt:
            if entry < len(batch):
                return batch.symbols(entry)
            entry -= len(batch)
        raise IndexError(entry)

    @cached_property
    def longest_text(self) -> int:
        return int(np.diff(self.texts.places).max())

    @cached_property
    def texts(self) -> Utf8:
        """With a place for each entry."""
        parts = [Utf8.of(batch, self.alphabet.words) for batch in self.spelt]
        pairs = zip(parts, self.spelt, strict=True)
        sizes = [np.diff(x.places[y.offsets] if len(x.places) else y.offsets) for x, y in pairs]
        text = np.concatenate([each.text for each in parts])
        text.flags.writeable = False
        return Utf8(text, offsets_of(np.concatenate(sizes)), parts[0].separator)


def _has_free_edits(prices: Prices, group: Array) -> bool:
    own = np.unique(group)
    return not (prices.substitute[own].all() and prices.missing[own].all() and prices.extra.all())
