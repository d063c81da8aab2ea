"""Which strings of a batch hold one of some symbols."""

import numpy as np

from structpr.kernels.jit import Array, kernel, unsigned

_BLOCK = 2048


@kernel
def strings_holding(codes: Array, offsets: Array, wanted: Array) -> Array:
    """For each string, whether `wanted[code]` holds for one of its codes.

    A block's least code, its greatest, and the low five bits of all of them are found by vector
    instructions. Only a block in which those allow a wanted code is read one symbol at a time.
    """
    holding = np.zeros(len(offsets) - 1, np.bool_)
    for first in range(0, len(codes), _BLOCK):
        block = codes[first : first + _BLOCK]
        least = greatest = block[0]
        bits = np.uint32(0)
        for at in range(unsigned(len(block))):
            least = min(least, block[at])
            greatest = max(greatest, block[at])
            bits = np.uint32(bits | np.uint32(np.uint32(1) << np.uint32(block[at] & 31)))
        possible = int(greatest) - int(least) > _BLOCK
        if not possible:
            for code in range(int(least), int(greatest) + 1):
                possible |= wanted[code] and (bits >> (code & 31)) & 1 == 1
        if possible:
            string = np.searchsorted(offsets, first, "right") - 1
            for at in range(unsigned(len(block))):
                if wanted[block[at]]:
                    while offsets[string + 1] <= first + int(at):
                        string += 1
                    holding[string] = True
    return holding
