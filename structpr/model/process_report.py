"""The report of a log's conformance, with the picture that stands for its model."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from structpr.core.errors import StructprError
from structpr.draw.process_report import deviation_marks, process_report
from structpr.draw.railroad import railroad_diagram
from structpr.draw.render import picture_bytes
from structpr.engines.compiled import Compiled
from structpr.exchange.processes import tree_of
from structpr.formats.files import FilePath
from structpr.formats.outputs import write_atomically
from structpr.grammar.process_trees import rules_of
from structpr.grammar.rules import Grammar

if TYPE_CHECKING:
    from structpr.model.conformance import Summary
    from structpr.model.model import Model

# An automaton is drawn as a process if that repeats no more than this many activities.
_MOST_LEAVES = 300


def write_report(model: Model, summary: Summary, path: FilePath, title: str) -> None:
    text = _page(model, summary, title)
    with write_atomically(path) as file:
        file.write(text)


def _page(model: Model, summary: Summary, title: str) -> str:
    """The figures do not depend on the picture, so a model too large to draw has none."""
    try:
        grammars = {each.name: _drawn_rules(each) for each in model.scorer.classes}
        diagram = railroad_diagram(grammars, marks=deviation_marks(summary))
        svg = picture_bytes(diagram, "svg").decode()
    except StructprError as error:
        return process_report(summary, title, None, str(error))
    return process_report(summary, title, svg)


def _drawn_rules(compiled: Compiled) -> Grammar:
    if compiled.body.usual_form != "grammar":
        with suppress(StructprError):
            tree = tree_of(compiled.grammar)
            if tree.size <= _MOST_LEAVES:
                return rules_of(tree, compiled.alphabet)
    return compiled.body.drawn_rules(compiled, True)
