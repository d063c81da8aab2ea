"""How each case of an event log keeps to the classes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from structpr.core.alphabet import String
from structpr.core.arrays import Array
from structpr.core.batch import as_list
from structpr.core.symbols import SymbolSet
from structpr.formats.frames import is_frame
from structpr.model.results import Result, Results

if TYPE_CHECKING:
    from structpr.model.model import Model


class Conformance(NamedTuple):
    """`verdict` is "conforms", "unfinished" (valid so far) or "deviant"."""

    result: Result
    verdict: str
    nearest: str  # the decided class, or for a rejected case the nearest
    cost: float  # the distance to that class
    position: int | None = None  # of the first event that no class allows, or of the missing one
    found: str | None = None  # that event
    expected: SymbolSet = SymbolSet()  # what any class would allow there
    may_end: bool = False  # whether the case could have ended there


def conformance(
    model: Model, traces: Iterable[String], n_jobs: int | None, **settings: Any
) -> list[Conformance]:
    if is_frame(traces):
        from structpr.formats.events import read_events

        traces = read_events(traces).strings
    _, cases, picks = distinct_conformance(model, traces, n_jobs, settings)
    listed = list(cases.values())
    return [listed[pick] for pick in picks.tolist()]


def distinct_conformance(
    model: Model, traces: Iterable[String], n_jobs: int | None, settings: dict[str, Any]
) -> tuple[Results, dict[Sequence[str], Conformance], Array]:
    """The results and the outcomes of the distinct traces, and each trace's index among those."""
    for compiled in model.scorer.classes:
        compiled.require_grammar()
    keys = [each if isinstance(each, str) else tuple(each) for each in as_list(traces)]
    indices = {key: index for index, key in enumerate(dict.fromkeys(keys))}
    distinct = list(indices)
    results = model.classify(distinct, n_jobs=n_jobs, **settings)
    known: dict[Sequence[str], Conformance] = {}
    for trace, result, explanation, accepted in zip(
        distinct,
        results,
        model.explain_all(distinct, results, n_jobs=n_jobs),
        model.accepts(distinct, n_jobs=n_jobs).tolist(),
        strict=True,
    ):
        known[trace] = Conformance(result, "conforms", explanation.language.name, explanation.cost)
        if not any(accepted):
            ends = [end for name in model if (end := model[name].dead_end(trace))]
            position = max(end.position for end in ends)
            events = model.alphabet.split(trace)
            furthest = [end for end in ends if end.position == position]
            known[trace] = known[trace]._replace(
                verdict="deviant" if events[position:] else "unfinished",
                position=position,
                found=next(iter(events[position:]), None),
                expected=SymbolSet.union(end.expected for end in furthest),
                may_end=any(end.may_end for end in furthest),
            )
    return results, known, np.array([indices[key] for key in keys], np.intp)
