"""A deterministic Turing machine run over a batch: one look into its table a step."""

from typing import NamedTuple

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel, unsigned

# Entries of the table that are no moves. They are also the verdicts, with the third.
REJECT = -1
ACCEPT = -2
RUNNING = -3
_MARGIN = 32  # blank cells on either side of the input, at first
_CELL_STEPS = 16  # what a new cell counts for, so that the steps bound the memory too


class Program(NamedTuple):
    """A state is the offset of its rows in `table`, and a cell holds an atom."""

    table: Array  # the move of each state, by the atoms under the heads
    strides: Array  # of each tape's atom in the table
    targets: Array  # of each move
    writes: Array  # (moves, tapes); negative leaves the cell as it is
    shifts: Array  # (moves, tapes)
    start: int
    blank: int
    left_end: int  # what lies before the input, and after it
    right_end: int


@borrowing
def _advance(
    program: Program, tapes: Array, earlier: Array, heads: Array, state: int, most: int
) -> tuple[int, int, int, int]:
    """Up to `most` steps, or until a head is off its tape: verdict, state, steps and reach.

    `earlier` is a copy of the tapes, and `heads` has a copy of the heads as its second row. A run
    that comes back to these and to its first state never ends (Brent's method).
    """
    n_tapes, size = tapes.shape
    first_state = state
    changed = 0  # how many cells differ from their copies
    reach = 0
    for step in range(most):
        reach = max(reach, heads[0, 0])
        entry = state
        for tape in range(n_tapes):
            entry += tapes[tape, unsigned(heads[0, tape])] * program.strides[tape]
        move = program.table[unsigned(entry)]
        if move < 0:
            return move, state, step, reach
        row = unsigned(move)
        state = program.targets[row]
        is_off = False
        is_back = state == first_state
        for tape in range(n_tapes):
            head = heads[0, tape]
            written = program.writes[row, tape]
            if written >= 0:
                at = unsigned(head)
                changed += int(written != earlier[tape, at])
                changed -= int(tapes[tape, at] != earlier[tape, at])
                tapes[tape, at] = written
            head += program.shifts[row, tape]
            heads[0, tape] = head
            is_off |= head < 0 or head >= size
            is_back &= head == heads[1, tape]
        if is_back and changed == 0:
            return REJECT, state, step + 1, reach
        if is_off:
            return RUNNING, state, step + 1, reach
    return RUNNING, state, most, reach


@kernel
def run_tapes(
    program: Program,
    cells: Array,
    offsets: Array,
    first: int,
    most_steps: int,
    verdicts: Array,
    saw_end: Array,
) -> tuple[int, int]:
    """Run the strings from `first` on. Answers the next string, and the steps that were taken.

    String i is `cells[offsets[i]:offsets[i + 1]]`, in which a negative cell rejects it at once.
    Each gets `most_steps`, and the call returns once it has taken that many in all. `saw_end` says
    whether a run has looked beyond its input.
    """
    n_tapes = len(program.strides)
    heads = np.empty((2, n_tapes), np.int64)
    total = 0
    for string in range(first, len(offsets) - 1):
        if total >= most_steps:
            return string, total
        length = offsets[string + 1] - offsets[string]
        origin = _MARGIN
        tapes = np.full((n_tapes, length + 2 * _MARGIN), program.blank, np.int32)
        tapes[0, origin - 1] = program.left_end
        tapes[0, origin + length] = program.right_end
        verdict = RUNNING
        for at in range(length):
            tapes[0, origin + at] = cells[offsets[string] + at]
            if tapes[0, origin + at] < 0:
                verdict = REJECT
        heads[:] = origin
        state = program.start
        steps = 0
        saw_end[string] = False
        while verdict == RUNNING and steps < most_steps:
            size = tapes.shape[1]
            if heads[0].min() < 0 or heads[0].max() >= size:
                steps += n_tapes * size * _CELL_STEPS
                if steps >= most_steps:
                    break
                wider = np.full((n_tapes, 2 * size), program.blank, np.int32)
                for tape in range(n_tapes):
                    for at in range(size):
                        wider[tape, size // 2 + at] = tapes[tape, at]
                    heads[0, tape] += size // 2
                tapes = wider
                origin += size // 2
            for tape in range(n_tapes):
                heads[1, tape] = heads[0, tape]
            stretch = min(max(size, steps), most_steps - steps)
            verdict, state, taken, reach = _advance(
                program, tapes, tapes.copy(), heads, state, stretch
            )
            steps += taken
            saw_end[string] |= reach >= origin + length
        verdicts[string] = verdict
        total += steps
    return len(offsets) - 1, total
