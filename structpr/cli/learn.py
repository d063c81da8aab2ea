"""`structpr learn`."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from structpr.cli import options as o
from structpr.cli.encode import Kind, build_encoder, parse_settings, with_places
from structpr.core.errors import InputError

_METHODS = "auto edsm rpni k-testable alergia ecgi left-to-right reestimate nearest medoids average"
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
    rows: list[Any]  # the series with their places, if it is series


def read_data(paths: list[str], options: dict[str, Any], raw: bool) -> Data:
    """`options` are the command's."""
    from structpr.formats.files import name_of
    from structpr.formats.records import ReadOptions, read_labelled
    from structpr.formats.series import SeriesOptions, read_series

    label, own, group, encoding = (options[key] for key in ("label", "id", "group", "encoding"))
    if raw:
        if options["column"] or options["input_format"]:
            raise InputError(
                "--column and --input-format are for strings, and this input is numbers"
            )
        rows: list[Any] = []
        for path in paths:
            parts = list(read_series(path, SeriesOptions(label, own, group, encoding, True)))
            if not parts:
                raise InputError(f"{name_of(path)}: there are no labelled series in it")
            rows += (row for part in parts for row in part)
        if blank := [row.place for row in rows if group and not row.group]:
            raise InputError(f"{blank[0]}: the group is empty")
        fields = (
            [getattr(r, key) for r in rows] for key in ("values", "label", "id", "place", "group")
        )
        values, labels, ids, places, groups = fields
        return Data(values, labels, ids, places, groups if group else None, rows)
    if group and "-" in paths:
        raise InputError("--group needs a file, not standard input")

    def read(label: str | None) -> Any:
        return read_labelled(
            paths, ReadOptions(options["input_format"], options["column"], label, own, encoding)
        )

    records = read(label)
    places = list(map(records.place, range(len(records))))
    # A string that is its own id would fill the report.
    ids = [own if len(own) <= 40 else place for own, place in zip(records.ids, places, strict=True)]
    return Data(records.strings, records.labels, ids, places, group and read(group).labels, [])


def prepare(paths: list[str], options: dict[str, Any]) -> tuple[Any, Data]:
    """The learner or pipeline that a command's options ask for, and its input."""
    from sklearn.frozen import FrozenEstimator
    from sklearn.pipeline import make_pipeline

    from structpr.learn import METHODS
    from structpr.model.model import load
    from structpr.primitives import candidates, encoder_of

    start, kind, tuning = options["grammar"], options["encode"], options["encoder_settings"]
    method = str(options["method"] or ("reestimate" if start else "auto"))
    if (method == "reestimate") != bool(start):
        raise InputError("--grammar FILE and --method reestimate go together")
    if start and options["alphabet"]:
        raise InputError("the grammar has its own alphabet; leave --alphabet out")
    if tuning and not kind:
        raise InputError("--encoder-set needs --encode")
    learner = METHODS[method]()
    given = {"alphabet": options["alphabet"], "n_jobs": options["jobs"]}
    given |= {"grammar": start and load(start), "random_state": options["seed"]}
    learner.set_params(**{k: v for k, v in given.items() if k in learner.get_params(deep=False)})
    learner.set_params(**parse_settings(options["settings"] or [], learner))
    encoder = build_encoder(kind, tuning or []) if kind else None
    if start and not kind and learner.grammar.specification.encode:
        encoder = FrozenEstimator(encoder_of(learner.grammar))
    data = read_data(paths, options, encoder is not None)
    if encoder is None:
        return learner, data
    with_places(
        lambda values: encoder.fit(values, None), data.rows
    )  # so that a faulty row is named by its line
    if method != "auto":
        return make_pipeline(encoder, learner), data
    return learner.set_params(
        encoders=[encoder] if tuning else candidates(kind, data.samples)
    ), data


def learn(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(metavar="LABELLED...", help="Tables, FASTA, Abbadingo or StaMinA files."),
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
    encoding: o.Encoding = "utf-8",
    jobs: o.Jobs = None,
    limit: o.Limits = None,
) -> None:
    """Learn a grammar file from labelled examples."""
    from structpr.cli.streams import input_paths, output_stream
    from structpr.core.symbols import escape
    from structpr.learn import Auto, Learner

    paths = input_paths(files, None)
    with output_stream(output, [*paths, *[grammar] * bool(grammar)]) as stream:  # type: ignore[list-item]
        learner, data = prepare(paths, context.params)
        samples, encoder = data.samples, None
        if not isinstance(learner, Learner):
            encoder, learner = learner[0], learner[-1]
            samples = encoder.transform(samples)
        if group and not isinstance(learner, Auto):
            raise InputError("--group is for the folds of --method auto")
        learner.fit(
            samples, data.labels, places=data.places, **{"groups": data.groups} if group else {}
        )
        if isinstance(learner, Auto):
            print(*_trials(learner), sep="\n", end="", file=sys.stderr)
            encoder, learner = learner.encoder_, learner.best_
        what = f"{len(data.labels):,} examples of {len(set(data.labels)):,} classes".replace(
            " 1 classes", " 1 class"
        )
        summary = f"Learnt from {what} by {_described(encoder, learner)}"
        stream.write(f"# {escape(summary)}\n{learner.model_.dumps()}")
    print(summary, file=sys.stderr)


def _described(encoder: Any, learner: Any) -> str:
    from sklearn.base import clone

    unsaid = {key: None for key in ("n_jobs", "grammar", "alphabet") if hasattr(learner, key)}
    steps = [encoder] * (encoder is not None) + [clone(learner).set_params(**unsaid)]
    return " ".join(" and ".join(map(repr, steps)).split())


def _trials(auto: Any) -> list[str]:
    tried = [each for each in auto.trials_ if each.strings]
    lines = [
        f"{each.errors / each.strings:7.2%} of {each.strings:<6,} "
        f"{_described(each.encoder, each.learner)}"
        for each in tried
    ]
    return ["Errors in cross-validation:", *lines, ""] if lines else []
