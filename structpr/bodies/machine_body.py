"""What the classes share that are given as a pushdown, Turing or Mealy machine."""

from __future__ import annotations

import re
from abc import ABC
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from structpr.automata.machine_runs import MachineRun
from structpr.automata.move_machines import MoveMachine
from structpr.classes.body import Body
from structpr.core.alphabet import Alphabet, String, nfc
from structpr.core.diagnostics import Diagnostic, Span, suggest, warning
from structpr.core.errors import LimitError
from structpr.engines.compiled import Compiled
from structpr.grammar.analysis import breadth_first
from structpr.grammar.notation import block, with_settings, wrapped
from structpr.grammar.rules import claim_name, is_free_name

Kind = TypeVar("Kind", bound=MoveMachine)


@dataclass(frozen=True)
class MachineBody(Body, ABC, Generic[Kind]):
    machine: Kind

    def run(self, compiled: Compiled, string: String) -> MachineRun:
        return self.machine.trace(string)

    def details(self, compiled: Compiled) -> Iterator[str]:
        machine = self.machine
        try:
            choice = machine.choice
        except LimitError:
            yield "deterministic: not decided for so many moves; `--limit search=N` goes on"
            return
        if choice is None:
            yield "deterministic"
            return
        first, second = (f"`{machine.label(x)}` to {machine.moves[x].target}" for x in choice)
        state = machine.moves[choice[0]].source
        yield f"not deterministic: in {state} both {first} and {second} can apply"

    def _machine_lines(
        self, head: str, inside: Iterable[str], names: dict[str, str], settings: list[str]
    ) -> list[str]:
        """The whole class, from the lines that follow its start and its final states."""
        machine = self.machine
        lines = [f"start {names[machine.start]}"]
        finals = [names[state] for state in machine.states if state in machine.finals]
        lines += listing_lines("final", finals)
        return with_settings(block(head, [*lines, *inside]), settings)


def listing_lines(head: str, states: Sequence[str]) -> list[str]:
    """As many statements as it takes to list some states."""
    first, *rest = wrapped(head, states)
    return [first, *(f"{head} {line.strip()}" for line in rest)] if states else []


def bare_names(states: Sequence[str]) -> dict[str, str]:
    """For each state a name that a file can hold, which is its own if possible."""
    taken = set(states)
    return {
        state: state
        if is_free_name(state, Alphabet())
        else claim_name("_" + re.sub(r"\W+", "_", nfc(state)), taken)
        for state in states
    }


def state_lint(
    start: str, arcs: Iterable[tuple[str, str]], ends: Iterable[str], span: Span | None
) -> Iterator[Diagnostic]:
    """A warning for each state that cannot be reached. `ends` are named outside the arcs."""
    ahead: dict[str, list[str]] = {start: []}
    for source, target in arcs:
        ahead.setdefault(source, []).append(target)
        ahead.setdefault(target, [])
    reached = breadth_first(start, ahead.__getitem__)
    for state in dict.fromkeys([*ahead, *ends]):
        if state not in reached:
            message = f"the state `{state}` cannot be reached from the start, `{start}`"
            yield warning("unreachable", message, span, suggest(state, list(reached)))


def machine_lint(machine: MoveMachine, span: Span | None) -> Iterator[Diagnostic]:
    arcs = ((move.source, move.target) for move in machine.moves)
    return state_lint(machine.start, arcs, sorted(machine.finals), span)
