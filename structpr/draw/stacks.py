"""The run of a pushdown automaton, as its stacks side by side."""

from itertools import pairwise

from structpr.automata.machine_runs import MachineRun
from structpr.automata.views import symbol_text
from structpr.core.limits import check_limit
from structpr.draw.diagram import (
    FAINT,
    FONT,
    PAPER,
    PATH,
    PATH_FILL,
    Diagram,
    Edge,
    Node,
    straight,
    text_size,
)

_ROW = 26
_GAP = 14
_STEPS_A_LINE = 16


def stacks_diagram(run: MachineRun, font: str | None = None) -> Diagram:
    """A column for each step, in which what the move pushed is filled."""
    steps = run.steps
    stacks = [each.stack or () for each in steps]
    what = f"a picture of {len(steps):,} stacks (--table run prints them)"
    check_limit("drawn_boxes", sum(3 + len(stack) for stack in stacks), what)
    diagram = Diagram(font=font or FONT, is_graph=False)
    diagram.captions += ["the stack after each move; filled: what the move pushed", run.verdict]
    reads = [""]
    for before, after in pairwise(steps):
        reads.append("".join(map(symbol_text, run.symbols[before.position : after.position])))
    texts = {each.state for each in steps}.union(reads, *stacks)
    width = max(36, text_size(texts, diagram.font).real + 12)
    floor = 0.0
    for first in range(0, len(steps), _STEPS_A_LINE):
        line = steps[first : first + _STEPS_A_LINE]
        floor += max(map(len, stacks[first : first + _STEPS_A_LINE])) * _ROW
        for row, title in enumerate(("step", "state", "read")):
            diagram.write(title, complex(0, floor + (row + 0.6) * _ROW), FAINT)
        for column, each in enumerate(line):
            step = first + column
            stack = stacks[step]
            x = 56 + column * (width + _GAP) + width / 2
            for depth, symbol in enumerate(stack):
                fill = PATH_FILL if depth < each.pushed else PAPER
                cell = Node(f"stack-{step}-{depth}", [symbol], "box", fill)
                cell.at = complex(x, floor - (len(stack) - depth - 0.5) * _ROW)
                cell.size = complex(width, _ROW)
                diagram.nodes.append(cell)
            ends = (complex(x + side * (width / 2 + 3), floor) for side in (-1, 1))
            diagram.edges.append(Edge(bold=True, arrow=False, curve=straight(*ends)))
            diagram.put(str(step), complex(x, floor + 0.6 * _ROW), FAINT)
            diagram.put(each.state, complex(x, floor + 1.6 * _ROW))
            if reads[step]:
                diagram.put(reads[step], complex(x, floor + 2.6 * _ROW), PATH)
        floor += 4 * _ROW
    return diagram
