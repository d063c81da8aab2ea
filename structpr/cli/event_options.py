"""The options of the commands that read event logs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from structpr.cli.refusals import given

if TYPE_CHECKING:
    from structpr.formats.events import EventOptions

FLAGS = "--events --case --activity --classifier --time --time-format --lifecycle"

Case = Annotated[str | None, typer.Option(metavar="NAME", help="An event log's column of cases.")]
Activity = Annotated[
    str | None, typer.Option(metavar="NAME", help="An event log's column of activities.")
]
Classifier = Annotated[
    str | None, typer.Option(metavar="NAME", help="The XES classifier that names the activities.")
]
Time = Annotated[str | None, typer.Option(metavar="NAME", help="An event log's column of times.")]
TimeFormat = Annotated[
    str | None,
    typer.Option(metavar="FORMAT", help="day-first, month-first, number or a strptime pattern."),
]
Lifecycle = Annotated[
    str, typer.Option(metavar="A,B|all", help="The lifecycle transitions of the events to keep.")
]
Events = Annotated[
    bool, typer.Option("--events", help="The input is an event log with the usual headers.")
]


def reads_events(context: typer.Context, paths: list[str]) -> bool:
    """Whether an option, or a file in XES, says that the inputs are event logs."""
    from structpr.formats.sources import is_xes

    if given(context, FLAGS):
        return True
    return not given(context, "--input-format") and any(map(is_xes, paths))


def event_options(context: typer.Context) -> EventOptions:
    from structpr.formats.events import EventOptions

    return EventOptions(*(context.params[name] for name in EventOptions._fields))
