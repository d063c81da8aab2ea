"""Which picture stands for a model, a class or an explanation."""

from __future__ import annotations

from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from structpr.automata.finite import Automaton, MooreMachine
from structpr.automata.lr import LRAutomaton
from structpr.automata.machine_runs import MachineRun
from structpr.automata.parse_tables import PARSE_TABLES, token_grammar
from structpr.automata.steps import Table
from structpr.core.alphabet import String
from structpr.core.errors import InputError
from structpr.core.limits import DEFAULTS, limit, limits
from structpr.core.symbols import quote
from structpr.draw.automata import Options, machine_diagram, preview
from structpr.draw.charts import cyk_diagram, lattice_diagram
from structpr.draw.diagram import FONT, Diagram
from structpr.draw.lr_automata import lr_diagram
from structpr.draw.railroad import railroad_diagram
from structpr.draw.render import picture_format, svg_or_none, write_picture
from structpr.draw.stacks import stacks_diagram
from structpr.draw.tapes import tapes_diagram
from structpr.draw.trees import tree_diagram
from structpr.exchange.machines import Machine
from structpr.grammar.normal_forms import chomsky_normal_form
from structpr.grammar.weights import weigh
from structpr.model.machines import build_machine, chosen, only, own_machine

if TYPE_CHECKING:
    from structpr.model.explanation import Explanation
    from structpr.model.language import Language
    from structpr.model.model import Model

FORMS = ("moore", "dfa", "nfa", "pda", "correcting", "railroad", "lr", "run")
_WORTH_A_GLANCE = 50_000  # states to build for a picture that will probably be refused
PICTURES = ("tree", "lattice", "cyk", "run")


def draw_model(
    model: Model,
    path: str | PathLike[str],
    name: str | None = None,
    form: str | None = None,
    keep_positions: bool = False,
    **options: Any,
) -> None:
    bounded = picture_format(path) != "dot"
    if form == "lr" and not keep_positions:
        write_picture(_lr(only(chosen(model, name)), Options(**options), bounded), path)
        return
    if form == "run" and not keep_positions:
        given = Options(**options)
        if given != Options(font=given.font, trace=given.trace):
            raise InputError("a run is drawn whole, and takes only --trace and --font")
        write_picture(run_diagram(_run(model, name, given.trace), given.font), path)
        return
    machine, settings = _subject(model, name, form, Options(**options), keep_positions)
    if machine is None:
        write_picture(_railroad(chosen(model, name), settings), path)
    else:
        write_picture(machine_diagram(machine, settings, bounded), path)


def _lr(language: Language, options: Options, bounded: bool) -> Diagram:
    if options != Options(options.direction, options.font):
        raise InputError("the LR automaton is drawn whole, and takes only --direction and --font")
    language.compiled.context_free("an LR automaton")
    grammar = token_grammar(language.compiled.plain("plain"), what="the LR automaton")
    return lr_diagram(LRAutomaton(grammar), options, bounded)


def _run(
    model: Model, name: str | None, string: String | None, form: str | None = None
) -> MachineRun:
    """On the class's own machine, or else on its top-down pushdown automaton."""
    if string is None:
        raise InputError("give the string to run with --trace")
    languages = chosen(model, name)
    own = own_machine(model, name, form)
    if own and isinstance(own.machine, MooreMachine):
        accepting = (each for each in languages if string in each)
        run = next(accepting, languages[0]).run(string)
    else:
        run = only(languages).run(string) if own or form is None else None
    return run or only(languages).pushdown().trace(string)


def run_diagram(run: MachineRun, font: str | None = None) -> Diagram:
    return tapes_diagram(run, font) if run.steps[0].stack is None else stacks_diagram(run, font)


def model_svg(model: Model) -> str | None:
    def diagram() -> Diagram:
        machine, options = _subject(model, None, None, Options(), False)
        if machine is None:
            return _railroad(chosen(model, None), options)
        return preview(machine, options)

    with limits(states=min(limit("states"), _WORTH_A_GLANCE)):
        return svg_or_none(diagram)


def is_railroad(model: Model, name: str | None, form: str | None) -> bool:
    """Whether the picture shows rules. By default it does for a class with `||` or no automaton."""
    if form is not None or own_machine(model, name, form):
        return form == "railroad"
    classes = (each.compiled for each in chosen(model, name))
    return any(each.interleaves or not each.is_finite_state for each in classes)


