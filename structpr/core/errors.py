"""The errors that users meet. The command line shows these without a traceback."""

from collections.abc import Iterable
from typing import Any

from structpr.core.diagnostics import Diagnostic


class StructprError(Exception):
    """The base of every error that structpr raises on purpose."""


class InputError(StructprError, ValueError):
    """Data or an argument that cannot be used."""


class LimitError(StructprError):
    """A job would pass one of the limits. The message names it, and how to raise it."""


class GrammarError(StructprError, ValueError):
    """A grammar that cannot be used, with everything that was found wrong in it."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__("\n".join(map(str, self.diagnostics)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.diagnostics,)


class StructprWarning(UserWarning):
    """Something that is allowed, but probably not what was meant."""
