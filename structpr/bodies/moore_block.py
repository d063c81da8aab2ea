"""The classes of a Moore machine, one for each of its outputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from structpr.automata.finite import EPSILON, ArcList, MooreMachine
from structpr.automata.machine_runs import SHOWN, MachineRun, Step
from structpr.automata.move_machines import reading_verdict
from structpr.automata.runs import best_run
from structpr.automata.views import label_text, merged_arcs
from structpr.bodies.automaton_block import Arc, AutomatonBlock
from structpr.bodies.grammar_body import no_strings
from structpr.bodies.machine_body import bare_names, listing_lines, state_lint
from structpr.classes.body import Body
from structpr.classes.definitions import ClassDefinition
from structpr.core.alphabet import Alphabet, String, show
from structpr.core.diagnostics import Diagnostic
from structpr.core.limits import Budget, check_limit
from structpr.engines.compiled import Compiled
from structpr.grammar.notation import block, name_text


@dataclass(frozen=True)
class MooreBlock:
    """A Moore machine as it is written."""

    arcs: tuple[Arc, ...]
    start: str
    outputs: tuple[tuple[str, tuple[str, ...]], ...]  # each class, with the states that output it
    alphabet: Alphabet

    @staticmethod
    def of(machine: MooreMachine) -> MooreBlock:
        names = list(bare_names(machine.state_names() or ["q0"]).values())
        arcs = (
            Arc(names[source], names[target], () if read is None else (read,))
            for source, target, read, _ in merged_arcs(machine)
        )
        states: list[list[str]] = [[] for _ in machine.classes]
        for state in np.flatnonzero(machine.output >= 0).tolist():
            states[machine.output[state]].append(names[state])
        outputs = zip(machine.classes, map(tuple, states), strict=True)
        return MooreBlock(tuple(arcs), names[0], tuple(outputs), machine.alphabet)

    def bodies(self) -> dict[str, MooreOutput]:
        size = len(self.outputs) * len(self.arcs)
        check_limit("expansion", size, "with a class for each output, the Moore machine")
        return {
            name: MooreOutput(
                (*self.arcs, *map(Arc, states)), self.start, self.alphabet, whole=self, output=name
            )
            for name, states in self.outputs
        }

    @cached_property
    def machine(self) -> MooreMachine:
        """With every state, and unnamed ones that spell out the longer labels."""
        said = {state: n for n, (_, states) in enumerate(self.outputs) for state in states}
        ends = (state for arc in self.arcs for state in (arc.source, arc.target))
        names: list[str | None] = list(dict.fromkeys([self.start, *ends, *said]))
        numbers = {name: number for number, name in enumerate(names)}
        made = ArcList()
        for arc in self.arcs:
            source = numbers[arc.source]
            for symbols in arc.reads[:-1]:
                made.add(source, len(names), symbols)
                source = len(names)
                names.append(None)
            made.add(source, numbers[arc.target], arc.reads[-1] if arc.reads else None)
        output = np.array([said.get(name or "", -1) for name in names])
        automaton = replace(made.automaton({}, names, self.alphabet), output=output)
        return MooreMachine.of(automaton, [name for name, _ in self.outputs])

    def lines(self) -> list[str]:
        inside = [f"start {self.start}"]
        for name, states in self.outputs:
            head = f"output {name_text(name)}:"
            inside += listing_lines(head, states) or [head]
        inside += (arc.text(self.alphabet) for arc in self.arcs)
        return block("moore", inside)


@dataclass(frozen=True, kw_only=True)
class MooreOutput(AutomatonBlock):
    """The strings after which a Moore machine has one output. Alone it is a finite automaton."""

    whole: MooreBlock
    output: str

    def title(self, compiled: Compiled) -> str:
        return f"output of a Moore machine, {compiled.type}"

    def reweighed(self, weights: Sequence[float]) -> Body:
        return AutomatonBlock(self.arcs, self.start, self.alphabet).reweighed(weights)

    def under(self, alphabet: Alphabet) -> Body:
        arcs = tuple(arc.under(alphabet) for arc in self.whole.arcs)
        whole = replace(self.whole, arcs=arcs, alphabet=alphabet)
        finals = self.arcs[len(arcs) :]
        return replace(self, arcs=arcs + finals, alphabet=alphabet, whole=whole)

    def faults(
        self, definition: ClassDefinition, classes: Mapping[str, ClassDefinition], lost: str
    ) -> Iterator[Diagnostic]:
        """A start without arcs is no fault here, since it may have another output."""
        yield from ()

    def lint(self, compiled: Compiled) -> Iterator[Diagnostic]:
        whole = self.whole
        if self.output == whole.outputs[0][0]:
            arcs = ((arc.source, arc.target or arc.source) for arc in whole.arcs)
            named = (state for _, states in whole.outputs for state in states)
            yield from state_lint(whole.start, arcs, named, compiled.definition.span)
        if not compiled.automaton("plain").n_states:
            yield no_strings(compiled)

    def run(self, compiled: Compiled, string: String) -> MachineRun:
        machine = self.whole.machine
        own = np.where(machine.output == machine.classes.index(self.output), 0, -1)
        found = best_run(replace(machine, output=own), string)
        names = machine.state_names()
        outputs = [machine.classes[x] if x >= 0 else "" for x in machine.output.tolist()]
        symbols = self.alphabet.split(string)
        budget = Budget("search", "the steps of the run")
        position = 0
        steps = [Step(names[0], "", position, output=outputs[0])]
        for arc in found.arcs:
            read = None if machine.label[arc] == EPSILON else machine.labels[machine.label[arc]]
            if read is not None:
                position += 1
            budget.spend((len(symbols) - position) * SHOWN)
            state = machine.target[arc]
            label = label_text(read, self.alphabet)
            steps.append(Step(names[state], label, position, output=outputs[state]))
        verdict = reading_verdict(symbols, position, found.accepted, self.alphabet)
        output = steps[-1].output if position == len(symbols) else None
        if output:
            verdict = f"{show(self.alphabet.join(symbols)):.80} has the output {name_text(output)}"
        return MachineRun(
            tuple(symbols),
            tuple(steps),
            "accepted" if found.accepted else "rejected",
            verdict,
            "what it reads",
            self.alphabet,
            tuple(found.arcs),
            output or None,
        )


def whole_machine(classes: Sequence[ClassDefinition]) -> MooreBlock | None:
    """The Moore machine whose outputs are just these classes, in this order."""
    first = classes[0].body
    if not isinstance(first, MooreOutput):
        return None
    whole = first.whole
    names = [name for name, _ in whole.outputs]
    if [each.name for each in classes] != names:
        return None
    bodies = [each.body for each in classes]
    outputs = [x.output for x in bodies if isinstance(x, MooreOutput) and x.whole == whole]
    return whole if outputs == names else None
