"""`structpr learn`."""

from __future__ import annotations

import sys
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from structpr.cli import event_options as logs
from structpr.cli import options as o
from structpr.cli.encode import Kind, build_encoder, parse_settings, with_places
from structpr.cli.refusals import refuse
from structpr.core.errors import InputError

if TYPE_CHECKING:
    from structpr.formats.records import Records
    from structpr.formats.series import Series
    from structpr.learn import Auto, Learner
    from structpr.model.model import Model
    from structpr.primitives import Encoder

_METHODS = (
    "auto edsm rpni k-testable alergia ecgi left-to-right reestimate nearest medoids average "
    "process"
)
MethodName = StrEnum("MethodName", _METHODS.split())  # type: ignore[misc]

Method = Annotated[MethodName | None, typer.Option(help="Default: auto.", case_sensitive=False)]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A setting of the method, such as k=3."),
]
Start = Annotated[
    Path | None,
    typer.Option("--grammar", metavar="FILE", help="Re-estimate this grammar's weights."),
]
Encode = Annotated[
    Kind | None,
    typer.Option("--encode", help="The input is numbers, to encode so.", case_sensitive=False),
]
EncoderSettings = Annotated[
    list[str] | None,
    typer.Option("--encoder-set", metavar="NAME=VALUE", help="A setting of the encoder."),
]
Symbols = Annotated[
    str | None,
    typer.Option(
        "--alphabet", metavar="A", help="dna, protein, words, or characters to allow as well."
    ),
]
Group = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="A column, such as patient, whose rows are held out together."
    ),
]
Seed = Annotated[
    int | None, typer.Option(min=0, max=2**31, help="Shuffles the rows for the folds.")
]


@dataclass(frozen=True)
class Data:
    """The labelled input: strings, or raw series."""

    samples: list[Any]
    labels: list[str]
    ids: list[str]
    places: list[str]
    groups: list[str] | None


def _read_series(paths: list[str], options: dict[str, Any]) -> list[Series]:
    from structpr.formats.files import name_of
    from structpr.formats.series import SeriesOptions, read_series

    group = options["group"]
    reading = SeriesOptions(options["label"], options["id"], group, options["encoding"], True)
    rows: list[Series] = []
    for path in paths:
        parts = list(read_series(path, reading))
        if not parts:
            raise InputError(f"{name_of(path)}: there are no labelled series in it")
        rows += (row for part in parts for row in part)
    if blank := [row.place for row in rows if group and not row.group]:
        raise InputError(f"{blank[0]}: the group is empty")
    return rows


def read_cases(context: typer.Context, paths: list[str], label: str | None) -> Records:
    """The labelled cases of event logs."""
    from structpr.formats.events import labelled_cases

    refuse(context, "--input-format --column --id", "does not apply to an event log")
    options = logs.event_options(context)._replace(label=label)
    return labelled_cases(paths, options, context.params["encoding"])


def _read_strings(context: typer.Context, paths: list[str], events: bool) -> Data:
    from structpr.formats.records import ReadOptions, read_labelled

    options = context.params

    def read(label: str | None) -> Records:
        if events:
            return read_cases(context, paths, label)
        keys = "input_format", "column", "label", "id", "encoding"
        reading = ReadOptions(*(options[key] for key in keys))
        return read_labelled(paths, replace(reading, label=label))

    group = options["group"]
    if group and "-" in paths:
        raise InputError("--group needs a file, not standard input")
    records = read(options["label"])
    groups = read(group).labels if group else None
    places = list(map(records.place, range(len(records))))
    # A string that is its own id would fill the report.
    ids = [own if len(own) <= 40 else place for own, place in zip(records.ids, places, strict=True)]
    return Data(records.strings, records.labels or [], ids, places, groups)


def method_of(context: typer.Context) -> str:
    return str(context.params["method"] or ("reestimate" if context.params["grammar"] else "auto"))


def refuse_for_numbers(context: typer.Context) -> None:
    refuse(context, "--column --input-format", "is for strings, and this input is numbers")


def _learner(context: typer.Context, start: Model | None) -> Learner:
    from structpr.learn import METHODS

    options = context.params
    method = method_of(context)
    if (method == "reestimate") != (start is not None):
        raise InputError("--grammar FILE and --method reestimate go together")
    if start is not None:
        refuse(context, "--alphabet", "does not go with --grammar, which has its own alphabet")
    learner = METHODS[method]()
    parameters = learner.get_params(deep=False)
    settings = parse_settings(options["settings"] or [], learner)
    # In `evaluate`, --seed is for the outer folds, so there the two differ.
    if "random_state" in settings and context.command.name == "learn":
        refuse(context, "--seed", "and --set random-state say the same; give one of them")
    chosen = {
        "alphabet": options["alphabet"],
        "n_jobs": options["jobs"],
        "grammar": start,
        "random_state": options["seed"],
    }
    learner.set_params(**{key: value for key, value in chosen.items() if key in parameters})
    learner.set_params(**settings)
    return learner


