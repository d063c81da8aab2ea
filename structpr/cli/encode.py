"""`structpr encode`, and the making of encoders from options."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from structpr.cli import options as o
from structpr.cli.refusals import refuse
from structpr.core.errors import InputError

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from structpr.core.alphabet import String
    from structpr.core.arrays import Floats
    from structpr.formats.series import Series
    from structpr.primitives import Encoder

Made = TypeVar("Made")

Kind = StrEnum("Kind", ["sax", "slope", "cluster", "chain", "cosine"])
Encoded = Annotated[
    bool, typer.Option("--encoded", help="The input is strings, though the model has an encoder.")
]


def encode(
    context: typer.Context,
    kind: Annotated[
        str,
        typer.Argument(
            metavar="sax|slope|cluster|chain|cosine|MODEL",
            help="An encoder to fit to the input, or a model whose encoder to use.",
        ),
    ],
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="A series, image or contour on each row."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="A setting, such as segments=20 or runs=1."
        ),
    ] = None,
    primitives: Annotated[
        bool,
        typer.Option("--primitives", help="A row for each symbol, with samples and attributes."),
    ] = False,
    output: o.Output = "-",
    format: o.Format = None,
    label: o.Label = None,
    id: o.Id = None,
    encoding: o.Encoding = "utf-8",
    limit: o.Limits = None,
) -> None:
    """Turn signals, images or contours into strings."""
    from itertools import chain

    from structpr.cli.streams import files_read, input_paths, output_rows
    from structpr.formats.guard import ROWS, Output, guard_outputs
    from structpr.formats.series import SeriesOptions, read_series
    from structpr.model.model import load
    from structpr.primitives import encoder_of

    saved = kind.lower() not in list(Kind)
    if saved and not Path(kind).is_file():
        raise InputError(
            f"the encoder is one of {', '.join(Kind)}, or a model's file; not {kind!r}"
        )
    paths = input_paths(files, None)
    if saved:
        refuse(context, "--set", "is for a new encoder; a model's encoder is used as it is")
    model = load(kind) if saved else None
    encoder = encoder_of(model) if model else build_encoder(kind.lower(), settings or [])
    guard_outputs(files_read(model, paths), Output(output, ROWS))
    options = SeriesOptions(label, id, None, encoding)
    chunks: Iterator[list[Series]] = (part for path in paths for part in read_series(path, options))
    # SAX learns nothing from the data, and so can stream.
    first = next(chunks, []) if saved or kind.lower() == "sax" else list(chain(*chunks))
    if not first:
        raise InputError("there are no series in the input")
    if not saved:
        with_places(encoder.fit, first)
    labelled = any(each.label for each in first)
    header = ["id", "label"] if labelled else ["id"]
    if primitives:
        attributes = with_places(encoder.describe, first[:1])[0].attributes
        header += ["symbol", "start", "end", *attributes]
    else:
        header.append("string")
    with output_rows(output, header, format) as writer:
        for rows in chain([first], chunks):
            names = [[each.id for each in rows]]
            if labelled:
                names.append([each.label for each in rows])
            if not primitives:
                strings = with_places(encoder.transform, rows)
                spaced = encoder.words and writer.format != "jsonl"
                writer.write(*names, list(map(" ".join, strings)) if spaced else _plain(strings))
                continue
            for found, *own in zip(with_places(encoder.describe, rows), *names, strict=True):
                columns = found.starts.tolist(), found.stops.tolist(), *found.attributes.values()
                if len(found):
                    writer.write(*([name] * len(found) for name in own), found.symbols, *columns)


def _plain(strings: list[String]) -> list[String]:
    return [each if isinstance(each, str) else list(each) for each in strings]


def parse_settings(
    settings: Sequence[str], estimator: BaseEstimator, more: Sequence[str] = ()
) -> dict[str, Any]:
    """NAME=VALUE pairs as an estimator's parameters. Commas make a list."""
    allowed = [*(k for k in estimator.get_params(deep=False) if k not in _NOT_SETTINGS), *more]
    parsed = {}
    for setting in settings:
        name, sign, text = (part.strip() for part in setting.partition("="))
        if (key := name.lower().replace("-", "_")) not in allowed or not sign:
            listed = ", ".join(allowed).replace("_", "-")
            raise InputError(
                f"a setting is NAME=VALUE with one of the names {listed}; not {setting!r}"
            )
        if key in parsed:
            raise InputError(f"the setting {name} is given twice")
        values = list(map(_value, text.split(",")))
        parsed[key] = values if len(values) > 1 else values[0]
    return parsed


# These have options of their own, or cannot be typed.
_NOT_SETTINGS = {"alphabet", "n_jobs", "grammar", "learners", "encoders", "method"}


def _value(text: str) -> float | str | None:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return {"true": True, "false": False, "none": None}.get(text.lower(), text.lower())


def build_encoder(kind: str, settings: Sequence[str]) -> Encoder:
    from structpr.primitives import ENCODERS, RunLengths

    parsed = parse_settings(settings, ENCODERS[kind](), ["runs"])
    runs = parsed.pop("runs", None)
    encoder = ENCODERS[kind](**parsed)
    return RunLengths(encoder, 1 if runs is True else runs) if runs else encoder


def with_places(work: Callable[[list[Floats]], Made], rows: Sequence[Series]) -> Made:
    """`work` on the rows' values, with a faulty sample named by its file and line."""
    from structpr.primitives.base import SampleError

    try:
        return work([each.values for each in rows])
    except SampleError as error:
        raise InputError(f"{rows[error.index].place}: {error.cause}") from None
