"""Unit-cost edit distances by Myers' bit vectors, one pattern a lane.

A column of the edit lattice is held as two bit sets: where it rises by one, and where it falls.
One text symbol then costs a dozen operations for a word of pattern symbols, where the sweep takes
five for each. Swaps take four more, as Hyyrö showed. The distance is the text's length plus the
last column's rises less its falls.
"""

import numpy as np

from structpr.kernels.jit import Array, kernel, unsigned
from structpr.kernels.lanes import Ring, allocate, count_bits, load, splat, store, width


@kernel
def unit_distances(
    ring: Ring,
    codes: Array,
    lookup: Array,
    starts: Array,
    lengths: Array,
    texts: Array,
    offsets: Array,
    outputs: Array,
    n_codes: int,
    swaps: bool | None,
    scores: Array,
) -> None:
    """Lower `scores[outputs[t], p]` to the distance between text t and pattern p.

    Pattern p is `lookup[codes[starts[p]:starts[p] + lengths[p]]]`. Text t is
    `texts[offsets[t]:offsets[t + 1]]`. The scores have the ring's unsigned dtype, which must hold
    every length. Unless `swaps` is None, a swap is one edit too.
    """
    lanes = width(ring)
    bits = 8 * scores.itemsize
    most_words = (lengths.max() + bits - 1) // bits
    longest = 0
    for text in range(len(outputs)):
        longest = max(longest, offsets[text + 1] - offsets[text])
    # For each word of positions: where each code stands, and then where anything does.
    matches = allocate(ring, most_words * (n_codes + 1), scores)
    carries = allocate(ring, 3 * longest if most_words > 1 else 0, scores)
    totals = allocate(ring, 1, scores)
    none = splat(ring, 0)
    one = splat(ring, 1)
    top = splat(ring, bits - 1)
    for block in range(0, len(lengths), lanes):
        count = min(lanes, len(lengths) - block)
        words = (lengths[block : block + count].max() + bits - 1) // bits
        for row in range(words * (n_codes + 1)):
            store(ring, matches, row * lanes, none)
        for lane in range(count):
            for position in range(lengths[block + lane]):
                row = position // bits * (n_codes + 1)
                bit = np.uint64(1) << np.uint64(position % bits)
                matches[(row + lookup[codes[starts[block + lane] + position]]) * lanes + lane] |= (
                    bit
                )
                matches[(row + n_codes) * lanes + lane] |= bit
        for text in range(len(outputs)):
            begin = offsets[text]
            length = offsets[text + 1] - offsets[text]
            total = splat(ring, length)
            for word in range(words):
                row = word * (n_codes + 1)
                rises = ~none
                falls = none
                level = none
                earlier = none
                for position in range(length):
                    equal = load(ring, matches, (row + texts[unsigned(begin + position)]) * lanes)
                    up_in = one
                    down_in = none
                    if word:
                        up_in = load(ring, carries, 3 * position * lanes)
                        down_in = load(ring, carries, (3 * position + 1) * lanes)
                    swapped = none
                    if swaps is not None:
                        begun = equal & ~level
                        swapped = begun + begun
                        if word:
                            swapped = swapped | load(ring, carries, (3 * position + 2) * lanes)
                        if word + 1 < words:
                            store(ring, carries, (3 * position + 2) * lanes, begun >> top)
                        swapped = swapped & earlier
                        earlier = equal
                    equal = equal | down_in
                    level = (((equal & rises) + rises) ^ rises) | equal | falls | swapped
                    up = falls | ~(level | rises)
                    down = level & rises
                    if word + 1 < words:
                        store(ring, carries, 3 * position * lanes, up >> top)
                        store(ring, carries, (3 * position + 1) * lanes, down >> top)
                    up = (up + up) | up_in
                    rises = (down + down) | down_in | ~(level | up)
                    falls = up & level
                used = load(ring, matches, (row + n_codes) * lanes)
                total = total + count_bits(rises & used) - count_bits(falls & used)
            store(ring, totals, 0, total)
            best = scores[outputs[text], block:]
            for lane in range(unsigned(count)):
                best[lane] = min(best[lane], totals[lane])
