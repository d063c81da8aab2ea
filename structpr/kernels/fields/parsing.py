"""Best paths through any graph, from the forest of each string, with their ambiguous fields."""

import numpy as np

from structpr.kernels.fields.ambiguity import Question, Symbols, varies
from structpr.kernels.fields.forest import NO_ITEM, OVERFLOW, Forest, parse
from structpr.kernels.fields.graph import (
    CLOSE,
    DONE,
    EXTRA,
    FOUND,
    MATCH,
    MISSING,
    NO_PATH,
    OPEN,
    OUT_OF_ROOM,
    OUT_OF_STEPS,
    SUBSTITUTE,
    TEST,
    UNSURE_MOVE,
    Graph,
    Paths,
    Strings,
    is_step,
)
from structpr.kernels.fields.preference import choose, edges_of
from structpr.kernels.jit import Array, kernel, signed
from structpr.kernels.lists.tables import CHANGED, Lists, Scratch

_UNASKED, _SAME, _DIFFERENT = range(3)


@kernel
def parsed_paths(
    graph: Graph,
    forest: Forest,
    marks: Array,
    symbols: Symbols,
    lists: tuple[Lists, Scratch] | None,
    strings: Strings,
    paths: Paths,
    begin: int,
) -> tuple[int, int]:
    """Find the paths of the strings from `begin` on. Say at which it has stopped, and why.

    A field is unsure if another text costs as much for its stretch; or if it has an edit, and
    another path of the same cost and gaps gives it other values.
    """
    elsewhere = np.zeros(graph.inside.shape[1], np.uint8)
    for string in range(begin, len(strings.starts)):
        final = parse(graph, forest, lists, strings, string)
        if final == OVERFLOW:
            return string, OUT_OF_ROOM
        paths.verdicts[string] = NO_PATH if final == NO_ITEM else FOUND
        if final == NO_ITEM:
            continue
        choose(graph, forest, final)
        path = edges_of(forest, signed(forest.items[final].chosen), NO_ITEM)
        codes = strings.codes[strings.starts[string] :]
        for field in range(len(elsewhere)):
            elsewhere[field] = _UNASKED
        opened = [(0, 0)][:0]  # the first item of each open field, and the edits before it
        n_edits = 0
        steps = [(0, 0, 0)][:0]  # each with the answer and the cost of a test
        while path:
            edge = forest.edges[path.pop()]
            move = graph.moves[edge.move]
            position = signed(forest.items[edge.left].position)
            if move.kind == MISSING or move.kind == SUBSTITUTE or move.kind == EXTRA:
                n_edits += 1
            elif move.kind == TEST:
                n_edits += signed(move.doubtful and edge.answer & CHANGED != 0)
            elif move.kind == OPEN:
                opened.append((signed(edge.item), n_edits))
            elif move.kind == CLOSE:
                first, earlier_edits = opened.pop()
                field = signed(move.field)
                repaired = n_edits > earlier_edits
                unsure = False
                for globally in (False, True):
                    if globally and repaired and elsewhere[field] != _UNASKED:
                        unsure = unsure or elsewhere[field] == _DIFFERENT
                    elif not unsure and (repaired or (graph.free_edits and not globally)):
                        ends = (NO_ITEM, final) if globally else (first, signed(edge.left))
                        question = Question(field, *ends)
                        unsure = varies(graph, forest, marks, symbols, codes, question)
                        if globally:
                            elsewhere[field] = _DIFFERENT if unsure else _SAME
                if unsure:
                    steps.append((position << 32 | UNSURE_MOVE, 0, 0))
            column = strings.lookup[codes[position]] if move.kind == MATCH else 0
            if is_step(graph, move, column):
                steps.append((position << 32 | edge.move, signed(edge.answer), edge.cost))
        if paths.used[0] + len(steps) > len(paths.steps):
            return string, OUT_OF_STEPS
        paths.ends[string] = -paths.used[0]
        while steps:
            paths.used[0] += 1
            step, answer, cost = steps.pop()
            paths.steps[-paths.used[0]] = step
            if lists is not None:
                paths.answers[-paths.used[0], 0] = answer
                paths.answers[-paths.used[0], 1] = cost
        if lists is not None:
            paths.costs[string] = forest.items[final].cost
        paths.begins[string] = -paths.used[0]
    return len(strings.starts), DONE
