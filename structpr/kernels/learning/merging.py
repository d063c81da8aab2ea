"""State merging in a prefix tree, in the red-blue frame: RPNI, EDSM and ALERGIA.

Red states are settled. Blue ones are their other successors, and each is the root of a tree.
`cells` holds a row for each node, which also stands for the arc that first led into it. A node's
arcs form a linked list, so that memory does not grow with the alphabet.
"""

from typing import NamedTuple

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel

# Offsets within a row. Rows are named by where they begin, and the root's 0 also ends a list.
# OUTPUT is the class + 1, or for ALERGIA the number of strings that end there. Where labels may
# be wrong, COUNT is by how many votes that class leads among the strings that end there.
FIRST, SIBLING, SYMBOL, TARGET, OUTPUT, COUNT, RANK = range(7)
ROW = 7
RED = -1  # as a rank
RPNI, EDSM, ALERGIA = range(3)
_HOPELESS = 6  # clashes beyond what the agreements pay for, at which a trial stops


class Work(NamedTuple):
    cells: Array
    reds: Array
    stack: Array  # pairs of nodes to fold
    log: Array  # pairs of a cell and its value before a trial
    failed: Array  # a cache of pairs that cannot merge, now or later
    best: Array  # of each blue node: the merges done, the reds tried since, the best score and red
    progress: Array  # the numbers of reds, of merges and of steps
    penalty: int  # the evidence that a clash of labels costs, or 0 if it rules the merge out


@borrowing
def _arc(cells: Array, node: int, symbol: int) -> int:
    arc: int = cells[node + FIRST]
    while arc and cells[arc + SYMBOL] != symbol:
        arc = cells[arc + SIBLING]
    return arc


