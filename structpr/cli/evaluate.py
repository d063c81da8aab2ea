"""`structpr evaluate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from structpr.cli import learn as training
from structpr.cli import options as o
from structpr.cli.encode import Encoded, with_places
from structpr.core.errors import InputError

if TYPE_CHECKING:
    from structpr.model.evaluation import Evaluation

_TRAINING = (
    "folds",
    "method",
    "settings",
    "grammar",
    "encode",
    "encoder_settings",
    "alphabet",
    "group",
    "seed",
)
_TESTING = ("decide", "max_distance", "encoded")


def evaluate(
    context: typer.Context,
    files: Annotated[list[str], typer.Argument(metavar="[GRAMMAR] LABELLED...")],
    report: Annotated[
        Path | None, typer.Option(metavar="OUT.html", help="Also write a page with plots.")
    ] = None,
    worst: Annotated[int, typer.Option(min=0, help="How many errors to explain.")] = 10,
    decide: o.Decide = None,
    max_distance: o.MaxDistance = None,
    encoded: Encoded = False,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Of cross-validation. Default: 5.")
    ] = None,
    group: training.Group = None,
    seed: training.Seed = None,
    method: training.Method = None,
    settings: training.Settings = None,
    grammar: training.Start = None,
    encode: training.Encode = None,
    encoder_settings: training.EncoderSettings = None,
    alphabet: training.Symbols = None,
    format: o.Format = None,
    input_format: o.ReadAs = None,
    column: o.Column = None,
    label: o.Label = None,
    id: o.Id = None,
    encoding: o.Encoding = "utf-8",
    jobs: o.Jobs = None,
    limit: o.Limits = None,
) -> None:
    """Score a grammar on labelled examples, or with no grammar cross-validate a method on them.

    In cross-validation everything, the encoder too, is fitted to the training folds only.
    """
    from structpr.cli.evaluation import print_evaluation, write_report
    from structpr.cli.streams import input_paths
    from structpr.formats.outputs import refuse_to_clobber
    from structpr.model.files import file_format

    options, saved = context.params, file_format(Path(files[0])) is not None
    own = saved and len(files) == 1 and folds is not None  # the grammar's own etalons are dealt
    for parameter in context.command.params:
        unused = parameter.name in (_TRAINING if saved else _TESTING)
        unused &= not (own and parameter.name in ("folds", "seed"))
        value = options[str(parameter.name)]
        if unused and value is not False and value not in (None, (), []):
            why = (
                "cross-validation; a grammar is used as it is"
                if saved
                else "a grammar, named first"
            )
            raise InputError(f"{parameter.opts[0]} is for {why}")
    refuse_to_clobber(report, [*files, *([grammar] if grammar else [])])
    paths = files if own else input_paths(files[saved:], None)
    names = ", ".join(Path(path).name for path in paths)
    if own:
        from structpr.cli.structures import cross_validated
        from structpr.model.model import load

        outcome, title = cross_validated(load(files[0]), options), f"{names}, cross-validated"
    elif saved:
        outcome, title = _tested(files[0], paths, options), f"{Path(files[0]).name} on {names}"
    else:
        outcome = _cross_validated(paths, options)
        title = f"{method or ('reestimate' if grammar else 'auto')} on {names}, cross-validated"
    if report:
        write_report(outcome, report, title)
    print_evaluation(outcome, format)
    raise typer.Exit(3 if outcome.unknown else 0)


def _tested(grammar: str, paths: list[str], options: dict[str, Any]) -> Evaluation:
    from structpr.cli import structures
    from structpr.model.assessment import evaluate_model
    from structpr.model.model import load

    model = load(grammar, options["encoding"])
    raw = model.specification.encode is not None and not options["encoded"]
    if model.specification.reads_structures:
        return structures.tested(model, paths, options, raw)
    data = training.read_data(paths, options, raw)
    strings = data.samples
    if raw:
        from structpr.primitives import encoder_of

        strings = with_places(encoder_of(model).transform, data.rows)
    return evaluate_model(
        model,
        strings,
        data.labels,
        ids=data.ids,
        n_worst=options["worst"],
        decide=options["decide"] and str(options["decide"]),
        max_distance=options["max_distance"],
        n_jobs=options["jobs"],
    )


def _cross_validated(paths: list[str], options: dict[str, Any]) -> Evaluation:
    from structpr.learn import cross_validate

    learner, data = training.prepare(paths, options)
    return cross_validate(
        learner,
        data.samples,
        data.labels,
        folds=options["folds"] or 5,
        groups=data.groups,
        random_state=options["seed"] or 0,
        ids=data.ids,
        places=data.places,
        n_worst=options["worst"],
    )
