"""Which picture the page shows, and the way of a trial string through it. This runs in a worker."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from structpr.automata.finite import Automaton
from structpr.automata.machine_runs import MachineRun
from structpr.automata.move_machines import MoveMachine
from structpr.automata.runs import best_run
from structpr.bodies.automaton_block import AutomatonBlock
from structpr.bodies.machine_body import MachineBody
from structpr.core.alphabet import show
from structpr.core.errors import InputError, LimitError, StructprError
from structpr.core.limits import limit, limits
from structpr.core.symbols import quote
from structpr.draw.automata import Options, machine_diagram
from structpr.draw.diagram import Diagram
from structpr.draw.dot import to_dot
from structpr.draw.layout import laid_out
from structpr.draw.marks import Step, marked
from structpr.draw.railroad import railroad_diagram
from structpr.draw.render import picture_bytes
from structpr.draw.trees import tree_diagram
from structpr.dsl.typed import typed_string
from structpr.model.pictures import run_diagram
from structpr.workbench.drafts import Draft, unguarded
from structpr.workbench.page_runs import run_texts, strips
from structpr.workbench.questions import Question

if TYPE_CHECKING:
    from structpr.core.edits import Edit
    from structpr.grammar.rules import Grammar
    from structpr.model.explanation import Explanation
    from structpr.model.language import Language
    from structpr.model.model import Model

# More states than this cannot be read in half a window, and take Graphviz too long for a keystroke.
_READABLE = 24
_PART, _TRACKS = 12, 8  # the states and the nonterminals that are shown of anything larger
_WORTH_TRYING = 2000  # states of a subset construction that may still minimise to a readable size
_FORMATS = ("svg", "png", "pdf")


@dataclass(frozen=True)
class _Picture:
    caption: str
    diagram: Diagram
    steps: list[Step] | None = None  # those that are marked
    partial: bool = False
    run: MachineRun | None = None  # which the steps follow, if they do not follow an alignment

    def draw(self, format: str) -> bytes:
        placed = _placed(_Layout(to_dot(self.diagram), self.diagram))
        return picture_bytes(marked(placed, self.steps) if self.steps else placed, format)


@dataclass(frozen=True)
class _Layout:
    """A diagram as the key of a cache."""

    dot: str
    diagram: Diagram = field(compare=False)


def diagram(draft: Draft, question: Question) -> dict[str, object]:
    explanation = _explanation(draft.model(), question)
    picture = _picture(draft.model(), question, explanation)
    answer: dict[str, object] = {
        "svg": picture.draw("svg").decode(),
        "caption": picture.caption,
        "partial": picture.partial,
    }
    if picture.run and picture.steps:
        answer["steps"] = run_texts(picture.run)
        answer["strips"] = list(strips(picture.run, len(picture.steps) - 1))
    elif not picture.run and (aligned := _aligned(explanation)):
        answer["steps"] = list(_step_texts(aligned))
        answer["against"] = aligned.language.name
    return answer


def download(draft: Draft, question: Question) -> dict[str, str]:
    if question.format not in _FORMATS:
        raise InputError(f"a picture's format is one of {', '.join(_FORMATS)}")
    picture = _picture(draft.model(), question, _explanation(draft.model(), question))
    data = b64encode(picture.draw(question.format)).decode()
    words = [draft.path.stem, picture.caption.partition(",")[0]]
    if picture.steps:
        words += [question.strings[0][:24], f"step {len(picture.steps) - 1}"]
    name = re.sub(r"\W+", "-", " ".join(words))[:80]
    return {"name": f"{name}.{question.format}", "data": data}


def _explanation(model: Model, question: Question) -> Explanation | None:
    """The chosen trial string's explanation, or None if there is none, as its row says."""
    against = question.name if question.shown == "class" else None
    return _explained(model, question.strings[0], against) if question.strings else None


@lru_cache(1)  # Stepping through a string leaves its repair and its run as they are.
def _explained(model: Model, line: str, against: str | None) -> Explanation | None:
    with suppress(StructprError):
        return model.explain(typed_string(line, model.alphabet), against)
    return None


def _aligned(explanation: Explanation | None) -> Explanation | None:
    with suppress(StructprError):
        if explanation and explanation.alignment is not None:
            return explanation
    return None


