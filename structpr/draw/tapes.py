"""The run of a machine, as its tapes one below the other."""

from structpr.automata.machine_runs import MachineRun, Step, Tape
from structpr.automata.turing import BLANK
from structpr.automata.views import symbol_text
from structpr.core.limits import check_limit
from structpr.draw.diagram import (
    FAINT,
    FONT,
    INK,
    PAPER,
    PATH,
    PATH_FILL,
    RULE,
    TERMINAL_FILL,
    Diagram,
    Node,
    text_size,
)

_ROW = 26
_GAP = 18


def _tapes(run: MachineRun, step: Step) -> tuple[Tape, ...]:
    """The input of a machine without tapes is drawn as one, with the head on the next symbol."""
    return step.tapes or (Tape((*run.symbols, BLANK), step.position or 0),)


def _symbol(tape: Tape, place: int) -> str:
    index = place - tape.first
    return tape.cells[index] if 0 <= index < len(tape.cells) else BLANK


def tapes_diagram(run: MachineRun, font: str | None = None) -> Diagram:
    """A row for each step, in which a cell keeps its column."""
    rows = [_tapes(run, step) for step in run.steps]
    stretches = [
        range(min(x.first for x in tape), max(x.first + len(x.cells) for x in tape))
        for tape in zip(*rows, strict=True)
    ]
    what = f"a picture of {len(rows):,} steps (--table run prints them)"
    check_limit("drawn_boxes", len(rows) * (3 + sum(map(len, stretches))), what)
    key = (
        "blue: the head; yellow: just changed" if run.steps[0].tapes else "blue: what is read next"
    )
    diagram = Diagram(font=font or FONT, is_graph=False)
    diagram.captions += [f"{key}; a move is {run.key}", run.verdict]

    def width_of(texts: set[str]) -> float:
        return text_size(texts, diagram.font).real

    symbols = {symbol_text(cell) for row in rows for tape in row for cell in tape.cells}
    width = max(_ROW, width_of(symbols) + 10)
    state_left = width_of({"step", str(len(rows))}) + _GAP
    lefts = [state_left + width_of({"state", *(step.state for step in run.steps)}) + _GAP]
    for stretch in stretches:
        lefts.append(lefts[-1] + max(len(stretch) * width, width_of({"tape 1"})) + _GAP)
    output_left = lefts[-1] + width_of({"move", *(step.move for step in run.steps)}) + _GAP
    titles = ["tape"] if run.steps[0].tapes else ["input"]
    if len(stretches) > 1:
        titles = [f"tape {number + 1}" for number in range(len(stretches))]
    for title, x in zip(["step", "state", *titles, "move"], [0, state_left, *lefts], strict=True):
        diagram.write(title, complex(x, -_ROW), FAINT)
    if run.steps[0].output is not None:
        diagram.write("output", complex(output_left, -_ROW), FAINT)
    for number, (step, row) in enumerate(zip(run.steps, rows, strict=True)):
        y = number * (_ROW + 4)
        diagram.write(str(number), complex(0, y), FAINT)
        diagram.write(step.state, complex(state_left, y))
        for index, (tape, stretch) in enumerate(zip(row, stretches, strict=True)):
            for column, place in enumerate(stretch):
                cell = _cell(f"cell-{number}-{index}-{column}", tape, place)
                before = rows[max(0, number - 1)][index]
                if _symbol(before, place) != _symbol(tape, place):
                    cell.fill = TERMINAL_FILL
                cell.at = complex(lefts[index] + (column + 0.5) * width, y)
                cell.size = complex(width, _ROW)
                diagram.nodes.append(cell)
        if step.move:
            diagram.write(step.move, complex(lefts[-1], y), FAINT)
        if step.output:
            diagram.write(symbol_text(step.output), complex(output_left, y), INK)
    diagram.nodes.sort(key=lambda node: node.bold)  # A head's outline lies over its neighbours'.
    return diagram


def _cell(name: str, tape: Tape, place: int) -> Node:
    symbol = _symbol(tape, place)
    lines = [] if symbol == BLANK else [symbol_text(symbol)]
    if place == tape.first + tape.head:
        return Node(name, lines, "box", PATH_FILL, PATH, bold=True)
    return Node(name, lines, "box", PAPER, RULE)
