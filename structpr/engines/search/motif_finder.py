"""The hits of many motifs, from an index of their seeds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from structpr.classes.linking import parts_of
from structpr.core.arrays import Array
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.engines.engine import Task
from structpr.engines.search.finder import JointFinder, Room
from structpr.engines.search.matcher import Matches
from structpr.engines.search.rows import Row, motif_rows
from structpr.engines.search.seed_index import SeedIndex, most_edits
from structpr.engines.search.sought import Sought
from structpr.engines.search.texts import Texts

_CHUNK = 1 << 19
# With more edits the flanks of a seed rule out little, and aligning at each seed is slow.
_MOST_EDITS = 8


class MotifFinder(JointFinder):
    """Classes that share their costs and their limit, given by their places in the search."""

    def __init__(
        self, motifs: Mapping[int, list[Row]], like: Sought, strands: Sequence[bool], every: bool
    ) -> None:
        self.every = every
        self.classes = list(motifs)
        setup = like.compiled.setup
        self.chunk = min(_CHUNK, setup.thresholds.scan_chunk)
        self.rows = [row for own in motifs.values() for row in own]
        self.like = like
        self.index = SeedIndex(self.rows, strands, setup, like.limit)
        self.owners = np.repeat(self.classes, [len(own) for own in motifs.values()])
        self._tracks = (2 * self.owners[:, None] + np.array(strands)).ravel()

    @property
    def longest(self) -> float:
        return self.index.longest

    @cached_property
    def _forward_index(self) -> SeedIndex:
        if not self.index.strands[0]:
            return self.index
        return SeedIndex(self.rows, [False], self.index.setup, self.like.limit)

    def best_row(self, owner: int, match: Batch) -> Row:
        """The first of the rows of a class that are nearest to the text of one of its hits."""
        index = self._forward_index
        blocks = list(index.matches(match.codes, match.vocabulary))
        numbers, starts, ends, weights = np.vstack(blocks).T
        rows, strands = np.divmod(numbers, len(index.strands))
        is_whole = (starts == 0) & (ends == len(match.codes))
        fitting = np.flatnonzero(is_whole & (strands == 0) & (self.owners[rows] == owner))
        best = fitting[np.lexsort((rows[fitting], weights[fitting]))[0]]
        return self.rows[int(rows[best])]

    def _matches(
        self, codes: Array, forward: Texts, stop: int, room: Room
    ) -> tuple[Array, Matches]:
        blocks = [np.zeros((0, 4), np.int64)]
        for block in self.index.matches(codes, forward.vocabulary):
            room.take(len(block))
            blocks.append(block[block[:, 1] < stop])
        rows, starts, ends, weights = np.vstack(blocks).T
        return self._tracks[rows], Matches(starts, ends, *self.index.scale.split(weights))


def motif_finders(
    sought: Sequence[Sought], strands: Sequence[bool], every: bool
) -> Iterator[MotifFinder]:
    """One for each group of the classes that gain from an index. The others are left out."""
    least = sought[0].compiled.setup.thresholds.least_indexed_motifs
    most_rate = sought[0].compiled.setup.thresholds.most_seed_rate
    sizes = [_size(each) for each in sought]

    def are_many(indices: Iterable[int]) -> bool:
        return sum(sizes[index] for index in indices) * len(strands) >= least

    if not are_many(range(len(sought))):
        return
    groups: defaultdict[tuple[Costs, float], dict[int, list[Row]]] = defaultdict(dict)
    for index, each in enumerate(sought):
        if rows := _rows_of(each):
            groups[each.compiled.setup.costs, each.limit][index] = rows
    for (costs, limit), group in groups.items():
        edits = most_edits(costs, limit)
        motifs = {index: rows for index, rows in group.items() if min(map(len, rows)) > edits}
        if edits > _MOST_EDITS or not are_many(motifs):
            continue
        like = sought[next(iter(motifs))]
        finder = MotifFinder(motifs, like, strands, every)
        rates = np.bincount(finder.owners, finder.index.rates())
        rare = {n: rows for n, rows in motifs.items() if rates[n] <= most_rate * sizes[n]}
        if len(rare) == len(motifs):
            yield finder
        elif are_many(rare):
            yield MotifFinder(rare, like, strands, every)


def _size(sought: Sought) -> int:
    """As how many motifs a class counts: one, or if it holds a list one for each entry."""
    compiled = sought.compiled
    if compiled.body.beyond:
        return 1
    parts = parts_of(compiled.definition, compiled.file.by_name)
    entries = max(len(part.body.etalons) or part.rules.widest for part in parts)
    return entries if entries >= compiled.setup.thresholds.least_indexed_motifs else 1


def _rows_of(sought: Sought) -> list[Row]:
    """There are none for a class whose matches depend on more than its strings and its costs."""
    compiled = sought.compiled
    rows = motif_rows(compiled)
    if not rows or compiled.pricing_parts or compiled.long_edit or sought.task is not Task.SEARCH:
        return []
    return [] if sought.anchors else rows
