"""Which picture the page shows, and the way of a trial string through it. This runs in a worker."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from structpr.automata.finite import Automaton
from structpr.automata.runs import best_run
from structpr.bodies.automaton_block import AutomatonBlock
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
from structpr.workbench.answers import trial_string
from structpr.workbench.drafts import Draft, unguarded
from structpr.workbench.questions import Question

if TYPE_CHECKING:
    from structpr.core.edits import Edit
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
    return {
        "svg": picture.draw("svg").decode(),
        "caption": picture.caption,
        "partial": picture.partial,
        "against": explanation.language.name if explanation else None,
        "steps": list(_step_texts(explanation)) if explanation else [],
    }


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
    """The chosen trial string's explanation, or None if it has no alignment, as its row says."""
    with suppress(StructprError):
        for line in question.strings[:1]:
            against = question.name if question.shown == "class" else None
            explanation = model.explain(trial_string(line, model.alphabet), against)
            return None if explanation.alignment is None else explanation
    return None


def _picture(model: Model, question: Question, explanation: Explanation | None) -> _Picture:
    together = question.form in ("auto", "dfa") and question.shown != "class" and len(model) > 1
    if together and question.shown == "auto" and (moore := _readable_moore(model)):
        return _machine("All classes: Moore machine", moore, question, explanation)
    if question.shown == "all" and len(model) > 1 and question.form != "tree":
        if together and (question.form == "dfa" or all(map(_has_automaton, _languages(model)))):
            return _machine("All classes: Moore machine", model.moore(), question, explanation)
        if question.form != "nfa":
            return _railroad("All classes", _languages(model), question)
    traced = explanation.language.name if explanation else model.classes[0]
    language = model[question.name if question.name in model.classes else traced]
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
        ideal = [edit.ideal for edit in edits if edit.ideal]
        options = Options(trace=automaton.alphabet.join(ideal))
        steps = _steps(_walk(automaton, ideal, edits), edits, question)
    size = automaton.n_states
    if partial := size > _READABLE and not question.whole:
        around = _centre(automaton.state_names(), steps or [], question)
        options = replace(options, part=_PART, around=around)
    caption = f"{title}, 1 state" if size == 1 else f"{title}, {size:,} states"
    drawn = machine_diagram(automaton, options)
    if explanation and explanation.edits:
        drawn.captions.append(f"red: where {show(explanation.string):.80} is repaired")
    return _Picture(caption, drawn, steps, partial)


def _centre(names: list[str], steps: list[Step], question: Question) -> str | None:
    """The state at the cursor, or else the marked one if the start of the trace leaves it out."""
    if question.near in names:
        return question.near
    passed = [int(node.removeprefix("state-")) for step in steps for node in step.entered]
    return names[passed[-1]] if len(set(passed)) > _PART else None


def _steps(walk: list[list[str]], edits: list[Edit], question: Question) -> list[Step]:
    """The steps up to the chosen one, from the nodes entered at the start and at each edit."""
    steps = list(map(Step, walk, [False, *(edit.kind != "match" for edit in edits)]))
    return steps if question.step < 0 else steps[: question.step + 1]


def _walk(automaton: Automaton, ideal: list[str], edits: list[Edit]) -> list[list[str]]:
    run = best_run(automaton, ideal)
    entered = [["state-0"]]
    for arc, symbol in zip(run.arcs, run.symbols, strict=True):
        if symbol is not None:
            entered.append([])
        entered[-1].append(f"state-{automaton.target[arc]}")
    ahead = iter(entered)
    return [next(ahead), *(next(ahead, []) if edit.ideal else [] for edit in edits)]


def _railroad(title: str, languages: list[Language], question: Question) -> _Picture:
    for each in languages:
        if beyond := unguarded(each).body.beyond:
            only = "only classes of strings have a diagram here"
            raise InputError(f"the class {quote(each.name)} {beyond}; {only}")
    grammars = {each.name: each.compiled.definition.rules for each in languages}
    partial = not question.whole and any(len(each.by_head) > _TRACKS for each in grammars.values())
    has_cursor = partial and len(grammars) == 1 and question.near in grammars[title].by_head
    around = question.near if has_cursor else None
    drawn = railroad_diagram(grammars, part=_TRACKS if partial else None, around=around)
    aside = ", guards aside" if any(each.body.beyond for each in languages) else ""
    return _Picture(f"{title}: railroad diagram{aside}", drawn, None, partial)


def _tree(explanation: Explanation | None, question: Question) -> _Picture:
    if explanation is None or explanation.tree is None:
        raise InputError("choose a trial string that a regular or context-free class can repair")
    drawn = tree_diagram(explanation.tree, explanation.alignment)
    leaves = ([node.id] for node in drawn.nodes if node.shape == "pill")
    steps = _steps([[], *leaves], explanation.alignment or [], question)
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
