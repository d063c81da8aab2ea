"""From one tool's file to another's."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

from structpr.automata.elimination import to_expression
from structpr.automata.finite import Automaton, MooreMachine
from structpr.automata.move_machines import MoveMachine
from structpr.automata.pushdown import PushdownAutomaton
from structpr.bodies.automaton_block import AutomatonBlock
from structpr.bodies.mealy_block import MealyBlock
from structpr.bodies.pushdown_block import PushdownBlock
from structpr.bodies.rules import Pattern, Rules
from structpr.bodies.turing_block import TuringBlock
from structpr.classes.definitions import ClassDefinition, DecisionRule, Specification
from structpr.classes.linking import parts_of
from structpr.core.costs import Costs
from structpr.core.errors import GrammarError, InputError, LimitError, StructprWarning
from structpr.core.limits import limit, limits
from structpr.dsl.writer import write_specification
from structpr.exchange import jflap_writing
from structpr.exchange.graphml_machines import write_graphml
from structpr.exchange.machines import Machine, MachineFile, machine_file
from structpr.exchange.nltk import write_nltk
from structpr.exchange.openfst import write_openfst
from structpr.exchange.patterns import python_pattern
from structpr.exchange.pnml_writing import workflow_net, write_pnml
from structpr.exchange.processes import ALIGNMENT_COSTS, process_of, tree_of
from structpr.exchange.ptml import write_ptml
from structpr.formats.guard import GRAMMAR, TEXT, Output, guard_outputs
from structpr.formats.outputs import write_atomically
from structpr.grammar.expressions import (
    Expression,
    Nonterminal,
    Terminal,
    expanded_size,
    leaves,
    row_of,
)
from structpr.grammar.normal_forms import NORMAL_FORMS
from structpr.grammar.rules import Grammar, Rule, start_name
from structpr.model.decider import Decider
from structpr.model.language import Language
from structpr.model.loading import FORMATS, file_format, naming, read_file, symbol_table
from structpr.model.machines import build_machine, chosen, form_of, only, own_machine
from structpr.model.model import Model

# What each format can hold.
FORMS = {
    "spr": ("grammar", "nfa", "dfa", "moore", "pda", "regex", *NORMAL_FORMS),
    "jff": ("grammar", "nfa", "dfa", "moore", "pda", "regex"),
    "cfg": ("grammar",),
    "pcfg": ("grammar",),
    "att": ("nfa", "dfa"),
    "graphml": ("nfa", "dfa", "moore", "pda"),
    "regex": ("regex",),
    "pnml": ("grammar",),
    "ptml": ("grammar",),
}
_WEIGHTS = {"stochastic": "the probabilities", "fuzzy": "the grades", "cost": "the weights"}
_MOST_CAPITALS = 200  # with more nonterminals a pushdown automaton is written
_NO_SETTINGS = ("classes", "alphabet", "domain", "parts")
_SETTINGS = (
    *(
        each.name
        for each in fields(Specification)
        if each.compare and each.name not in _NO_SETTINGS
    ),
    "prior",
)


def convert(
    source: str | PathLike[str] | Model | Machine,
    output: str | PathLike[str],
    *,
    name: str | None = None,
    form: str | None = None,
    to: str | None = None,
    encoding: str = "utf-8",
    symbols: str | PathLike[str] | None = None,
) -> list[str]:
    """Write a file, a model or a machine in the format `to`, by default the output's extension.

    `name` chooses one class, and `form` is the `--as` of `structpr convert`. What the format
    cannot hold is refused, or else named in a `StructprWarning`; the answer lists those warnings.
    """
    path = Path(output)
    format = to or ("spr" if str(output) == "-" else file_format(path))
    if format not in FORMS:
        raise InputError(f"{output}: its name must end in .{', .'.join(FORMATS)}, or --to must say")
    if form is not None and form not in FORMS[format]:
        raise InputError(f"a .{format} file holds {', '.join(FORMS[format])}; not {form}")
    if format == "att" and str(output) == "-":
        raise InputError("an OpenFst acceptor comes with a symbol table, so name a file with -o")
    outputs = [output, symbol_table(path)] if format == "att" else [output]
    if isinstance(source, str | PathLike):
        source = Model(read_file(Path(source), encoding, Path(symbols) if symbols else None))
        kinds = [GRAMMAR if file_format(path) else TEXT, GRAMMAR]
        guard_outputs(source.specification.files, *map(Output, outputs, kinds))
    job = _Job(_as_model(source, path.stem), name, form, format)
    with naming(f"cannot write {'it' if str(output) == '-' else output}"):
        texts = job.texts()
    foreign = format == "att" and not path.exists() and symbol_table(path).exists()
    if foreign and symbol_table(path).read_bytes() != texts[1].encode():
        raise InputError(f"{outputs[1]}: this table belongs to another file; choose another name")
    with ExitStack() as files:
        for each, text in zip(outputs, texts, strict=True):
            files.enter_context(write_atomically(each)).write(text)
    lost = [f"left out: {', '.join(dict.fromkeys(job.lost))}"] if job.lost else []
    notes = [f"{'the output' if str(output) == '-' else output}: {x}" for x in lost + job.notes]
    for note in notes:
        warnings.warn(note, StructprWarning, stacklevel=2)
    return notes


def _as_model(source: Model | Machine, name: str) -> Model:
    if isinstance(source, Model):
        return source
    if isinstance(source, Automaton) and source.weighting == "cost":
        raise InputError("no format holds the costs on arcs; `unweighted()` leaves them out")
    if not isinstance(source, Automaton | MoveMachine):
        raise TypeError(f"convert takes a path, a model or an automaton, not {source!r:.60}")
    return Model(machine_file(source, name))


class _Job:
    def __init__(self, model: Model, name: str | None, form: str | None, format: str) -> None:
        self.model = model
        self.name = name
        self.form = form
        self.format = format
        self.lost: list[str] = []
        self.notes: list[str] = []

    @cached_property
    def languages(self) -> list[Language]:
        return chosen(self.model, self.name)

    @cached_property
    def rule(self) -> DecisionRule | None:
        with suppress(GrammarError):  # Hints that conflict choose no rule.
            return Decider(self.model.specification, self.model.scorer).rule
        return None

    def texts(self) -> tuple[str, ...]:
        file = self.model.specification
        format = self.format
        notes = self.notes
        own = own_machine(self.model, self.name, self.form)
        own = own if own and format != "spr" and _can_hold(format, own.machine) else None
        if format != "spr" and not own:
            if any(isinstance(each.body, TuringBlock) for each in self.languages):
                only(self.languages)
            for language in self.languages:
                language.compiled.require_grammar()
        is_copied = own or (format == "spr" and not self.form)
        if not is_copied and any(isinstance(each.body, MealyBlock) for each in self.languages):
            self.lost.append("the outputs")
        form = form_of(own.machine) if own else self.form or self.usual_form()
        positions = own.positions if own and format != "att" else {}
        if isinstance(file, MachineFile) and file.positions and not positions:
            self.lost.append("the states' positions")
        keeps_rules = format == "spr" and (form == "grammar" or not self.form)
        if not keeps_rules and any(each.compiled.has_fields for each in self.languages):
            self.lost.append("the labels")
        if (format != "spr" or self.form) and any(x.compiled.pricing_parts for x in self.languages):
            self.lost.append("the costs and limits of parts")
        if format == "spr":
            return (write_specification(self.specification()),)
        if format in ("pnml", "ptml"):
            return (self.process(),)
        self.lost += self.settings()
        if form in ("grammar", "regex"):
            return (self.grammar() if form == "grammar" else self.expression(),)
        machine = own.machine if own else build_machine(self.model, self.name, form)
        held = {"graphml": ("stochastic", "fuzzy"), "att": ("stochastic",)}.get(format, ())
        self.lose_weights(*held if form == "nfa" else ())
        if format == "graphml":
            text = write_graphml(machine, positions)
        elif format == "jff":
            text = jflap_writing.write_machine(machine, positions, notes)
        else:
            assert isinstance(machine, Automaton)
            if any(x and not x.removeprefix("q").isdigit() for x in machine.names or ()):
                self.lost.append("the states' names")
            return write_openfst(machine, notes)
        if isinstance(machine, MooreMachine) and not own:
            self.lost += self.overlaps(machine)
        return (text,)

    def usual_form(self) -> str:
        """The one nearest to how the class is written."""
        forms = FORMS[self.format]
        if len(self.languages) > 1 and "moore" in forms:
            if all(each.compiled.is_finite_state for each in self.languages):
                return "moore"
        elif self.format in ("jff", "graphml"):
            language = self.languages[0]
            written = language.body.usual_form == "grammar" and self.format == "jff"
            fits = written and _fits_jflap(language.grammar)
            if (fits and _is_flat(language.grammar)) or language.chomsky_type < 2:
                return "grammar" if self.format == "jff" else "pda"
            return "nfa" if language.compiled.is_finite_state else "grammar" if fits else "pda"
        return forms[0]

    def settings(self) -> Iterator[str]:
        """What only a `.spr` file holds."""
        definitions = [each.compiled.definition for each in self.languages]
        for setting in _SETTINGS:
            holders = (self.model.specification, *definitions)
            if any(getattr(each, setting, None) not in (None, ()) for each in holders):
                yield setting.replace("_", "-")
        if self.model.alphabet.symbols is not None:
            yield "the alphabet"
        machines = (x.body.machine for x in self.languages if isinstance(x.body, TuringBlock))
        if any(machine.inputs is not None for machine in machines):
            yield "input"
        if self.model.alphabet.ignore_case:
            yield "ignore-case"
        yield from self.model.domain.keywords
        if any(each.examples for each in definitions):
            yield "the examples"

    def lose_weights(self, *held: str) -> None:
        kinds = (each.compiled.weighting for each in self.languages)
        self.lost += (_WEIGHTS[kind] for kind in kinds if kind not in ("plain", *held))

    def overlaps(self, moore: MooreMachine) -> Iterator[str]:
        for index, language in enumerate(self.languages):
            won = replace(moore, output=(moore.output == index) - 1)
            if not won.equivalent(language.automaton()):
                yield f"the strings of {language.name} that an earlier class takes"

    def grammar(self) -> str:
        grammar = only(self.languages).grammar
        stochastic = self.format == "pcfg"
        self.lose_weights("stochastic" if stochastic else "plain")
        if self.format == "jff":
            return jflap_writing.write_grammar(grammar, self.notes)
        if stochastic and grammar.weighting != "stochastic":
            self.notes.append("the alternatives of each rule are made equally likely")
        return write_nltk(grammar, stochastic, self.notes)

    def process(self) -> str:
        language = only(self.languages)
        self.lose_weights()
        # Whoever reads a process aligns with it, so those costs are not lost.
        aligns = language.costs == ALIGNMENT_COSTS
        self.lost += (each for each in self.settings() if not (aligns and each == "costs"))
        if language.costs == Costs():
            self.notes.append("a process is aligned without substitutions, so distances may grow")
        grammar = language.compiled.skeleton
        if self.format == "ptml":
            return write_ptml(tree_of(grammar), language.name)
        return write_pnml(workflow_net(process_of(grammar)), language.name)

    def expression(self) -> str:
        self.lose_weights()
        expression = shortest_expression(only(self.languages))
        alphabet = self.model.alphabet
        if self.format == "jff":
            return jflap_writing.write_expression(expression, alphabet, self.notes)
        return python_pattern(expression, alphabet) + "\n"

    def specification(self) -> Specification:
        file = self.model.specification
        if self.name is None and self.form is None:
            return file
        classes = (
            self.outputs() if self.form == "moore" else tuple(map(self.definition, self.languages))
        )
        file = replace(file, parts=self.parts_beside(classes))
        if self.form and all(each.body.etalons for each in file.classes):
            file = replace(file, decide=self.rule)  # Only etalons imply `nearest` by themselves.
        if self.form in ("dfa", "moore", "pda", "regex"):
            self.lose_weights()
        if self.form in ("nfa", "dfa", "moore", "regex") and file.alphabet.name:
            self.notes.append("its sets are formed anew, so ambiguity codes may match otherwise")
        if len(classes) == len(self.model):
            return replace(file, classes=classes)
        if classes[0].prior is not None:
            self.lost.append("prior")
        if file.loss:
            self.lost.append("loss")
        return replace(file, classes=(replace(classes[0], prior=None),), loss=None)

    def outputs(self) -> tuple[ClassDefinition, ...]:
        """The classes as those of one Moore machine, which have no settings of their own."""
        own = own_machine(self.model, self.name, "moore")
        machine = own.machine if own else build_machine(self.model, self.name, "moore")
        assert isinstance(machine, MooreMachine)
        if not own:
            self.lost += self.overlaps(machine)
        given = [each.compiled.definition for each in self.languages]
        if any(replace(x, declared_type=None) != ClassDefinition(x.name, x.body) for x in given):
            self.lost.append("the settings and examples of classes")
        return machine_file(machine, "").classes

    def parts_beside(self, classes: tuple[ClassDefinition, ...]) -> tuple[ClassDefinition, ...]:
        """All else that some classes name. A class that is not among them becomes a part."""
        defined = self.model.specification.by_name
        used = {part.name: part for each in classes for part in parts_of(each, defined)[1:]}
        for each in classes:
            used.pop(each.name, None)
        return tuple(replace(part, prior=None) for part in used.values())

    def definition(self, language: Language) -> ClassDefinition:
        given = language.compiled.definition
        alphabet = language.alphabet
        if self.form in ("nfa", "dfa"):
            machine = build_machine(self.model, language.name, self.form)
            assert isinstance(machine, Automaton)
            return replace(given, body=AutomatonBlock.of(machine), declared_type=None)
        if self.form == "pda":
            if isinstance(given.body, PushdownBlock):
                return given
            return replace(given, body=PushdownBlock(language.pushdown()), declared_type=None)
        if self.form == "regex":
            expression = shortest_expression(language)
            start = Nonterminal(start_name(language.name, alphabet))
            body = Grammar((Rule((start,), expression or start),), start.name, alphabet)
            if alphabet.words or expression is None:
                return replace(given, body=Rules(body), declared_type=None)
            pattern = python_pattern(expression, alphabet)
            return replace(given, body=Pattern(body, "regex", pattern), declared_type=None)
        if self.form in NORMAL_FORMS:
            grammar = NORMAL_FORMS[self.form](language.compiled.context_free("a normal form"))
            if grammar.weighting == "plain" and self.rule == "bayes":
                self.lost.append(f"the probabilities that even choices give {language.name}")
            return replace(given, body=Rules(grammar), declared_type=None)
        compiled = language.compiled
        alone = compiled.names_classes and len(self.languages) < len(self.model)
        if self.form or (alone and not compiled.pricing_parts):
            compiled.require_grammar()
            return replace(given, body=Rules(compiled.skeleton))
        return given


def shortest_expression(language: Language) -> Expression | None:
    """From the automaton as written or from the minimal one, whichever gives less."""
    automaton = language.automaton()
    found = []
    with suppress(LimitError), limits(states=min(limit("states"), 4 * automaton.n_states + 16)):
        found.append(to_expression(automaton.minimize()))
    try:
        found.append(to_expression(automaton))
    except LimitError:
        if not found:
            raise
    return min(found, key=lambda each: 0 if each is None else expanded_size(each))


def _can_hold(format: str, machine: Machine) -> bool:
    # In JFLAP, an empty stack would also accept halfway through a label.
    halfway = isinstance(machine, PushdownAutomaton) and machine.by_empty_stack and machine.inner
    return not halfway if format == "jff" else form_of(machine) in FORMS[format]


def _fits_jflap(grammar: Grammar) -> bool:
    if len(grammar.by_head) > _MOST_CAPITALS:
        return False
    sets = {x.symbols for r in grammar.rules for x in leaves(r.right) if isinstance(x, Terminal)}
    symbols = (symbol for each in sets for symbol in each)
    return all(map(jflap_writing.fits_a_grammar, symbols))


def _is_flat(grammar: Grammar) -> bool:
    rows = (row_of(rule.right) for rule in grammar.rules)
    return all(isinstance(item, Terminal | Nonterminal) for row in rows for item in row)
