"""A machine's run as the page shows it: a text for each step, and the stack or the tapes at one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from structpr.automata.machine_runs import MachineRun
from structpr.automata.views import symbol_text

_MOST_CELLS = 48  # of one strip


class Strip(NamedTuple):
    """A row of cells. Each is its text and its look: "read", "current", "gap" or none."""

    name: str
    cells: list[tuple[str, str]]


def run_texts(run: MachineRun) -> list[str]:
    first, *others = run.steps
    texts = [f"start in {first.state}", *(f"{each.move}; now in {each.state}" for each in others)]
    texts[-1] += f". {run.verdict}"
    return texts


def strips(run: MachineRun, number: int) -> Iterator[Strip]:
    """What the machine holds after a step. A tape marks its head, and a stack what was pushed."""
    step = run.steps[number]
    if step.position is not None:
        looks = ["read"] * step.position
        yield _strip("input", list(map(symbol_text, run.symbols)), looks, step.position)
    if step.stack is not None:
        yield _strip("stack, top first", step.stack, ["current"] * step.pushed, 0)
    for count, tape in enumerate(step.tapes, 1):
        name = f"tape {count}" if len(step.tapes) > 1 else "tape"
        looks = [""] * tape.head + ["current"]
        yield _strip(name, list(map(symbol_text, tape.cells)), looks, tape.head)
    if any(each.output is not None for each in run.steps):
        outputs = [symbol_text(each.output) for each in run.steps[: number + 1] if each.output]
        yield _strip("output", outputs, [], len(outputs))


def _strip(name: str, texts: Sequence[str], looks: list[str], middle: int) -> Strip:
    """The cells round the `middle` one. The `looks` are those of the first cells."""
    start = max(0, min(middle - _MOST_CELLS // 2, len(texts) - _MOST_CELLS))
    stop = min(start + _MOST_CELLS, len(texts))
    cells = [(texts[at], looks[at] if at < len(looks) else "") for at in range(start, stop)]
    if start:
        cells.insert(0, (f"{start:,} more", "gap"))
    if stop < len(texts):
        cells.append((f"{len(texts) - stop:,} more", "gap"))
    return Strip(name, cells or [("empty", "gap")])