@kernel
def plant(codes: Array, offsets: Array, outputs: Array, counting: bool, cells: Array) -> Array:
    """Build the prefix tree in zeroed `cells`, with nodes ranked by length and then by symbols.

    Gives the node at which each string ends. Time O(symbols × the arcs of a node).
    """
    size = ROW
    ends = np.zeros(len(outputs), np.int64)
    for string in range(len(outputs)):
        node = 0
        for at in range(offsets[string], offsets[string + 1]):
            link = node + FIRST
            while cells[link] and cells[cells[link] + SYMBOL] < codes[at]:
                link = cells[link] + SIBLING
            node = cells[link]
            if not node or cells[node + SYMBOL] != codes[at]:
                cells[size + SIBLING] = node
                cells[size + SYMBOL] = codes[at]
                node = cells[link] = cells[size + TARGET] = size
                size += ROW
            cells[node + COUNT] += 1
        cells[node + OUTPUT] = cells[node + OUTPUT] + 1 if counting else outputs[string] + 1
        ends[string] = node
    queue = np.zeros(size // ROW, np.int64)
    length = 1
    for rank in range(len(queue)):
        cells[queue[rank] + RANK], arc = rank, cells[queue[rank] + FIRST]
        while arc:
            queue[length] = arc
            arc = cells[arc + SIBLING]
            length += 1
    cells[RANK] = RED
    return ends


@borrowing
def _vote(cells: Array, into: int, node: int, penalty: int) -> int:
    """Add one node's votes to another's, as in Boyer and Moore's majority. Gives the evidence."""
    votes = cells[node + COUNT]
    lead = cells[into + COUNT]
    if not lead or cells[into + OUTPUT] == cells[node + OUTPUT]:
        cells[into + OUTPUT] = cells[node + OUTPUT]
        cells[into + COUNT] = lead + votes
        return int(min(lead, votes))
    if votes > lead:
        cells[into + OUTPUT] = cells[node + OUTPUT]
    cells[into + COUNT] = abs(lead - votes)
    return int(-penalty * min(lead, votes))


@borrowing
def _fold(work: Work, arc: int, red: int, counting: bool, keep: bool) -> int:
    """Lead an arc to a red node, and fold its blue tree in. Gives the labels that met, or below 0.

    Everything is undone if clashes of labels rule it out, or unless `keep` is set.
    """
    cells = work.cells
    stack = work.stack
    log = work.log
    outputs = cells[red + OUTPUT], cells[cells[arc + TARGET] + OUTPUT]
    if not counting and not work.penalty and outputs[0] != outputs[1] and min(outputs):
        return -1
    stack[0] = red
    stack[1] = cells[arc + TARGET]
    depth = 2
    log[0] = arc + TARGET
    log[1] = cells[arc + TARGET]
    logged = 2
    cells[arc + TARGET] = red
    evidence = 0
    steps = 0
    while depth:
        depth = depth - 2
        steps = steps + 1
        into = stack[depth]
        node = stack[depth + 1]
        if counting:
            cells[into + OUTPUT] += cells[node + OUTPUT]
        elif cells[node + OUTPUT] and work.penalty:
            for field in (OUTPUT, COUNT):
                log[logged] = into + field
                log[logged + 1] = cells[into + field]
                logged += 2
            evidence += _vote(cells, into, node, work.penalty)
            if evidence < -_HOPELESS * work.penalty:
                break
        elif cells[node + OUTPUT]:
            if not cells[into + OUTPUT]:
                log[logged] = into + OUTPUT
                log[logged + 1] = 0
                cells[into + OUTPUT] = cells[node + OUTPUT]
                logged = logged + 2
            elif cells[into + OUTPUT] == cells[node + OUTPUT]:
                evidence += 1
            else:
                evidence = -1
                break
        own = cells[node + FIRST]
        while own:
            following = cells[own + SIBLING]
            twin = _arc(cells, into, cells[own + SYMBOL])
            if twin:
                stack[depth] = cells[twin + TARGET]
                stack[depth + 1] = cells[own + TARGET]
                depth += 2
                if counting:
                    cells[twin + COUNT] += cells[own + COUNT]
            else:
                log[logged] = own + SIBLING
                log[logged + 1] = following
                log[logged + 2] = into + FIRST
                log[logged + 3] = cells[into + FIRST]
                cells[own + SIBLING] = cells[into + FIRST]
                cells[into + FIRST] = own
                logged += 4
            own = following
    if work.penalty:  # One wrong label is cheaper than a state.
        evidence += work.penalty
    if evidence < 0 or not keep:
        for at in range(logged - 2, -1, -2):
            cells[log[at]] = log[at + 1]
    work.progress[2] += steps
    return evidence


@borrowing
def _visits(cells: Array, node: int) -> int:
    total = cells[node + OUTPUT]
    arc = cells[node + FIRST]
    while arc:
        total = total + cells[arc + COUNT]
        arc = cells[arc + SIBLING]
    return int(total)


@borrowing
def _alike(work: Work, red: int, blue: int, slack: float) -> bool:
    """Hoeffding's test on two nodes' frequencies, and on those of all their common successors."""
    cells = work.cells
    stack = work.stack
    stack[0] = red
    stack[1] = blue
    depth = 2
    while depth:
        depth -= 2
        work.progress[2] += 1
        first, second = stack[depth], stack[depth + 1]
        many = _visits(cells, first)
        few = _visits(cells, second)
        if slack * slack >= few:  # no frequencies in this tree can differ by enough
            continue
        bound = slack * (1 / np.sqrt(many) + 1 / np.sqrt(few))
        if abs(cells[first + OUTPUT] / many - cells[second + OUTPUT] / few) > bound:
            return False
        arc = cells[first + FIRST]
        while arc:
            if cells[arc + COUNT] / many > bound and not _arc(cells, second, cells[arc + SYMBOL]):
                return False
            arc = cells[arc + SIBLING]
        arc = cells[second + FIRST]
        while arc:
            twin = _arc(cells, first, cells[arc + SYMBOL])
            if abs((cells[twin + COUNT] if twin else 0) / many - cells[arc + COUNT] / few) > bound:
                return False
            if twin:
                stack[depth] = cells[twin + TARGET]
                stack[depth + 1] = cells[arc + TARGET]
                depth += 2
            arc = cells[arc + SIBLING]
    return True


@borrowing
def _best_red(work: Work, arc: int) -> int:
    """Bring a blue node's row of `best` up to date, and give where that row begins."""
    blue = work.cells[arc + TARGET]
    best = work.best
    failed = work.failed
    at: int = blue // ROW * 4
    if best[at] != work.progress[1] + 1:
        best[at] = work.progress[1] + 1
        best[at + 1] = 0
        best[at + 2] = -1
    for index in range(best[at + 1], work.progress[0]):
        pair = np.int64(blue) << 24 | index
        slot = (blue * 40503 + index) & (len(failed) - 1)
        if failed[slot] != pair:
            score = _fold(work, arc, work.reds[index], False, False)
            if score < 0 and not work.penalty:  # Votes may yet change.
                failed[slot] = pair
            elif score > best[at + 2]:
                best[at + 2] = score
                best[at + 3] = work.reds[index]
    work.progress[2] += (work.progress[0] - best[at + 1]) // 4
    best[at + 1] = work.progress[0]
    return at


@kernel
def merge(work: Work, method: int, slack: float, until: int) -> bool:
    """Merge until no blue node is left, which gives True, or `reds` is full or the steps run out.

    RPNI and ALERGIA merge the first blue node into the first red one that fits. EDSM takes the
    merge in which most labels meet. A blue node that fits no red one turns red.
    """
    cells = work.cells
    reds = work.reds
    progress = work.progress
    while progress[2] < until and progress[0] < len(reds):
        chosen = 0
        red = -1
        top = 0
        for index in range(progress[0]):
            arc = cells[reds[index] + FIRST]
            while arc:
                progress[2] += 1
                rank = cells[cells[arc + TARGET] + RANK]
                if rank != RED:
                    score = 2**30
                    partner = -1
                    if method == EDSM:
                        at = _best_red(work, arc)
                        if work.best[at + 2] >= 0:
                            score = work.best[at + 2]
                            partner = work.best[at + 3]
                    if not chosen or (score << 32) - rank > top:
                        chosen = arc
                        red = partner
                        top = (score << 32) - rank
                arc = cells[arc + SIBLING]
        if not chosen:
            return True
        blue = cells[chosen + TARGET]
        merged = False
        for index in range(progress[0]):
            if method == EDSM and reds[index] != red:
                continue
            if method != ALERGIA or _alike(work, reds[index], blue, slack):
                merged = _fold(work, chosen, reds[index], method == ALERGIA, True) >= 0
                if merged:
                    break
        if merged:
            progress[1] += 1
        else:
            reds[progress[0]] = blue
            cells[blue + RANK] = RED
            progress[0] += 1
    return False
