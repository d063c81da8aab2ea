"""`structpr draw`."""

from enum import StrEnum
from typing import Annotated

import typer

from structpr.cli import options as o
from structpr.core.errors import InputError

Machine = StrEnum("Machine", ["moore", "dfa", "nfa", "correcting"])


def draw(
    grammar: o.GrammarFile,
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="FILE", help="An .svg, .png, .pdf or .dot file."),
    ],
    name: o.ClassName = None,
    machine: Annotated[Machine, typer.Option("--as", help="What to draw.")] = Machine.moore,
    limit: o.Limits = None,
) -> None:
    """Draw the machine of all classes, or an automaton of one."""
    from structpr.automata.moore import moore_machine
    from structpr.draw.render import picture_format
    from structpr.formats.files import refuse_to_clobber
    from structpr.model.model import load

    picture_format(output)
    refuse_to_clobber(output, [grammar])
    model = load(grammar)
    if machine == "moore" and name is None:
        return model.moore().draw(output)
    if name is None and len(model) > 1:
        raise InputError(f"choose a class with --class: {', '.join(model.classes):.200}")
    language = model[name or model.classes[0]]
    automaton = language.correcting_automaton() if machine == "correcting" else language.automaton()
    if machine in ("dfa", "moore"):
        automaton = automaton.minimize()
    return (moore_machine([automaton], [language.name]) if machine == "moore" else automaton).draw(
        output
    )
