"""`structpr evaluate`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from structpr.cli import event_options as logs
from structpr.cli import learn as training
from structpr.cli import options as o
from structpr.cli.encode import Encoded
from structpr.cli.estimators import import_sklearn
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
    case: logs.Case = None,
    activity: logs.Activity = None,
    classifier: logs.Classifier = None,
    time: logs.Time = None,
    time_format: logs.TimeFormat = None,
    lifecycle: logs.Lifecycle = "complete",
    events: logs.Events = False,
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

    unused = f"--input-format --column --label --id --encoded {logs.FLAGS}"
    refuse(context, unused, "is for labelled files, and here the grammar's own etalons are used")
    refuse_unused_encoding(context, context.params["files"])
    options = context.params
    seed = options["seed"] or 0
    return cross_validate_etalons(
        model, options["folds"], seed, options["worst"], **_settings(context)
    )


def _settings(context: typer.Context) -> dict[str, Any]:
    """Those of `Model.classify`."""
    options = context.params
    decide = options["decide"] and str(options["decide"])
    return {"decide": decide, "max_distance": options["max_distance"], "n_jobs": options["jobs"]}


def _tested(context: typer.Context, model: Model, paths: list[str]) -> Evaluation:
    from structpr.cli.readers import DomainReader, SeriesReader
    from structpr.core.record_errors import named
    from structpr.formats.records import ReadOptions, all_labelled
    from structpr.model.assessment import evaluate_model
    from structpr.model.conformance import require_words

    options = context.params
    given = (options[key] for key in ("input_format", "column", "label", "id", "encoding"))
    reading = replace(ReadOptions(*given), labelled=True)
    if logs.reads_events(context, paths):
        records = training.read_cases(context, paths, options["label"])
        require_words(model, records.strings)
        ids = records.ids
    elif model.specification.encode is not None and not options["encoded"]:
        import_sklearn()
        training.refuse_for_numbers(context)
        records = all_labelled(paths, SeriesReader(reading, model).read, "series")
        ids = records.ids
    else:
        records = all_labelled(paths, DomainReader(reading, model).read, model.domain.noun)
        # A string that is its own id would fill the report.
        ids = [own if len(own) <= 40 else records.place(at) for at, own in enumerate(records.ids)]
    labels = records.labels or ()
    with named(records.place):
        return evaluate_model(
            model, records.strings, labels, ids=ids, n_worst=options["worst"], **_settings(context)
        )


def _cross_validated(context: typer.Context, paths: list[str], start: Model | None) -> Evaluation:
    import_sklearn()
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
        n_jobs=options["jobs"],
    )
