"""`structpr learn`."""

from __future__ import annotations

import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from structpr.cli import event_options as logs
from structpr.cli import learnt
from structpr.cli import options as o
from structpr.cli.encode import Kind, build_encoder, parse_settings, with_places
from structpr.cli.refusals import refuse
from structpr.core.errors import InputError

if TYPE_CHECKING:
    from structpr.formats.records import Records
    from structpr.formats.series import Series
    from structpr.learn import Learner
    from structpr.model.model import Model
    from structpr.primitives import Encoder

_METHODS = (
    "auto edsm rpni k-testable alergia ecgi left-to-right patterns reestimate nearest medoids "
    "average process"
)
MethodName = StrEnum("MethodName", _METHODS.split())  # type: ignore[misc]
EncoderName = StrEnum("EncoderName", ["auto", *Kind])  # type: ignore[misc]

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
    EncoderName | None,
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
    int | None, typer.Option(min=0, max=2**31, help="Shuffles the folds, or draws other views.")
]
Unlabelled = Annotated[
    bool, typer.Option("--normal", help="The examples are all normal; learn to reject anomalies.")
]
FalseAlarms = Annotated[
    str | None,
    typer.Option(metavar="RATE", help="The share of normal input to reject at most. Default: 1%."),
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
    labelled = not options.get("normal")
    reading = SeriesOptions(options["label"], options["id"], group, options["encoding"], labelled)
    rows: list[Series] = []
    for path in paths:
        parts = list(read_series(path, reading))
        if not parts:
            noun = "labelled series" if labelled else "series"
            raise InputError(f"{name_of(path)}: there are no {noun} in it")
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
    from structpr.formats.records import ReadOptions, all_labelled, read_labelled, read_records

    options = context.params

    def read(label: str | None) -> Records:
        if events:
            return read_cases(context, paths, label)
        keys = "input_format", "column", "label", "id", "encoding"
        reading = ReadOptions(*(options[key] for key in keys))
        if options.get("normal") and label is None:
            return all_labelled(paths, lambda path: read_records(path, reading), "strings")
        return read_labelled(paths, replace(reading, label=label))

    group = options["group"]
    if group and "-" in paths:
        raise InputError("--group needs a file, not standard input")
    records = read(options["label"])
    groups = read(group).labels if group else None
    places = list(map(records.place, range(len(records))))
    # A string that is its own id would fill the report.
    ids = [own if len(own) <= 40 else place for own, place in zip(records.ids, places, strict=True)]
    return Data(
        records.strings, _labels(context, records.labels or [], len(ids)), ids, places, groups
    )


def _labels(context: typer.Context, found: list[str], count: int) -> list[str]:
    """Normal examples need none. A log's name is none either, but --label has them checked."""
    from structpr.learn.normal import NORMAL

    if context.params.get("normal") and context.params["label"] in (None, "none"):
        return [NORMAL] * count
    return found


def method_of(context: typer.Context) -> str:
    if context.params.get("normal"):
        return "normal"
    if context.params["method"]:
        return str(context.params["method"])
    if context.params["grammar"]:
        return "reestimate"
    return "patterns" if "lines" in _names_set(context) else "auto"  # No other keeps to a size.


def _names_set(context: typer.Context) -> set[str]:
    return {each.partition("=")[0].strip().lower() for each in context.params["settings"] or ()}


def refuse_for_numbers(context: typer.Context) -> None:
    refuse(context, "--column --input-format", "is for strings, and this input is numbers")


def _learner(context: typer.Context, start: Model | None) -> Learner:
    from structpr.learn import METHODS, Normal

    options = context.params
    method = method_of(context)
    if (method == "reestimate") != (start is not None):
        raise InputError("--grammar FILE and --method reestimate go together")
    if start is not None:
        refuse(context, "--alphabet", "does not go with --grammar, which has its own alphabet")
    learner = Normal() if method == "normal" else METHODS[method]()
    parameters = learner.get_params(deep=False)
    settings = parse_settings(options["settings"] or [], learner)
    # In `evaluate`, --seed is for the outer folds, so there the two differ.
    if "random_state" in settings and context.command.name == "learn":
        refuse(context, "--seed", "and --set random-state say the same; give one of them")
    if options.get("false_alarms") is not None:
        if "false_alarms" in settings:
            raise InputError("--false-alarms and --set false-alarms say the same; give one of them")
        settings["false_alarms"] = _rate(options["false_alarms"])
    chosen = {
        "alphabet": options["alphabet"],
        "n_jobs": options["jobs"],
        "grammar": start,
        "random_state": options["seed"],
    }
    given = {key: value for key, value in chosen.items() if value is not None}
    learner.set_params(**{key: value for key, value in given.items() if key in parameters})
    learner.set_params(**settings)
    return learner


def _rate(text: str) -> float:
    number = text.strip().removesuffix("%")
    with suppress(ValueError):
        rate = float(number) / (1 if number == text.strip() else 100)
        if 1e-9 <= rate <= 0.5:
            return rate
    raise InputError(
        f"--false-alarms is a share above 0 and up to 50%, such as 1% or 0.01; not {text!r}"
    )


def _encoders(context: typer.Context, rows: list[Series]) -> list[Encoder]:
    """Those that `auto` tries. Any other method takes the first."""
    from structpr.primitives.choices import candidates, for_anomalies

    options = context.params
    kind = str(options["encode"])
    tuning = options["encoder_settings"] or []
    is_contour = kind == "auto" and rows[0].kind == "contour"
    if kind == "auto" and rows[0].kind != "series":
        kind = "chain"
    elif kind == "auto":
        kind = "cosine" if method_of(context) in ("auto", "patterns") else "sax"
    encoders = [build_encoder(kind, tuning)]
    if method_of(context) == "auto" and not tuning:
        encoders = candidates(kind, [row.values for row in rows])
    elif kind == "sax" and options["encode"] == "auto" and options.get("normal") and not tuning:
        encoders = [for_anomalies([row.values for row in rows])]
    if is_contour:
        encoders = [each.set_params(**{_path(each, "contour"): True}) for each in encoders]
    if context.command.name == "learn" and options["seed"] is not None:
        _seed(context, encoders[0], tuning)
    return encoders


def _path(encoder: Encoder, setting: str) -> str:
    """The name of a setting, which under run lengths is one of the encoder within."""
    return setting if setting in encoder.get_params(deep=False) else f"encoder__{setting}"


def _seed(context: typer.Context, encoder: Encoder, tuning: list[str]) -> None:
    """--seed draws the views of `cosine`."""
    from structpr.primitives import Cosines

    if isinstance(encoder, Cosines):
        if "random_state" in parse_settings(tuning, encoder):
            refuse(
                context, "--seed", "and --encoder-set random-state say the same; give one of them"
            )
        encoder.set_params(random_state=context.params["seed"])
    elif method_of(context) not in ("auto", "normal"):
        refuse(context, "--seed", "is for the folds of --method auto")


def prepare(context: typer.Context, paths: list[str], start: Model | None) -> tuple[Any, Data]:
    """The learner or pipeline that a command's options ask for, and its input.

    `start` is the model of `--grammar`.
    """
    from sklearn.frozen import FrozenEstimator
    from sklearn.pipeline import make_pipeline

    from structpr.learn import KTestable
    from structpr.model.conformance import require_words
    from structpr.primitives import encoder_of

    kind = context.params["encode"]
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
        if method_of(context) == "auto" and "weights" not in _names_set(context):
            learner.set_params(weights=False)  # Cases are aligned with a grammar.
        if method_of(context) == "auto" and len(set(data.labels)) == 1:
            # Every case would conform to the smoothed model that is usual for one class.
            learner.set_params(learners=[KTestable(2, stochastic=False)])
        return learner, data
    if not kind and (start is None or start.specification.encode is None):
        return learner, _read_strings(context, paths, events=False)
    refuse_for_numbers(context)
    rows = _read_series(paths, context.params)
    data = Data(
        samples=[row.values for row in rows],
        labels=_labels(context, [row.label for row in rows], len(rows)),
        ids=[row.id for row in rows],
        places=[row.place for row in rows],
        groups=[row.group for row in rows] if context.params["group"] else None,
    )
    if start is not None and not kind:
        encoders = [FrozenEstimator(encoder_of(start))]
    else:
        encoders = _encoders(context, rows)
    # Fitting here names a faulty row by its line.
    with_places(lambda values: encoders[0].fit(values, None), rows)
    if method_of(context) != "auto":
        return make_pipeline(encoders[0], learner), data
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
    normal: Unlabelled = False,
    false_alarms: FalseAlarms = None,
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
    """Learn a grammar file from labelled examples, or from normal ones."""
    from structpr.cli.streams import files_read, input_paths, output_stream
    from structpr.core.symbols import escape
    from structpr.formats.guard import GRAMMAR, Output, guard_outputs
    from structpr.learn import Auto, Learner
    from structpr.model.loading import FORMATS, file_format, symbol_table
    from structpr.model.model import load

    if normal:
        refuse(context, "--method --grammar --group", "does not go with --normal")
    else:
        refuse(context, "--false-alarms", "is for --normal")
    if method_of(context) not in ("auto", "normal"):
        # With an encoder, whether that has a use for the seed shows once the input is read.
        unused = "--group" if encode else "--group --seed"
        refuse(context, unused, "is for the folds of --method auto")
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
        for line in learnt.trial_lines(learner):
            print(line, file=sys.stderr)
        encoder = learner.encoder_
        learner = learner.best_
    remarks = list(learnt.remarks(learner, data.samples, data.labels))
    summary = learnt.summary(encoder, learner, data.labels)
    if format == "spr":
        with output_stream(output) as stream:
            stream.write("".join(f"# {line}\n" for line in (escape(summary), *remarks)))
            stream.write(learner.model_.dumps())
    else:
        learner.model_.save(output)
    print(*remarks, summary, sep="\n", file=sys.stderr)
