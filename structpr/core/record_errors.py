"""Errors about one of many inputs, which whoever knows the inputs' names can name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from structpr.core.errors import InputError, LimitError, StructprError

Made = TypeVar("Made")


class RecordError(StructprError):
    """`cause` is wrong with the input at `index`."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(index, cause)
        self.index = index
        self.cause = cause

    def __str__(self) -> str:
        return f"record {self.index + 1}: {self.cause}"


class BadRecordError(RecordError, InputError):
    """An input that cannot be used."""


class LargeRecordError(RecordError, LimitError):
    """An input whose work would pass a limit."""


def each_record(make: Callable[[Any], Made], inputs: Iterable[Any]) -> list[Made]:
    """`make` of each input."""
    made: list[Made] = []
    try:
        made.extend(map(make, inputs))
    except InputError as error:
        raise BadRecordError(len(made), str(error)) from None
    return made


@contextmanager
def renumbered(index: Callable[[int], int]) -> Iterator[None]:
    """For work on some of the inputs: `index` gives each one's place among all."""
    try:
        yield
    except RecordError as error:
        raise type(error)(int(index(error.index)), error.cause) from None


@contextmanager
def named(name: Callable[[int], str]) -> Iterator[None]:
    """Call an input by its name instead of its number."""
    try:
        yield
    except RecordError as error:
        kind = LimitError if isinstance(error, LimitError) else InputError
        raise kind(f"{name(error.index)}: {error.cause}") from None