def _picture(model: Model, question: Question, explained: Explanation | None) -> _Picture:
    if question.form == "run":
        return _whole_run(explained)
    explanation = _aligned(explained)
    together = question.form in ("auto", "dfa") and question.shown != "class" and len(model) > 1
    if together and question.shown == "auto" and (moore := _readable_moore(model)):
        return _machine("All classes: Moore machine", moore, question, explanation)
    if question.shown == "all" and len(model) > 1 and question.form != "tree":
        if together and (question.form == "dfa" or all(map(_has_automaton, _languages(model)))):
            return _machine("All classes: Moore machine", model.moore(), question, explanation)
        if question.form != "nfa":
            return _railroad("All classes", _languages(model), question)
    traced = explained.language.name if explained else model.classes[0]
    language = model[question.name if question.name in model.specification.by_name else traced]
    if isinstance(language.body, MachineBody) and question.form in ("auto", "nfa"):
        run = explained.run if explained and language.name == traced else None
        return _move_machine(language.name, language.body.machine, question, run)
    form = _best_form(language) if question.form == "auto" else question.form
    follows_trial = question.form == "auto" and not question.name
    if form == "tree" or (
        form == "railroad" and follows_trial and explanation and explanation.tree
    ):
        return _tree(explanation, question)
    if form == "railroad":
        return _railroad(language.name, [language], question)
    explanation = explanation if language.name == traced else None
    if form == "dfa":
        minimal = language.automaton().minimize()
        return _machine(f"{language.name}: minimal automaton", minimal, question, explanation)
    title = f"{language.name}: automaton as written"
    return _machine(title, language.automaton(), question, explanation)


def _languages(model: Model) -> list[Language]:
    return [model[name] for name in model]


def _has_automaton(language: Language) -> bool:
    return language.compiled.is_finite_state


def _best_form(language: Language) -> str:
    """The automaton as written keeps the weights and the author's names, and is quick to make."""
    if not _has_automaton(language):
        return "railroad"
    plain = language.compiled.weighting == "plain" and not isinstance(language.body, AutomatonBlock)
    return "dfa" if plain and _readable(lambda: language.automaton().minimize()) else "nfa"


def _readable(make: Callable[[], Automaton]) -> Automaton | None:
    with suppress(LimitError), limits(states=min(limit("states"), _WORTH_TRYING)):
        machine = make()
        return machine if machine.n_states <= _READABLE else None
    return None


def _readable_moore(model: Model) -> Automaton | None:
    plain = (_has_automaton(x) and x.compiled.weighting == "plain" for x in _languages(model))
    return _readable(model.moore) if len(model) <= _READABLE and all(plain) else None


def _machine(
    title: str, automaton: Automaton, question: Question, explanation: Explanation | None
) -> _Picture:
    options = Options()
    steps = None
    if explanation:
        edits = explanation.alignment or []
        ideal = [symbol for edit in edits for symbol in edit.ideal_symbols]
        options = Options(trace=automaton.alphabet.join(ideal))
        steps = _steps(_walk(automaton, ideal, edits), edits, question)
    caption, options = _sized(title, automaton.state_names(), steps, options, question)
    drawn = machine_diagram(automaton, options)
    if explanation and explanation.edits:
        drawn.captions.append(f"red: where {show(explanation.string):.80} is repaired")
    return _Picture(caption, drawn, steps, options.part is not None)


def _move_machine(
    name: str, machine: MoveMachine, question: Question, run: MachineRun | None
) -> _Picture:
    """A pushdown, Turing or Mealy machine, with the way of the string itself, not of its repair."""
    names = machine.states
    options = Options(spelt=True)
    steps = None
    if run:
        options = replace(options, trace=run.alphabet.join(run.symbols))
        unseen = set(machine.spelling_states)
        nodes = {state: [f"state-{at}"] for at, state in enumerate(names) if state not in unseen}
        steps = _up_to([Step(nodes.get(step.state, [])) for step in run.steps], question)
    caption, options = _sized(f"{name}: {machine.noun}", names, steps, options, question)
    partial = options.part is not None
    return _Picture(caption, machine_diagram(machine, options), steps, partial, run)


