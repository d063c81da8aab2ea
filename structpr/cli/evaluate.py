"""`structpr evaluate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from structpr.cli import learn as training
from structpr.cli import options as o
from structpr.cli.encode import Encoded, with_places
from structpr.cli.refusals import refuse, refuse_for_model, refuse_unused_encoding

if TYPE_CHECKING:
    from structpr.model.evaluation import Evaluation
    from structpr.model.model import Model

_FOR_LEARNING = "--method --set --grammar --encode --encoder-set --alphabet --group"
_FOR_CROSS_VALIDATION = "is for cross-validation; a grammar is used as it is"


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
    from structpr.cli.evaluation import print_evaluation, refuse_unseen_errors, write_report
    from structpr.cli.streams import files_read, input_paths
    from structpr.formats.guard import PRINTED, REPORT, Output, guard_outputs
    from structpr.model.loading import file_format
    from structpr.model.model import load

    outputs = PRINTED, Output(report, REPORT)
    refuse_unseen_errors(context)
    if file_format(Path(files[0])) is None:
        refuse(context, "--decide --max-distance --encoded", "is for a grammar, named first")
        paths = input_paths(files, None)
        start = load(grammar) if grammar else None
        guard_outputs(files_read(start, paths), *outputs)
        outcome = _cross_validated(context, paths, start)
        title = f"{training.method_of(context)} on {_names(paths)}, cross-validated"
    else:
        refuse(context, _FOR_LEARNING, _FOR_CROSS_VALIDATION)
        model = load(files[0], encoding)
        refuse_for_model(context, model)
        if len(files) == 1 and folds is not None:
            guard_outputs(model.specification.files, *outputs)
            outcome = _own_etalons(context, model)
            title = f"{_names(files)}, cross-validated"
        else:
            refuse(context, "--folds --seed", _FOR_CROSS_VALIDATION)
            paths = input_paths(files[1:], None)
            guard_outputs(files_read(model, paths), *outputs)
            outcome = _tested(context, model, paths)
            title = f"{_names(files[:1])} on {_names(paths)}"
    if report:
        write_report(outcome, report, title)
    print_evaluation(outcome, format)
    raise typer.Exit(3 if outcome.unknown else 0)


def _names(paths: list[str]) -> str:
    return ", ".join(Path(path).name for path in paths)


def _own_etalons(context: typer.Context, model: Model) -> Evaluation:
    from structpr.model.cross_validation import cross_validate_etalons

    unused = "--input-format --column --label --id --encoded"
    refuse(context, unused, "is for labelled files, and here the grammar's own etalons are used")
    refuse_unused_encoding(context, context.params["files"])
    options = context.params
    return cross_validate_etalons(
        model,
        options["folds"],
        options["seed"] or 0,
        options["worst"],
        decide=options["decide"] and str(options["decide"]),
        max_distance=options["max_distance"],
        n_jobs=options["jobs"],
    )


def _tested(context: typer.Context, model: Model, paths: list[str]) -> Evaluation:
    from structpr.cli import structures
    from structpr.model.assessment import evaluate_model

    options = context.params
    raw = model.specification.encode is not None and not options["encoded"]
    if raw:
        training.refuse_for_numbers(context)
    if model.specification.domain.is_structured:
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


def _cross_validated(context: typer.Context, paths: list[str], start: Model | None) -> Evaluation:
    from structpr.learn import cross_validate

    options = context.params
    learner, data = training.prepare(context, paths, start)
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
