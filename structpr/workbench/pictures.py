"""Which picture the page shows, and the way of a trial string through it. This runs in a worker."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from structpr.automata.finite import EPSILON, Automaton
from structpr.core.errors import InputError, LimitError, StructprError
from structpr.core.limits import check_limit, limit, limits
from structpr.core.symbols import quote
from structpr.draw.automata import automaton_dot
from structpr.draw.render import render
from structpr.workbench.answers import trial_string
from structpr.workbench.drafts import Draft
from structpr.workbench.questions import Question

if TYPE_CHECKING:
    from structpr.model.explanation import Explanation
    from structpr.model.language import Language
    from structpr.model.model import Model

# More states than this cannot be read in half a window, and take Graphviz too long for a keystroke.
_READABLE = 24
_WORTH_TRYING = 2000  # states of a subset construction that may still minimise to a readable size
_FORMATS = ("svg", "png", "pdf")


@dataclass(frozen=True)
class _Picture:
    caption: str
    draw: Callable[[str], bytes]  # in a format
    walk: list[list[int]] | None = None  # the states entered at the start and by each ideal symbol
    partial: bool = False


def diagram(draft: Draft, question: Question) -> dict[str, Any]:
    explanation = _explanation(draft.model(), question)
    picture = _picture(draft.model(), question, explanation)
    return {
        "svg": picture.draw("svg").decode(),
        "caption": picture.caption,
        "partial": picture.partial,
        "steps": list(_steps(explanation, picture.walk)) if explanation else [],
    }


def download(draft: Draft, question: Question) -> dict[str, str]:
    if question.format not in _FORMATS:
        raise InputError(f"a picture's format is one of {', '.join(_FORMATS)}")
    picture = _picture(draft.model(), question, _explanation(draft.model(), question))
    data = b64encode(picture.draw(question.format)).decode()
    return {"name": f"{draft.path.stem}.{question.format}", "data": data}


def _explanation(model: Model, question: Question) -> Explanation | None:
    """Of the chosen trial string, if it has an alignment. Its row says why if it has none."""
    with suppress(StructprError):
        for line in question.strings[:1]:
            against = question.name if question.shown == "class" else None
            explanation = model.explain(trial_string(line, model.alphabet), against)
            return None if explanation.alignment is None else explanation
    return None


def _picture(model: Model, question: Question, explanation: Explanation | None) -> _Picture:
    together = question.form in ("auto", "dfa") and question.shown != "class" and len(model) > 1
    if together and question.shown == "all":
        return _machine("All classes: Moore machine", model.moore(), question, explanation)
    if together and (moore := _readable_moore(model)):
        return _machine("All classes: Moore machine", moore, question, explanation)
    traced = explanation.language.name if explanation else model.classes[0]
    language = model[question.name if question.name in model.classes else traced]
    explanation = explanation if language.name == traced else None
    form = question.form
    if form == "auto":
        form = "dfa" if language.compiled.is_finite_state else "railroad"
        form = "nfa" if form == "dfa" and not _readable_dfa(language) else form
    if form == "dfa":
        minimal = language.automaton().minimize()
        return _machine(f"{language.name}: minimal automaton", minimal, question, explanation)
    if form == "nfa":
        written = language.automaton()
        return _machine(f"{language.name}: automaton as written", written, question, explanation)
    raise InputError("there is no such picture")


def _readable_dfa(language: Language) -> bool:
    if language.compiled.is_finite_state:
        with suppress(LimitError), limits(states=min(limit("states"), _WORTH_TRYING)):
            return language.automaton().minimize().n_states <= _READABLE
    return False


def _readable_moore(model: Model) -> Automaton | None:
    if len(model) <= _READABLE and all(_readable_dfa(model[name]) for name in model):
        with suppress(LimitError), limits(states=min(limit("states"), _WORTH_TRYING)):
            moore = model.moore()
            return moore if moore.n_states <= _READABLE else None
    return None


@lru_cache(8)  # most edits and cursor moves leave the picture as it is
def _rendered(dot: str, format: str) -> bytes:
    return render(dot, format)


def _machine(
    title: str, automaton: Automaton, question: Question, explanation: Explanation | None
) -> _Picture:
    ideal = [e.ideal for e in explanation.alignment or () if e.ideal] if explanation else None
    walk, size = None if ideal is None else _walk(automaton, ideal), automaton.n_states
    caption = f"{title}, {size} state{'s' * (size != 1)}"
    if partial := size > _READABLE and not question.whole:
        names = automaton.state_names()
        passed = [state for states in walk or () for state in states]
        centre = [names.index(question.near)] if question.near in names else passed
        kept = list(islice(_outwards(automaton, centre), _READABLE))
        automaton = replace(automaton, names=names).select(np.array(kept))
        number = {state: position for position, state in enumerate(kept)}
        walk = walk and [[number.get(state, -1) for state in states] for states in walk]
        caption = f"{title}, {len(kept)} of {size} states"
    check_limit("drawn_states", automaton.n_states, f"a picture of {size} states")
    dot = automaton_dot(automaton)
    return _Picture(caption, lambda format: _rendered(dot, format), walk, partial)


def _outwards(automaton: Automaton, centre: list[int]) -> Iterator[int]:
    """The start, the given states, and then their neighbours, the nearest first."""
    order = list(dict.fromkeys(centre or [0]))
    yield from dict.fromkeys([0, *order])
    for state in order:
        ahead = automaton.target[automaton.source == state]
        behind = automaton.source[automaton.target == state]
        for neighbour in (*ahead.tolist(), *behind.tolist()):
            if neighbour not in order:
                order.append(neighbour)
                yield from [neighbour] if neighbour else []


def _walk(automaton: Automaton, symbols: list[str]) -> list[list[int]] | None:
    """A shortest accepting path, by breadth-first search over pairs of position and state."""
    arcs: dict[int, list[tuple[int, int]]] = {}
    for source, *arc in np.c_[automaton.source, automaton.label, automaton.target].tolist():
        arcs.setdefault(source, []).append((arc[0], arc[1]))
    symbols = [automaton.alphabet.canonical(symbol) for symbol in symbols]
    queue = [(0, 0)] if automaton.n_states else []
    came_from: dict[tuple[int, int], tuple[int, int] | None] = dict.fromkeys(queue)
    for position, state in queue:
        if position == len(symbols) and automaton.output[state] >= 0:
            walk: list[list[int]] = [[] for _ in range(position + 1)]
            place: tuple[int, int] | None = (position, state)
            while place:
                walk[place[0]].insert(0, place[1])
                place = came_from[place]
            return walk
        for label, target in arcs.get(state, ()):
            reads = label != EPSILON
            fits = not reads or (
                position < len(symbols) and symbols[position] in automaton.labels[label]
            )
            if fits and (step := (position + reads, target)) not in came_from:
                came_from[step] = (position, state)
                queue.append(step)
    return None


def _steps(explanation: Explanation, walk: list[list[int]] | None) -> Iterator[dict[str, Any]]:
    entered = iter(walk or ())
    yield {
        "text": f"start of {explanation.language.name}",
        "states": next(entered, []),
        "repair": False,
    }
    for edit in explanation.alignment or ():
        repair = edit.kind != "match"
        text = f"{edit}, cost {edit.cost:.6g}" if repair else f"read {quote(edit.ideal or '')}"
        yield {"text": text, "states": next(entered, []) if edit.ideal else [], "repair": repair}