def _whole_run(explanation: Explanation | None) -> _Picture:
    """On the class's own machine, or else on its top-down pushdown automaton."""
    if explanation is None:
        raise InputError("choose a trial string to run")
    run = explanation.run or explanation.language.pushdown().trace(explanation.string)
    caption = f"{explanation.language.name}: run, {_count(len(run.steps) - 1, 'move')}"
    return _Picture(caption, run_diagram(run), run=run)


def _sized(
    title: str, names: list[str], steps: list[Step] | None, options: Options, question: Question
) -> tuple[str, Options]:
    """A machine's caption, and options under which a large one is drawn in part."""
    if len(names) > _READABLE and not question.whole:
        options = replace(options, part=_PART, around=_centre(names, steps or [], question))
    return f"{title}, {_count(len(names), 'state')}", options


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def _centre(names: list[str], steps: list[Step], question: Question) -> str | None:
    """The state at the cursor, or else the marked one if the start of the trace leaves it out."""
    if question.near in names:
        return question.near
    passed = [int(node.removeprefix("state-")) for step in steps for node in step.entered]
    return names[passed[-1]] if len(set(passed)) > _PART else None


def _steps(walk: list[list[str]], edits: list[Edit], question: Question) -> list[Step]:
    """The steps up to the chosen one, from the nodes entered at the start and at each edit."""
    repairs = [False, *(edit.kind != "match" for edit in edits)]
    return _up_to(list(map(Step, walk, repairs)), question)


def _up_to(steps: list[Step], question: Question) -> list[Step]:
    return steps if question.step < 0 else steps[: question.step + 1]


def _walk(automaton: Automaton, ideal: list[str], edits: list[Edit]) -> list[list[str]]:
    run = best_run(automaton, ideal)
    entered = [["state-0"]]
    for arc, symbol in zip(run.arcs, run.symbols, strict=True):
        if symbol is not None:
            entered.append([])
        entered[-1].append(f"state-{automaton.target[arc]}")
    return [entered[0], *_gathered(entered[1:], (len(edit.ideal_symbols) for edit in edits))]


def _gathered(nodes: Iterable[list[str]], counts: Iterable[int]) -> list[list[str]]:
    """For each count, the nodes of the next so many symbols."""
    ahead = iter(nodes)
    return [[node for own in islice(ahead, count) for node in own] for count in counts]


def _railroad(title: str, languages: list[Language], question: Question) -> _Picture:
    grammars = {each.name: _drawn_rules(each) for each in languages}
    partial = not question.whole and any(len(each.by_head) > _TRACKS for each in grammars.values())
    has_cursor = partial and len(grammars) == 1 and question.near in grammars[title].by_head
    around = question.near if has_cursor else None
    drawn = railroad_diagram(grammars, part=_TRACKS if partial else None, around=around)
    aside = ", guards aside" if any(unguarded(each) is not each for each in languages) else ""
    return _Picture(f"{title}: railroad diagram{aside}", drawn, None, partial)


def _drawn_rules(language: Language) -> Grammar:
    if unguarded(language) is not language:
        return language.compiled.definition.rules
    try:
        return language.body.drawn_rules(language.compiled, alone=False)
    except InputError:
        what = f"the class {quote(language.name)} {language.body.beyond}"
        raise InputError(f"{what}, and has no railroad diagram") from None


def _tree(explanation: Explanation | None, question: Question) -> _Picture:
    if explanation is None or explanation.tree is None:
        raise InputError("choose a trial string that a regular or context-free class can repair")
    drawn = tree_diagram(explanation.tree, explanation.alignment)
    leaves = ([node.id] for node in drawn.nodes if node.shape == "pill")
    edits = explanation.alignment or []
    counts = (len(list(edit.columns())) for edit in edits)
    steps = _steps([[], *_gathered(leaves, counts)], edits, question)
    return _Picture(f"{explanation.language.name}: parse tree", drawn, steps)


@lru_cache(8)  # Steps, cursor moves and most edits leave the layout as it is.
def _placed(layout: _Layout) -> Diagram:
    return laid_out(layout.diagram)


def _step_texts(explanation: Explanation) -> Iterator[str]:
    yield f"start of {explanation.language.name}"
    for edit in explanation.alignment or ():
        if edit.kind == "match":
            yield f"read {quote(edit.ideal or '')}"
        else:
            yield f"{edit}, cost {edit.cost:.6g}"
