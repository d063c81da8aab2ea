"""Classes that are given as a Turing machine or a linear bounded automaton."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from structpr.automata.turing import (
    BLANK,
    LEFT_END,
    MOST_LISTED,
    RIGHT_END,
    SHIFT_NAMES,
    Action,
    TuringMachine,
    tape_alphabet,
)
from structpr.automata.views import label_text
from structpr.bodies.grammar_body import no_strings
from structpr.bodies.machine_body import MachineBody, bare_names, machine_lint
from structpr.bodies.searched_body import SearchedBody, Symbols
from structpr.classes.body import Body, Objection
from structpr.core.alphabet import Alphabet
from structpr.core.diagnostics import Diagnostic, warning
from structpr.core.errors import InputError
from structpr.core.limits import Budget, check_limit
from structpr.core.symbols import SymbolSet, quote
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.engines.machines.turing_engine import TuringEngine
from structpr.grammar.chomsky import ChomskyType
from structpr.grammar.rules import Grammar

# How a file writes the symbols that a keyboard lacks.
SIGNS = {BLANK: "_", LEFT_END: "<", RIGHT_END: ">"}


@dataclass(frozen=True)
class TuringBlock(MachineBody[TuringMachine], SearchedBody):
    usual_form = "turing"

    @property
    def beyond(self) -> str:  # type: ignore[override]
        return f"is a {self.machine.noun}"

    @property
    def engines(self) -> Sequence[type[Engine[Any]]]:
        return (TuringEngine,)

    @property
    def chomsky_type(self) -> ChomskyType:
        return ChomskyType(1 if self.machine.bounded else 0, None, f"it {self.beyond}")

    @property
    def symbols(self) -> Symbols:
        machine = self.machine
        used = machine.input_symbols
        groups = [action.read for move in machine.moves for action in move.actions]
        groups += (SymbolSet.of(x.write) for move in machine.moves for x in move.actions if x.write)
        if machine.alphabet.ignore_case and used.size <= MOST_LISTED:
            groups = list(map(SymbolSet.of, used))  # The moves spell them in another case.
        return Symbols(used, groups, machine.declared_inputs is None)

    def members(
        self, compiled: Compiled, symbols: SymbolSet, longest: float, budget: Budget
    ) -> Iterator[list[str]]:
        check_limit("search", symbols.size, f"trying each symbol on the {self.machine.noun}")
        return compiled.engine(TuringEngine).members(list(symbols), longest, budget)

    def has_symbol(self, symbol: str) -> bool:
        machine = self.machine
        read = any(symbol in move.actions[0].read for move in machine.moves)
        return read and machine.admits(symbol)

    def title(self, compiled: Compiled) -> str:
        machine = self.machine
        tapes = f" with {machine.n_tapes} tapes" if machine.n_tapes > 1 else ""
        return f"{machine.noun}{tapes}, {compiled.type}"

    def details(self, compiled: Compiled) -> Iterator[str]:
        yield from super().details(compiled)
        machine = self.machine
        if machine.declared_inputs is None:
            guess = label_text(machine.input_symbols, machine.alphabet) or "no symbol"
            yield f"no `input` is declared, so `generate` and `compare` try {guess}"

    def lint(self, compiled: Compiled) -> Iterator[Diagnostic]:
        machine = self.machine
        span = compiled.definition.span
        yield from machine_lint(machine, span)
        if not machine.finals:
            yield no_strings(compiled)
        for state in sorted(machine.finals.intersection(move.source for move in machine.moves)):
            message = f"a run ends in the final state `{state}`, so its moves are never made"
            yield warning("unused", message, span)

    def objection(self, compiled: Compiled, task: Task) -> Objection | None:
        if task not in (Task.DISTANCE, Task.PROBABILITY):
            return None
        return Objection(f"{self.beyond}, which has no {task.value}", "use `decide exact`")

    def drawn_rules(self, compiled: Compiled, alone: bool) -> Grammar:
        mend = "leave out --as" if alone else "draw one class at a time, with --class"
        raise InputError(f"the class {quote(compiled.name)} {self.beyond}, without rules; {mend}")

    def under(self, alphabet: Alphabet) -> Body:
        machine = self.machine
        tape = tape_alphabet(alphabet)

        def respelt(action: Action) -> Action:
            read = action.read
            if read.size > MOST_LISTED and (rest := ~read).size <= MOST_LISTED:
                read = tape.all_but(rest)
            else:
                read = tape.canonical_set(read)
            return Action(read, action.write and tape.canonical(action.write), action.shift)

        moves = (x._replace(actions=tuple(map(respelt, x.actions))) for x in machine.moves)
        inputs = machine.declared_inputs and alphabet.canonical_set(machine.declared_inputs)
        return TuringBlock(replace(machine, moves=tuple(moves), alphabet=alphabet, inputs=inputs))

    def lines(self, head: str, settings: list[str], classes: set[str]) -> list[str]:
        machine = self.machine
        names = bare_names(machine.states)
        inside = []
        if machine.inputs is not None:
            inside.append(f"input {machine.inputs.notation(machine.alphabet.universe)}")
        for source, actions, target in machine.moves:
            label = " | ".join(map(self._action_text, actions))
            inside.append(f"{names[source]} -> {names[target]}: {label}")
        keyword = "linear-bounded" if machine.bounded else "turing"
        return self._machine_lines(f"{head} = {keyword}", inside, names, settings)

    def _action_text(self, action: Action) -> str:
        universe = tape_alphabet(self.machine.alphabet).universe
        sets = [self.machine.shown_read(action)]
        if action.write is not None:
            sets.append(SymbolSet.of(action.write))
        known = SIGNS if self.machine.bounded else {BLANK: SIGNS[BLANK]}
        signs = (known.get(each.example()) if each.size == 1 else None for each in sets)
        texts = (sign or each.notation(universe) for sign, each in zip(signs, sets, strict=True))
        return f"{' -> '.join(texts)}, {SHIFT_NAMES[action.shift]}"
