"""`structpr draw`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from structpr.cli import options as o
from structpr.core.errors import InputError

Machine = StrEnum("Machine", ["moore", "dfa", "nfa", "pda", "correcting", "railroad"])
Lesson = StrEnum("Lesson", ["transitions", "subsets", "minimize"])
Direction = StrEnum("Direction", {"LR": "LR", "TB": "TB", "RL": "RL", "BT": "BT"})
Font = Annotated[str, typer.Option(metavar="NAME", help="The font of the picture.")]
PICTURE = "An .svg, .png, .pdf, .dot, .mmd (Mermaid), .tex or .tikz file."

_TEXT_FORMATS = {".txt": "table", ".csv": "csv", ".tsv": "tsv"}


def draw(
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
        str | None, typer.Option(metavar="STRING", help="Mark the path of this string.")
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
        typer.Option(help="A table instead: as text, or in a picture, .csv, .tsv or .txt file."),
    ] = None,
    encoding: o.Encoding = "utf-8",
    limit: o.Limits = None,
) -> None:
    """Draw the machine of all classes, an automaton or the rules of one, or a table."""
    from structpr.cli.streams import output_stream
    from structpr.draw.render import picture_format
    from structpr.formats.outputs import refuse_to_clobber
    from structpr.formats.rows import RowWriter
    from structpr.model.model import load
    from structpr.model.pictures import draw_model, model_table

    if output is None and table is None:
        raise InputError("name the picture with -o, as in -o machine.svg")
    if table and (trace is not None or part or around or keep_positions):
        raise InputError("--table goes without --trace, --part, --around and --keep-positions")
    output, form = output or "-", machine and machine.value
    text_format = _TEXT_FORMATS.get(Path(output).suffix.lower())
    as_text = table is not None and (output == "-" or text_format is not None)
    if not as_text:
        picture_format(output)
    refuse_to_clobber(output, [grammar])
    model = load(grammar, encoding)
    if table is None:
        shown = {"trace": trace, "dead": dead, "part": part, "around": around, "font": font}
        draw_model(model, output, name, form, keep_positions, direction=direction.value, **shown)
        return
    made = model_table(model, table.value, name, form, dead)
    if not as_text:
        made.draw(output, font)
        return
    with output_stream(output, []) as stream, RowWriter(stream, made.header, text_format) as rows:
        rows.write(*([row[column] for row in made.rows] for column in range(len(made.header))))
