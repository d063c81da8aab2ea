"""`structpr draw`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from structpr.cli import options as o
from structpr.cli.refusals import given, refuse, refuse_unused_encoding
from structpr.core.errors import InputError

Machine = StrEnum("Machine", ["moore", "dfa", "nfa", "pda", "correcting", "railroad", "lr", "run"])
Lesson = StrEnum(
    "Lesson", ["transitions", "subsets", "minimize", "first-follow", "ll1", "slr1", "lalr1", "run"]
)
Direction = StrEnum("Direction", {"LR": "LR", "TB": "TB", "RL": "RL", "BT": "BT"})
Font = Annotated[str, typer.Option(metavar="NAME", help="The font of the picture.")]
PICTURE = "An .svg, .png, .pdf, .dot, .mmd (Mermaid), .tex or .tikz file."


def draw(
    context: typer.Context,
    grammar: o.GrammarFile,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help=PICTURE)
    ] = None,
    name: o.ClassName = None,
    machine: Annotated[
        Machine | None,
        typer.Option(
            "--as",
            help="Default: a file's own machine, else moore, or railroad if there is none.",
            case_sensitive=False,
        ),
    ] = None,
    trace: Annotated[
        str | None, typer.Option(metavar="STRING", help="Mark the path of this string, or run it.")
    ] = None,
    dead: Annotated[bool, typer.Option("--dead", help="Add the dead state.")] = False,
    direction: Annotated[
        Direction, typer.Option(help="Which way a machine runs.", case_sensitive=False)
    ] = Direction.LR,
    font: Font = "Helvetica",
    keep_positions: Annotated[
        bool, typer.Option("--keep-positions", help="Leave states where the file has them.")
    ] = False,
    part: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Just N states or nonterminals.")
    ] = None,
    around: Annotated[
        str | None, typer.Option(metavar="NAME", help="The state or nonterminal of the part.")
    ] = None,
    table: Annotated[
        Lesson | None,
        typer.Option(
            metavar="KIND",
            help=f"A table instead: {', '.join(Lesson)}. "
            "As text, a picture, or a .csv, .tsv, .jsonl or .txt.",
        ),
    ] = None,
    encoding: o.Encoding = "utf-8",
    limit: o.Limits = None,
) -> None:
    """Draw the machine of all classes, an automaton or the rules of one, or a table."""
    from structpr.cli.streams import output_rows, output_stream
    from structpr.draw.render import picture_format
    from structpr.dsl.typed import typed_string
    from structpr.formats import guard
    from structpr.formats.files import extension
    from structpr.formats.rows import named_format
    from structpr.model.model import load
    from structpr.model.pictures import draw_model, is_railroad, model_table

    if output is None and table is None:
        raise InputError("name the picture with -o, as in -o machine.svg")
    output = output or "-"
    form = machine and machine.value
    text_format = "table" if extension(output) == "txt" else named_format(output)
    as_text = table is not None and (output == "-" or text_format is not None)
    refuse_unused_encoding(context, [grammar])
    if table:
        unused = "--part --around --keep-positions --direction"
        if table.value != "run":
            unused = f"--trace {unused}"
        refuse(context, unused, "does not apply to a --table")
    if keep_positions:
        refuse(context, "--direction", "and --keep-positions do not go together")
    if as_text:
        refuse(context, "--font", "is for a picture, and this table is text")
    elif picture_format(output) == "mmd":
        refuse(context, "--keep-positions", "does not apply to Mermaid, which places states itself")
    model = load(grammar, encoding)
    if given(context, "--direction") and is_railroad(model, name, form):
        refuse(context, "--direction", "is for machines, and this picture is a railroad diagram")
    kind = guard.ROWS if as_text else guard.PICTURE
    guard.guard_outputs(model.specification.files, guard.Output(output, kind))
    traced = None if trace is None else typed_string(trace, model.alphabet)
    if table is None:
        shown = {"trace": traced, "dead": dead, "part": part, "around": around, "font": font}
        draw_model(model, output, name, form, keep_positions, direction=direction.value, **shown)
        return
    made = model_table(model, table.value, name, form, dead, traced)
    if not as_text:
        made.draw(output, font)
        return
    of_automaton = table in ("transitions", "subsets", "minimize")
    if not of_automaton and (output == "-" or text_format == "table"):
        with output_stream(output) as stream:
            print(made, file=stream)
        return
    with output_rows(output, made.header, text_format) as rows:
        rows.write(*([row[column] for row in made.rows] for column in range(len(made.header))))
    for note in made.notes:
        print(note, file=sys.stderr)