def prepare(context: typer.Context, paths: list[str], start: Model | None) -> tuple[Any, Data]:
    """The learner or pipeline that a command's options ask for, and its input.

    `start` is the model of `--grammar`.
    """
    from sklearn.frozen import FrozenEstimator
    from sklearn.pipeline import make_pipeline

    from structpr.learn import KTestable
    from structpr.model.conformance import require_words
    from structpr.primitives import candidates, encoder_of

    kind = context.params["encode"]
    tuning = context.params["encoder_settings"]
    if not kind:
        refuse(context, "--encoder-set", "needs --encode")
    learner = _learner(context, start)
    if logs.reads_events(context, paths):
        refuse(context, "--encode --alphabet", "does not apply to an event log")
        if start is None:
            learner.set_params(alphabet="words")
        data = _read_strings(context, paths, events=True)
        if start is not None:
            require_words(start, data.samples)
        if method_of(context) == "auto" and len(set(data.labels)) == 1:
            # Every case would conform to the smoothed model that is usual for one class.
            learner.set_params(learners=[KTestable(2, stochastic=False)])
        return learner, data
    encoder = build_encoder(kind, tuning or []) if kind else None
    if start is not None and not kind and start.specification.encode:
        encoder = FrozenEstimator(encoder_of(start))
    if encoder is None:
        return learner, _read_strings(context, paths, events=False)
    refuse_for_numbers(context)
    rows = _read_series(paths, context.params)
    data = Data(
        samples=[row.values for row in rows],
        labels=[row.label for row in rows],
        ids=[row.id for row in rows],
        places=[row.place for row in rows],
        groups=[row.group for row in rows] if context.params["group"] else None,
    )
    # Fitting here names a faulty row by its line.
    with_places(lambda values: encoder.fit(values, None), rows)
    if method_of(context) != "auto":
        return make_pipeline(encoder, learner), data
    encoders = [encoder] if tuning else candidates(kind, data.samples)
    return learner.set_params(encoders=encoders), data


def learn(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="LABELLED...", help="Tables, event logs, FASTA, Abbadingo or StaMinA files."
        ),
    ],
    output: o.Output = "-",
    method: Method = None,
    settings: Settings = None,
    grammar: Start = None,
    encode: Encode = None,
    encoder_settings: EncoderSettings = None,
    alphabet: Symbols = None,
    group: Group = None,
    seed: Seed = None,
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
    """Learn a grammar file from labelled examples."""
    from structpr.cli.streams import files_read, input_paths, output_stream
    from structpr.core.symbols import escape
    from structpr.formats.guard import GRAMMAR, Output, guard_outputs
    from structpr.learn import Auto, Learner
    from structpr.model.loading import FORMATS, file_format, symbol_table
    from structpr.model.model import load

    if method_of(context) != "auto":
        refuse(context, "--group --seed", "is for the folds of --method auto")
    paths = input_paths(files, None)
    start = load(grammar) if grammar else None
    format = file_format(Path(output)) or "spr"
    if format not in FORMATS:
        raise InputError(f"{output}: a .{format} file can be read, but not written")
    table = symbol_table(Path(output)) if format == "att" else None
    guard_outputs(files_read(start, paths), Output(output, GRAMMAR), Output(table, GRAMMAR))
    learner, data = prepare(context, paths, start)
    samples = data.samples
    encoder = None
    if not isinstance(learner, Learner):
        encoder = learner[0]
        learner = learner[-1]
        samples = encoder.transform(samples)
    grouping = {"groups": data.groups} if group else {}
    learner.fit(samples, data.labels, places=data.places, **grouping)
    if isinstance(learner, Auto):
        print(*_trials(learner), sep="\n", end="", file=sys.stderr)
        encoder = learner.encoder_
        learner = learner.best_
    count = len(set(data.labels))
    classes = "1 class" if count == 1 else f"{count:,} classes"
    examples = f"{len(data.labels):,} examples of {classes}"
    summary = f"Learnt from {examples} by {_described(encoder, learner)}"
    if format == "spr":
        with output_stream(output) as stream:
            stream.write(f"# {escape(summary)}\n{learner.model_.dumps()}")
    else:
        learner.model_.save(output)
    print(summary, file=sys.stderr)


def _described(encoder: Encoder | None, learner: Learner) -> str:
    from sklearn.base import clone

    unsaid = {key: None for key in ("n_jobs", "grammar", "alphabet") if hasattr(learner, key)}
    steps = [clone(learner).set_params(**unsaid)]
    if encoder is not None:
        steps.insert(0, encoder)
    return " ".join(" and ".join(map(repr, steps)).split())


def _trials(auto: Auto) -> list[str]:
    tried = [each for each in auto.trials_ if each.strings]
    lines = [
        f"{each.errors / each.strings:7.2%} of {each.strings:<6,} "
        f"{_described(each.encoder, each.learner)}"
        for each in tried
    ]
    return ["Errors in cross-validation:", *lines, ""] if lines else []
