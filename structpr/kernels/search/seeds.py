"""Many motifs in one pass. Of k + 1 disjoint seeds of a motif, k edits leave one intact.

A *row* is a sequence of positions. Each symbol of the text has a *digit* of a few bits, and each
position a mask of the digits that it may read for nothing. The last digits of the text form a key,
under which a table lists the seeds that may end there. The symbols beside a seed are then checked
by Myers' bit vectors, and what passes is aligned under the true costs.

The pass costs a few operations a symbol, and a few dozen more for each seed that occurs.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned

_BLOCK = 64
LONGEST_FLANK = 31
# The columns of `Seeds.places`.
ROW, BEGIN, END, _BEFORE, _AFTER = range(5)


class Rows(NamedTuple):
    """Row r has the positions `first[r]:first[r + 1]`, in the order of the stored text."""

    first: Array
    positions: Array  # the number of each in the channel
    masks: Array  # the digits that each may read for nothing
    strands: Array  # of each row: which line of `Text.atoms` it reads
    edits: int  # the most that a match may have


class Seeds(NamedTuple):
    """The seeds of key x are `listed[first[x]:first[x + 1]]`."""

    digit_bits: int
    first: Array
    listed: Array
    occupied: Array  # a bit for each key, in words of 64
    places: Array
    flanks: Array  # by seed, side and digit: a bit for each position, counted away from the seed


class Weights(NamedTuple):
    """A channel in whole numbers. Its row 1 is that of extra symbols, and p + 2 of position p."""

    defaults: Array
    first_run: Array
    runs: Array
    missing: Array
    bound: int  # the least weight that is no match
    most_gaps: int  # no match has more missing symbols, or more extra ones


class Text(NamedTuple):
    codes: Array
    digits: Array  # of each code
    atoms: Array  # by strand and code


@kernel
def choose_seeds(rows: Rows, shares: Array, longest: int) -> tuple[Array, Array]:
    """For each row its rarest disjoint seeds, as rows of `ROW`, `BEGIN`, `END`; and their rate.

    `shares` is the chance that each position reads a random digit. With `best[n, e]` the least sum
    of the chances of n seeds among the first e positions:

        best[n, e] = min(best[n, e - 1], min over b of best[n - 1, b] + Π shares[b:e])
    """
    count = rows.edits + 1
    rates = np.empty(len(rows.strands))
    places = np.zeros((count * len(rates), 5), np.int64)
    done = 0
    for row in range(len(rates)):
        first = rows.first[row]
        size = rows.first[row + 1] - first
        best = np.full((count + 1, size + 1), np.inf)
        begins = np.full((count + 1, size + 1), -1)
        best[0] = 0
        for seed in range(1, count + 1):
            for end in range(1, size + 1):
                best[seed, end] = best[seed, end - 1]
                chance = 1.0
                for begin in range(end - 1, max(0, end - longest) - 1, -1):
                    chance *= shares[first + begin]
                    if best[seed - 1, begin] + chance < best[seed, end]:
                        best[seed, end] = best[seed - 1, begin] + chance
                        begins[seed, end] = begin
        rates[row] = best[count, size]
        end = size
        for seed in range(count, 0, -1):
            while begins[seed, end] < 0:
                end -= 1
            places[done, ROW] = row
            places[done, BEGIN] = begins[seed, end]
            places[done, END] = end
            end = begins[seed, end]
            done += 1
    return places, rates


@kernel
def describe_seeds(
    rows: Rows, places: Array, n_digits: int, digit_bits: int, length: int, keys: Array, flank: int
) -> tuple[Array, Array]:
    """Fill `keys` and the rest of `places`. Return the number of each seed's keys, and the flanks.

    A key has `length` digits, and any may stand before a shorter seed. Of each flank, at most
    `flank` positions are kept.
    """
    counts = np.empty(len(places), np.int64)
    flanks = np.zeros((len(places), 2, n_digits), np.uint32)
    done = 0
    for seed in range(len(places)):
        row, begin, end = places[seed, ROW], places[seed, BEGIN], places[seed, END]
        masks = rows.masks[rows.first[row] : rows.first[row + 1]]
        keys[done] = 0
        count = 1
        for position in range(end - length, end):
            made = count
            lowest = -1
            shift = digit_bits * (end - 1 - position)
            for digit in range(n_digits):
                if position >= begin and not masks[position] >> digit & 1:
                    continue
                if lowest < 0:
                    lowest = digit
                    continue
                for index in range(count):
                    keys[done + made + index] = keys[done + index] | digit << shift
                made += count
            for index in range(count):
                keys[done + index] |= lowest << shift
            count = made
        counts[seed] = count
        done += count
        places[seed, _BEFORE] = min(flank, begin)
        places[seed, _AFTER] = min(flank, len(masks) - end)
        for digit in range(n_digits):
            for away in range(places[seed, _BEFORE]):
                flanks[seed, 0, digit] |= (masks[begin - 1 - away] >> digit & 1) << away
            for away in range(places[seed, _AFTER]):
                flanks[seed, 1, digit] |= (masks[end + away] >> digit & 1) << away
    return counts, flanks


@borrowing
def _flank_edits(seeds: Seeds, seed: int, side: int, text: Text, edge: int, edits: int) -> int:
    """The fewest edits between a flank and the text that runs from the seed's edge, by Myers.

    More than `edits` may be given as any greater number.
    """
    size = signed(seeds.places[unsigned(seed), _BEFORE + side])
    if size == 0:
        return 0
    step = 2 * side - 1
    at = edge + side - 1
    room = len(text.codes) - edge if side else edge
    up = -1
    down = 0
    score = size
    least = size
    for _ in range(min(size + edits, room)):
        digit = text.digits[text.codes[unsigned(at)]]
        same = signed(seeds.flanks[unsigned(seed), unsigned(side), digit]) | down
        same |= ((same & up) + up) ^ up
        rises = down | ~(same | up)
        falls = up & same
        score += (rises >> (size - 1) & 1) - (falls >> (size - 1) & 1)
        least = min(least, score)
        rises = rises << 1 | 1
        up = falls << 1 | ~(same | rises)
        down = rises & same
        at += step
    return least


@borrowing
def _reading(weights: Weights, row: int, atom: int) -> int:
    weight = weights.defaults[row]
    for run in range(weights.first_run[row], weights.first_run[row + 1]):
        if weights.runs[run, 0] <= atom <= weights.runs[run, 1]:
            weight = weights.runs[run, 2]
    return signed(weight)


@borrowing
def _align(rows: Rows, row: int, weights: Weights, text: Text, start: int, band: Array) -> bool:
    """Whether a row matches from a start. `band[gaps + d]` is then the weight with d more symbols.

    This is the table of the edit distance, within `gaps` cells of its diagonal.
    """
    gaps = weights.most_gaps
    strand = rows.strands[row]
    room = len(text.codes) - start
    for done in range(rows.first[row + 1] - rows.first[row] + 1):
        position = rows.positions[rows.first[row] + max(0, done - 1)]
        least = weights.bound
        for cell in range(2 * gaps + 1):
            read = done + cell - gaps
            weight = 0 if read == 0 and done == 0 else weights.bound
            if done and 0 <= read <= room and cell < 2 * gaps:
                weight = min(weight, band[cell + 1] + weights.missing[position])
            if 0 < read <= room:
                atom = text.atoms[strand, text.codes[start + read - 1]]
                if done:
                    weight = min(weight, band[cell] + _reading(weights, position + 2, atom))
                if cell:
                    weight = min(weight, band[cell - 1] + _reading(weights, 1, atom))
            band[cell] = weight
            least = min(least, weight)
        if least == weights.bound:
            return False
    return True


@borrowing
def _flanks_fit(seeds: Seeds, seed: int, text: Text, left: int, right: int, edits: int) -> bool:
    """For a seed between two edges. The longer flank goes first, since it rules out more."""
    side = signed(seeds.places[unsigned(seed), _AFTER] >= seeds.places[unsigned(seed), _BEFORE])
    for _ in range(2):
        edits -= _flank_edits(seeds, seed, side, text, right if side else left, edits)
        if edits < 0:
            return False
        side = 1 - side
    return True


@borrowing
def _write_matches(
    rows: Rows, weights: Weights, text: Text, place: Array, edge: int, band: Array, found: Array
) -> int:
    """Those that have a seed which ends at an edge. Return their number, even if not all fit."""
    row = place[ROW]
    gaps = weights.most_gaps
    size = rows.first[row + 1] - rows.first[row]
    plain = edge - place[END]  # the start of a match without gaps
    count = 0
    for start in range(max(0, plain - gaps), plain + min(place[BEGIN], gaps) + 1):
        if not _align(rows, row, weights, text, start, band):
            continue
        for cell in range(2 * gaps + 1):
            if band[cell] == weights.bound:
                continue
            if count < len(found):
                found[count, 0] = row
                found[count, 1] = start
                found[count, 2] = start + size + cell - gaps
                found[count, 3] = band[cell]
            count += 1
    return count


@kernel
def seeded_matches(
    rows: Rows, seeds: Seeds, weights: Weights, text: Text, begin: int, found: Array
) -> tuple[int, int]:
    """Write rows of row, start, end and weight, for the seeds whose last symbol is from `begin` on.

    Return their number, and the place from which to go on: the text's length, unless `found` is
    full. A match with several intact seeds is written once for each.
    """
    codes, digits = text.codes, text.digits
    places = seeds.places
    key_mask = len(seeds.first) - 2
    keys = np.empty(_BLOCK, np.int64)
    band = np.empty(2 * weights.most_gaps + 1, np.int64)
    recent = 0
    for at in range(max(0, begin - _BLOCK), begin):
        recent = recent << seeds.digit_bits | digits[codes[at]]
    count = 0
    for block in range(begin, len(codes), _BLOCK):
        # No branch here depends on the text, so none is mispredicted.
        flagged = 0
        for index in range(min(_BLOCK, len(codes) - block)):
            recent = recent << seeds.digit_bits | digits[codes[unsigned(block + index)]]
            key = recent & key_mask
            keys[index] = key
            flagged |= (seeds.occupied[unsigned(key >> 6)] >> (key & 63) & 1) << index
        while flagged:
            index = trailing_zeros(flagged)
            flagged &= flagged - 1
            edge = block + index + 1
            settled = count
            for entry in range(seeds.first[keys[index]], seeds.first[keys[index] + 1]):
                seed = signed(seeds.listed[unsigned(entry)])
                left = edge - places[unsigned(seed), END] + places[unsigned(seed), BEGIN]
                if left < 0 or not _flanks_fit(seeds, seed, text, left, edge, rows.edits):
                    continue
                count += _write_matches(
                    rows, weights, text, places[seed], edge, band, found[count:]
                )
                if count > len(found):
                    return settled, edge - 1
    return count, len(codes)
