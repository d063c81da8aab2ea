"""No option is ignored: one that does not apply to what a command is asked to do is refused."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperCommand

from structpr.core.errors import InputError, StructprWarning

if TYPE_CHECKING:
    from structpr.model.model import Model

# The grammar files that are plain text in any encoding. XML names its own, and `.spr` is UTF-8.
_IN_ANY_ENCODING = ("cfg", "pcfg", "att", "regex", "jaspar", "meme")


def given(context: typer.Context, flags: str) -> list[str]:
    """Those of some options, with spaces between them, that the command line holds."""
    names = {flag: str(each.name) for each in context.command.params for flag in each.opts}
    sources = {flag: context.get_parameter_source(names[flag]) for flag in flags.split()}
    return [flag for flag, source in sources.items() if source and source.name == "COMMANDLINE"]


def refuse(context: typer.Context, flags: str, reason: str) -> None:
    """Refuse the first of some options that is given. `reason` continues a sentence after it."""
    if found := given(context, flags):
        raise InputError(f"{found[0]} {reason}")


def refuse_unused_encoding(context: typer.Context, grammars: Iterable[str | Path]) -> None:
    """For a command that reads only these grammar files."""
    from structpr.model.loading import file_format

    decoded = any(file_format(Path(path)) in _IN_ANY_ENCODING for path in grammars)
    if not decoded and context.params["encoding"].lower() not in ("utf-8", "utf8"):
        raise InputError(
            f"--encoding is for data and for .{', .'.join(_IN_ANY_ENCODING)} files; "
            "a .spr file is always UTF-8, and XML names its own encoding"
        )


def refuse_for_model(context: typer.Context, model: Model) -> None:
    """Refuse those of `--max-distance` and `--encoded` that a model has no use for."""
    rule = context.params["decide"] or model.specification.decide
    if rule not in (None, "nearest"):
        refuse(context, "--max-distance", f"is for the rule `nearest`, and the rule is `{rule}`")
    if "encoded" in context.params and model.specification.encode is None:
        refuse(context, "--encoded", "is for a grammar with an `encode` statement")


class Command(TyperCommand):
    """Of an option that is repeated the last value counts, as is usual, but not in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, in_order = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(in_order).items():
            if count > 1 and not option.multiple and not getattr(option, "is_flag", False):
                message = f"{option.opts[0]} takes one value, so only the last of {count} counts"
                warnings.warn(message, StructprWarning, stacklevel=1)
        return super().parse_args(ctx, args)