def _subject(
    model: Model, name: str | None, form: str | None, options: Options, keep_positions: bool
) -> tuple[Machine | None, Options]:
    """The machine, or None for a railroad diagram."""
    if form not in (None, *FORMS):
        raise InputError(f"the form is one of {', '.join(FORMS)}; not {form!r}")
    own = own_machine(model, name, form)
    if keep_positions and not (own and own.positions):
        raise InputError("only the machine of a JFLAP or GraphML file, as it is, has positions")
    if own:
        positions = own.positions if keep_positions else options.positions
        return own.machine, replace(options, positions=positions, spelt=own.spelt)
    if is_railroad(model, name, form):
        return None, options
    # A grammar whose automaton was too large to classify with is refused after a short try.
    huge = form != "pda" and not all(x.compiled.is_finite_state for x in chosen(model, name))
    hurried = huge and limit("expansion") == DEFAULTS["expansion"]
    with limits(expansion=_WORTH_A_GLANCE if hurried else limit("expansion")):
        return build_machine(model, name, form or "moore"), options


def _railroad(languages: list[Language], options: Options) -> Diagram:
    if options.trace is not None or options.dead:
        raise InputError("a railroad diagram has no states; for those add --as pda or --as dfa")
    alone = len(languages) == 1
    drawn = [each.compiled for each in languages]
    if not alone:
        drawn += (drawn[0].sibling(part) for part in drawn[0].file.parts)
    grammars = {each.name: each.body.drawn_rules(each, alone) for each in drawn}
    return railroad_diagram(grammars, font=options.font, part=options.part, around=options.around)


def model_table(
    model: Model,
    table: str,
    name: str | None = None,
    form: str | None = None,
    dead: bool = False,
    trace: String | None = None,
) -> Table:
    """Transitions are those of the usual picture; the steps start from the automaton as written."""
    if table == "run":
        if form not in (None, "pda") or dead:
            raise InputError(
                "--table run is of the class's own machine, or else of a pushdown automaton; "
                "leave out --as and --dead"
            )
        return _run(model, name, trace, form).table()
    if table in PARSE_TABLES:
        if form or dead:
            raise InputError(f"--table {table} is made from the rules, and takes no --as or --dead")
        return only(chosen(model, name)).table(table)
    own = own_machine(model, name, form)
    form = form or ("moore" if table == "transitions" else "nfa")
    machine = own.machine if own else None
    if machine is None and form not in ("railroad", "lr", "run"):
        machine = build_machine(model, name, form)
    if not isinstance(machine, Automaton) or form == "correcting":
        raise InputError("a table is made from a finite automaton: --as nfa, dfa or moore")
    return (machine.complete() if dead else machine).table(table)


def explanation_diagram(
    explanation: Explanation, picture: str | None = None, font: str | None = None
) -> Diagram:
    """By default a machine's run, the tree, or the lattice for a class without rules to show."""
    language = explanation.language
    font = font or FONT
    if (own := language.body.diagram(explanation, picture, font)) is not None:
        return own
    if picture in (None, "run") and explanation.run is not None:
        return run_diagram(explanation.run, font)
    if picture == "run":
        raise InputError(
            f"the class {quote(language.name)} is no pushdown, Turing, Mealy or Moore machine; "
            "`draw --as run` shows the run of its rules"
        )
    if picture is None:
        ruled = language.chomsky_type > 1 and language.body.names_its_parts
        picture = "tree" if ruled else "lattice"
    if picture not in PICTURES:
        raise InputError(f"the picture is one of {', '.join(PICTURES)}; not {picture!r}")
    if picture != "lattice" and language.chomsky_type < 2:
        raise InputError(
            f"the class {quote(language.name)} is {language.compiled.type}, and only types 2 and 3 "
            "have parse trees and CYK tables"
        )
    if picture == "cyk":
        grammar = chomsky_normal_form(weigh(language.grammar, "plain"))
        symbols = language.compiled.file.domain.symbols(explanation.string, language.alphabet)
        return cyk_diagram(grammar, symbols, font)
    if explanation.alignment is None:
        raise InputError(f"no repair into the class {quote(language.name)} is known to draw")
    if picture == "tree" and explanation.tree is not None:
        diagram = tree_diagram(explanation.tree, explanation.alignment, font)
    else:
        costs = language.compiled.one_table("the lattice")
        diagram = lattice_diagram(explanation.alignment, costs, language.alphabet, font)
    role = "class" if explanation.label == language.name else "set against the class"
    diagram.captions.append(f"{role} {language.name}, at cost {explanation.cost:.6g}")
    return diagram


def draw_explanation(
    explanation: Explanation, path: str | PathLike[str], picture: str | None, font: str | None
) -> None:
    write_picture(explanation_diagram(explanation, picture, font), path)


def explanation_svg(explanation: Explanation) -> str | None:
    return svg_or_none(lambda: explanation_diagram(explanation))
