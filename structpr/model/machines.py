"""The machine that stands for a model in a picture or in another tool's file."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from structpr.automata.finite import Automaton, MooreMachine
from structpr.automata.move_machines import MoveMachine
from structpr.automata.runs import best_run
from structpr.bodies.machine_body import MachineBody
from structpr.bodies.moore_block import whole_machine
from structpr.core.errors import InputError
from structpr.exchange.machines import Machine, MachineFile, Positions
from structpr.model.language import Language

if TYPE_CHECKING:
    from structpr.model.model import Model

_MOST_NAMED = 40  # states of a Moore machine for which the classes' own names are sought


def chosen(model: Model, name: str | None) -> list[Language]:
    return [model[each] for each in (model.classes if name is None else [name])]


def only(languages: list[Language]) -> Language:
    if len(languages) > 1:
        names = ", ".join(each.name for each in languages)
        raise InputError(f"choose a class with --class: {names:.200}")
    return languages[0]


class OwnMachine(NamedTuple):
    """A machine as its author made it."""

    machine: Machine
    positions: Positions
    spelt: bool  # whether its unnamed states only spell out labels of several characters


def own_machine(model: Model, name: str | None, form: str | None) -> OwnMachine | None:
    """That of the file or of the chosen classes, if they are one and that is what is asked for."""
    file = model.specification
    classes = [each.compiled.definition for each in chosen(model, name)]
    body = classes[0].body
    if isinstance(file, MachineFile) and len(classes) == len(model):
        own = OwnMachine(file.machine, file.positions, file.spelt)
    elif moore := whole_machine(classes):
        own = OwnMachine(moore.machine, {}, True)
    elif isinstance(body, MachineBody) and len(classes) == 1:
        own = OwnMachine(body.machine, {}, True)
    else:
        return None
    return own if form in (None, form_of(own.machine)) else None


def form_of(machine: Machine) -> str:
    if isinstance(machine, MoveMachine):
        return machine.form
    return "moore" if isinstance(machine, MooreMachine) else "nfa"


def build_machine(model: Model, name: str | None, form: str) -> Machine:
    """`form` is moore, dfa, nfa, pda or correcting."""
    languages = chosen(model, name)
    if form == "moore" and len(languages) > 1:
        return _named_moore(model.moore(), languages)
    language = only(languages)
    if form == "pda":
        return language.pushdown()
    if form in ("nfa", "correcting"):
        made = language.automaton() if form == "nfa" else language.correcting_automaton()
        return _with_own_names(made, language)
    dfa = _minimal(language)
    return dfa if form == "dfa" else MooreMachine.of(dfa, [language.name])


def _minimal(language: Language) -> Automaton:
    return _with_own_names(language.automaton().minimize(), language)


def _with_own_names(automaton: Automaton, language: Language) -> Automaton:
    """Without the names that a construction made up, which would be numbered with gaps."""
    own = set(language.compiled.skeleton.nonterminals) if language.body.names_its_parts else set()
    return replace(
        automaton, names=automaton.names and [x if x in own else None for x in automaton.names]
    )


def _named_moore(moore: MooreMachine, languages: list[Language]) -> MooreMachine:
    """With the names of the first class whose own machine has a named state for each of these."""
    if not 0 < moore.n_states <= _MOST_NAMED:
        return moore
    ways: dict[int, list[str]] = {0: []}
    order = [0]
    for state in order:
        for arc in (moore.source == state).nonzero()[0]:
            if (target := int(moore.target[arc])) not in ways:
                ways[target] = [*ways[state], moore.labels[moore.label[arc]].example()]
                order.append(target)
    for dfa in map(_minimal, languages):
        if dfa.n_states == moore.n_states and dfa.names and all(dfa.names):
            runs = [best_run(dfa, ways[state]).arcs for state in range(moore.n_states)]
            names = [dfa.names[dfa.target[arcs[-1]] if arcs else 0] for arcs in runs]
            followed = all(len(arcs) == len(ways[state]) for state, arcs in enumerate(runs))
            if followed and len(set(names)) == len(names):
                return replace(moore, names=names)
    return moore
